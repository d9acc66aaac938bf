//! Sending a request again after a failure that may pass.

use super::{Failure, HttpResponse};
use crate::adapters::model::Call;
use crate::adapters::{Env, HostOp};
use crate::engine::{IS_FULL_BUILD, Result, Text};
use crate::events::payloads::{ErrorRecovered, ErrorRetried};

const FIRST_BACKOFF_MS: f64 = 500.0;
const LONGEST_BACKOFF_MS: f64 = 8_000.0;
pub const LONGEST_OBEYED_HINT_MS: f64 = 60_000.0;

/// The attempts of one model call.
pub struct Retries<'a> {
    call: &'a Call<'a>,
    attempt: u32,
    max_attempts: u32,
    started_ms: f64,
}

impl<'a> Retries<'a> {
    pub fn new(max_attempts: u32, call: &'a Call<'a>) -> Self {
        Self { call, attempt: 1, max_attempts, started_ms: call.env.now() }
    }

    /// The number of the latest attempt, unless it is the last.
    pub fn unless_spent(&self) -> Option<u32> {
        (self.attempt < self.max_attempts).then_some(self.attempt)
    }

    /// Waits until the next attempt is due, or gives the failure's error if there is to be none.
    pub async fn after(&mut self, failure: Failure) -> Result<()> {
        let env = self.call.env;
        let message = env.events.run.scrub(failure.error.message());
        let mut error = failure.error.with_message(message.clone());
        if failure.wait_ms.is_some() {
            error = error.with_field("retryAfterMs", failure.wait_ms.into());
        }
        if self.call.is_retried_by_caller && IS_FULL_BUILD {
            // Without a status we cannot say that the failure will last, so the caller decides.
            let retryable = (failure.is_transient || failure.status.is_some()).then_some(failure.is_transient);
            return Err(error.with_field("retryable", retryable.into()));
        }
        if !failure.is_transient || self.unless_spent().is_none() || failure.wait_ms > Some(LONGEST_OBEYED_HINT_MS) {
            return Err(error);
        }
        let backoff_ms = failure.wait_ms.unwrap_or_else(|| {
            let doubled = FIRST_BACKOFF_MS * f64::from(1u32 << (self.attempt - 1).min(8));
            (doubled.min(LONGEST_BACKOFF_MS) * (1.0 - env.host.random() / 4.0)).round()
        });
        env.host.sleep(self.announce(backoff_ms, message, failure.status)).await;
        Ok(())
    }

    /// Announces the next attempt, and gives how long to sleep before it.
    pub fn announce(&mut self, backoff_ms: f64, last_error: Text, status: Option<u32>) -> f64 {
        let env = self.call.env;
        self.attempt += 1;
        env.events.emit_outside(self.call.origin.clone(), || ErrorRetried {
            attempt: self.attempt,
            max_attempts: self.max_attempts,
            last_error,
            backoff_ms,
            reason: retry_reason(status),
        });
        // Even with no delay a timer gets its turn, so that an abort can end the attempts.
        backoff_ms.max(f64::MIN_POSITIVE)
    }

    pub fn succeeded(&self) {
        let env = self.call.env;
        if self.attempt > 1 {
            env.events.emit_outside(self.call.origin.clone(), || ErrorRecovered {
                attempt: self.attempt,
                total_duration_ms: env.ms_since(self.started_ms),
            });
        }
    }
}

fn retry_reason(status: Option<u32>) -> &'static str {
    match status {
        Some(429) => "http-429",
        Some(500..) => "http-5xx",
        Some(400..) => "http-4xx",
        _ => "no-status",
    }
}

/// Applies what the response's headers say about retrying.
pub fn heed_headers(mut failure: Failure, response: &dyn HttpResponse, env: &Env) -> Failure {
    match response.header("x-should-retry").as_deref() {
        Some("true") => failure.is_transient = true,
        Some("false") => failure.is_transient = false,
        _ => {}
    }
    let number = |text: &str| crate::engine::Value::parse(text.as_bytes()).ok()?.as_number();
    let seconds_or_date = |hint: String| match number(&hint) {
        Some(seconds) => Some(seconds * 1000.0),
        None => env.host.ask(HostOp::ParseDate, &[hint.into()]).as_number().map(|at| at - env.now()),
    };
    let hint = response.header("retry-after-ms").and_then(|ms| number(&ms));
    let hint = hint.or_else(|| response.header("retry-after").and_then(seconds_or_date));
    failure.wait_ms = hint.or(failure.wait_ms).filter(|ms| *ms >= 0.0);
    failure
}
