//! The stage that runs a reply's tool calls. Whatever goes wrong with a call, the model is told
//! and the run goes on.

mod arguments;
mod call;
mod output;
mod repeats;

use std::cell::OnceCell;
use std::rc::Rc;

use self::output::Output;
use super::ArgumentValidation;
use super::keys::{LATEST_CONTENT, LATEST_TOOL_CALLS, THINKING_BLOCKS};
use super::react::Agent;
use super::turn::next_iteration;
use crate::adapters::RunScope;
use crate::adapters::model::{Message, ToolCall, Tools};
use crate::context::keys::{HISTORY, ITERATION, LAST_TOOL_RESULT, TOOL_RESULTS, TOOL_SCHEMAS};
use crate::engine::{Flow, Pending, Result, Value, concurrently};
use crate::events::payloads::Role;

pub struct ToolRules {
    pub validation: ArgumentValidation,
    pub concurrency: usize,
    pub max_result_chars: Option<usize>,
    pub nudges_repeats: bool,
}

/// The calls of one reply.
struct Batch<'a> {
    agent: &'a Agent,
    scope: &'a RunScope,
    iteration: u32,
    /// The tools of the request that this reply answers. No other can run.
    offered: Tools,
    size: usize,
}

pub async fn run_batch(agent: Rc<Agent>, scope: RunScope) -> Result<Flow> {
    let tool_calls = scope.read(LATEST_TOOL_CALLS);
    let (iteration, offered) = (scope.read(ITERATION), scope.read(TOOL_SCHEMAS));
    let batch = &Batch { agent: &agent, scope: &scope, iteration, offered, size: tool_calls.len() };
    let calls: Vec<(Rc<ToolCall>, OnceCell<Output>)> = tool_calls.iter().map(|call| (call, OnceCell::new())).collect();
    let mut jobs = calls.iter().zip(0..).map(|((call, output), position)| -> Pending<'_, ()> {
        Box::pin(async move {
            let finished = batch.run(call, position).await?;
            output.get_or_init(|| finished);
            Ok(())
        })
    });
    concurrently(&mut jobs, agent.tool_rules.concurrency, &|_| {}).await?;

    let written_by = Some(scope.stage());
    let mut history = scope.read(HISTORY);
    let asked = Message::new(Role::Assistant, scope.read(LATEST_CONTENT), written_by);
    history.push(Rc::new(Message {
        tool_calls: tool_calls.clone(),
        thinking_blocks: scope.read(THINKING_BLOCKS),
        ..asked
    }));
    let mut results = Vec::with_capacity(calls.len());
    for (call, output) in calls.iter().filter_map(|(call, output)| Some((call, output.get()?))) {
        let answer = Message::new(Role::Tool, output.told(), written_by);
        history.push(Rc::new(Message { answers: Some(call.clone()), ..answer }));
        let (tool_name, result) = (call.name.to_name(), &output.content);
        results.push(object! { "toolName": tool_name, "result": result, "toolCallId": call.id.to_name(), "status": output.status });
    }
    if let Some(last) = results.last() {
        scope.write(LAST_TOOL_RESULT, object! { "toolName": last.get("toolName"), "result": last.get("result") });
    }
    scope.write(TOOL_RESULTS, Value::from(results));
    next_iteration(&scope, history, tool_calls.len());
    Ok(Flow::Next)
}
