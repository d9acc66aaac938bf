//! The wasm-bindgen surface. `js/` is its only caller.
//!
//! Every method takes `&self` and holds no borrow across a call into JavaScript, because listeners
//! and tools call back in. A reference to a JavaScript object is held only while a task runs.

mod context;
mod dispatcher;
mod fetch;
mod host;
mod listeners;
mod provider;
mod recorder;
mod runner;
mod task;
mod to_js;

use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use self::to_js::Converter;
use crate::engine::{Error, Result, Value};

#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

fn now() -> f64 {
    js_sys::Date::now()
}

/// Reads a definition that `js/` has already checked and made plain.
fn definition<T: DeserializeOwned>(value: JsValue) -> Result<T> {
    serde_wasm_bindgen::from_value(value).map_err(|cause| error!("ERR_INVALID_ARGUMENT", "{cause}"))
}

fn parse(json: &str) -> Result<Value> {
    Value::parse(json.as_bytes()).map_err(|cause| error!("ERR_LIMIT", "A value is nested more than 128 levels deep ({cause})."))
}

impl From<Value> for JsValue {
    fn from(value: Value) -> Self {
        Converter::for_export().convert(&value)
    }
}

/// A plain object, by which `js/` tells a deliberate error from a trap.
impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        object! { "code": error.code(), "message": error.message(), "fields": error.fields(), "cause": error.cause() }.into()
    }
}

#[cfg(feature = "test-trap")]
#[wasm_bindgen]
pub fn trap() {
    core::arch::wasm32::unreachable()
}
