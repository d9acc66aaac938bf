//! Packing a value. Each distinct text passes through the mask once, here, so no path gets round it.

use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use xxhash_rust::xxh64::xxh64;

use super::{HEADER_BYTES, MAGIC, MAX_BYTES, MAX_FIELDS, MAX_RECORD_FIELDS, VERSION, tag, too_large};
use crate::engine::{Derived, Result, Seq, Shape, Text, Value};
use crate::record::embeddings::summarize_field;
use crate::record::mask::MaskedStream;
use crate::record::{Mask, summarize_embeddings};

/// In an object that the user made, these fields still hold identifiers.
const ID_KEYS: [&str; 4] = ["runtimeStageId", "stageId", "runId", "toolCallId"];

const RECENT_BITS: u32 = 9;

#[derive(Default)]
pub struct Writer {
    out: Vec<u8>,
    fields: usize,
    mask: Mask,
    keeps_embeddings: bool,
    verbatim: Value,
    names: Texts,
    texts: Texts,
    /// Each shape's number, by address.
    shapes: FxHashMap<usize, usize>,
    /// The fields of the last finished record of each shape.
    last_records: Vec<Rc<[Value]>>,
    /// Each list's number, and how many of its items are written.
    lists: FxHashMap<(usize, usize), (usize, usize)>,
    /// By address. Holding the value stops another from taking that address.
    shared: FxHashMap<usize, (usize, Value)>,
    held_lists: Vec<Seq>,
    streams: FxHashMap<usize, MaskedStream>,
}

/// The number of each text that is written.
struct Texts {
    numbers: FxHashMap<Hashed, usize>,
    /// The latest ones by their address, which finds most without reading them.
    recent: Vec<Option<(Text, usize)>>,
}

/// A text with its hash, so that a table can grow without reading all its texts again.
#[derive(PartialEq, Eq)]
struct Hashed(u64, Text);

impl Hash for Hashed {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0);
    }
}

impl Default for Texts {
    fn default() -> Self {
        Self { numbers: FxHashMap::default(), recent: vec![None; 1 << RECENT_BITS] }
    }
}

impl Texts {
    /// A text that is new gets the number `next`.
    fn number(&mut self, text: &Text, next: usize) -> usize {
        let place = (text.as_ptr().addr() as u32).wrapping_mul(0x9E37_79B9) >> (32 - RECENT_BITS);
        let Some(recent) = self.recent.get_mut(place as usize) else { return next };
        match recent {
            Some((known, number)) if known.is(text) => *number,
            _ => {
                recent
                    .insert((
                        text.clone(),
                        *self.numbers.entry(Hashed(FxBuildHasher.hash_one(text), text.clone())).or_insert(next),
                    ))
                    .1
            }
        }
    }
}

impl Writer {
    pub fn new(mask: Mask, keeps_embeddings: bool) -> Self {
        Self { mask, keeps_embeddings, ..Self::default() }
    }

    /// Names a part whose vectors are kept in any case, because a replay needs them.
    pub fn verbatim(self, part: Value) -> Self {
        Self { verbatim: part, ..self }
    }

