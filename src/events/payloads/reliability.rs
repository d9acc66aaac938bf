//! Failures, and what is done about them.

use crate::engine::{Name, Text, Value};

records! {
    /// A failed request is about to be sent again.
    ErrorRetried {
        /// The attempt that is about to start.
        attempt: u32,
        max_attempts: u32,
        last_error: Text,
        backoff_ms: f64,
        reason: &'static str => "'http-429' | 'http-5xx' | 'http-4xx' | 'no-status'",
    }

    /// A request succeeded after it had failed.
    ErrorRecovered { attempt: u32, total_duration_ms: f64 }

    /// A circuit breaker changed state.
    ErrorCircuitChanged { state: &'static str => "'closed' | 'open' | 'half-open'", reason: Text, provider_name: Name }

    /// The run failed. This is its last event.
    ErrorFatal { error: Text, stage: Name, scope: &'static str => "'run'" }

    /// A fallback took over.
    FallbackTriggered {
        kind: &'static str => "'provider' | 'tool' | 'skill'",
        primary: Name,
        fallback: Name,
        reason: Text,
    }

    /// The answer failed the output schema, and the fallback is about to run.
    ResilienceOutputFallbackTriggered {
        stage: &'static str => "'json-parse' | 'schema-validate'",
        raw_output_preview: Value => "string",
        primary_error_message: Text,
        retries_spent: Option<u32>,
    }

    /// The output fallback failed too, so the canned value is used.
    ResilienceOutputCannedUsed {
        raw_output_preview: Value => "string",
        fallback_error_message: Text,
        retries_spent: Option<u32>,
    }
}
