//! Providers made of other providers: retrying, falling back and breaking the circuit.

mod attempt;
mod breaker;
mod fallback;
pub mod reports;
mod retry;

use std::rc::Rc;

use self::breaker::BreakerDefinition;
use self::fallback::FallbackDefinition;
use self::retry::RetryDefinition;
use super::model::{Call, Model, Reply, Request};
use super::providers::ProviderDefinition;
use crate::engine::{FromValue, HostSlot, Pending, Text, Value};
use crate::events::payloads::Role;

definitions! {
    ResilientDefinition {
        name: Text,
        primary: Box<MemberDefinition>,
        fallbacks: Vec<MemberDefinition>,
        policy: ResiliencePolicy,
        /// A function that gives the `name`, `message`, `code`, `retryable` and `retryAfterMs` of a thrown value.
        inspect: HostSlot,
    }

    MemberDefinition {
        provider: ProviderDefinition,
        model: Option<Text>,
    }
}

choices! {
    ResiliencePolicy {
        Retry(RetryDefinition),
        Fallback(FallbackDefinition),
        Breaker(BreakerDefinition),
    }
}

impl FromValue for Box<MemberDefinition> {
    fn from_value(value: &Value) -> Option<Self> {
        MemberDefinition::from_value(value).map(Box::new)
    }
}

struct Resilient {
    name: Text,
    primary: Member,
    fallbacks: Vec<Member>,
    policy: ResiliencePolicy,
    inspect: HostSlot,
}

struct Member {
    provider: Rc<dyn Model>,
    /// Asked for in place of the request's model.
    model: Option<Text>,
}

impl ResilientDefinition {
    pub fn build(self) -> Rc<dyn Model> {
        let Self { name, primary, fallbacks, policy, inspect } = self;
        let build_fallback = |MemberDefinition { provider, model }| Member {
            model: model.or_else(|| fallback::own_model(&provider, &primary.provider)),
            provider: provider.build(),
        };
        let fallbacks = fallbacks.into_iter().map(build_fallback).collect();
        let primary = Member { provider: primary.provider.build(), model: primary.model };
        Rc::new(Resilient { name, primary, fallbacks, policy, inspect })
    }
}

impl Resilient {
    fn providers(&self) -> impl Iterator<Item = &dyn Model> {
        std::iter::once(&self.primary).chain(&self.fallbacks).map(|member| &*member.provider)
    }
}

/// Any member may be the one that answers, so it can do only what all of them can.
impl Model for Resilient {
    fn name(&self) -> &Text {
        &self.name
    }

    fn carries(&self, role: Role) -> bool {
        self.providers().all(|provider| provider.carries(role))
    }

    fn carries_forced_tool(&self) -> bool {
        self.providers().all(Model::carries_forced_tool)
    }

    fn carries_output_schema(&self) -> bool {
        self.providers().all(Model::carries_output_schema)
    }

    fn secrets(&self) -> Vec<Text> {
        self.providers().flat_map(Model::secrets).collect()
    }

    fn call<'a>(&'a self, request: &'a Request, call: &'a Call<'a>) -> Pending<'a, Reply> {
        match &self.policy {
            ResiliencePolicy::Retry(retry) => Box::pin(retry.call(self, request, call)),
            ResiliencePolicy::Fallback(fallback) => Box::pin(fallback.call(self, request, call)),
            ResiliencePolicy::Breaker(breaker) => Box::pin(breaker.call(self, request, call)),
        }
    }
}
