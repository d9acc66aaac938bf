//! Telling the full build from `core.wasm`, which only runs and records plain agents.
//!
//! The compiler drops whatever can be reached only past one of these.

use super::{Error, Result};

pub const IS_FULL_BUILD: bool = !cfg!(feature = "agents-only");

#[inline(always)]
pub fn if_full_build<T>(part: Option<T>) -> Option<T> {
    if IS_FULL_BUILD { part } else { None }
}

#[inline(always)]
pub fn require_full_build(what: &str) -> Result<()> {
    if IS_FULL_BUILD { Ok(()) } else { Err(needs_full_build(what)) }
}

pub fn needs_full_build(what: &str) -> Error {
    error!("ERR_NOT_INITIALIZED", "{what} is not in core.wasm. Pass agentfootprint-wasm/full.wasm to init() instead.")
}
