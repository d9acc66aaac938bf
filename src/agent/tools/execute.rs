//! Running a call that has passed every check: the user's function, or a runner as a subflow.

use std::cell::Cell;
use std::rc::Rc;

use super::output::Output;
use super::{Batch, Slot, credential};
use crate::adapters::model::ToolCall;
use crate::adapters::{Answer, Env, HostOp, OnNote, Report, Tool};
use crate::engine::{Derived, Effect, HostSlot, Node, Result, Value, apart, if_full_build, require_full_build};
use crate::events::payloads::StreamToolProgress;

impl Batch<'_> {
    pub(super) async fn execute(
        &self,
        slot: &Slot,
        tool: &Tool,
        call: &Rc<ToolCall>,
        function: HostSlot,
        args: Value,
    ) -> Result<Output> {
        let (scope, credentials, issued) = (self.scope, self.agent.extras.credentials(), Cell::new(None));
        let need = tool.definition.needs.as_ref();
        if let Some(need) = need {
            require_full_build("A tool's credential")?;
            if let Some(refusal) = apart(self.obtain_credential(slot, call, need, &issued)).await? {
                return Ok(refusal);
            }
        }
        if let Some(runner) = self.delegate_of(tool) {
            return apart(self.delegate(runner, call, slot.position)).await;
        }
        let work = async {
            if let Some(need) = if_full_build(need).filter(|_| issued.get().is_none()) {
                match apart(self.fetch_credential(call, need, false)).await? {
                    Ok(credential) => issued.set(Some(credential)),
                    Err(refusal) => return Ok(Output::error(refusal)),
                }
            }
            let about = credential::operands(credentials, issued.get());
            let operands = [function.into(), args, (&call.id).into(), self.iteration.into(), about];
            let running = scope.env().host.start(HostOp::Execute, &operands, Some(self.on_progress(call)));
            let output = Output::of(running.await);
            Ok(if credentials.is_some() { output.without_secrets(&scope.env().events.run) } else { output })
        };
        let (is_once_only, call_id) = (!tool.definition.is_idempotent, Some(call.id.clone()));
        let effect = Effect { is_once_only, call_id, ..self.effect("tool", slot, call) };
        let output = scope.effect(effect, work).await?;
        // The host keeps a tool's own value only until the next returns, and a store may have taken longer.
        Ok(if scope.has_source() { output.detached() } else { output })
    }

    #[inline(never)]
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

    fn delegate_of(&self, tool: &Tool) -> Option<&Node<Env>> {
        tool.definition.runner?;
        self.agent.delegates.iter().find(|runner| runner.info.name == *tool.name())
    }

    /// The runner's own effects are journalled, under the path of this call.
    async fn delegate(&self, runner: &Node<Env>, call: &ToolCall, position: u32) -> Result<Output> {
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
