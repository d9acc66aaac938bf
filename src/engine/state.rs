//! The state of one chart execution.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Stage, Text, Value};

/// The name of a piece of state, and the Rust type it is read as.
pub struct Key<T> {
    pub name: &'static str,
    value: PhantomData<T>,
}

impl<T> Key<T> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, value: PhantomData }
    }
}

/// A chart's state, shared with the subflows that run inline.
pub(super) struct Frame {
    pub input: Value,
    /// The isolated subflows that lead here. It is the first part of every journal key.
    pub path: Text,
    /// Where this frame comes among all effects and frames of the run, whatever the timing.
    order: Vec<u32>,
    steps: Cell<u32>,
    values: RefCell<FxHashMap<Text, (Value, Rc<Stage>)>>,
    visits: RefCell<FxHashMap<Text, usize>>,
    locals: RefCell<Vec<Rc<dyn Any>>>,
}

impl Frame {
    pub fn new(input: Value, path: Text, order: Vec<u32>) -> Self {
        let (steps, values, visits, locals) = Default::default();
        Self { input, path, order, steps, values, visits, locals }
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

    pub fn get(&self, key: &str) -> Value {
        self.values.borrow().get(key).map(|(value, _)| value.clone()).unwrap_or_default()
    }

    pub fn writer_of(&self, key: &str) -> Option<Rc<Stage>> {
        self.values.borrow().get(key).map(|(_, writer)| writer.clone())
    }

    /// Returns the previous value, or `None` if nothing changed.
    pub fn set(&self, key: &Text, value: &Value, writer: &Rc<Stage>) -> Option<Value> {
        let mut values = self.values.borrow_mut();
        let Some(held) = values.get_mut(key) else {
            values.insert(key.clone(), (value.clone(), writer.clone()));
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
        locals.iter().find_map(|local| local.clone().downcast().ok()).unwrap_or_else(|| {
            let local = Rc::<T>::default();
            locals.push(local.clone());
            local
        })
    }
}
