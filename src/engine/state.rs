//! The state of one chart execution.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use xxhash_rust::{const_xxh64, xxh64};

use super::{Stage, Text, Value};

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

/// A chart's state, shared with the subflows that run inline.
pub(super) struct Frame<E> {
    /// Called, last first, if the chart fails.
    pub on_failure: RefCell<Vec<OnFailure<E>>>,
    pub input: Value,
    /// The isolated subflows that lead here. It is the first part of every journal key.
    pub path: Text,
    /// Where this frame comes among all effects and frames of the run, whatever the timing.
    order: Vec<u32>,
    steps: Cell<u32>,
    values: RefCell<FxHashMap<u64, (Value, Rc<Stage>)>>,
    visits: RefCell<FxHashMap<Text, usize>>,
    locals: RefCell<Vec<(TypeId, Rc<dyn Any>)>>,
}

pub type OnFailure<E> = Box<dyn FnOnce(&E)>;

impl<E> Frame<E> {
    pub fn new(input: Value, path: Text, order: Vec<u32>) -> Self {
        let (steps, visits, locals) = Default::default();
        let values = RefCell::new(FxHashMap::with_capacity_and_hasher(USUAL_KEYS, FxBuildHasher));
        Self { on_failure: RefCell::default(), input, path, order, steps, values, visits, locals }
    }

    /// The frame of an isolated subflow. Its second visit has the path `id@2`, and so on.
    pub fn enter(&self, id: &Text, input: Value) -> Self {
        let separator = if self.path.is_empty() { "" } else { "/" };
        let path = match self.count_visit(id) {
            1 => [&self.path, separator, id].concat(),
            visit => format!("{}{separator}{id}@{visit}", self.path),
        };
        Self::new(input, path.into(), self.next_order())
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

    pub fn get(&self, key: u64) -> Value {
        self.values.borrow().get(&key).map(|(value, _)| value.clone()).unwrap_or_default()
    }

    pub fn writer_of(&self, key: u64) -> Option<Rc<Stage>> {
        self.values.borrow().get(&key).map(|(_, writer)| writer.clone())
    }

    /// Returns the previous value, or `None` if nothing changed.
    pub fn set(&self, key: u64, value: &Value, writer: &Rc<Stage>) -> Option<Value> {
        let mut values = self.values.borrow_mut();
        let Some(held) = values.get_mut(&key) else {
            values.insert(key, (value.clone(), writer.clone()));
            return (!value.is_absent()).then_some(Value::Absent);
        };
        let previous = std::mem::replace(&mut held.0, value.clone());
        if previous.is(value) {
            return None;
        }
        held.1 = writer.clone();
        Some(previous)
    }

    pub fn local<T: Default + 'static>(&self) -> Rc<T> {
        let mut locals = self.locals.borrow_mut();
        let held = locals.iter().find(|(kind, _)| *kind == TypeId::of::<T>());
        held.and_then(|(_, local)| local.clone().downcast().ok()).unwrap_or_else(|| {
            let local = Rc::<T>::default();
            locals.push((TypeId::of::<T>(), local.clone()));
            local
        })
    }
}
