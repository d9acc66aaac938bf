//! A host written in Rust, whose every answer arrives through a real promise.

use std::cell::RefCell;
use std::collections::VecDeque;

use agentfootprint_wasm::adapters::http::{HttpRequest, HttpResponse};
use agentfootprint_wasm::adapters::{Answer, Host, HostCall, HostOp, OnNote};
use agentfootprint_wasm::engine::{HostSlot, Value};
use js_sys::Promise;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;

pub struct ScriptedHost {
    /// The operations that the run must ask for, in order, each with the JSON of its answer.
    pub script: RefCell<VecDeque<(HostOp, &'static str)>>,
    pub operands: RefCell<Vec<Value>>,
}

impl ScriptedHost {
    pub fn new(script: &[(HostOp, &'static str)]) -> Self {
        Self { script: RefCell::new(script.iter().copied().collect()), operands: RefCell::default() }
    }
}

impl Host for ScriptedHost {
    fn start(&self, op: HostOp, args: &[Value], _: Option<OnNote>) -> HostCall<'static> {
        let mut json = "";
        if op != HostOp::Yield {
            let (expected, answer) = self.script.borrow_mut().pop_front().unwrap();
            assert_eq!(op, expected);
            self.operands.borrow_mut().push(Value::array(args));
            json = answer;
        }
        Box::pin(async move {
            JsFuture::from(Promise::resolve(&JsValue::NULL)).await.unwrap();
            Ok(Answer { text: json.into(), is_json: true, slot: HostSlot(0) })
        })
    }

    fn post<'a>(&'a self, _: &'a HttpRequest) -> HostCall<'a, Box<dyn HttpResponse>> {
        panic!("The mock provider sends no request.")
    }

    fn is_busy(&self) -> bool {
        false
    }

    fn random(&self) -> f64 {
        0.5
    }
}
