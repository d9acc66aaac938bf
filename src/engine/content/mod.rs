//! Immutable content that state, commits, events and the journal share without copying.

#[macro_use]
mod shape;

mod convert;
mod derived;
mod json;
mod list;
mod text;
#[cfg(feature = "typescript")]
mod typescript;
mod value;

pub use convert::FromValue;
pub use derived::{Derived, Transcript};
pub use list::{List, Seq};
pub use shape::Shape;
pub use text::{Name, Text, utf16_len};
pub use value::Value;
