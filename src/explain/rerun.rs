//! Running a runner against a recording: all of it (a replay), or up to one call (a fork).

use std::cell::{Cell, RefCell};
use std::future::ready;
use std::rc::Rc;

use super::compare::{ChangeKind, Comparer, changed_setting};
use super::diff::ending;
use super::fork::{Fork, ForkDefinition};
use super::recorded::{Recorded, RecordedEntry};
use super::turns::Turns;
use super::view::ContextPiece;
use crate::adapters::Host;
use crate::context::Prompt;
use crate::engine::{Effect, EffectKey, Error, Pending, Result, Source, Text, Value};
use crate::record::Mask;

/// The effects that stand for an action, or for what a person said about one. A fork takes them from the recording.
const ACTION_KINDS: [&str; 7] = ["tool", "runner", "stage", "answer", "approval", "consent", "credential"];
/// The other effects that reach the outside. All the rest are the user's own logic, which is run again.
const SERVED_KINDS: [&str; 7] =
    ["model", "summary", "clock", "budget", "permission", "skillPermission", "skillCatalog"];
/// A fork sees a memory as the recorded run saw it, since that run has changed it.
const RECALL_KINDS: [&str; 2] = ["memoryRead", "memorySummary"];
/// A fork did not happen, so it leaves these out.
const REMEMBERING_KINDS: [&str; 2] = ["memoryWrite", "memoryExtract"];

records! {
    /// Where a replay first parted from its recording.
    Divergence {
        kind: &'static str => "'context' | 'settings' | 'route' | 'output'",
        /// The model call at which it shows, counted from 1.
        call: Option<usize>,
        summary: Text,
        change: Option<ChangeKind>,
        piece: Option<ContextPiece>,
        /// The text in the recording, and the text now.
        recorded: Option<Text>,
        current: Option<Text>,
    }
}

pub struct Rerun {
    recorded: Rc<Recorded>,
    host: Rc<dyn Host>,
    fork: Option<Fork>,
    comparer: RefCell<Comparer>,
    is_used: RefCell<Vec<bool>>,
    /// The earliest so far, with its place in the journal.
    divergence: RefCell<Option<(usize, Divergence)>>,
    /// Why a fork had to stop.
    halt: RefCell<Option<Error>>,
    turns: Turns,
    /// How many effects have failed that did not in the recording.
    late_failures: Cell<usize>,
}

impl Rerun {
    pub fn new(
        recorded: Rc<Recorded>,
        host: Rc<dyn Host>,
        mask: Mask,
        fork: Option<ForkDefinition>,
    ) -> Result<Rc<Self>> {
        let fork = fork.map(|definition| Fork::new(&recorded, definition)).transpose()?;
        let (comparer, is_used) =
            (RefCell::new(Comparer::new(mask)), RefCell::new(vec![false; recorded.entries.len()]));
        Ok(Rc::new(Self {
            recorded,
            host,
            fork,
            comparer,
            is_used,
            divergence: RefCell::default(),
            halt: RefCell::default(),
            turns: Turns::default(),
            late_failures: Cell::new(0),
        }))
    }

    /// `{divergence?, halt?, masked?}`, once the run has ended with `outcome`.
    pub fn conclusion(&self, outcome: &Result<Value>) -> Value {
        let is_used = self.is_used.take();
        let end = self.fork.as_ref().map_or(usize::MAX, |fork| fork.place + 1);
        let is_skipped = |(place, entry): &(usize, &RecordedEntry)| {
            is_served(&entry.key)
                && is_used.get(*place) == Some(&false)
                && !matches!(&entry.outcome, Some(Err(error)) if error.is_stop())
        };
        let skipped = self.recorded.entries.iter().enumerate().take(end).find(is_skipped);
        let divergence =
            self.divergence.take().map(|(_, divergence)| divergence).or_else(|| match (skipped, outcome) {
                (Some((_, entry)), Ok(_)) => Some(route(
                    entry.calls_so_far,
                    format!("the recorded {} is no longer made", name_of(&entry.key, &entry.request)),
                )),
                _ if self.fork.is_none() => self.changed_ending(outcome),
                _ => None,
            });
        let call = self.fork.as_ref().and_then(|fork| self.recorded.call(Some(fork.call)).ok());
        object! {
            "divergence": divergence,
            "halt": self.halt.take().map(|error| object! { "code": error.code(), "message": error.message(), "fields": error.fields() }),
            "masked": call.map(|call| self.recorded.masked_pieces(call)),
        }
    }

