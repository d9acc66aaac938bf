//! A paused run as plain JSON, and that JSON read back.

use std::rc::Rc;

use super::lines::{self, LineType, Lines, VERSION, check_version, damaged};
use super::past::{Treatment, treatment, with_outer};
use super::{Continuation, ResumeDefinition};
use crate::agent::{Run, Runner};
use crate::engine::{Entry, Name, Result, Text, Value};
use crate::events::Emitter;
use crate::events::payloads::PauseRequest;

const WHAT: &str = "The checkpoint";

/// A checkpoint that fits its runner, with the caller's answers.
pub struct Resumption {
    pub(super) header: Value,
    pub(super) records: Vec<Value>,
    pub(super) pauses: Vec<(Value, Option<Value>)>,
    pub(super) paused_at_ms: f64,
    /// What `pause.resume` shows.
    pub(super) input: Value,
}

impl Resumption {
    /// `key` is that of the run's `durable` option.
    pub fn read(runner: &Runner, definition: &ResumeDefinition, key: Option<&str>) -> Result<Self> {
        check_version(&definition.version, WHAT)?;
        let records = Lines::default().read(&definition.journal, WHAT)?;
        let header = records.first().cloned().unwrap_or_default();
        let paused = records.last().filter(|last| last.field("type") == Some(LineType::Paused));
        let paused = paused.ok_or_else(|| damaged(WHAT, "the end of its journal is missing"))?.clone();
        let shown = paused.get("pauses").items().first().map(|first| first.get("shown").text());
        let given = definition.pause_data.as_ref().map(|json| Value::parse_own(json));
        if given.is_some_and(|data| data.as_ref().map(lines::fingerprint) != shown) {
            return Err(damaged(WHAT, "its `pauseData` was edited, which would not change the call"));
        }
        check_runner(runner, &header, WHAT)?;
        match header.get("key").as_str() {
            stored if stored == key => {}
            Some(stored) => {
                let advice = "Resume it with the same `durable` option, so that the store learns of what follows";
                return Err(error!("ERR_RESUME_MISMATCH", "{WHAT} is of the durable run '{stored}'. {advice}."));
            }
            None => {
                return Err(error!(
                    "ERR_RESUME_MISMATCH",
                    "{WHAT} is of a run that was not durable. Resume it without `durable`."
                ));
            }
        }
        let input = match &definition.input {
            Value::Absent => object! { "answers": definition.answers.clone() },
            input if input.is_object() => input.clone(),
            input => object! { "input": input },
        };
        let pauses = definition.pair_with(paused.get("pauses").items())?;
        Ok(Self { header, records, pauses, paused_at_ms: paused.get("at").as_number().unwrap_or_default(), input })
    }

    /// `{input, identity?, sessionId?}` of the run.
    pub fn origin(&self) -> &Value {
        self.header.get("origin")
    }
}

pub(super) fn check_runner(runner: &Runner, header: &Value, what: &str) -> Result<()> {
    let stored = header.get("runner");
    if *stored == lines::describe(runner) {
        return Ok(());
    }
    let (kind, id) = (stored.get("kind").text(), stored.get("id").text());
    Err(match kind == runner.kind && id == runner.id {
        true => {
            error!("ERR_RESUME_MISMATCH", "{what} is of a {kind} '{id}' that was made of other runners than this one.")
        }
        false => {
            error!("ERR_RESUME_MISMATCH", "{what} is of the {kind} '{id}', not of the {} '{}'.", runner.kind, runner.id)
        }
    })
}

/// The entries at which the run waits, in chart order, each with its question.
fn open_pauses(run: &Run) -> Vec<(Rc<Entry>, Value)> {
    let with_question = |entry: Rc<Entry>| {
        let question = entry.outcome()?.as_ref().err().filter(|error| error.is_pause())?.fields().clone();
        Some((entry, question))
    };
    let given_up = run.journal.given_up.borrow();
    let can_go_on = |(entry, _): &(Rc<Entry>, Value)| {
        !given_up.iter().any(|(path, _)| with_outer(&entry.key.path).any(|around| *path == around))
    };
    run.journal.entries().into_iter().filter_map(with_question).filter(can_go_on).collect()
}

