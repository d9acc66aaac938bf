//! The stored form of a journal: lines of JSON, each after a checksum that also covers all earlier lines.
//! `docs/journal-format.md` specifies it.

use xxhash_rust::xxh64::xxh64;

use crate::agent::{Run, Runner};
use crate::engine::{Derived, EffectKey, Error, Result, Text, Value};
use crate::events::RunInfo;

pub const VERSION: u32 = 1;

words! {
    LineType { Run = "run", Started = "started", Outcome = "outcome", Failed = "failed", Paused = "paused", Finished = "finished" }
}

/// Writes the lines that follow those it has read or written.
#[derive(Default)]
pub struct Lines {
    checksum: u64,
}

impl Lines {
    pub fn write(&mut self, record: &Value, run: &RunInfo) -> Text {
        let scrubbed = run.scrub_value(record);
        let json = if scrubbed == *record { scrubbed } else { scrubbed.with("masked", true.into()) }.to_json();
        self.checksum = xxh64(json.as_bytes(), self.checksum);
        format!("{:016x} {json}", self.checksum).into()
    }

    /// The records of `text`, whose first is the header. `what` names it in errors.
    pub fn read(&mut self, text: &str, what: &str) -> Result<Vec<Value>> {
        let mut records = Vec::new();
        for (line, number) in text.split('\n').zip(1..) {
            let fault = |how: &str| damaged(what, &format!("line {number} {how}"));
            let (checksum, json) = line.split_once(' ').ok_or_else(|| fault("has no checksum"))?;
            let record = Value::parse_own(json).ok_or_else(|| fault("is not JSON"))?;
            if number == 1 {
                check_version(record.get("version"), what)?;
            }
            self.checksum = xxh64(json.as_bytes(), self.checksum);
            if u64::from_str_radix(checksum, 16) != Ok(self.checksum) {
                return Err(fault("was changed, or one before it is missing"));
            }
            records.push(record);
        }
        Ok(records)
    }
}

pub fn check_version(version: &Value, what: &str) -> Result<()> {
    match version.as_count() {
        Some(VERSION) => Ok(()),
        Some(newer) if newer > VERSION => Err(error!(
            "ERR_JOURNAL_TOO_NEW",
            "{what} has version {newer}, and this release reads up to {VERSION}. Upgrade agentfootprint-wasm."
        )),
        _ => Err(damaged(what, "it does not start with its version")),
    }
}

pub fn damaged(what: &str, how: &str) -> Error {
    error!("ERR_JOURNAL_DAMAGED", "{what} is damaged: {how}. Nothing was run or changed.")
}

pub fn fingerprint(value: &Value) -> Text {
    format!("{:016x}", value.fingerprint()).into()
}

pub fn describe(runner: &Runner) -> Value {
    object! { "kind": runner.kind, "id": runner.id.to_name(), "tree": format!("{:016x}", runner.tree) }
}

pub fn header(runner: &Runner, run: &Run, key: Option<&Text>, now_ms: f64) -> Value {
    let info = &run.info;
    let origin =
        object! { "input": &run.input, "identity": run.identity.clone(), "sessionId": info.session_id.as_ref() };
    object! {
        "type": LineType::Run,
        "version": VERSION,
        "at": now_ms,
        "runner": describe(runner),
        "runId": info.first_id(),
        "key": key,
        "originHash": fingerprint(&origin),
        "origin": origin,
    }
}

/// A record about one effect. A model's request is not compared, so that an edited prompt blocks nothing.
pub fn about(kind: LineType, key: &EffectKey, request: &Value, outcome: &Value, now_ms: f64) -> Value {
    object! {
        "type": kind,
        "at": now_ms,
        "path": key.path.to_name(),
        "iteration": key.iteration,
        "kind": key.kind.to_name(),
        "position": key.position,
        "request": (key.kind != "model").then(|| fingerprint(request)),
        "outcome": if key.kind == "model" { with_arguments_as_sent(outcome) } else { outcome.clone() },
    }
}

/// As text, a call's arguments go back to the vendor byte for byte, and so still match its prompt cache.
fn with_arguments_as_sent(reply: &Value) -> Value {
    let as_sent = |call: &Value| match call.get("args") {
        Value::Derived(args) => match &**args {
            Derived::Json(json) => call.with("args", json.into()),
            _ => call.clone(),
        },
        _ => call.clone(),
    };
    reply.with("toolCalls", Value::array(reply.get("toolCalls").items().iter().map(as_sent)))
}

pub fn key_of(record: &Value) -> Option<EffectKey> {
    Some(EffectKey {
        path: record.field("path")?,
        iteration: record.field("iteration")?,
        kind: record.field("kind")?,
        position: record.field("position")?,
    })
}

pub fn failure(path: &Text, error: &Error, now_ms: f64) -> Value {
    object! { "type": LineType::Failed, "at": now_ms, "path": path.to_name(), "code": error.code(), "message": error.message() }
}
