//! Opening a stored recording, and saying what is wrong with one that will not open.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::de::IgnoredAny;
use xxhash_rust::xxh64::xxh64;

use super::{HEADER_BYTES, MAGIC, MAX_BYTES, MAX_FIELDS, MAX_RECORD_FIELDS, VERSION, tag, too_large};
use crate::engine::{Derived, Error, List, Result, Text, Value};

/// Twice the longest chain of the execution tree, and well within the stack.
const MAX_DEPTH: usize = 1200;
/// Sharing lets a small file stand for a vast value. This bounds the work of opening one.
const MAX_WORK: usize = 200_000_000;
/// How many bytes of a derived value's text count as one value.
const BYTES_PER_VALUE: usize = 32;
/// Each is a copy of its template, which may therefore have no more fields than this.
const VALUES_PER_EVENT: usize = 8;

/// Whether `bytes` start as a packed recording does, however little of one they are.
pub fn is_packed(bytes: &[u8]) -> bool {
    !bytes.is_empty() && bytes.iter().zip(MAGIC).take(7).all(|(byte, magic)| byte == magic)
}

pub fn unpack(bytes: &[u8]) -> Result<Value> {
    let truncated = |whole: usize| {
        error!(
            "ERR_RECORDING_TRUNCATED",
            "The recording is truncated: it has {} of at least {whole} bytes.",
            bytes.len()
        )
    };
    let (header, body) = bytes.split_at_checked(HEADER_BYTES).ok_or_else(|| truncated(HEADER_BYTES))?;
    if !header.starts_with(MAGIC) {
        return Err(damaged("its line ends were converted, as if it were text"));
    }
    let field = |at: usize, size: usize| {
        header.iter().skip(at).take(size).rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
    };
    let (version, length, checksum) = (field(8, 4), field(12, 4) as usize, field(16, 8));
    if version > VERSION.into() {
        return Err(error!(
            "ERR_RECORDING_TOO_NEW",
            "The recording is in a newer format, version {version}; this release reads up to {VERSION}. Upgrade agentfootprint-wasm."
        ));
    }
    if length > MAX_BYTES {
        return Err(too_large());
    }
    if body.len() < length {
        return Err(truncated(HEADER_BYTES + length));
    }
    if body.len() > length {
        return Err(damaged("it has extra bytes at its end"));
    }
    if xxh64(body, 0) != checksum {
        return Err(damaged("its checksum does not match"));
    }
    let mut reader = Reader { rest: body, ..Reader::default() };
    match reader.value() {
        _ if reader.work > MAX_WORK || reader.fields > MAX_FIELDS => Err(too_large()),
        Some(value) if reader.rest.is_empty() => Ok(value),
        _ => Err(damaged("its content is not well formed")),
    }
}

fn damaged(how: &str) -> Error {
    error!("ERR_RECORDING_DAMAGED", "The recording is damaged: {how}.")
}

/// The error for text that did not parse as JSON.
pub fn diagnose_json(text: &str) -> Error {
    let text = text.trim_start();
    match serde_json::from_slice::<IgnoredAny>(text.as_bytes()) {
        _ if text.is_empty() => error!("ERR_RECORDING_TRUNCATED", "The recording is empty."),
        _ if text.bytes().take(16).any(|byte| byte == 0) && text.chars().take(4).any(|char| char == '{') => {
            error!("ERR_NOT_A_RECORDING", "This is not a recording in UTF-8. It looks like UTF-16; save it as UTF-8.")
        }
        _ if text.starts_with("\u{fffd}AFPREC") => {
            damaged("it was read or saved as text. Keep a packed recording as bytes")
        }
        Err(cause) if text.starts_with('{') && cause.is_eof() => {
            error!(
                "ERR_RECORDING_TRUNCATED",
                "The recording is truncated: its JSON ends early, on line {}.",
                cause.line()
            )
        }
        Err(cause) if text.starts_with('{') => damaged(&format!("its JSON is invalid ({cause})")),
        _ => error!(
            "ERR_NOT_A_RECORDING",
            "This is not a recording: it is neither a packed one nor a JSON object. For a file, pass its contents, not its path."
        ),
    }
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a [u8],
    texts: Vec<Text>,
    /// The last finished record of each shape, and the height of each of its fields.
    shapes: Vec<(Fields, Vec<usize>)>,
    lists: Vec<Growing>,
    /// With their heights.
    shared: Vec<(Value, usize)>,
    /// By the address of their text, so that the host parses a text once however often it is referred to.
    parsed: FxHashMap<usize, Value>,
    depth: usize,
    /// How deeply the value being read is nested so far, counting what it only refers to.
    height: usize,
    work: usize,
    fields: usize,
}

type Fields = Rc<[(Text, Value)]>;

#[derive(Default)]
struct Growing {
    items: List<Value>,
    last_length: usize,
    height: usize,
}

