//! Asking the next provider when one fails.

use super::{Member, Resilient};
use crate::adapters::model::{Call, Reply, Request};
use crate::adapters::providers::{ProviderDefinition, RemoteDefinition};
use crate::engine::{Error, HostSlot, Result, Text, Value};
use crate::events::payloads::FallbackTriggered;

definitions! {
    FallbackDefinition {
        should_fallback: Option<HostSlot>,
        on_fallback: Option<HostSlot>,
    }
}

impl FallbackDefinition {
    pub(super) async fn call(&self, wrapper: &Resilient, request: &Request, call: &Call<'_>) -> Result<Reply> {
        let env = call.env;
        let (mut member, mut rest) = (&wrapper.primary, wrapper.fallbacks.iter());
        let mut failures = Failures(Vec::new());
        loop {
            let attempted = wrapper.attempt(member, request, call).await;
            let setback = match attempted.map_err(|error| failures.ending_in(member, error))? {
                Ok(reply) if reply.answered_by.is_some() => return Ok(reply),
                Ok(reply) if member.model.is_none() && std::ptr::eq(member, &wrapper.primary) => return Ok(reply),
                Ok(reply) => {
                    let (provider, model) = (member.provider.name(), member.model.as_ref().unwrap_or(&request.model));
                    let answered_by = object! { "provider": provider.to_name(), "model": model.to_name() };
                    return Ok(Reply { answered_by, ..reply });
                }
                Err(setback) => setback,
            };
            let Some(next) = rest.next() else { return Err(failures.ending_in(member, setback.error)) };
            let verdict = setback.verdict(env, "shouldFallback", self.should_fallback, Vec::new()).await?;
            if !verdict.unwrap_or(!setback.is_abort()) {
                return Err(failures.ending_in(member, setback.error));
            }
            failures.add(member, &setback.error);
            setback.tell(env, self.on_fallback, Vec::new());
            env.events.emit_outside(call.origin.clone(), || FallbackTriggered {
                kind: "provider",
                primary: member.provider.name().to_name(),
                fallback: next.provider.name().to_name(),
                reason: env.scrub_thrown(setback.message()),
            });
            member = next;
        }
    }
}

/// What each provider that was asked failed with.
struct Failures(Vec<Value>);

impl Failures {
    fn add(&mut self, member: &Member, error: &Error) {
        match error.fields().get("providerFailures").items() {
            [] => self.0.push(object! {
                "provider": error.fields().get("provider").if_some().unwrap_or_else(|| member.provider.name().into()),
                "code": error.code(),
                "status": error.fields().get("status"),
                "message": error.message(),
            }),
            of_inner_chain => self.0.extend_from_slice(of_inner_chain),
        }
    }

    fn ending_in(&mut self, member: &Member, error: Error) -> Error {
        if self.0.is_empty() || error.is_stop() {
            return error;
        }
        self.add(member, &error);
        error.with_field("providerFailures", std::mem::take(&mut self.0).into())
    }
}

/// The model that a fallback asks for in place of the request's, which is the primary's and which another vendor
/// would refuse.
pub(super) fn own_model(fallback: &ProviderDefinition, primary: &ProviderDefinition) -> Option<Text> {
    let fallback = remote_in(fallback)?;
    // An Azure deployment is a default that nobody chose, and differs from one provider to the next.
    let has_same_models = |primary: &RemoteDefinition| {
        vendor_of(primary) == vendor_of(fallback)
            && (primary.is_model_chosen || primary.default_model == fallback.default_model)
    };
    let keeps_request = !fallback.is_model_chosen && remote_in(primary).is_some_and(has_same_models);
    (!keeps_request).then(|| fallback.default_model.clone())
}

/// The HTTP provider that is asked first. No other kind has a default model.
fn remote_in(provider: &ProviderDefinition) -> Option<&RemoteDefinition> {
    match provider {
        ProviderDefinition::Hosted(_) | ProviderDefinition::Mock(_) => None,
        ProviderDefinition::Remote(remote) => Some(remote),
        #[cfg(not(feature = "agents-only"))]
        ProviderDefinition::Resilient(wrapper) => remote_in(&wrapper.primary.provider),
    }
}

/// `openai` for `browser-openai` and `openai-responses` too.
fn vendor_of(remote: &RemoteDefinition) -> Option<&str> {
    remote.name.split('-').find(|word| *word != "browser")
}
