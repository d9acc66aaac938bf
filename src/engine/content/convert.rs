//! Conversions between Rust types and [`Value`].

use std::rc::Rc;

use super::{Derived, List, Name, Seq, Text, Value};

macro_rules! into_value {
    ($($type:ty: $convert:expr;)*) => {$(
        impl From<$type> for Value {
            fn from(source: $type) -> Self {
                let convert: fn($type) -> Value = $convert;
                convert(source)
            }
        }
    )*};
}

into_value! {
    bool: Value::Bool;
    f64: Value::Number;
    u32: |count| Value::Number(count.into());
    usize: |count| Value::Number(count as f64);
    Text: Value::Text;
    &Text: |text| Value::Text(text.clone());
    String: |text| Value::Text(text.into());
    Name: |name| Value::Name(name.0);
    &'static str: |word| Value::Name(word.into());
    Seq: Value::Seq;
    Derived: |derived| Value::Derived(Rc::new(derived));
    &Value: Value::clone;
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Clone + Into<Value> + 'static> From<List<T>> for Value {
    fn from(list: List<T>) -> Self {
        Self::Seq(list.view(|item, _| item.clone().into()))
    }
}

/// Reads back what `Into<Value>` wrote.
pub trait FromValue: Sized {
    fn from_value(value: &Value) -> Option<Self>;
}

impl FromValue for Value {
    fn from_value(value: &Value) -> Option<Self> {
        Some(value.clone())
    }
}

impl FromValue for bool {
    fn from_value(value: &Value) -> Option<Self> {
        Some(value.is_true())
    }
}

impl FromValue for u32 {
    fn from_value(value: &Value) -> Option<Self> {
        value.as_count()
    }
}

impl FromValue for f64 {
    fn from_value(value: &Value) -> Option<Self> {
        value.as_number()
    }
}

impl FromValue for Text {
    fn from_value(value: &Value) -> Option<Self> {
        value.as_text().cloned()
    }
}

impl<T: 'static> FromValue for List<T> {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Seq(items) => items.list(),
            _ => None,
        }
    }
}
