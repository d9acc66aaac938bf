//! Objects whose field names are known at compile time.

/// The field names of a [`Value::Record`](super::Value::Record).
pub struct Shape(pub &'static [&'static str]);

/// Builds an object value: `object! { "role": role, "content": text }`. A `None` is left out.
macro_rules! object {
    ($($key:tt: $value:expr),* $(,)?) => {
        $crate::engine::Value::record(
            &$crate::engine::Shape(&[$($key),*]),
            [$($crate::engine::Value::from($value)),*],
        )
    };
}

/// Declares structs that cross the boundary: each converts into an object value with camel-case
/// keys, and has a TypeScript type. `field as "key"` renames; `=> [optional] "type"` states the TypeScript.
macro_rules! records {
    ($(
        $(#[$meta:meta])*
        $name:ident {
            $($(#[$field_meta:meta])* $field:ident $(as $key:literal)?: $type:ty $(=> $($optional:ident)? $typescript:literal)?),* $(,)?
        }
    )*) => {$(
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename_all = "camelCase", optional_fields))]
        $(#[$meta])*
        pub struct $name {$(
            $(#[$field_meta])*
            $(#[cfg_attr(feature = "typescript", ts(rename = $key))])?
            $(#[cfg_attr(feature = "typescript", ts(type = $typescript $(, $optional)?))])?
            pub $field: $type,
        )*}

        impl From<$name> for $crate::engine::Value {
            fn from(record: $name) -> Self {
                const SHAPE: &$crate::engine::Shape = &$crate::engine::Shape(&[$(field_key!($field $($key)?)),*]);
                Self::record(SHAPE, [$(Self::from(record.$field)),*])
            }
        }
    )*};
}

macro_rules! field_key {
    ($field:ident) => {
        const_format::map_ascii_case!(const_format::Case::Camel, stringify!($field))
    };
    ($field:ident $key:literal) => {
        $key
    };
}

/// Declares enums whose variants cross the boundary as strings.
macro_rules! words {
    ($($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal),* $(,)? })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        $(#[$meta])*
        pub enum $name {$(
            $(#[$variant_meta])*
            #[cfg_attr(feature = "typescript", ts(rename = $word))]
            $variant,
        )*}

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }

            pub fn from_word(word: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.word() == word)
            }
        }

        impl From<$name> for $crate::engine::Value {
            fn from(variant: $name) -> Self {
                variant.word().into()
            }
        }

        impl $crate::engine::FromValue for $name {
            fn from_value(value: &$crate::engine::Value) -> Option<Self> {
                Self::from_word(value.as_str()?)
            }
        }
    )*};
}

/// Declares structs that the host fills in: each is read from an object value with camel-case keys,
/// and has a TypeScript type. Deriving `Deserialize` would do the same in five times the code.
macro_rules! definitions {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename_all = "camelCase", optional_fields))]
        $(#[$meta])*
        pub struct $name { $($(#[$field_meta])* pub $field: $type),* }

        readable!($name { $($field),* });
    )*};
}

/// Reads a struct from an object value.
macro_rules! readable {
    ($name:ident { $($field:ident),* }) => {
        impl $crate::engine::FromValue for $name {
            fn from_value(value: &$crate::engine::Value) -> Option<Self> {
                Some(Self { $($field: value.field(field_key!($field))?),* })
            }
        }
    };
}

/// Declares enums that the host chooses from: a variant is its name, or an object whose one key is its name.
macro_rules! choices {
    ($($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident $(($type:ty))?),* $(,)? })*) => {$(
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename_all = "camelCase"))]
        $(#[$meta])*
        // Each is read once, when a runner is built, so its size does not matter.
        #[allow(clippy::large_enum_variant)]
        pub enum $name { $($(#[$variant_meta])* $variant $(($type))?),* }

        impl $crate::engine::FromValue for $name {
            // A variant's attributes are repeated for the sake of a `cfg`.
            #[allow(unused_doc_comments)]
            fn from_value(value: &$crate::engine::Value) -> Option<Self> {
                let chosen = value.entries().next().map_or_else(|| value.text(), |(key, _)| key);
                $($(#[$variant_meta])* if chosen == field_key!($variant) {
                    return Some(Self::$variant $((value.field::<$type>(&chosen)?))?);
                })*
                None
            }
        }
    )*};
}
