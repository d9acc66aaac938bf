//! Asking the next provider when one fails.

use super::Resilient;
use crate::adapters::model::{Call, Reply, Request};
use crate::adapters::providers::{ProviderDefinition, RemoteDefinition};
use crate::engine::{HostSlot, Result, Text};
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
        loop {
            let setback = match wrapper.attempt(member, request, call).await? {
                Ok(reply) if reply.answered_by.is_some() => return Ok(reply),
                Ok(reply) if member.model.is_none() && std::ptr::eq(member, &wrapper.primary) => return Ok(reply),
                Ok(reply) => {
                    let (provider, model) = (member.provider.name(), member.model.as_ref().unwrap_or(&request.model));
                    let answered_by = object! { "provider": provider.to_name(), "model": model.to_name() };
                    return Ok(Reply { answered_by, ..reply });
                }
                Err(setback) => setback,
            };
            let Some(next) = rest.next() else { return Err(setback.error) };
            let verdict = setback.verdict(env, "shouldFallback", self.should_fallback, Vec::new()).await?;
            if !verdict.unwrap_or(!setback.is_abort()) {
                return Err(setback.error);
            }
            setback.tell(env, self.on_fallback, Vec::new());
            env.events.emit_outside(call.origin.clone(), || FallbackTriggered {
                kind: "provider",
                primary: member.provider.name().to_name(),
                fallback: next.provider.name().to_name(),
                reason: env.events.run.scrub(setback.message()),
            });
            member = next;
        }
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
