//! A provider's `hooks.onResilience` reports, to and from the events that say the same.

use std::rc::Rc;

use crate::adapters::model::Call;
use crate::adapters::{Answer, Host, HostOp, OnNote};
use crate::engine::{Text, Value};
use crate::events::payloads::{ErrorCircuitChanged, ErrorRecovered, ErrorRetried, FallbackTriggered};
use crate::events::{Announcement, Emitter, Event, EventName, EventType, Sink};

fn kind_of(event: EventType) -> Option<&'static str> {
    match event {
        EventType::ErrorRetried => Some("retried"),
        EventType::ErrorRecovered => Some("recovered"),
        EventType::FallbackTriggered => Some("fell-back"),
        EventType::ErrorCircuitChanged => Some("circuit-changed"),
        _ => None,
    }
}

/// Reports the events of a direct call to its caller.
pub struct Reporter(pub Rc<dyn Host>);

impl Sink for Reporter {
    fn wants(&self, event: EventType) -> bool {
        kind_of(event).is_some()
    }

    fn event(&self, event: &Event) {
        if let EventName::Known(known) = event.name {
            self.0.ask(HostOp::Notify, &[Value::Null, event.payload.with("kind", kind_of(known).into())]);
        }
    }

    fn announce(&self, _: &Announcement) {}
}

/// Turns the reports of a user's provider into events of the call.
pub fn listener(call: &Call<'_>) -> OnNote {
    let Emitter { run, sinks, clock } = &call.env.events;
    let (events, origin) = (Emitter { run: run.clone(), sinks: sinks.clone(), clock: *clock }, call.origin.clone());
    Rc::new(move |note: Answer| {
        let (report, origin) = (note.value().unwrap_or_default(), origin.clone());
        let text = |key| -> Text { events.run.scrub(&report.get(key).text()) };
        let count = |key| report.get(key).as_count().unwrap_or(0);
        let ms = |key| report.get(key).as_number().unwrap_or(0.0);
        let word = |key, words: &[&'static str]| words.iter().copied().find(|word| report.get(key).text() == *word);
        match &*report.get("kind").text() {
            "retried" => events.emit_outside(origin, || ErrorRetried {
                attempt: count("attempt"),
                max_attempts: count("maxAttempts"),
                last_error: text("lastError"),
                backoff_ms: ms("backoffMs"),
                reason: word("reason", &["http-429", "http-5xx", "http-4xx"]).unwrap_or("no-status"),
            }),
            "recovered" => events.emit_outside(origin, || ErrorRecovered {
                attempt: count("attempt"),
                total_duration_ms: ms("totalDurationMs"),
            }),
            "fell-back" => events.emit_outside(origin, || FallbackTriggered {
                kind: "provider",
                primary: text("primary").to_name(),
                fallback: text("fallback").to_name(),
                reason: text("reason"),
            }),
            "circuit-changed" => {
                if let Some(state) = word("state", &["closed", "open", "half-open"]) {
                    let (reason, provider_name) = (text("reason"), text("providerName").to_name());
                    events.emit_outside(origin, || ErrorCircuitChanged { state, reason, provider_name });
                }
            }
            _ => {}
        }
    })
}
