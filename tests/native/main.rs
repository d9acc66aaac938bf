//! The tests that need no JavaScript.
#![cfg(not(target_arch = "wasm32"))]
// A panic is how a test fails, in its helpers too.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod dispatcher;
mod engine;
mod expansion;
mod fuzzed;
mod generate;
mod layers;
mod pack;
mod template;
#[cfg(feature = "typescript")]
mod typescript;
