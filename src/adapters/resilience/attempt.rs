//! One call of a wrapped provider, and what is known of its failure.

use std::cell::Cell;

use super::{Member, Resilient};
use crate::adapters::model::{Call, Delta, OnDelta, Reply, Request};
use crate::adapters::{Env, HostOp};
use crate::engine::{Derived, Error, HostSlot, Result, Text, Value};

/// A failure before any output, which a wrapper may still do something about.
pub struct Setback {
    pub error: Error,
    /// What the error says of itself: `name`, `message`, `code`, `retryable` and `retryAfterMs`.
    pub traits: Value,
}

impl Resilient {
    /// The outer error is final: the run was stopped, or another attempt would repeat what was streamed.
    pub(super) async fn attempt(
        &self,
        member: &Member,
        request: &Request,
        call: &Call<'_>,
    ) -> Result<std::result::Result<Reply, Setback>> {
        let has_delivered = Cell::new(false);
        let watched: OnDelta<'_> = &|delta| {
            let (Delta::Text(text) | Delta::Thinking(text)) = delta;
            has_delivered.set(has_delivered.get() || !text.is_empty());
            call.on_delta.map_or(Ok(()), |on_delta| on_delta(delta))
        };
        let call = Call { origin: call.origin.clone(), on_delta: call.on_delta.and(Some(watched)), ..*call };
        let own_request = member.model.clone().map(|model| Request { model, ..request.clone() });
        match member.provider.call(own_request.as_ref().unwrap_or(request), &call).await {
            Ok(reply) => Ok(Ok(reply)),
            Err(error) if error.is_stop() || has_delivered.get() && !call.is_unheard => Err(error),
            Err(error) => Ok(Err(Setback { traits: self.traits_of(&error, call.env), error })),
        }
    }

    fn traits_of(&self, error: &Error, env: &Env) -> Value {
        match cause_of(error).filter(|_| *error.code() == "ERR_PROVIDER") {
            Some(thrown) => env.host.ask(HostOp::Call, &[self.inspect.into(), thrown]),
            None => error.fields().with("code", error.code().into()),
        }
    }
}

fn cause_of(error: &Error) -> Option<Value> {
    error.cause().map(|slot| Derived::Hosted { slot, stand_in: Value::Absent }.into())
}

impl Setback {
    /// Whether a provider of the user's gave up because it was told to.
    pub fn is_abort(&self) -> bool {
        self.traits.get("name").as_str() == Some("AbortError") || self.traits.get("code").as_str() == Some("ABORT_ERR")
    }

    pub fn message(&self) -> &Text {
        self.traits.get("message").as_text().unwrap_or(self.error.message())
    }

    pub fn status(&self) -> Option<u32> {
        self.error.fields().get("status").as_count()
    }

    /// The argument of a user's callback: the error as the host rebuilds it, and what follows it.
    fn argument(&self, more: Vec<Value>) -> Value {
        let error = &self.error;
        let fault = object! { "code": error.code(), "message": error.message(), "fields": error.fields() };
        object! { "fault": fault, "cause": cause_of(error), "more": more }
    }

    /// What the user's predicate says, if there is one.
    pub async fn verdict(
        &self,
        env: &Env,
        role: &str,
        slot: Option<HostSlot>,
        more: Vec<Value>,
    ) -> Result<Option<bool>> {
        let Some(slot) = slot else { return Ok(None) };
        Ok(Some(env.host.callback(role, slot, self.argument(more)).await?.is_true()))
    }

    pub fn tell(&self, env: &Env, observer: Option<HostSlot>, more: Vec<Value>) {
        if let Some(observer) = observer {
            env.host.ask(HostOp::Call, &[observer.into(), self.argument(more)]);
        }
    }
}
