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
use crate::adapters::resilience::reports::Reporter;
use crate::engine::{self, Text, Value};
use crate::events::{Origin, RunInfo};

/// Makes the task `id` a model call.
#[wasm_bindgen(js_name = callProvider)]
pub fn call_provider(id: u32, host: TaskHost, provider: &str, request: &str, streams: bool) -> Result<(), JsValue> {
    let provider = definition::<ProviderDefinition>(provider)?.build();
    let request = parse(request)?;
    let (is_retried_by_caller, request) = (request.get("retriedByCaller").is_true(), Request::from_value(&request)?);
    let task = Task::new(id, host, RunInfo::outside(), None);
    task.begin(Box::pin(call(task.clone(), provider, request, streams, is_retried_by_caller)));
    Ok(())
}

/// Reads reasoning, given as JSON, in any of the vendors' forms.
#[wasm_bindgen(js_name = readThinking)]
pub fn read_thinking(raw: &str) -> Result<JsValue, JsValue> {
    Ok(Value::from(thinking_blocks(&parse(raw)?)).into())
}

async fn call(
    task: Rc<Task>,
    provider: Rc<dyn Model>,
    request: Request,
    streams: bool,
    is_retried_by_caller: bool,
) -> engine::Result<Value> {
    let mut env = task.env(Vec::new(), None);
    if !cfg!(feature = "agents-only") {
        env.events.sinks.push(Rc::new(Reporter(env.host.clone())));
    }
    let on_delta: OnDelta<'_> = &|delta| {
        let (Delta::Text(text) | Delta::Thinking(text)) = delta;
        if !text.is_empty() {
            env.host.ask(HostOp::Yield, &[Text::copy(text).into(), matches!(delta, Delta::Thinking(_)).into()]);
        }
        task.cancel.check()
    };
    let call = Call {
        env: &env,
        origin: Origin::ROOT,
        on_delta: streams.then_some(on_delta),
        is_unheard: !streams,
        is_retried_by_caller,
    };
    task.cancel.guard(pin!(provider.call(&request, &call))).await.map(Value::from)
}