    pub fn pack(mut self, value: &Value) -> Result<Vec<u8>> {
        self.out.resize(HEADER_BYTES, 0);
        self.value(value);
        if self.out.len() > MAX_BYTES || self.fields > MAX_FIELDS {
            return Err(too_large());
        }
        let (header, body) = self.out.split_at_mut(HEADER_BYTES);
        let (length, checksum) = (body.len() as u32, xxh64(body, 0));
        header.copy_from_slice(
            &[&MAGIC[..], &VERSION.to_le_bytes(), &length.to_le_bytes(), &checksum.to_le_bytes()].concat(),
        );
        Ok(self.out)
    }

    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.out.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.out.push(number as u8);
    }

    fn tagged(&mut self, tag: u8, number: usize) {
        self.out.push(tag);
        self.number(number as u64);
    }

    fn value(&mut self, value: &Value) {
        let Some(address) = value.shared_address() else { return self.unshared(value) };
        if let Some((number, _)) = self.shared.get(&address) {
            return self.tagged(tag::SHARED, *number);
        }
        let kept_embeddings = self.keeps_embeddings;
        self.keeps_embeddings |= value.is(&self.verbatim);
        self.out.push(tag::SHARE);
        self.unshared(value);
        self.shared.insert(address, (self.shared.len(), value.clone()));
        self.keeps_embeddings = kept_embeddings;
    }

    fn unshared(&mut self, value: &Value) {
        match value {
            Value::Absent => self.out.push(tag::ABSENT),
            Value::Null => self.out.push(tag::NULL),
            Value::Bool(flag) => self.out.push(if *flag { tag::TRUE } else { tag::FALSE }),
            Value::Number(number) if *number < 9e15 && *number as u64 as f64 == *number => {
                self.out.push(tag::WHOLE);
                self.number(*number as u64);
            }
            Value::Number(number) => {
                self.out.push(tag::FLOAT);
                self.out.extend_from_slice(&number.to_le_bytes());
            }
            Value::Text(text) => self.text(text, false),
            Value::Name(name) => self.text(name, true),
            Value::Array(items) => {
                self.tagged(tag::ARRAY, items.len());
                items.iter().for_each(|item| self.value(item));
            }
            Value::Seq(list) => self.list(list),
            Value::Record(shape, fields) if fields.len() <= MAX_RECORD_FIELDS => self.record(shape, fields),
            Value::Record(..) | Value::Map(_) => self.map(value),
            Value::Derived(derived) => self.derived(derived),
        }
    }

    fn text(&mut self, text: &Text, is_name: bool) {
        let next = self.names.numbers.len() + self.texts.numbers.len();
        let number = if is_name { &mut self.names } else { &mut self.texts }.number(text, next);
        if number != next {
            return self.tagged(tag::KNOWN_TEXT, number);
        }
        let masked = if is_name { self.mask.name(text) } else { self.mask.text(text) };
        self.tagged(tag::NEW_TEXT, masked.len());
        self.out.extend_from_slice(masked.as_bytes());
    }

    fn map(&mut self, object: &Value) {
        self.tagged(tag::MAP, object.entries().count());
        for (key, field) in object.entries() {
            self.text(&key, true);
            match field {
                Value::Text(id) if ID_KEYS.contains(&&*key) => self.text(id, true),
                Value::Array(_) if !self.keeps_embeddings => {
                    self.value(summarize_field(&key, field).as_ref().unwrap_or(field))
                }
                _ => self.value(field),
            }
        }
    }

    /// Only the fields that differ from the last finished record of this shape are written.
    fn record(&mut self, shape: &'static Shape, fields: &Rc<[Value]>) {
        self.fields += fields.len();
        let next = self.shapes.len();
        let number = *self.shapes.entry(std::ptr::from_ref(shape).addr()).or_insert(next);
        self.tagged(tag::RECORD, number);
        if number == next {
            self.last_records.push(fields.iter().map(|_| Value::Absent).collect());
            self.number(shape.0.len() as u64);
            shape.0.iter().for_each(|key| self.text(&Text::Static(key), true));
        }
        let last = self.last_records.get(number).map_or(&[][..], |last| last);
        let changed =
            fields.iter().zip(last).rev().fold(0, |bits, (field, last)| bits << 1 | u64::from(!field.is(last)));
        self.number(changed);
        for (_, field) in fields.iter().enumerate().filter(|(at, _)| changed >> at & 1 == 1) {
            self.value(field);
        }
        if let Some(last) = self.last_records.get_mut(number) {
            last.clone_from(fields);
        }
    }

    /// Only the items that no earlier version of the list had are written.
    fn list(&mut self, list: &Seq) {
        if list.is_empty() {
            return self.tagged(tag::ARRAY, 0);
        }
        let next = self.lists.len();
        let (number, written) = *self.lists.entry(list.lineage()).or_insert((next, 0));
        if number == next {
            self.held_lists.push(list.clone());
        }
        self.lists.insert(list.lineage(), (number, written.max(list.len())));
        self.tagged(tag::LIST, number);
        self.number(list.len() as u64);
        list.iter_from(written).for_each(|item| self.value(&item));
    }

    fn derived(&mut self, derived: &Derived) {
        match derived {
            Derived::Json(json)
                if !self.keeps_embeddings && memchr::memmem::find(json.as_bytes(), b"\"embedding").is_some() =>
            {
                let whole = Derived::Json(self.mask.text(json)).resolve();
                let summarized = summarize_embeddings(&whole).to_json();
                self.out.push(tag::JSON);
                self.text(&summarized.into(), false);
            }
            Derived::Json(text) | Derived::Summary(text) => {
                self.out.push(if matches!(derived, Derived::Json(_)) { tag::JSON } else { tag::SUMMARY });
                self.text(text, false);
            }
            Derived::Hash { label, text } => {
                self.out.push(tag::HASH);
                self.text(label, true);
                self.text(text, false);
            }
            Derived::Each { template, payloads, start } => {
                self.tagged(tag::EACH, *start);
                self.value(template);
                self.list(payloads);
            }
            Derived::Span { of, bytes } if !self.mask.is_empty() => {
                let stream = self.streams.entry(Rc::as_ptr(of).addr()).or_insert_with(|| self.mask.stream(of));
                // Written as a name, since it is masked already and a part must not be matched as a whole.
                let token = stream.token(bytes);
                self.text(&token, true);
            }
            Derived::Produced(produce) => {
                // The count is known only afterwards, so it gets five bytes whatever it is.
                self.out.push(tag::ARRAY);
                let (place, mut count) = (self.out.len(), 0u32);
                self.out.extend_from_slice(&[0x80, 0x80, 0x80, 0x80, 0]);
                produce(&mut |item| {
                    self.value(&item);
                    count += 1;
                });
                self.out
                    .iter_mut()
                    .skip(place)
                    .zip([0, 7, 14, 21, 28])
                    .for_each(|(byte, shift)| *byte |= (count >> shift) as u8 & 0x7F);
            }
            other => self.value(&other.resolve()),
        }
    }
}