/// The `paused` record. A pause's id covers all that its answer is good for.
pub(super) fn paused_record(run: &Run, now_ms: f64) -> Value {
    let describe = |(entry, question): (Rc<Entry>, Value)| {
        let about = lines::about(LineType::Paused, &entry.key, &entry.request, &Value::Absent, 0.0);
        let about =
            about.with("type", Value::Absent).with("at", Value::Absent).with("starts", question.get("starts").clone());
        let id = lines::fingerprint(&about.with("runId", run.info.first_id().into()));
        let data = question.get("pauseData");
        let more = [
            ("id", Name(id).into()),
            ("shown", Name(lines::fingerprint(&run.info.scrub_value(data))).into()),
            ("waitsFor", question.get("kind").clone()),
            ("toolName", entry.request.get("name").clone()),
            ("toolCallId", data.get("toolCallId").clone()),
            ("middleware", question.get("ask").get("middleware").clone()),
        ];
        more.into_iter().fold(about, |about, (key, value)| about.with(key, value))
    };
    object! { "type": LineType::Paused, "at": now_ms, "pauses": Value::array(open_pauses(run).into_iter().map(describe)) }
}

/// The lines of a checkpoint. That of a durable run holds no outcomes, because its store has them.
fn journal(runner: &Runner, run: &Run, from: Option<&Continuation>, paused: &Value, now_ms: f64) -> Value {
    let (key, masked) = (from.and_then(Continuation::key), from.map(Continuation::masked).unwrap_or_default());
    let mut records = vec![lines::header(runner, run, key, now_ms)];
    if key.is_none() {
        for entry in run.journal.entries().iter().filter(|entry| treatment(&entry.key.kind) != Treatment::Unstored) {
            if let Some(Ok(outcome)) = entry.outcome() {
                let record = lines::about(LineType::Outcome, &entry.key, &entry.request, outcome, now_ms);
                let was_masked = masked.contains(&(entry.key.path.clone(), entry.key.iteration));
                records.push(record.with("masked", was_masked.then_some(true).into()));
            }
        }
        records.extend(run.journal.given_up.borrow().iter().map(|(path, error)| lines::failure(path, error, now_ms)));
    }
    let mut lines = Lines::default();
    Value::array(records.iter().chain([paused]).map(|record| lines.write(record, &run.info)))
}

/// Announces each pause, and gives the `RunnerPauseOutcome`.
pub fn paused_outcome(runner: &Runner, run: &Run, from: Option<&Continuation>, events: &Emitter) -> Value {
    let (now_ms, open) = ((events.clock)(), open_pauses(run));
    let record = paused_record(run, now_ms);
    let mut pauses = Vec::new();
    for ((entry, question), stored) in open.iter().zip(record.get("pauses").items()) {
        let data = question.get("pauseData");
        events.emit(&entry.stage, || PauseRequest {
            reason: data.get("reason").text().non_empty().unwrap_or("the run waits for an answer".into()),
            question_payload: data.with("authorizationUrl", Value::Absent),
        });
        let stage_id = Name(Text::copy(entry.stage.path()));
        pauses.push(
            question
                .with("id", stored.get("id").clone())
                .with("stageId", stage_id.into())
                .with("starts", Value::Absent),
        );
    }
    let first = pauses.first().cloned().unwrap_or_default();
    let checkpoint = object! {
        "version": VERSION,
        "pauseData": run.info.scrub_value(first.get("pauseData")),
        "pausedAt": now_ms,
        "pausedStageId": first.get("stageId"),
        "subflowPath": open.first().map(|(entry, _)| entry.stage.subflow_path()),
        "sharedState": run.state().summary(),
        "journal": journal(runner, run, from, &record, now_ms),
    };
    object! {
        "paused": true,
        "kind": first.get("kind"),
        "pauseData": first.get("pauseData"),
        "ask": first.get("ask"),
        "checkIn": first.get("checkIn"),
        "pauses": pauses,
        "checkpoint": checkpoint,
    }
}