impl<'a> Reader<'a> {
    fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }

    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.rest.split_off_first()?;
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    fn size(&mut self) -> Option<usize> {
        self.number()?.try_into().ok()
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        self.work = self.work.saturating_add(work);
        (self.work <= MAX_WORK).then_some(())
    }

    fn text(&mut self) -> Option<Text> {
        self.value()?.as_text().cloned()
    }

    fn source_text(&mut self) -> Option<Text> {
        let text = self.text()?;
        self.spend(text.len() / BYTES_PER_VALUE).map(|()| text)
    }

    fn value(&mut self) -> Option<Value> {
        self.measured().map(|(value, _)| value)
    }

    fn measured(&mut self) -> Option<(Value, usize)> {
        let outer = std::mem::take(&mut self.height);
        self.depth += 1;
        let value = if self.depth <= MAX_DEPTH { self.tagged()? } else { return None };
        self.depth -= 1;
        let height = self.height + 1;
        self.height = outer.max(height);
        (height <= MAX_DEPTH).then_some((value, height))
    }

    fn tagged(&mut self) -> Option<Value> {
        Some(match *self.rest.split_off_first()? {
            tag::ABSENT => Value::Absent,
            tag::NULL => Value::Null,
            tag::FALSE => false.into(),
            tag::TRUE => true.into(),
            tag::WHOLE => Value::Number(self.number()? as f64),
            tag::FLOAT => f64::from_le_bytes(self.bytes(8)?.try_into().ok()?).into(),
            tag::NEW_TEXT => {
                let length = self.size()?;
                let text = Text::copy(str::from_utf8(self.bytes(length)?).ok()?);
                self.texts.push(text.clone());
                text.into()
            }
            tag::KNOWN_TEXT => self.size().and_then(|number| self.texts.get(number))?.into(),
            tag::ARRAY => Value::Array((0..self.size()?).map(|_| self.value()).collect::<Option<_>>()?),
            tag::MAP => {
                Value::Map((0..self.size()?).map(|_| Some((self.text()?, self.value()?))).collect::<Option<_>>()?)
            }
            tag::RECORD => self.record()?,
            tag::LIST => self.list()?,
            tag::SHARE => self.measured().inspect(|measured| self.shared.push(measured.clone()))?.0,
            tag::SHARED => {
                let (value, height) = self.size().and_then(|number| self.shared.get(number))?.clone();
                self.height = height;
                value
            }
            tag::JSON => {
                let json = self.source_text()?;
                self.parsed.entry(json.as_ptr().addr()).or_insert_with(|| Derived::Json(json).into()).clone()
            }
            tag::SUMMARY => Derived::Summary(self.text()?).into(),
            tag::HASH => Derived::Hash { label: self.source_text()?, text: self.source_text()? }.into(),
            tag::EACH => {
                let (start, template) = (self.size()?, self.value()?);
                let Value::Seq(payloads) = self.value()? else { return None };
                if matches!(&template, Value::Map(fields) if fields.len() > VALUES_PER_EVENT) {
                    return None;
                }
                self.spend(payloads.len().saturating_mul(VALUES_PER_EVENT))?;
                Derived::Each { template, payloads, start }.into()
            }
            _ => return None,
        })
    }

    fn record(&mut self) -> Option<Value> {
        let number = self.size()?;
        if number == self.shapes.len() {
            let count = self.size().filter(|count| *count <= MAX_RECORD_FIELDS)?;
            let shape = (0..count).map(|_| Some((self.text()?, Value::Absent))).collect::<Option<_>>()?;
            self.shapes.push((shape, vec![0; count]));
        }
        let changed = self.number()?;
        let (last, heights) = self.shapes.get(number)?;
        let (mut record, mut heights): (Fields, _) = (last.iter().cloned().collect(), heights.clone());
        self.fields += record.len();
        (self.fields <= MAX_FIELDS).then_some(())?;
        for (at, ((_, field), height)) in Rc::get_mut(&mut record)?.iter_mut().zip(&mut heights).enumerate() {
            if changed >> at & 1 == 1 {
                (*field, *height) = self.measured()?;
            }
            self.height = self.height.max(*height);
        }
        *self.shapes.get_mut(number)? = (record.clone(), heights);
        Some(Value::Map(record))
    }

    fn list(&mut self) -> Option<Value> {
        let (number, length) = (self.size()?, self.size()?);
        if number == self.lists.len() {
            self.lists.push(Growing::default());
        }
        // Taken out while its items are read, so that no item can hold the list itself.
        let Growing { mut items, last_length, height } = std::mem::take(self.lists.get_mut(number)?);
        self.height = height;
        while items.len() < length {
            items.push(self.value()?);
        }
        self.spend(if length == last_length { 0 } else { length })?;
        let version = items.prefix(length).view(|item, _| item.clone());
        *self.lists.get_mut(number)? = Growing { items, last_length: length, height: self.height };
        Some(version.into())
    }
}
