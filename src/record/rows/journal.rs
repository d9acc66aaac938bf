//! The `Journal` row: all that is needed to replay a run and to explain its model calls.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::RecorderRow;
use crate::agent::Runner;
use crate::context::{Body, Piece, Pieces};
use crate::engine::{Entry, Error, FromValue, Name, Text, Value};
use crate::events::payloads::{ContextSlot, ContextSource};
use crate::record::RunView;

pub const JOURNAL_VERSION: u32 = 1;

records! {
    /// The data of the `Journal` row.
    JournalData {
        runner: Value => "{ kind: string, id: string }",
        input: Value => "{ message: string, attachments?: unknown, earlier?: unknown }",
        identity: Option<Value> => optional "MemoryIdentity",
        session_id: Option<Name>,
        /// Absent if the run failed or was still going.
        output: Option<Value>,
        failure: Option<Value> => optional "{ code: string, message: string, fields?: unknown }",
        pieces: Vec<Value> => "ReadonlyArray<RecordedPiece>",
        /// In chart order, whatever the timing was.
        entries: Vec<Value> => "ReadonlyArray<JournalEntry>",
    }

    /// One thing that the run asked of the outside. The first four fields are its key.
    JournalEntry {
        path: Name,
        iteration: u32,
        kind: Name,
        position: u32,
        runtime_stage_id: Name,
        /// A model call has `settings`, and a `ListChange` for each list of pieces that changed.
        request: Option<Value>,
        /// Neither this nor `failure` is there while the effect is in flight.
        outcome: Option<Value>,
        failure: Option<Value> => optional "{ code: string, message: string, fields?: unknown }",
        /// For a failure: how many others came before it in time, if any did.
        failure_rank: Option<u32>,
    }

    /// A list of pieces, as a change to that of the previous model call on the same path.
    ListChange {
        /// How many of the previous list stay at its start.
        keep: usize,
        /// What follows them, as positions in `pieces`.
        add: Vec<usize>,
        /// How many of the previous list stay at its end.
        tail: Option<usize>,
        /// The stage that composed the list.
        by: Option<Value> => optional "string",
    }

    /// A piece of context that was in a request, or was left out of one.
    RecordedPiece {
        slot: ContextSlot,
        source: ContextSource,
        source_id: Option<Name>,
        text: Text,
        reason: Value => "string",
        trigger: Option<&'static str>,
        /// A message's place in the conversation.
        position: Option<usize>,
        /// A window removed the message. `position` then counts the evicted ones.
        evicted: Option<bool>,
        /// The stage that wrote a message.
        runtime_stage_id: Option<Name>,
        message: Option<Value> => optional "LLMMessage",
        tool: Option<Value> => optional "{ name: string, description: string, inputSchema: unknown }",
    }
}

pub fn journal_row(view: &RunView, runner: &Runner) -> Value {
    let mut table = PieceTable::default();
    let entries = view.entries().iter().map(|(entry, is_settled)| table.entry(entry, *is_settled)).collect();
    let run = &view.log.run;
    let data = JournalData {
        runner: object! { "kind": runner.kind, "id": runner.id.to_name() },
        input: run.input.clone(),
        identity: run.identity.clone().map(Value::from),
        session_id: run.info.session_id.clone().map(Name),
        output: view.outcome().and_then(|outcome| outcome.clone().ok()),
        failure: view.outcome().and_then(|outcome| outcome.as_ref().err()).map(failure),
        pieces: table.pieces,
        entries,
    };
    RecorderRow {
        id: "journal".into(),
        name: "Journal".into(),
        description: Some("What the run asked of models, tools and callbacks, and what they answered".into()),
        preferred_operation: None,
        meta: Some(object! { "version": JOURNAL_VERSION }),
        data: data.into(),
    }
    .into()
}

fn failure(error: &Error) -> Value {
    object! { "code": error.code().to_name(), "message": error.message(), "fields": error.fields().if_some().filter(|_| !error.is_stop() && !error.is_pause()) }
}

