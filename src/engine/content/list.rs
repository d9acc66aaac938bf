//! Lists that grow at the end while every earlier version stays valid.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use super::Value;

/// The first `len` items of a shared buffer. Cloning is O(1), and so is pushing onto the newest
/// version, so a conversation can be kept at every step for the price of one copy.
pub struct List<T> {
    /// `None` until there is an item, so that an empty list costs no allocation.
    buffer: Option<Rc<RefCell<Vec<T>>>>,
    len: usize,
}

impl<T: Clone + 'static> List<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn get(&self, index: usize) -> Option<T> {
        self.buffer.as_ref()?.borrow().get(index).filter(|_| index < self.len).cloned()
    }

    pub fn last(&self) -> Option<T> {
        self.get(self.len.checked_sub(1)?)
    }

    /// Yields clones and holds no borrow, so the caller may call out to the host between items.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = T> + '_ {
        self.iter_from(0)
    }

    pub fn iter_from(&self, start: usize) -> impl DoubleEndedIterator<Item = T> + '_ {
        (start..self.len).filter_map(|index| self.get(index))
    }

    #[inline(never)]
    pub fn push(&mut self, item: T) {
        if self.buffer.as_ref().is_some_and(|buffer| buffer.borrow().len() != self.len) {
            *self = self.iter().collect();
        }
        self.buffer.get_or_insert_default().borrow_mut().push(item);
        self.len += 1;
    }

    /// The version that had `len` items.
    pub fn prefix(&self, len: usize) -> Self {
        Self { buffer: self.buffer.clone(), len: len.min(self.len) }
    }

    /// Equal for all versions that share a buffer; of two such lists, one starts with the other.
    pub fn lineage(&self) -> usize {
        self.buffer.as_ref().map_or(0, |buffer| Rc::as_ptr(buffer).addr())
    }

    /// Whether both are the same version of the same list.
    pub fn is(&self, other: &Self) -> bool {
        self.len == other.len && (self.len == 0 || self.lineage() == other.lineage())
    }

    /// Whether this is `earlier`, or a later version of it.
    pub fn continues(&self, earlier: &Self) -> bool {
        self.prefix(earlier.len).is(earlier)
    }

    /// This very list if `items` are its items, so that no change is seen where there is none.
    pub fn replaced_by(&self, items: Vec<T>, same: fn(&T, &T) -> bool) -> Self {
        let is_unchanged = items.len() == self.len && items.iter().zip(self.iter()).all(|(a, b)| same(a, &b));
        if is_unchanged { self.clone() } else { items.into() }
    }

    /// This list as a value. `render` gets an item and its index, and runs only when someone looks.
    #[inline(never)]
    pub fn view(&self, render: fn(&T, usize) -> Value) -> Seq {
        Seq { items: Rc::new(View { list: self.clone(), render }) }
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        Self { buffer: self.buffer.clone(), len: self.len }
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { buffer: None, len: 0 }
    }
}

impl<T> From<Vec<T>> for List<T> {
    fn from(items: Vec<T>) -> Self {
        Self { len: items.len(), buffer: (!items.is_empty()).then(|| Rc::new(RefCell::new(items))) }
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

/// A [`List`] seen as a list of values.
#[derive(Clone)]
pub struct Seq {
    items: Rc<dyn Items>,
}

impl Seq {
    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter_from(&self, start: usize) -> impl Iterator<Item = Value> + '_ {
        (start..self.len()).map(|index| self.items.render(index))
    }

    /// Equal for views that agree on every item that both have.
    pub fn lineage(&self) -> (usize, usize) {
        self.items.lineage()
    }

    /// Whether this is `earlier` with zero or more items added.
    pub fn extends(&self, earlier: &Self) -> bool {
        earlier.is_empty() || (self.lineage() == earlier.lineage() && self.len() >= earlier.len())
    }

    /// The list behind this view, if its items are of type `T`.
    pub fn list<T: 'static>(&self) -> Option<List<T>> {
        let items: &dyn Any = &*self.items;
        items.downcast_ref::<View<T>>().map(|view| view.list.clone())
    }
}

trait Items: Any {
    fn len(&self) -> usize;
    fn render(&self, index: usize) -> Value;
    fn lineage(&self) -> (usize, usize);
}

struct View<T> {
    list: List<T>,
    render: fn(&T, usize) -> Value,
}

impl<T: Clone + 'static> Items for View<T> {
    fn len(&self) -> usize {
        self.list.len
    }

    fn render(&self, index: usize) -> Value {
        self.list.get(index).map_or(Value::Null, |item| (self.render)(&item, index))
    }

    fn lineage(&self) -> (usize, usize) {
        (self.list.lineage(), self.render as usize)
    }
}
