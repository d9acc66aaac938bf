//! Running a call that has passed every check: the user's function, or a runner as a subflow.

use std::rc::Rc;

use super::output::Output;
use super::{Batch, Slot, credential};
use crate::adapters::model::ToolCall;
use crate::adapters::{Answer, Env, HostCall, HostOp, OnNote, Report, Tool};
use crate::engine::{Derived, Effect, HostSlot, Node, Result, Value, apart, if_full_build};
use crate::events::payloads::StreamToolProgress;

impl Batch<'_> {
    pub(super) async fn execute(
        &self,
        slot: &Slot,
        tool: &Tool,
        call: &Rc<ToolCall>,
        function: HostSlot,
        args: Value,
        mut issued: Option<HostSlot>,
    ) -> Result<Output> {
        let (scope, credentials) = (self.scope, self.agent.extras.credentials());
        let work = async {
            if let Some(complaint) = slot.stale.take() {
                return Ok(Output::error(complaint));
            }
            // The run that fetched the credential has stopped since.
            if let Some(need) = if_full_build(tool.definition.needs.as_ref()).filter(|_| issued.is_none()) {
                match apart(self.fetch_credential(call, need, false)).await? {
                    Ok(credential) => issued = Some(credential),
                    Err(refusal) => return Ok(Output::error(refusal)),
                }
            }
            let output = Output::of(self.start(function, args, call, credential::operands(credentials, issued)).await);
            Ok(if credentials.is_some() { output.without_secrets(&scope.env().events.run) } else { output })
        };
        let (is_once_only, call_id) = (!tool.definition.is_idempotent, Some(call.id.clone()));
        let output = scope.effect(Effect { is_once_only, call_id, ..self.effect("tool", slot, call) }, work).await?;
        // The host keeps a tool's own value only until the next returns, and a store may have taken longer.
        Ok(if scope.has_source() { output.detached() } else { output })
    }

    #[inline(never)]
    fn start(&self, function: HostSlot, args: Value, call: &Rc<ToolCall>, credentials: Value) -> HostCall<'static> {
        let operands = [function.into(), args, (&call.id).into(), self.iteration.into(), credentials];
        self.scope.env().host.start(HostOp::Execute, &operands, Some(self.on_progress(call)))
    }

    fn on_progress(&self, call: &Rc<ToolCall>) -> OnNote {
        let (scope, call, iteration) = (self.scope.clone(), call.clone(), self.iteration);
        let had_credentials = self.agent.extras.credentials().is_some();
        Rc::new(move |note: Answer| {
            scope.emit(|| {
                let text = if had_credentials { scope.env().events.run.scrub(&note.text) } else { note.text };
                let payload = if note.is_json { text.non_empty().map(Derived::Json).into() } else { text.into() };
                StreamToolProgress {
                    tool_call_id: call.id.to_name(),
                    tool_name: call.name.to_name(),
                    iteration,
                    payload,
                }
            });
        })
    }

    pub(super) fn delegate_of(&self, tool: &Tool) -> Option<&Node<Env>> {
        tool.definition.runner?;
        self.agent.delegates.iter().find(|runner| runner.info.name == *tool.name())
    }

    /// The runner's own effects are journalled, under the path of this call.
    pub(super) async fn delegate(&self, runner: &Node<Env>, call: &ToolCall, position: u32) -> Result<Output> {
        let message = call.args.get("message").text();
        if message.trim().is_empty() {
            return Ok(Output::error(format!("The tool '{}' needs a `message` that is not blank.", call.name).into()));
        }
        let label = format!("{}[{}.{position}]", runner.info.id, self.iteration);
        match self.scope.call(runner, label.clone().into(), object! { "message": message }).await {
            Ok(answer) => Ok(Output::text(answer.text())),
            Err(error) if error.is_stop() || error.is_pause() => Err(error),
            Err(error) => {
                self.scope.cancel().check()?;
                self.scope.give_up_on(&label, &error);
                Ok(Output::error(error.message().clone()))
            }
        }
    }
}
