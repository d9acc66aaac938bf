//! The points at which a tool call waits for a person. Each is an effect that pauses the run when it is
//! performed, and whose outcome is the answer when the run is resumed.

use super::output::Output;
use super::{Batch, Slot};
use crate::adapters::model::{ToolCall, as_sent};
use crate::adapters::{CheckInDefinition, HostOp, Report, Tool};
use crate::agent::PauseKind;
use crate::agent::keys::LATEST_CONTENT;
use crate::engine::{Effect, Error, Result, Text, Value};
use crate::events::payloads::{CheckinDecision, CheckinRequest, MiddlewareMoment};

/// `data` with the call's id and name, which it cannot override.
pub(super) fn pause_data(call: &ToolCall, data: &Value) -> Value {
    let data = if data.is_object() {
        data.clone()
    } else {
        object! { "data": data }
    };
    data.with("toolCallId", call.id.to_name().into()).with("toolName", call.name.to_name().into())
}

impl Batch<'_> {
    async fn wait(&self, kind: &'static str, slot: &Slot, call: &ToolCall, pause: &dyn Fn() -> Error) -> Result<Value> {
        self.scope.effect(self.effect(kind, slot, call), async { Err(pause()) }).await
    }

    /// The tool called `askHuman` with `data`.
    pub(super) async fn ask_human(&self, slot: &Slot, call: &ToolCall, data: &Value) -> Result<Output> {
        let answer = self.wait("answer", slot, call, &|| PauseKind::AskHuman.pause(pause_data(call, data))).await?;
        Ok(Output::of_value(&answer))
    }

    /// Gives what the model is told, if the person declines.
    pub(super) async fn ask_approval(
        &self,
        slot: &Slot,
        call: &ToolCall,
        by: &Text,
        question: &Value,
    ) -> Result<Option<Output>> {
        let pause = || {
            let ask = question.with("middleware", by.to_name().into());
            PauseKind::Ask.pause(pause_data(call, &ask.with("args", call.stored_args()))).with_field("ask", ask)
        };
        Ok(declined(&self.wait("approval", slot, call, &pause).await?))
    }

    /// Gives what the model is told, if the person declines. `args` are as the tool would get them.
    pub(super) async fn check_in(
        &self,
        slot: &Slot,
        tool: &Tool,
        call: &ToolCall,
        args: &Value,
    ) -> Result<Option<Output>> {
        let (scope, iteration) = (self.scope, self.iteration);
        if let Some(CheckInDefinition::When(rule)) = tool.definition.check_in {
            let ask_rule = async {
                let history = as_sent(&self.history.borrow());
                let context =
                    object! { "args": args, "iteration": iteration, "toolCallId": &call.id, "history": history };
                let said = scope.env().host.call(HostOp::Call, &[rule.into(), context]).await;
                Ok(Value::from(!said.is_ok_and(|said| said.text == "false")))
            };
            let effect = Effect::new("checkInRule", iteration, slot.position, Value::Absent);
            if !scope.effect(effect, ask_rule).await?.is_true() {
                return Ok(None);
            }
        }
        let (tool_name, tool_call_id) = (call.name.to_name(), call.id.to_name());
        let pause = || {
            // A schema's defaults and transforms are part of what the person agrees to.
            let parsed = scope
                .env()
                .host
                .ask(HostOp::Echo, std::slice::from_ref(args))
                .if_some()
                .filter(|parsed| *parsed != call.args);
            let shown = parsed.as_ref().map_or(call.args_json.clone(), |parsed| parsed.to_json().into());
            let will_do = format!("Call {} with {shown}", call.name);
            let request = object! {
                "tool": tool_name.clone(),
                "args": parsed.unwrap_or_else(|| call.stored_args()),
                "intent": scope.read(LATEST_CONTENT).non_empty().filter(|_| self.agent.extras.hooks(MiddlewareMoment::Output).is_none()),
                "evidence": object! { "willDo": will_do },
            };
            let (tool_name, tool_call_id) = (tool_name.clone(), tool_call_id.clone());
            scope.emit(|| CheckinRequest { tool_name, tool_call_id, iteration, request: request.clone() });
            PauseKind::CheckIn.pause(pause_data(call, &object! { "checkIn": &request })).with_field("checkIn", request)
        };
        let decision = self.wait("consent", slot, call, &pause).await?;
        let (approved, by, note) =
            (decision.get("approved").is_true(), decision.get("by").text(), decision.get("note"));
        scope.emit(|| CheckinDecision {
            tool_name,
            tool_call_id,
            iteration,
            approved,
            by,
            note: note.as_text().cloned(),
        });
        Ok(declined(&decision))
    }
}

fn declined(decision: &Value) -> Option<Output> {
    let note = decision.get("note").text().non_empty().map_or(String::new(), |note| format!(": {note}"));
    (!decision.get("approved").is_true()).then(|| Output::text(format!("declined by human{note}").into()))
}
