//! What a running stage can see and do.

use std::cell::RefCell;
use std::rc::Rc;

use super::reads::Reads;
use super::state::{Frame, OnFailure, id_of};
use super::{Cancel, Commit, Error, Execution, FromValue, Key, Notice, Stage, State, Text, Value, Write};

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
    /// `None` in a run that nobody watches.
    reads: Option<RefCell<Reads>>,
    writes: RefCell<Vec<Write>>,
}

impl<E> Clone for Scope<E> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<E> Scope<E> {
    pub(super) fn new(place: Place<E>, stage: Rc<Stage>) -> Self {
        let reads = place.execution.is_watched().then(|| RefCell::new(Reads::new(&stage.node)));
        Self(Rc::new(Inner { place, stage, reads, writes: RefCell::default() }))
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
        let frame = &self.place().frame;
        frame.held().unwrap_or_else(|| frame.hold(Rc::default()))
    }

    /// Sets this chart's working memory of a type that it has none of yet.
    pub fn set_local<T: 'static>(&self, local: Rc<T>) {
        self.place().frame.hold(local);
    }

    /// This chart's working memory of that type, if it has any.
    pub fn held<T: 'static>(&self) -> Option<Rc<T>> {
        self.place().frame.held()
    }

    /// The same for the nearest chart around this one that has any.
    pub fn held_outside<T: 'static>(&self) -> Option<Rc<T>> {
        std::iter::successors(self.place().frame.outer.as_ref(), |frame| frame.outer.as_ref())
            .find_map(|frame| frame.held())
    }

    /// The chart's state, without this stage's own writes.
    pub fn state(&self) -> &Rc<State> {
        &self.place().frame.state
    }

    /// Stops the whole run. No enclosing chart can take this for one part's failure, and go on.
    pub fn end_run(&self, reason: Error) -> Error {
        self.place().execution.cancel.trip(&reason);
        reason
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
        self.state().get(id_of(key))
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
        let value = place.frame.state.get(id);
        if let Some(reads) = reads {
            if place.execution.reports_reads() {
                let read = Notice::Read { stage: stage.clone(), key: key.clone(), value: value.clone() };
                place.execution.tell_all(&read);
            }
            reads.borrow_mut().note(key);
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
        self.state().writer_of(key.id)
    }

    pub(super) fn commit(&self, error: Option<&Error>) {
        let Inner { place, stage, reads, writes } = &*self.0;
        let mut writes = writes.take();
        writes.retain_mut(|write| {
            place.frame.state.set(write.id, &write.value, stage).map(|previous| write.previous = previous).is_some()
        });
        let Some(reads) = reads else { return place.execution.trace.count(stage) };
        writes.shrink_to_fit();
        let error = error.filter(|error| !error.is_pause()).map(|error| error.message().clone());
        let reads = reads.borrow().finish(&stage.node);
        let notice = Notice::Commit(Commit { stage: stage.clone(), reads, writes, error });
        place.execution.tell_all(&notice);
        if let Notice::Commit(commit) = notice {
            place.execution.trace.append(commit);
        }
    }
}
