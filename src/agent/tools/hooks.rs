//! Middleware before and after a tool call.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::rc::Rc;

use super::output::Output;
use super::{Batch, Slot};
use crate::adapters::model::{ToolCall, as_sent};
use crate::agent::middleware::{Chain, MiddlewareHook, Ruling};
use crate::engine::{Effect, Result, Text, Value};
use crate::events::payloads::MiddlewareMoment as Moment;

impl Batch<'_> {
    /// Gives the call with its final arguments, or what the model is told instead.
    pub(super) async fn before_tool(
        &self,
        slot: &Slot,
        hooks: &[MiddlewareHook],
    ) -> Result<ControlFlow<Output, Rc<ToolCall>>> {
        let (mut call, mut hooks) = (slot.call.clone(), Cow::Borrowed(hooks));
        let with_args = |call: Rc<ToolCall>, args: Option<Value>| match args {
            Some(args) => Rc::new(ToolCall::new(call.id.clone(), call.name.clone(), &args, Value::Absent)),
            None => call,
        };
        for (kind, may_ask) in [("beforeTool", true), ("beforeApprovedTool", false)] {
            let chain = Chain { may_ask, ..self.chain(Moment::BeforeTool, kind, &hooks, slot, &call) };
            match chain.run().await? {
                Ruling::Allow(replaced) => {
                    return Ok(ControlFlow::Continue(with_args(call, replaced.map(|(args, _)| args))));
                }
                Ruling::Deny { reason, .. } => return Ok(ControlFlow::Break(Output::text(reason))),
                Ruling::Ask { by, question, passed, replaced } => {
                    (call, hooks) = (with_args(call, replaced), not_among(&hooks, passed).into());
                    if let Some(declined) = self.ask_approval(slot, &call, &by, &question).await? {
                        return Ok(ControlFlow::Break(declined));
                    }
                }
            }
        }
        Ok(ControlFlow::Break(Output::text("denied, because middleware asked twice about this call".into())))
    }

    pub(super) async fn after_tool(
        &self,
        slot: &Slot,
        hooks: &[MiddlewareHook],
        call: &ToolCall,
        output: Output,
    ) -> Result<Output> {
        let mut chain = self.chain(Moment::AfterTool, "afterTool", hooks, slot, call);
        chain.context =
            chain.context.with("result", output.result()).with("error", output.is_error.then_some(true).into());
        Ok(match chain.run().await? {
            Ruling::Allow(None) => output,
            Ruling::Allow(Some((result, _))) => Output { is_error: output.is_error, ..Output::of_value(&result) },
            Ruling::Deny { reason, .. } | Ruling::Ask { by: reason, .. } => Output { withheld: Some(reason), ..output },
        })
    }

    fn chain<'a>(
        &'a self,
        moment: Moment,
        kind: &'static str,
        hooks: &'a [MiddlewareHook],
        slot: &Slot,
        call: &'a ToolCall,
    ) -> Chain<'a> {
        let context = object! {
            "toolName": call.name.to_name(),
            "toolSource": slot.tool.as_ref().and_then(|tool| tool.definition.source.as_ref()),
            "toolCallId": call.id.to_name(),
            "iteration": self.iteration,
            "args": call.stored_args(),
            "history": as_sent(&self.history.borrow()),
            "identity": self.scope.env().identity.clone(),
            "result": Value::Absent,
            "error": Value::Absent,
        };
        let effect = Effect::new(kind, self.iteration, slot.position, Value::Absent);
        Chain { scope: self.scope, moment, effect, hooks, context, call: Some(call), may_ask: false }
    }
}

/// By name, since the run may be resumed by an agent whose middleware has changed.
fn not_among(hooks: &[MiddlewareHook], mut passed: Vec<Text>) -> Vec<MiddlewareHook> {
    let is_left = |hook: &&MiddlewareHook| {
        passed.iter().position(|name| *name == hook.name).map(|at| passed.remove(at)).is_none()
    };
    hooks.iter().filter(is_left).cloned().collect()
}
