//! Values to JavaScript, as a tape of words that `js/wasm/tape.ts` reads in one call.
//!
//! Building an object field by field from wasm costs a boundary crossing for each field. Strings
//! are not copied onto the tape, and what repeats is sent once and then referred to.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::engine::{Derived, Seq, Text, Value};

/// A shorter text is cheaper to send again than to remember.
const REMEMBERED_TEXT_BYTES: usize = 48;

#[derive(Clone, Copy)]
enum Op {
    Undefined,
    Null,
    False,
    True,
    Whole,
    Float,
    Text,
    /// Text that stays at its address for ever, so the reader can keep it.
    Literal,
    Array,
    Object,
    Remember,
    Recall,
    /// A list's number, its length, and how many new items follow.
    List,
    /// The same, for its last item alone.
    Item,
    Json,
    Kept,
    Frozen,
    Each,
}

#[derive(Default)]
pub struct Tape {
    pub words: Vec<u32>,
    /// The texts that the words point into.
    borrowed: Vec<Text>,
    /// For an export, which is read once and shares all that it can. A task's values are its listeners' to keep.
    is_export: bool,
    /// By address. Holding the value stops another from taking that address.
    remembered: FxHashMap<usize, (usize, Value)>,
    /// Each list's number, and the longest version that was sent.
    lists: FxHashMap<(usize, usize), (usize, Seq)>,
}

impl Tape {
    pub fn for_export(value: &Value) -> Self {
        let mut tape = Self { is_export: true, ..Self::default() };
        tape.value(value);
        tape
    }

    /// Starts the next message. The reader still knows what it was sent before.
    pub fn rewind(&mut self) -> &mut Self {
        self.words.clear();
        self.borrowed.clear();
        self
    }

    fn op(&mut self, op: Op) {
        self.words.push(op as u32);
    }

    fn op_with(&mut self, op: Op, first: usize, second: usize) {
        self.words.reserve(3);
        self.words.push(op as u32);
        self.words.push(first as u32);
        self.words.push(second as u32);
    }

    pub fn frozen(&mut self, value: &Value) {
        self.op(Op::Frozen);
        self.value(value);
    }

    pub fn value(&mut self, value: &Value) {
        let address = match value {
            Value::Text(Text::Shared(text)) | Value::Name(Text::Shared(text)) => {
                // One that nothing else holds, such as a token, will not come again.
                (self.is_export || (text.len() >= REMEMBERED_TEXT_BYTES && Rc::strong_count(text) > 1))
                    .then(|| text.as_ptr().addr())
            }
            _ if self.is_export => value.shared_address(),
            _ => None,
        };
        if let Some(address) = address {
            if let Some((number, _)) = self.remembered.get(&address) {
                return self.op_with(Op::Recall, *number, 0);
            }
            self.op_with(Op::Remember, self.remembered.len(), 0);
            self.remembered.insert(address, (self.remembered.len(), value.clone()));
        }
        match value {
            Value::Absent => self.op(Op::Undefined),
            Value::Null => self.op(Op::Null),
            Value::Bool(flag) => self.op(if *flag { Op::True } else { Op::False }),
            Value::Number(number) if f64::from(*number as u32) == *number => {
                self.op_with(Op::Whole, *number as usize, 0)
            }
            Value::Number(number) => {
                self.op_with(Op::Float, number.to_bits() as usize, (number.to_bits() >> 32) as usize)
            }
            Value::Text(text) | Value::Name(text) => self.text(text),
            Value::Array(items) => {
                self.op_with(Op::Array, items.len(), 0);
                items.iter().for_each(|item| self.value(item));
            }
            Value::Seq(list) => self.list(Op::List, list, list.len()),
            Value::Record(shape, fields) => {
                self.op(Op::Object);
                for (key, field) in shape.0.iter().zip(fields.iter()).filter(|(_, field)| !field.is_absent()) {
                    self.op_with(Op::Literal, key.as_ptr().addr(), key.len());
                    self.value(field);
                }
                self.op(Op::Undefined);
            }
            Value::Map(entries) => {
                self.op(Op::Object);
                for (key, field) in entries.iter().filter(|(_, field)| !field.is_absent()) {
                    self.value(&key.into());
                    self.value(field);
                }
                self.op(Op::Undefined);
            }
            Value::Derived(derived) => self.derived(derived),
        }
    }

    pub fn text(&mut self, text: &Text) {
        let op = match text {
            Text::Static(_) => Op::Literal,
            Text::Shared(_) => {
                self.borrowed.push(text.clone());
                Op::Text
            }
        };
        self.op_with(op, text.as_ptr().addr(), text.len());
    }

    fn derived(&mut self, derived: &Derived) {
        match derived {
            Derived::Hosted { slot, .. } if !self.is_export => self.op_with(Op::Kept, slot.0 as usize, 0),
            Derived::Json(json) => {
                self.op(Op::Json);
                self.text(json);
            }
            Derived::Each { template, payloads, start } => {
                self.op_with(Op::Each, *start, 0);
                self.value(&template.with("payload", Value::Null));
                self.list(Op::List, payloads, payloads.len());
            }
            _ => self.value(&derived.resolve()),
        }
    }

    pub fn item(&mut self, list: &Seq, position: usize) {
        self.list(Op::Item, list, position + 1);
    }

    fn list(&mut self, op: Op, list: &Seq, length: usize) {
        let next = self.lists.len();
        let (number, sent) = self.lists.get(&list.lineage()).map_or((next, 0), |(number, sent)| (*number, sent.len()));
        if number == next || sent < list.len() {
            self.lists.insert(list.lineage(), (number, list.clone()));
        }
        self.op_with(op, number, length);
        self.words.push(list.len().saturating_sub(sent) as u32);
        list.iter_from(sent).for_each(|item| self.value(&item));
    }
}
