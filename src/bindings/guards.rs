//! The parts of permissions and typed output that users call by themselves.

use wasm_bindgen::prelude::*;

use super::definition;
use crate::adapters::permission::Policy;
use crate::agent::json_in;
use crate::engine::{Value, require_full_build};
use crate::events::payloads::Capability;

#[wasm_bindgen]
pub struct PolicyCore(Policy);

#[wasm_bindgen]
impl PolicyCore {
    #[wasm_bindgen(constructor)]
    pub fn new(described: &str) -> Result<PolicyCore, JsValue> {
        require_full_build("A PermissionPolicy")?;
        Ok(Self(Policy::new(definition(described)?)))
    }

    pub fn decide(&self, capability: &str, target: &str) -> Result<JsValue, JsValue> {
        require_full_build("A PermissionPolicy")?;
        let known = Capability::from_word(capability);
        let known = known.ok_or_else(|| error!("ERR_INVALID_ARGUMENT", "There is no capability '{capability}'."))?;
        Ok(Value::from(self.0.decide(known, target)).into())
    }
}

/// `{json}` or `{error}`.
#[wasm_bindgen(js_name = jsonIn)]
pub fn json_in_answer(answer: &str) -> Result<JsValue, JsValue> {
    require_full_build("Typed output")?;
    let json = json_in(answer).map(String::from);
    Ok(object! { "error": json.as_ref().err(), "json": json.clone().ok() }.into())
}
