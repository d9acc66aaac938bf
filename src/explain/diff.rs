//! What differs between two recorded runs.

use rustc_hash::FxHashSet;

use super::compare::{ChangeKind, Comparer, changed_setting};
use super::recorded::{Recorded, RecordedCall};
use super::view::{ContextPiece, show};
use crate::engine::{Result, Text, Value};
use crate::events::payloads::ContextSource;

records! {
    /// The differences between two runs, in the order in which they arose. Clocks and ids do not count.
    RunDiff { same: bool, changes: Vec<RunChange> }

    /// One difference. A piece that stays different is reported only at the call where that began.
    RunChange {
        kind: &'static str => "'input' | 'settings' | 'context' | 'decision' | 'reply' | 'call' | 'output'",
        change: ChangeKind,
        /// The call's number in the first run, or in the second if only that has it.
        call: Option<usize>,
        summary: Text,
        piece: Option<ContextPiece>,
        before: Option<Text>,
        after: Option<Text>,
    }
}

pub fn diff_runs(a: &Recorded, b: &Recorded) -> RunDiff {
    let mut diff = Differ::default();
    diff.texts("input", None, "the message", a.message.clone(), b.message.clone());
    for call in &a.calls {
        match b.entry(&call.key).and_then(|(_, entry)| b.call(Some(entry.calls_so_far)).ok()) {
            Some(other) => diff.calls(call, other, b),
            None => diff.lone_call(call, ChangeKind::Removed),
        }
    }
    for call in b.calls.iter().filter(|call| a.entry(&call.key).is_none()) {
        diff.lone_call(call, ChangeKind::Added);
    }
    diff.texts("output", None, "the output", ending(&a.outcome), ending(&b.outcome));
    RunDiff { same: diff.changes.is_empty(), changes: diff.changes }
}

#[derive(Default)]
struct Differ {
    comparer: Comparer,
    reported: FxHashSet<u64>,
    changes: Vec<RunChange>,
}

impl Differ {
    fn push(&mut self, change: RunChange) {
        let place = change.call.map_or(String::new(), |call| format!("In call {call}, "));
        let summary =
            format!("{place}{}.", change.summary).replacen("the", if place.is_empty() { "The" } else { "the" }, 1);
        self.changes.push(RunChange { summary: summary.into(), ..change });
    }

    fn texts(&mut self, kind: &'static str, call: Option<usize>, what: &str, before: Text, after: Text) {
        if before != after {
            let summary = format!("{what} differs").into();
            self.push(RunChange {
                kind,
                change: ChangeKind::Changed,
                call,
                summary,
                piece: None,
                before: Some(before),
                after: Some(after),
            });
        }
    }

    /// Whether this is the first time that the path shows this difference.
    fn is_new(&mut self, call: &RecordedCall, what: Text, before: Option<&Text>, after: Option<&Text>) -> bool {
        self.reported.insert(Value::array([Some(&call.key.path), Some(&what), before, after]).fingerprint())
    }

    fn calls(&mut self, old: &RecordedCall, new: &RecordedCall, second: &Recorded) {
        let call = Some(old.number);
        if let Some((setting, before, after)) = changed_setting(&old.settings, &new.settings)
            && self.is_new(old, setting.into(), Some(&before), Some(&after))
        {
            self.texts("settings", call, &format!("the setting `{setting}`"), before, after);
        }
        for difference in self.comparer.differences(&old.key.path, &old.prompt, &new.prompt) {
            let (piece, summary) = (&difference.piece, difference.describe().into());
            // An earlier reply and the user's message are reported where they arise.
            let is_reported =
                piece.source == ContextSource::Assistant || (old.key.path.is_empty() && piece.id() == "message:0");
            if !is_reported && self.is_new(old, piece.id(), difference.before.as_ref(), difference.after.as_ref()) {
                let stage = if difference.after.is_some() { second.stage_of(piece, new) } else { old.stage.clone() };
                let (change, piece) = (difference.kind, Some(show(piece, stage)));
                self.push(RunChange {
                    kind: "context",
                    change,
                    call,
                    summary,
                    piece,
                    before: difference.before,
                    after: difference.after,
                });
            }
        }
        let [before, after] =
            [old, new].map(|call| call.reply.as_ref().map(|reply| reply.content.clone()).unwrap_or_default());
        self.texts("decision", call, "the model's decision", decision(old), decision(new));
        self.texts("reply", call, "the model's text", before, after);
    }

    fn lone_call(&mut self, call: &RecordedCall, change: ChangeKind) {
        let (side, decided) = (if change == ChangeKind::Added { "second" } else { "first" }, Some(decision(call)));
        let (before, after) = if change == ChangeKind::Added { (None, decided) } else { (decided, None) };
        let place = call.key.path.clone().non_empty().map_or(String::new(), |path| format!(" in '{path}'"));
        let summary = format!("Only the {side} run has its call {}{place}.", call.number).into();
        self.changes.push(RunChange {
            kind: "call",
            change,
            call: Some(call.number),
            summary,
            piece: None,
            before,
            after,
        });
    }
}

fn decision(call: &RecordedCall) -> Text {
    let Some(reply) = &call.reply else { return "no reply".into() };
    let calls: Vec<Text> =
        reply.tool_calls.iter().map(|call| format!("{}({})", call.name, sorted(&call.args).to_json()).into()).collect();
    if calls.is_empty() { "answer".into() } else { calls.join(", ").into() }
}

/// The order in which a model writes its arguments is no decision.
fn sorted(value: &Value) -> Value {
    let mut entries: Vec<(Text, Value)> = Vec::new();
    for (key, field) in value.entries() {
        entries.insert(entries.partition_point(|(earlier, _)| **earlier < *key), (key, sorted(field)));
    }
    match value {
        Value::Array(items) => Value::array(items.iter().map(sorted)),
        _ if value.is_object() => Value::map(entries),
        scalar => scalar.clone(),
    }
}

/// How a run ended, as text.
pub fn ending(outcome: &Option<Result<Value>>) -> Text {
    match outcome {
        Some(Ok(output)) => output.as_text().cloned().unwrap_or_else(|| output.to_json().into()),
        Some(Err(error)) => format!("[failed: {}]", error.code()).into(),
        None => "[unfinished]".into(),
    }
}
