//! A dispatcher's subscriptions.

use std::rc::Rc;

use js_sys::Function;
use wasm_bindgen::prelude::*;

use crate::events::Dispatcher;

#[wasm_bindgen]
#[derive(Default)]
pub struct DispatcherCore(pub(super) Rc<Dispatcher>);

#[wasm_bindgen]
impl DispatcherCore {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn subscribe(&self, pattern: &str, listener: u32, once: bool) {
        self.0.subscribe(pattern, listener, once);
    }

    /// Returns whether a dispatch is under way, which may still call the listener.
    pub fn unsubscribe(&self, pattern: &str, listener: u32) -> bool {
        self.0.unsubscribe(pattern, listener);
        self.0.is_dispatching()
    }

    pub fn count(&self, pattern: Option<String>) -> usize {
        self.0.count(pattern.as_deref())
    }

    #[wasm_bindgen(js_name = hasListenersFor)]
    pub fn has_listeners_for(&self, name: &str) -> bool {
        self.0.has_listeners_for(name)
    }

    pub fn dispatch(&self, name: &str, fire: &Function) {
        // `fire` contains whatever a listener throws.
        self.0.dispatch(name, &mut |listener| drop(fire.call1(&JsValue::UNDEFINED, &listener.into())));
    }
}
