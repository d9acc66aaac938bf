//! Calling a provider again after a failure that may pass.

use super::Resilient;
use super::attempt::Setback;
use crate::adapters::http::{LONGEST_OBEYED_HINT_MS, retry_reason};
use crate::adapters::model::{Call, Reply, Request};
use crate::engine::{HostSlot, Result};
use crate::events::payloads::{ErrorRecovered, ErrorRetried};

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
        let (max_attempts, started_ms) = (self.max_attempts.unwrap_or(3), env.now());
        let (mut attempt, mut delay_ms) = (1, self.initial_delay_ms.unwrap_or(200.0));
        loop {
            let setback = match wrapper.attempt(&wrapper.primary, request, &once).await? {
                Ok(reply) => {
                    if attempt > 1 {
                        let total_duration_ms = env.ms_since(started_ms);
                        env.events.emit_outside(call.origin.clone(), || ErrorRecovered { attempt, total_duration_ms });
                    }
                    return Ok(reply);
                }
                Err(setback) if attempt >= max_attempts => return Err(setback.error),
                Err(setback) => setback,
            };
            let verdict = setback.verdict(env, "shouldRetry", self.should_retry, vec![attempt.into()]).await?;
            if !verdict.unwrap_or_else(|| may_pass(&setback)) {
                return Err(setback.error);
            }
            let hint_ms = setback.traits.get("retryAfterMs").as_number().filter(|ms| *ms <= LONGEST_OBEYED_HINT_MS);
            let backoff_ms = delay_ms.min(self.max_delay_ms.unwrap_or(10_000.0)).max(hint_ms.unwrap_or(0.0));
            (attempt, delay_ms) = (attempt + 1, delay_ms * self.backoff_factor.unwrap_or(2.0));
            setback.tell(env, self.on_retry, vec![attempt.into(), backoff_ms.into()]);
            env.events.emit_outside(call.origin.clone(), || ErrorRetried {
                attempt,
                max_attempts,
                last_error: env.events.run.scrub(setback.message()),
                backoff_ms,
                reason: retry_reason(setback.status()),
            });
            // Even with no delay a timer gets its turn, so that an abort can end the attempts.
            env.host.sleep(backoff_ms.max(f64::MIN_POSITIVE)).await;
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
