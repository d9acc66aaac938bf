//! The wasm-bindgen surface. `js/` is its only caller.
//!
//! Every method takes `&self` and holds no borrow across a call into JavaScript, because listeners
//! and tools call back in. A reference to a JavaScript object is held only while a task runs.

mod allocator;
mod clock;
mod context;
mod dispatcher;
mod explain;
mod fetch;
mod guards;
mod host;
mod listeners;
#[cfg(not(feature = "agents-only"))]
mod mcp;
#[cfg(not(feature = "agents-only"))]
mod memory;
mod provider;
mod recorder;
mod run;
mod runner;
mod tape;
mod task;

use std::cell::OnceCell;

use wasm_bindgen::prelude::*;

use self::tape::Tape;
use crate::adapters::parse_host_json as parse;
use crate::engine::{Error, FromValue, Result, Value};

#[wasm_bindgen]
extern "C" {
    /// The instance's counterpart in JavaScript.
    pub type Shell;

    #[wasm_bindgen(method, js_name = readExport)]
    fn read_export(this: &Shell, tape: &[u32]) -> JsValue;
}

thread_local! {
    static SHELL: OnceCell<Shell> = const { OnceCell::new() };
}

/// The first call to a new instance.
#[wasm_bindgen]
pub fn connect(shell: Shell) {
    SHELL.with(|held| drop(held.set(shell)));
}

/// Reads a definition that `js/` has already checked.
fn definition<T: FromValue>(json: &str) -> Result<T> {
    T::from_value(&parse(json)?)
        .ok_or_else(|| error!("ERR_INVALID_ARGUMENT", "The definition was changed after it was checked."))
}

impl From<Value> for JsValue {
    fn from(value: Value) -> Self {
        let tape = Tape::for_export(&value);
        SHELL.with(|shell| shell.get().map(|shell| shell.read_export(&tape.words))).unwrap_or_default()
    }
}

/// A plain object, by which `js/` tells a deliberate error from a trap.
fn fault(error: &Error) -> Value {
    object! { "code": error.code(), "message": error.message(), "fields": error.fields(), "cause": error.cause() }
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        fault(&error).into()
    }
}

/// The bytes of wasm memory that are in use.
#[wasm_bindgen(js_name = liveBytes)]
pub fn live_bytes() -> usize {
    allocator::live_bytes()
}

#[cfg(feature = "test-trap")]
#[wasm_bindgen]
pub fn trap() {
    core::arch::wasm32::unreachable()
}
