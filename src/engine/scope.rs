//! What a running stage can see and do.

use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;

use super::state::{Frame, OnFailure, id_of};
use super::{
    Cancel, Commit, Effect, EffectKey, Entry, Error, Execution, FromValue, Key, Notice, Pending, Result, Stage, Text,
    Value, Write,
};

/// Where in a run a node executes.
pub(super) struct Place<E> {
    pub execution: Rc<Execution<E>>,
    pub frame: Rc<Frame<E>>,
    pub cancel: Rc<Cancel>,
    pub mount: Option<Rc<Stage>>,
}

impl<E> Clone for Place<E> {
    fn clone(&self) -> Self {
        let Self { execution, frame, cancel, mount } = self;
        Self { execution: execution.clone(), frame: frame.clone(), cancel: cancel.clone(), mount: mount.clone() }
    }
}

/// A stage's view of the run. Reads are tracked, and writes take effect when the stage ends.
pub struct Scope<E>(Rc<Inner<E>>);

struct Inner<E> {
    place: Place<E>,
    stage: Rc<Stage>,
    reads: RefCell<Vec<Text>>,
    writes: RefCell<Vec<Write>>,
}

impl<E> Clone for Scope<E> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<E> Scope<E> {
    pub(super) fn new(place: Place<E>, stage: Rc<Stage>) -> Self {
        Self(Rc::new(Inner { place, stage, reads: RefCell::default(), writes: RefCell::default() }))
    }

    pub(super) fn place(&self) -> &Place<E> {
        &self.0.place
    }

    pub fn env(&self) -> &E {
        &self.place().execution.env
    }

    pub fn stage(&self) -> &Rc<Stage> {
        &self.0.stage
    }

    pub fn cancel(&self) -> &Rc<Cancel> {
        &self.place().cancel
    }

    /// What the chart was started with.
    pub fn input(&self) -> &Value {
        &self.place().frame.input
    }

    /// Working memory that lasts as long as the chart's state and is not recorded: caches and tallies.
    #[inline(never)]
    pub fn local<T: Default + 'static>(&self) -> Rc<T> {
        self.place().frame.local()
    }

    /// A key that was never written reads as its type's default.
    #[inline(never)]
    pub fn read<T: FromValue + Default>(&self, key: Key<T>) -> T {
        T::from_value(&self.read_by_id(key.id, key.name.into())).unwrap_or_default()
    }

    #[inline(never)]
    pub fn write<T: Into<Value>>(&self, key: Key<T>, value: T) {
        self.write_by_id(key.id, key.name.into(), value.into());
    }

    /// For a key that is not known at compile time.
    pub fn read_value(&self, key: Text) -> Value {
        self.read_by_id(id_of(&key), key)
    }

    /// Reads without its being tracked, for a stage that will say afterwards what it used.
    pub fn peek(&self, key: &str) -> Value {
        self.place().frame.get(id_of(key))
    }

    /// Has `report` called if this chart fails, so that what a stage began is still seen to end.
    pub fn on_failure(&self, report: OnFailure<E>) {
        self.place().frame.on_failure.borrow_mut().push(report);
    }

    pub fn write_value(&self, key: Text, value: Value) {
        self.write_by_id(id_of(&key), key, value);
    }

    fn read_by_id(&self, id: u64, key: Text) -> Value {
        let Inner { place, stage, reads, writes } = &*self.0;
        if let Some(own) = writes.borrow().iter().find(|write| write.id == id) {
            return own.value.clone();
        }
        let value = place.frame.get(id);
        if place.execution.reports_reads() {
            place.execution.tell_all(&Notice::Read { stage: stage.clone(), key: key.clone(), value: value.clone() });
        }
        let mut reads = reads.borrow_mut();
        if !reads.iter().any(|read| read.len() == key.len() && *read == key) {
            reads.push(key);
        }
        value
    }

    #[inline(never)]
    fn write_by_id(&self, id: u64, key: Text, value: Value) {
        let mut writes = self.0.writes.borrow_mut();
        match writes.iter_mut().find(|write| write.id == id) {
            Some(write) => write.value = value,
            None => writes.push(Write { key, value, previous: Value::Absent, id }),
        }
    }

    /// The stage that last changed `key`.
    pub fn writer_of<T>(&self, key: Key<T>) -> Option<Rc<Stage>> {
        self.place().frame.writer_of(key.id)
    }

    /// The one way for a stage to touch the outside: performs `work`, unless the journal's source
    /// has the outcome, and journals how it ended.
    pub async fn effect<T>(&self, effect: Effect, work: impl Future<Output = Result<T>>) -> Result<T>
    where
        T: Clone + Into<Value> + FromValue,
    {
        let (entry, served) = self.open(effect)?;
        let outcome = match served {
            None => self.cancel().guard(pin!(work)).await,
            Some(served) => {
                self.await_served(served).await.and_then(|value| T::from_value(&value).ok_or_else(unreadable))
            }
        };
        self.place().execution.journal.settle(&entry, outcome.clone().map(Into::into));
        outcome
    }

    #[inline(never)]
    fn open(&self, effect: Effect) -> Result<(Rc<Entry>, Option<Pending<'static, Value>>)> {
        let Place { execution, frame, cancel, .. } = self.place();
        cancel.check()?;
        let key = self.key_of(&effect);
        let served = execution.journal.source().and_then(|source| source.serve(&key, &effect.request));
        Ok((execution.journal.open(key, effect.request, self.stage(), frame.next_order()), served))
    }

    fn await_served(&self, mut served: Pending<'static, Value>) -> Pending<'_, Value> {
        Box::pin(async move { self.cancel().guard(served.as_mut()).await })
    }

    fn key_of(&self, effect: &Effect) -> EffectKey {
        let Effect { kind, iteration, position, .. } = *effect;
        EffectKey { path: self.place().frame.path.clone(), iteration, kind: kind.into(), position }
    }

    /// The request that the journal's source wants in place of this effect's.
    pub fn revised(&self, effect: &Effect) -> Option<Value> {
        self.place().execution.journal.source()?.revise(&self.key_of(effect), &effect.request)
    }

    /// Whether the run that this one repeats performed the effect.
    pub fn was_performed(&self, effect: &Effect) -> bool {
        self.place().execution.journal.source().is_some_and(|source| source.has(&self.key_of(effect)))
    }

    pub(super) fn commit(&self, error: Option<&Error>) {
        let Inner { place, stage, reads, writes } = &*self.0;
        let mut writes = writes.take();
        writes.retain_mut(|write| {
            place.frame.set(write.id, &write.value, stage).map(|previous| write.previous = previous).is_some()
        });
        let error = error.map(|error| error.message().clone());
        let notice =
            Notice::Commit(Commit { stage: stage.clone(), reads: stage.node.share_reads(reads.take()), writes, error });
        place.execution.tell_all(&notice);
        if let Notice::Commit(commit) = notice {
            place.execution.trace.append(commit);
        }
    }
}

fn unreadable() -> Error {
    error!("ERR_RECORDING_DAMAGED", "The recording is damaged: an outcome in its journal has the wrong form.")
}