    fn changed_ending(&self, outcome: &Result<Value>) -> Option<Divergence> {
        let (recorded, current) = (ending(&self.recorded.outcome), ending(&Some(outcome.clone())));
        let comparer = self.comparer.borrow();
        // An abort comes from outside, so a run may now get further than it did.
        if comparer.is_same_text(&recorded, &current) || (self.recorded_stop().is_some() && outcome.is_ok()) {
            return None;
        }
        let summary = match outcome {
            Ok(_) => "The output differs.".into(),
            Err(error) => comparer.mask.text(&format!("The run now fails: {error}").into()),
        };
        let (recorded, current) = (Some(recorded), Some(comparer.mask.text(&current)));
        Some(Divergence { kind: "output", call: None, summary, change: None, piece: None, recorded, current })
    }

    fn mark_used(&self, place: usize) {
        if let Some(is_used) = self.is_used.borrow_mut().get_mut(place) {
            *is_used = true;
        }
    }

    /// The abort or timeout that ended the recorded run.
    fn recorded_stop(&self) -> Option<Error> {
        self.recorded.outcome.clone()?.err().filter(Error::is_stop)
    }

    /// The recorded outcome, if the request is the recorded one.
    fn match_recorded(
        &self,
        key: &EffectKey,
        request: &Value,
    ) -> std::result::Result<Result<Value>, (usize, Box<Divergence>)> {
        let Some((place, entry)) = self.recorded.entry(key) else {
            let on_path = self
                .recorded
                .entries
                .iter()
                .rposition(|entry| entry.key.path == key.path && entry.key.iteration <= key.iteration);
            let place =
                on_path.unwrap_or_else(|| self.is_used.borrow().iter().rposition(|is_used| *is_used).unwrap_or(0));
            let call = self.recorded.entries.get(place).map_or(0, |entry| entry.calls_so_far)
                + usize::from(key.kind == "model");
            return self.recorded_stop().map(Err).ok_or_else(|| {
                (place, route(call, format!("the {} is not in the recording", name_of(key, request))).into())
            });
        };
        if let Some(divergence) = self.difference(entry, request) {
            return Err((place, divergence.into()));
        }
        self.mark_used(place);
        entry.outcome.clone().ok_or_else(|| {
            (
                place,
                route(entry.calls_so_far, "the recording ends, because it was saved while the run went on".into())
                    .into(),
            )
        })
    }

    fn difference(&self, entry: &RecordedEntry, request: &Value) -> Option<Divergence> {
        let (number, mut comparer) = (entry.calls_so_far, self.comparer.borrow_mut());
        if entry.key.kind != "model" {
            let [recorded, current] =
                [&entry.request, request].map(|request| Some(comparer.mask.text(&request.to_json().into())));
            let divergence = Divergence {
                recorded,
                current,
                ..route(number, format!("the {} differs", name_of(&entry.key, request)))
            };
            return (!comparer.is_same_value(&entry.request, request)).then_some(divergence);
        }
        let call = self.recorded.call(Some(number)).ok()?;
        if let Some((setting, before, after)) = changed_setting(&call.settings, request.get("settings")) {
            let divergence = route(number, format!("the setting `{setting}` was changed"));
            return Some(Divergence { kind: "settings", recorded: Some(before), current: Some(after), ..divergence });
        }
        let first =
            comparer.differences(&entry.key.path, &call.prompt, &Prompt::from_request(request)).into_iter().next()?;
        let piece =
            ContextPiece { text: comparer.mask.text(&first.piece.text), ..self.recorded.show(&first.piece, call) };
        let divergence = route(number, first.describe());
        Some(Divergence {
            kind: "context",
            change: Some(first.kind),
            piece: Some(piece),
            recorded: first.before,
            current: first.after,
            ..divergence
        })
    }

