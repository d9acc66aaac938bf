//! What could differ on wasm32: 32-bit sizes, promises, SIMD and the allocator.
//! The same tests run in Node and, with `WASM_BINDGEN_USE_BROWSER=1`, in Chrome.
#![cfg(target_arch = "wasm32")]
// A panic is how a test fails, in its helpers too.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod agent;
mod allocator;
mod host;
mod pack;
