//! Calling a provider again after a failure that may pass.

use super::Resilient;
use super::attempt::Setback;
use crate::adapters::http::{LONGEST_OBEYED_HINT_MS, Retries};
use crate::adapters::model::{Call, Reply, Request};
use crate::engine::{HostSlot, Result};

/// The same request would fail in the same way.
const LASTING_CODES: &[&str] = &[
    "ERR_CIRCUIT_OPEN",
    "ERR_CONTEXT_WINDOW_EXCEEDED",
    "ERR_INVALID_ARGUMENT",
    "ERR_LIMIT",
    "ERR_PROVIDER_CONTRACT",
    "ERR_UNSUPPORTED_OPTION",
];

definitions! {
    RetryDefinition {
        max_attempts: Option<u32>,
        initial_delay_ms: Option<f64>,
        backoff_factor: Option<f64>,
        max_delay_ms: Option<f64>,
        should_retry: Option<HostSlot>,
        on_retry: Option<HostSlot>,
    }
}

impl RetryDefinition {
    pub(super) async fn call(&self, wrapper: &Resilient, request: &Request, call: &Call<'_>) -> Result<Reply> {
        if call.is_retried_by_caller {
            return wrapper.primary.provider.call(request, call).await;
        }
        let env = call.env;
        let once = Call { origin: call.origin.clone(), is_retried_by_caller: true, ..*call };
        let mut retries = Retries::new(self.max_attempts.unwrap_or(3), call);
        let (mut delay_ms, max_delay_ms) =
            (self.initial_delay_ms.unwrap_or(200.0), self.max_delay_ms.unwrap_or(10_000.0));
        loop {
            let setback = match wrapper.attempt(&wrapper.primary, request, &once).await? {
                Ok(reply) => {
                    retries.succeeded();
                    return Ok(reply);
                }
                Err(setback) => setback,
            };
            let hint_ms = setback.traits.get("retryAfterMs").as_number();
            if hint_ms > Some(max_delay_ms.max(LONGEST_OBEYED_HINT_MS)) {
                return Err(setback.error.with_field("retryAfterMs", hint_ms.into()));
            }
            let Some(attempt) = retries.unless_spent() else { return Err(setback.error) };
            let verdict = setback.verdict(env, "shouldRetry", self.should_retry, vec![attempt.into()]).await?;
            if !verdict.unwrap_or_else(|| may_pass(&setback)) {
                return Err(setback.error);
            }
            let backoff_ms = delay_ms.min(max_delay_ms).max(hint_ms.unwrap_or(0.0));
            delay_ms *= self.backoff_factor.unwrap_or(2.0);
            setback.tell(env, self.on_retry, vec![(attempt + 1).into(), backoff_ms.into()]);
            env.host.sleep(retries.announce(backoff_ms, env.scrub_thrown(setback.message()), setback.status())).await;
        }
    }
}

fn may_pass(setback: &Setback) -> bool {
    let (code, retryable) = (setback.traits.get("code").text(), setback.traits.get("retryable"));
    if setback.is_abort() || LASTING_CODES.contains(&&*code) {
        return false;
    }
    match retryable.is_some() {
        true => retryable.is_true(),
        false => !matches!(setback.status(), Some(400..=428 | 430..=499)),
    }
}
