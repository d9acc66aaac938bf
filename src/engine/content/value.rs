//! The one representation of data that is stored, compared or handed to the host.

use std::fmt;
use std::rc::Rc;

use xxhash_rust::xxh64::xxh64;

use super::{Derived, Seq, Shape, Text};

/// JSON whose clones share their content.
#[derive(Clone, Default)]
pub enum Value {
    /// No value. As a field it is left out.
    #[default]
    Absent,
    Null,
    Bool(bool),
    Number(f64),
    /// Content, which redaction searches.
    Text(Text),
    /// An identifier, which redaction patterns leave alone.
    Name(Text),
    Array(Rc<[Value]>),
    /// An array that shares its start with its earlier versions.
    Seq(Seq),
    /// An object whose keys are fixed.
    Record(&'static Shape, Rc<[Value]>),
    /// An object whose keys are data. No key occurs twice.
    Map(Rc<[(Text, Value)]>),
    /// A value that is worked out from other content when someone looks.
    Derived(Rc<Derived>),
}

const ABSENT: &Value = &Value::Absent;

impl Value {
    #[inline(never)]
    pub fn record<const N: usize>(shape: &'static Shape, fields: [Value; N]) -> Self {
        Self::Record(shape, Rc::new(fields))
    }

    /// One allocation serves every empty array.
    pub fn empty_array() -> Self {
        thread_local!(static EMPTY: Rc<[Value]> = Rc::new([]));
        Self::Array(EMPTY.with(Rc::clone))
    }

    pub fn array<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::from_items(items.into_iter().map(Into::into).collect())
    }

    fn from_items(items: Vec<Value>) -> Self {
        if items.is_empty() { Self::empty_array() } else { Self::Array(items.into()) }
    }

    pub fn map(entries: Vec<(Text, Value)>) -> Self {
        Self::Map(entries.into())
    }

    /// The field `key`, or [`Value::Absent`] if there is none or this is not an object.
    #[inline(never)]
    pub fn get(&self, key: &str) -> &Value {
        let found = match self {
            Self::Record(shape, fields) => shape.0.iter().position(|name| *name == key).and_then(|at| fields.get(at)),
            Self::Map(entries) => entries.iter().find(|(name, _)| **name == *key).map(|(_, value)| value),
            _ => None,
        };
        found.unwrap_or(ABSENT)
    }

    /// The fields of an object that are present; nothing for any other value.
    pub fn entries(&self) -> impl Iterator<Item = (Text, &Value)> {
        let entry_at = move |index: usize| match self {
            Self::Record(shape, fields) => Some((Text::Static(shape.0.get(index)?), fields.get(index)?)),
            Self::Map(entries) => entries.get(index).map(|(key, value)| (key.clone(), value)),
            _ => None,
        };
        (0..).map_while(entry_at).filter(|(_, value)| !value.is_absent())
    }

    /// A copy of this object with `key` set to `value`.
    #[inline(never)]
    pub fn with(&self, key: &'static str, value: Value) -> Self {
        if let Self::Record(shape, fields) = self
            && shape.0.contains(&key)
        {
            let fields =
                shape.0.iter().zip(fields.iter()).map(|(name, field)| if *name == key { &value } else { field });
            return Self::Record(shape, fields.cloned().collect());
        }
        let others = self.entries().filter(|(name, _)| *name != key).map(|(name, value)| (name, value.clone()));
        Self::map(others.chain([(key.into(), value)]).collect())
    }

    /// The items of a plain array; nothing for any other value.
    pub fn items(&self) -> &[Value] {
        match self {
            Self::Array(items) => items,
            _ => &[],
        }
    }

