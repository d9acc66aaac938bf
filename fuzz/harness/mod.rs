//! What the fuzz targets, and their seeded versions in `tests/native`, do with one input.
//!
//! Each `check` gives what the library made of the input, and panics if the library broke a promise.

pub mod checkpoint;
pub mod host;
pub mod journal;
pub mod mcp;
pub mod recording;
mod response;
pub mod stream;
mod workflow;
