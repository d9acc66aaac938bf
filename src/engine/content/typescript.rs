//! How the content types appear in generated TypeScript.

use ts_rs::{Config, TS};

use super::{Name, Text, Value};

macro_rules! typescript {
    ($($type:ty = $name:literal;)*) => {$(
        impl TS for $type {
            type WithoutGenerics = Self;
            type OptionInnerType = Self;

            fn name(_: &Config) -> String {
                $name.into()
            }

            fn inline(_: &Config) -> String {
                $name.into()
            }
        }
    )*};
}

typescript! {
    Text = "string";
    Name = "string";
    Value = "unknown";
}
