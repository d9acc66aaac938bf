//! The record of everything that a run asked of the outside, and of what came back.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use super::{Error, Pending, Result, Stage, Text, Value, if_full_build};

/// What a stage is about to ask for.
#[derive(Clone)]
pub struct Effect {
    pub kind: &'static str,
    pub iteration: u32,
    /// Tells apart the effects of one kind within an iteration.
    pub position: u32,
    /// All that the outcome depends on.
    pub request: Value,
    /// Performing it twice could do harm.
    pub is_once_only: bool,
    /// The name by which the outside knows it.
    pub call_id: Option<Text>,
}

impl Effect {
    pub fn new(kind: &'static str, iteration: u32, position: u32, request: Value) -> Self {
        Self { kind, iteration, position, request, is_once_only: false, call_id: None }
    }
}

/// Names an effect without reference to timing or stage numbers, so that it outlives releases.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EffectKey {
    pub path: Text,
    pub iteration: u32,
    pub kind: Text,
    pub position: u32,
}

pub struct Entry {
    pub key: EffectKey,
    pub request: Value,
    pub stage: Rc<Stage>,
    order: Vec<u32>,
    outcome: OnceCell<Result<Value>>,
    /// For a failure: how many others came before it in time, which decides races.
    pub failure_rank: Cell<u32>,
}

impl Entry {
    /// `None` while the effect is in flight.
    pub fn outcome(&self) -> Option<&Result<Value>> {
        self.outcome.get()
    }
}

/// Answers effects from an earlier run, so that they are not performed again.
pub trait Source {
    /// Another request to use in place of this one.
    fn revise(&self, _key: &EffectKey, _request: &Value) -> Option<Value> {
        None
    }

    /// Whether the earlier run performed this effect.
    fn has(&self, key: &EffectKey) -> bool;

    /// Whether the run that is being continued got as far as this effect, which it has not come to again yet.
    fn remembers(&self, _key: &EffectKey) -> bool {
        false
    }

    /// The outcome. If there is none, at once or after a wait, the effect is performed.
    fn serve(self: Rc<Self>, key: &EffectKey, effect: &Effect) -> Option<Pending<'static, Option<Value>>>;

    /// The wait before an effect that the source does not have can be performed.
    fn turn_of(self: Rc<Self>, _key: &EffectKey) -> Option<Pending<'static, ()>> {
        None
    }

    /// Takes an effect that was just performed. The run waits for what this returns.
    fn keep(self: Rc<Self>, _entry: &Entry) -> Option<Pending<'static, ()>> {
        None
    }

    /// Takes a subflow that has failed for good.
    fn keep_failure(&self, _path: &Text, _error: &Error) {}

    /// How the subflow with this path failed for good, if it did.
    fn failure_of(&self, _path: &str) -> Option<Error> {
        None
    }
}

#[derive(Default)]
pub struct Journal {
    /// Weak, because a source holds the host, and a journal is kept for longer than its run.
    pub source: OnceCell<Weak<dyn Source>>,
    entries: RefCell<Vec<Rc<Entry>>>,
    failures: Cell<u32>,
    /// The subflows that failed while the run went on, by path.
    pub given_up: RefCell<Vec<(Text, Error)>>,
}

impl Journal {
    pub(super) fn source(&self) -> Option<Rc<dyn Source>> {
        if_full_build(self.source.get())?.upgrade()
    }

    /// The entries in chart order, which is the same however parallel branches interleaved.
    pub fn entries(&self) -> Vec<Rc<Entry>> {
        let mut entries = self.entries.borrow().clone();
        entries.sort_unstable_by(|a, b| a.order.cmp(&b.order));
        entries
    }

    pub(super) fn give_up(&self, path: Text, error: &Error) {
        self.source().inspect(|source| source.keep_failure(&path, error));
        self.given_up.borrow_mut().push((path, error.clone()));
    }

    pub(super) fn settle(&self, entry: &Entry, outcome: Result<Value>) {
        if outcome.as_ref().is_err_and(|error| !error.is_pause()) {
            entry.failure_rank.set(self.failures.replace(self.failures.get() + 1));
        }
        entry.outcome.get_or_init(|| outcome);
    }

    pub(super) fn open(&self, key: EffectKey, request: Value, stage: &Rc<Stage>, order: Vec<u32>) -> Rc<Entry> {
        let entry = Rc::new(Entry {
            key,
            request,
            stage: stage.clone(),
            order,
            outcome: OnceCell::new(),
            failure_rank: Cell::new(0),
        });
        self.entries.borrow_mut().push(entry.clone());
        entry
    }
}