    /// Fails the effect. Inside a composition it waits its turn, and may be cancelled meanwhile as it was then.
    fn fail(
        self: Rc<Self>,
        key: &EffectKey,
        conclude: impl FnOnce(&Self) -> Error + 'static,
    ) -> Pending<'static, Value> {
        let recorded = self.recorded.entry(key).filter(|(_, entry)| matches!(entry.outcome, Some(Err(_))));
        let after_all = || self.recorded.entries.len() + self.late_failures.replace(self.late_failures.get() + 1);
        let rank = (!key.path.is_empty() || key.kind == "stage")
            .then(|| recorded.map_or_else(after_all, |(_, entry)| entry.failure_rank));
        Box::pin(async move {
            if let Some(rank) = rank {
                self.turns.wait(rank, &*self.host).await;
            }
            Err(conclude(&self))
        })
    }

    fn diverge(&self, place: usize, divergence: Divergence) -> Error {
        let error = Error::new("ERR_DIVERGED".into(), divergence.summary.clone());
        let mut earliest = self.divergence.borrow_mut();
        if earliest.as_ref().is_none_or(|(known, _)| place < *known) {
            *earliest = Some((place, divergence));
        }
        error
    }

    /// What the memory gave for this request in that iteration, or else in the last one before it.
    fn recalled(&self, key: &EffectKey, request: &Value) -> Option<Result<Value>> {
        let is_same = |entry: &&RecordedEntry| {
            entry.key == EffectKey { iteration: entry.key.iteration.min(key.iteration), ..key.clone() }
                && self.comparer.borrow().is_same_value(&entry.request, request)
        };
        self.recorded.entries.iter().rev().filter(is_same).find_map(|entry| entry.outcome.clone().filter(Result::is_ok))
    }

    /// After the fork, a tool answers from any recorded call with the same arguments, each in its turn.
    fn serve_forked_tool(
        self: Rc<Self>,
        fork: &Fork,
        key: &EffectKey,
        request: &Value,
    ) -> Option<Pending<'static, Value>> {
        let is_same = |(_, entry): &(usize, &RecordedEntry)| {
            entry.key.kind == key.kind
                && matches!(entry.outcome, Some(Ok(_)))
                && self.comparer.borrow().is_same_value(&entry.request, request)
        };
        let rank = |(place, entry): &(usize, &RecordedEntry)| {
            let was_used = self.is_used.borrow().get(*place) == Some(&true);
            (entry.key.path != key.path, was_used, if was_used { usize::MAX - place } else { *place })
        };
        if let Some((place, entry)) = self.recorded.entries.iter().enumerate().filter(is_same).min_by_key(rank) {
            self.mark_used(place);
            return Some(Box::pin(ready(entry.outcome.clone()?)));
        }
        if fork.has_live_tools {
            return None;
        }
        let error = error!(
            "ERR_UNRECORDED_TOOL_CALL",
            "The fork stopped at the {}, which the recording does not have with these arguments. With tools: 'live', such a call runs for real.",
            name_of(key, request)
        );
        let error = error.with_fields(object! { "toolName": request.get("name"), "args": request.get("args") });
        Some(Box::pin(ready(Err(self.halt.borrow_mut().get_or_insert(error).clone()))))
    }
}

