//! Running a runner against a recording: all of it (a replay), or up to one call (a fork).

mod after_fork;
mod divergence;

use std::cell::{Cell, RefCell};
use std::future::ready;
use std::rc::Rc;

pub use self::divergence::Divergence;
use self::divergence::{name_of, route};
use super::compare::Comparer;
use super::fork::{Fork, ForkDefinition};
use super::recorded::{Recorded, RecordedEntry};
use super::turns::Turns;
use crate::adapters::Host;
use crate::context::Prompt;
use crate::engine::{Effect, EffectKey, Error, Pending, Result, Source, Value};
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

    fn mark_used(&self, place: usize) {
        if let Some(is_used) = self.is_used.borrow_mut().get_mut(place) {
            *is_used = true;
        }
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

fn is_served(key: &EffectKey) -> bool {
    [&SERVED_KINDS[..], &ACTION_KINDS, &RECALL_KINDS, &REMEMBERING_KINDS]
        .iter()
        .any(|kinds| kinds.contains(&&*key.kind))
}