#[derive(Default)]
struct PieceTable {
    pieces: Vec<Value>,
    /// By address. The journal holds every piece meanwhile.
    places: FxHashMap<usize, usize>,
    /// The previous model request on each path.
    previous: FxHashMap<Text, Value>,
}

impl PieceTable {
    fn entry(&mut self, entry: &Entry, is_settled: bool) -> Value {
        let key = &entry.key;
        let outcome = entry.outcome().filter(|_| is_settled);
        JournalEntry {
            path: key.path.to_name(),
            iteration: key.iteration,
            kind: key.kind.to_name(),
            position: key.position,
            runtime_stage_id: entry.stage.runtime_id().to_name(),
            request: Some(if key.kind == "model" { self.model_request(entry) } else { entry.request.clone() }),
            outcome: outcome
                .and_then(|outcome| outcome.clone().ok())
                .map(|value| value.if_some().unwrap_or(Value::Null)),
            failure: outcome.and_then(|outcome| outcome.as_ref().err()).map(failure),
            failure_rank: Some(entry.failure_rank.get()).filter(|rank| is_settled && *rank > 0),
        }
        .into()
    }

    fn model_request(&mut self, entry: &Entry) -> Value {
        let request = &entry.request;
        let previous = self.previous.insert(entry.key.path.clone(), request.clone()).unwrap_or_default();
        let mut change = |list: &str, by: &str| self.change(previous.get(list), request.get(list), request.get(by));
        object! {
            "settings": request.get("settings"),
            "system": change("system", "systemBy"),
            "messages": change("messages", ""),
            "tools": change("tools", "toolsBy"),
            "inactive": change("inactive", ""),
            "withheld": change("withheld", ""),
            "evicted": change("evicted", ""),
        }
    }

    fn change(&mut self, before: &Value, now: &Value, by: &Value) -> Option<ListChange> {
        let [before, now] = [before, now].map(|list| Pieces::from_value(list).unwrap_or_default());
        if now.is(&before) {
            return None;
        }
        let same = |(a, b): &(Rc<Piece>, Rc<Piece>)| Rc::ptr_eq(a, b);
        let has_only_grown = now.continues(&before);
        let keep = if has_only_grown { before.len() } else { before.iter().zip(now.iter()).take_while(same).count() };
        let tail = before.iter_from(keep).rev().zip(now.iter_from(keep).rev()).take_while(same).count();
        let add = now.prefix(now.len() - tail).iter_from(keep).map(|piece| self.place_of(&piece)).collect();
        Some(ListChange { keep, add, tail: (tail > 0).then_some(tail), by: by.if_some() })
    }

    fn place_of(&mut self, piece: &Rc<Piece>) -> usize {
        *self.places.entry(Rc::as_ptr(piece).addr()).or_insert_with(|| {
            self.pieces.push(recorded(piece).into());
            self.pieces.len() - 1
        })
    }
}

fn recorded(piece: &Piece) -> RecordedPiece {
    let (message, position) = match &piece.body {
        Body::Message { message, position } => (Some(message), *position),
        _ => (None, None),
    };
    RecordedPiece {
        slot: piece.slot(),
        source: piece.source,
        source_id: piece.source_id.clone().map(Name),
        text: piece.text.clone(),
        reason: piece.reason.clone(),
        trigger: piece.trigger,
        position,
        evicted: piece.is_evicted.then_some(true),
        runtime_stage_id: message
            .and_then(|message| message.written_by.as_ref())
            .map(|stage| stage.runtime_id().to_name()),
        message: message.map(|message| message.as_sent().into()),
        tool: piece.as_tool().map(|tool| tool.schema()),
    }
}

/// `recording` with nothing of its run but the journal, which is a small part of it.
pub fn with_only_journal(recording: &Value) -> Value {
    let snapshot = recording.get("snapshot").if_some().map(|snapshot| {
        let rows = snapshot.get("recorders").resolved();
        let journals = rows.items().iter().filter(|row| row.get("id").as_str() == Some("journal"));
        object! { "commitLog": Value::empty_array(), "recorders": Value::array(journals) }
    });
    object! { "snapshot": snapshot, "events": Value::empty_array(), "structure": recording.get("structure") }
}
