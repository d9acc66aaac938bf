//! The tests that need no JavaScript.
#![cfg(not(target_arch = "wasm32"))]

#[cfg(feature = "typescript")]
mod typescript;
