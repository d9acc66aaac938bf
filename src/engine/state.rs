//! The state of one chart execution.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use xxhash_rust::{const_xxh64, xxh64};

use super::{FromValue, Stage, Text, Value};

const USUAL_KEYS: usize = 24;

/// The name of a piece of state, and the Rust type it is read as.
pub struct Key<T> {
    pub name: &'static str,
    /// The hash of the name, by which state is found.
    pub(super) id: u64,
    value: PhantomData<T>,
}

impl<T> Key<T> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, id: const_xxh64::xxh64(name.as_bytes(), 0), value: PhantomData }
    }
}

pub(super) fn id_of(name: &str) -> u64 {
    xxh64::xxh64(name.as_bytes(), 0)
}

/// Each key's value, with the stage that last changed it.
pub struct State(RefCell<FxHashMap<u64, (Value, Rc<Stage>)>>);

impl Default for State {
    fn default() -> Self {
        Self(RefCell::new(FxHashMap::with_capacity_and_hasher(USUAL_KEYS, FxBuildHasher)))
    }
}

impl State {
    /// A key that was never written reads as its type's default.
    pub fn read<T: FromValue + Default>(&self, key: Key<T>) -> T {
        T::from_value(&self.get(key.id)).unwrap_or_default()
    }

    pub(super) fn get(&self, key: u64) -> Value {
        self.0.borrow().get(&key).map(|(value, _)| value.clone()).unwrap_or_default()
    }

    pub(super) fn writer_of(&self, key: u64) -> Option<Rc<Stage>> {
        self.0.borrow().get(&key).map(|(_, writer)| writer.clone())
    }

    /// Returns the previous value, or `None` if nothing changed.
    pub(super) fn set(&self, key: u64, value: &Value, writer: &Rc<Stage>) -> Option<Value> {
        let mut values = self.0.borrow_mut();
        let Some(held) = values.get_mut(&key) else {
            if !value.is_absent() {
                values.insert(key, (value.clone(), writer.clone()));
            }
            return (!value.is_absent()).then_some(Value::Absent);
        };
        let previous = std::mem::replace(&mut held.0, value.clone());
        if previous.is(value) {
            return None;
        }
        held.1 = writer.clone();
        Some(previous)
    }
}

/// One execution of a chart, shared with the subflows that run inline.
pub(super) struct Frame<E> {
    /// Called, last first, if the chart fails.
    pub on_failure: RefCell<Vec<OnFailure<E>>>,
    pub input: Value,
    /// The isolated subflows that lead here. It is the first part of every journal key.
    pub path: Text,
    pub state: Rc<State>,
    pub outer: Option<Rc<Frame<E>>>,
    /// Where this frame comes among all effects and frames of the run, whatever the timing.
    order: Vec<u32>,
    steps: Cell<u32>,
    visits: RefCell<FxHashMap<Text, usize>>,
    locals: RefCell<Vec<(TypeId, Rc<dyn Any>)>>,
}

pub type OnFailure<E> = Box<dyn FnOnce(&E)>;

impl<E> Frame<E> {
    pub fn new(input: Value, state: Rc<State>) -> Self {
        let (on_failure, path, order, steps, visits, locals) = Default::default();
        Self { on_failure, input, path, state, outer: None, order, steps, visits, locals }
    }

    /// The frame of an isolated subflow. Its second visit has the path `id@2`, and so on.
    pub fn enter(self: &Rc<Self>, id: &Text, input: Value) -> Self {
        let path = match self.count_visit(id) {
            1 => self.path_to(id),
            visit => self.path_to(&format!("{id}@{visit}")),
        };
        Self { path, outer: Some(self.clone()), order: self.next_order(), ..Self::new(input, Rc::default()) }
    }

    pub fn path_to(&self, label: &str) -> Text {
        [&*self.path, if self.path.is_empty() { "" } else { "/" }, label].concat().into()
    }

    pub fn count_visit(&self, id: &Text) -> usize {
        let mut visits = self.visits.borrow_mut();
        let visit = visits.entry(id.clone()).or_default();
        *visit += 1;
        *visit
    }

    pub fn next_order(&self) -> Vec<u32> {
        [&self.order[..], &[self.steps.replace(self.steps.get() + 1)]].concat()
    }

    pub fn held<T: 'static>(&self) -> Option<Rc<T>> {
        self.find(TypeId::of::<T>())?.downcast().ok()
    }

    #[inline(never)]
    fn find(&self, wanted: TypeId) -> Option<Rc<dyn Any>> {
        self.locals.borrow().iter().find(|(kind, _)| *kind == wanted).map(|(_, local)| local.clone())
    }

    pub fn hold<T: 'static>(&self, local: Rc<T>) -> Rc<T> {
        self.locals.borrow_mut().push((TypeId::of::<T>(), local.clone()));
        local
    }
}
