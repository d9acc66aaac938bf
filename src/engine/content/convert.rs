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
        Self::array(items)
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

impl FromValue for usize {
    fn from_value(value: &Value) -> Option<Self> {
        value.as_count().map(|count| count as usize)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value) -> Option<Self> {
        if value.is_some() { T::from_value(value).map(Some) } else { Some(None) }
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: &Value) -> Option<Self> {
        let mut items = Vec::with_capacity(value.items().len());
        for item in value.items() {
            items.push(T::from_value(item)?);
        }
        Some(items)
    }
}

impl<T: FromValue> FromValue for (T, T) {
    fn from_value(value: &Value) -> Option<Self> {
        let [first, second] = value.items() else { return None };
        Some((T::from_value(first)?, T::from_value(second)?))
    }
}

impl Value {
    /// The field `key` as a `T`.
    #[inline(never)]
    pub fn field<T: FromValue>(&self, key: &str) -> Option<T> {
        T::from_value(self.get(key))
    }
}