impl Source for Rerun {
    fn revise(&self, key: &EffectKey, request: &Value) -> Option<Value> {
        let fork =
            self.fork.as_ref().filter(|fork| key.path == fork.key.path && key.iteration >= fork.key.iteration)?;
        (key.kind == "model" && !fork.edits.is_empty())
            .then(|| fork.edit(&Prompt::from_request(request)).to_request(request.get("settings").clone()))
    }

    fn has(&self, key: &EffectKey) -> bool {
        self.recorded.entry(key).is_some()
    }

    fn serve(self: Rc<Self>, key: &EffectKey, effect: &Effect) -> Option<Pending<'static, Option<Value>>> {
        let outcome = self.outcome_of(key, &effect.request)?;
        Some(Box::pin(async move { outcome.await.map(Some) }))
    }
}

impl Rerun {
    fn outcome_of(self: Rc<Self>, key: &EffectKey, request: &Value) -> Option<Pending<'static, Value>> {
        if !is_served(key) {
            return None;
        }
        if let Some(error) = self.halt.borrow().clone() {
            return Some(Box::pin(ready(Err(error))));
        }
        let fork = self.fork.as_ref();
        if let Some(fork) = fork.filter(|fork| *key == fork.key) {
            self.mark_used(fork.place);
            fork.live_paths.borrow_mut().insert(key.path.clone());
        }
        let is_live = fork.is_some_and(|fork| fork.live_paths.borrow().contains(&key.path));
        let matched = (!is_live).then(|| self.match_recorded(key, request));
        let is_after = |fork: &&Fork| match self.recorded.entry(key) {
            Some((place, _)) => is_live || place > fork.place,
            None => !fork.live_paths.borrow().is_empty(),
        };
        match (matched, fork.filter(is_after)) {
            (Some(Ok(Ok(outcome))), _) => Some(Box::pin(ready(Ok(outcome)))),
            (_, Some(fork)) if ACTION_KINDS.contains(&&*key.kind) => self.clone().serve_forked_tool(fork, key, request),
            (_, Some(_)) if REMEMBERING_KINDS.contains(&&*key.kind) => Some(Box::pin(ready(Ok(Value::Null)))),
            (_, Some(_)) if RECALL_KINDS.contains(&&*key.kind) => Some(Box::pin(ready(self.recalled(key, request)?))),
            (_, Some(fork)) => {
                fork.live_paths.borrow_mut().insert(key.path.clone());
                None
            }
            (Some(Ok(Err(error))), _) if error.is_pause() => Some(Box::pin(ready(Err(error)))),
            (Some(Ok(Err(error))), _) => Some(self.clone().fail(key, |_| error)),
            (Some(Err((place, divergence))), _) => {
                Some(self.clone().fail(key, move |rerun| rerun.diverge(place, *divergence)))
            }
            (None, None) => None,
        }
    }
}

fn is_served(key: &EffectKey) -> bool {
    [&SERVED_KINDS[..], &ACTION_KINDS, &RECALL_KINDS, &REMEMBERING_KINDS]
        .iter()
        .any(|kinds| kinds.contains(&&*key.kind))
}

fn name_of(key: &EffectKey, request: &Value) -> String {
    let place = key.path.clone().non_empty().map_or(String::new(), |path| format!(" in '{path}'"));
    match &*key.kind {
        "tool" => format!("call of the tool '{}'{place}", request.get("name").text()),
        kind @ ("runner" | "stage") => format!("{kind} '{}'{place}", request.get("name").text()),
        kind if kind.starts_with("memory") => {
            format!(
                "{} of the memory '{}'{place}",
                kind.trim_start_matches("memory").to_ascii_lowercase(),
                request.get("name").text()
            )
        }
        kind => format!("{kind} call{place}"),
    }
}

fn route(call: usize, what: String) -> Divergence {
    let (summary, call) = (format!("At call {call}, {what}.").into(), (call > 0).then_some(call));
    Divergence { kind: "route", call, summary, change: None, piece: None, recorded: None, current: None }
}