    pub fn as_text(&self) -> Option<&Text> {
        match self {
            Self::Text(text) | Self::Name(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_text().map(|text| &**text)
    }

    /// The text, or the empty string for any other value.
    #[inline(never)]
    pub fn text(&self) -> Text {
        self.as_text().cloned().unwrap_or_default()
    }

    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    /// A count or an index. Digits in a string count too, because some servers send them so.
    pub fn as_count(&self) -> Option<u32> {
        match self {
            Self::Number(number) if *number >= 0.0 => Some(*number as u32),
            _ => self.as_str()?.parse().ok(),
        }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    /// Neither absent nor null.
    pub fn is_some(&self) -> bool {
        !matches!(self, Self::Absent | Self::Null)
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Record(..) | Self::Map(_))
    }

    pub fn if_some(&self) -> Option<Value> {
        self.is_some().then(|| self.clone())
    }

    /// The JSON type, as an error message would name it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Absent => "missing",
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Number(_) => "number",
            Self::Text(_) | Self::Name(_) => "string",
            Self::Array(_) | Self::Seq(_) => "array",
            Self::Record(..) | Self::Map(_) => "object",
            Self::Derived(_) => self.resolved().type_name(),
        }
    }

    /// This value with its top level made plain: neither derived nor a growing list.
    pub fn resolved(&self) -> Value {
        match self {
            Self::Derived(derived) => derived.resolve().resolved(),
            Self::Seq(items) => Self::array(items.iter_from(0)),
            plain => plain.clone(),
        }
    }

    /// Whether the two are certainly equal, decided in constant time.
    pub fn is(&self, other: &Self) -> bool {
        const SHORT: usize = 64;
        match (self, other) {
            (Self::Absent, Self::Absent) | (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a.to_bits() == b.to_bits(),
            (Self::Text(a), Self::Text(b)) | (Self::Name(a), Self::Name(b)) => a.is(b) || (a.len() < SHORT && a == b),
            (Self::Seq(a), Self::Seq(b)) => a.len() == b.len() && a.extends(b),
            (Self::Array(a), Self::Array(b)) => Rc::ptr_eq(a, b) || (a.is_empty() && b.is_empty()),
            (Self::Record(_, a), Self::Record(_, b)) => Rc::ptr_eq(a, b),
            (Self::Map(a), Self::Map(b)) => Rc::ptr_eq(a, b) || (a.is_empty() && b.is_empty()),
            (Self::Derived(a), Self::Derived(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// A hash that equal values share, whatever the order of their keys.
    pub fn fingerprint(&self) -> u64 {
        let mix = |a: u64, b: u64| xxh64(&b.to_le_bytes(), a);
        match self {
            Self::Absent | Self::Null => 0,
            Self::Bool(flag) => mix(1, u64::from(*flag)),
            Self::Number(number) => mix(2, (number + 0.0).to_bits()),
            Self::Text(text) | Self::Name(text) => xxh64(text.as_bytes(), 3),
            Self::Array(items) => items.iter().fold(4, |hash, item| mix(hash, item.fingerprint())),
            Self::Record(..) | Self::Map(_) => {
                self.entries().fold(5, |sum, (key, value)| sum.wrapping_add(xxh64(key.as_bytes(), value.fingerprint())))
            }
            Self::Seq(_) | Self::Derived(_) => self.resolved().fingerprint(),
        }
    }

    /// The address of a container that something else also holds, by which a writer can recognise it.
    #[inline]
    pub fn shared_address(&self) -> Option<usize> {
        fn address<T: ?Sized>(shared: &Rc<T>) -> Option<usize> {
            (Rc::strong_count(shared) > 1).then(|| Rc::as_ptr(shared).addr())
        }
        match self {
            Self::Array(items) if items.is_empty() => None,
            Self::Array(items) | Self::Record(_, items) => address(items),
            Self::Map(entries) => address(entries),
            Self::Derived(derived) => address(derived),
            _ => None,
        }
    }
}

/// Equality as JSON, where the order of keys does not count.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        if self.is(other) {
            return true;
        }
        match (&self.resolved(), &other.resolved()) {
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Text(a) | Self::Name(a), Self::Text(b) | Self::Name(b)) => a == b,
            (Self::Array(a), Self::Array(b)) => a == b,
            (a, b) if a.is_object() && b.is_object() => {
                a.entries().count() == b.entries().count() && a.entries().all(|(key, value)| value == b.get(&key))
            }
            (a, b) => a.is(b),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.to_json())
    }
}
