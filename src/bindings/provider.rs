//! Calling one of the library's providers directly, outside any run.

use std::pin::pin;
use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::host::TaskHost;
use super::task::Task;
use super::{definition, parse};
use crate::adapters::HostOp;
use crate::adapters::model::{Call, Delta, Model, OnDelta, Request, thinking_blocks};
use crate::adapters::providers::ProviderDefinition;
use crate::engine::{self, Text, Value};
use crate::events::{Origin, RunInfo};

/// Makes the task `id` a model call.
#[wasm_bindgen(js_name = callProvider)]
pub fn call_provider(id: u32, host: TaskHost, provider: &str, request: &str, streams: bool) -> Result<(), JsValue> {
    let provider = definition::<ProviderDefinition>(provider)?.build();
    let request = Request::from_value(&parse(request)?)?;
    let task = Task::new(id, host, RunInfo::outside(), None);
    task.begin(Box::pin(call(task.clone(), provider, request, streams)));
    Ok(())
}

/// Reads reasoning, given as JSON, in any of the vendors' forms.
#[wasm_bindgen(js_name = readThinking)]
pub fn read_thinking(raw: &str) -> Result<JsValue, JsValue> {
    Ok(Value::from(thinking_blocks(&parse(raw)?)).into())
}

async fn call(task: Rc<Task>, provider: Rc<dyn Model>, request: Request, streams: bool) -> engine::Result<Value> {
    let env = task.env(Vec::new(), None);
    let on_delta: OnDelta<'_> = &|delta| {
        let (Delta::Text(text) | Delta::Thinking(text)) = delta;
        if !text.is_empty() {
            env.host.ask(HostOp::Yield, &[Text::copy(text).into(), matches!(delta, Delta::Thinking(_)).into()]);
        }
        task.cancel.check()
    };
    let call = Call { env: &env, origin: Origin::ROOT, on_delta: streams.then_some(on_delta) };
    task.cancel.guard(pin!(provider.call(&request, &call))).await.map(Value::from)
}
