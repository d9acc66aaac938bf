//! Asking the next provider when one fails.

use super::Resilient;
use crate::adapters::model::{Call, Reply, Request};
use crate::adapters::providers::ProviderDefinition;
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
                Ok(reply) => return Ok(reply),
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
    let (vendor, default_model) = vendor_of(fallback)?;
    default_model.or_else(|| vendor_of(primary).is_none_or(|(other, _)| other != vendor).then(Text::default))
}

/// Whose models the provider serves, and its `defaultModel`. Nothing for a provider that has no default.
fn vendor_of(provider: &ProviderDefinition) -> Option<(Text, Option<Text>)> {
    match provider {
        ProviderDefinition::Hosted(_) | ProviderDefinition::Mock(_) => None,
        ProviderDefinition::Openai(openai) => Some(("openai".into(), openai.default_model.clone())),
        #[cfg(not(feature = "agents-only"))]
        ProviderDefinition::Resilient(wrapper) => vendor_of(&wrapper.primary.provider),
    }
}
