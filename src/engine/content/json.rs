//! [`Value`] to and from JSON text.

use std::fmt;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Derived, Text, Value};

impl Value {
    /// Parses JSON nested at most 128 deep. An escaped half of a surrogate pair becomes U+FFFD.
    pub fn parse(json: &[u8]) -> Result<Self, serde_json::Error> {
        serde_json::from_slice(json).or_else(|_| serde_json::from_slice(&without_lone_surrogates(json)))
    }

    /// Parses JSON that was written here. It may hold a value of the greatest depth, a few levels down.
    pub fn parse_own(json: &str) -> Option<Self> {
        let mut reader = serde_json::Deserializer::from_slice(json.as_bytes());
        reader.disable_recursion_limit();
        let value = (depth_of(json) <= 160).then(|| Self::deserialize(&mut reader).ok())??;
        reader.end().ok().map(|()| value)
    }

    pub fn write_json(&self, out: &mut Vec<u8>) {
        // Writing to memory cannot fail, and every key is a string.
        let _ = serde_json::to_writer(out, self);
    }

    pub fn to_json(&self) -> String {
        let mut json = Vec::new();
        self.write_json(&mut json);
        String::from_utf8(json).unwrap_or_default()
    }
}

fn depth_of(json: &str) -> usize {
    let (mut depth, mut deepest, mut is_in_string, mut is_escaped) = (0usize, 0, false, false);
    for byte in json.bytes() {
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = true,
            b'"' => is_in_string = !is_in_string,
            b'[' | b'{' if !is_in_string => (depth, deepest) = (depth + 1, deepest.max(depth + 1)),
            b']' | b'}' if !is_in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}

/// JavaScript writes such escapes and reads them back, but no Rust string can hold one.
fn without_lone_surrogates(json: &[u8]) -> Vec<u8> {
    let unit_at = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut mended = json.to_vec();
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        match (unit_at(at), unit_at(at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => at += 6,
            (Some(0xD800..0xE000), _) => mended.iter_mut().skip(at).zip(b"\\ufffd").for_each(|(to, from)| *to = *from),
            _ => {}
        }
        at += 2;
    }
    mended
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Absent | Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Number(number) if f64::from(*number as i32) == *number => serializer.serialize_i32(*number as i32),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 9e15 => {
                serializer.serialize_i64(*number as i64)
            }
            Self::Number(number) => serializer.serialize_f64(*number),
            Self::Text(text) | Self::Name(text) => serializer.serialize_str(text),
            Self::Array(items) => serializer.collect_seq(spread(items)),
            Self::Record(..) | Self::Map(_) => {
                serializer.collect_map(self.entries().map(|(key, value)| (Self::Name(key), value)))
            }
            Self::Seq(_) | Self::Derived(_) => self.resolved().serialize(serializer),
        }
    }
}

fn spread(items: &[Value]) -> Vec<Value> {
    let mut spread = Vec::with_capacity(items.len());
    for item in items {
        match item {
            Value::Derived(each) if matches!(**each, Derived::Each { .. }) => {
                spread.extend_from_slice(each.resolve().items());
            }
            _ => spread.push(item.clone()),
        }
    }
    spread
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(Value::Number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Text::copy(text).into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut items: Vec<Value> = Vec::new();
        while let Some(item) = source.next_element()? {
            items.push(item);
        }
        Ok(Value::Array(items.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        const SCANNED: usize = 16;
        let mut entries: Vec<(Text, Value)> = Vec::new();
        let mut later_keys = rustc_hash::FxHashMap::<Text, usize>::default();
        while let Some((key, value)) = source.next_entry::<Value, Value>()? {
            // The last of two equal keys wins, as in JavaScript: a tool must get what was validated.
            let key = key.text();
            let earlier = entries.iter().take(SCANNED).position(|(name, _)| *name == key).or_else(|| {
                (entries.len() >= SCANNED).then(|| *later_keys.entry(key.clone()).or_insert(entries.len()))
            });
            match earlier.and_then(|at| entries.get_mut(at)) {
                Some(entry) => entry.1 = value,
                None => entries.push((key, value)),
            }
        }
        Ok(Value::map(entries))
    }
}
