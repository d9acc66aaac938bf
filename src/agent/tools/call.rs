//! One tool call, from `stream.tool_start` to `stream.tool_end`.

use std::rc::Rc;

use super::Batch;
use super::output::Output;
use crate::adapters::model::ToolCall;
use crate::adapters::{Answer, Env, HostOp, OnNote, Report, Tool};
use crate::context::keys::{ACTIVATED_IDS, LAST_READ_SKILL};
use crate::context::skills;
use crate::engine::{Derived, Effect, HostSlot, Node, Result, Text, Value};
use crate::events::REDACTED;
use crate::events::payloads::{StreamToolEnd, StreamToolProgress, StreamToolStart, ToolsResultRefused};

impl Batch<'_> {
    /// Fails only if the run is stopped.
    pub(super) async fn run(&self, call: &Rc<ToolCall>, position: u32) -> Result<Output> {
        let (scope, env) = (self.scope, self.scope.env());
        scope.cancel().check()?;
        scope.emit(|| StreamToolStart {
            tool_name: call.name.to_name(),
            tool_call_id: call.id.to_name(),
            args: call.stored_args(),
            parallel_count: (self.size > 1).then_some(self.size),
        });
        let started_ms = env.now();
        let tool = self.offered.iter().find(|tool| *tool.name() == call.name);
        let outcome = match &tool {
            Some(tool) => self.dispatch(tool, call, position).await,
            None => Ok(Output::error(format!("Unknown tool: {}", call.name).into())),
        };
        let mut output = outcome.clone().unwrap_or_else(|stopped| Output::error(stopped.message().clone()));
        if let Some(limit) = self.agent.tool_rules.max_result_chars
            && let Some(size) = output.size_over(limit)
        {
            output = output.truncated(size, limit, &env.events.run);
        }
        if self.agent.tool_rules.nudges_repeats && outcome.is_ok() {
            self.note_if_repeated(call, tool.is_some_and(|tool| tool.definition.repeats_on_arguments), &mut output);
        }
        scope.emit(|| StreamToolEnd {
            tool_call_id: call.id.to_name(),
            result: output.result(),
            duration_ms: env.ms_since(started_ms),
            error: output.is_error.then_some(true),
            status: output.status,
        });
        outcome.map(|_| output)
    }

    async fn dispatch(&self, tool: &Tool, call: &Rc<ToolCall>, position: u32) -> Result<Output> {
        let request = object! { "name": call.name.to_name(), "args": call.stored_args() };
        let effect = Effect::new("tool", self.iteration, position, request);
        // Masked arguments would fail a schema that the real ones passed.
        let has_passed = self.scope.was_performed(&effect) && call.args_json.contains(REDACTED);
        let checked = if has_passed { Ok(call.stored_args()) } else { self.check_arguments(tool, call).await? };
        let args = match checked {
            Ok(args) => args,
            Err(complaint) => return Ok(Output::error(complaint)),
        };
        let Some(slot) = tool.definition.slot else { return Ok(self.read_skill(&call.args.get("id").text())) };
        let output = match self.delegate_of(tool) {
            Some(runner) => Box::pin(self.delegate(runner, call, position)).await?,
            None => self.scope.effect(effect, self.execute(slot, args, call)).await?,
        };

        let ceiling = tool.definition.result_ceiling.as_ref().filter(|_| !output.is_error);
        let Some((ceiling, size)) = ceiling.and_then(|ceiling| Some((ceiling, output.size_over(ceiling.max_chars)?)))
        else {
            return Ok(output);
        };
        self.scope.emit(|| ToolsResultRefused {
            tool_name: call.name.to_name(),
            tool_call_id: call.id.to_name(),
            iteration: self.iteration,
            size_chars: size,
            max_chars: ceiling.max_chars,
            narrow_by: ceiling.narrow_by.as_ref().map(|keys| keys.iter().map(Text::to_name).collect()),
        });
        Ok(Output::refused(size, ceiling))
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
        let label = format!("{}[{}.{position}]", runner.info.id, self.iteration).into();
        match self.scope.call(runner, label, object! { "message": message }).await {
            Ok(answer) => Ok(Output::text(answer.text())),
            Err(error) if error.is_stop() => Err(error),
            Err(error) => Ok(Output::error(error.message().clone())),
        }
    }

    async fn execute(&self, tool: HostSlot, args: Value, call: &Rc<ToolCall>) -> Result<Output> {
        let (scope, reporting, iteration) = (self.scope.clone(), call.clone(), self.iteration);
        let on_progress: OnNote = Rc::new(move |note: Answer| {
            scope.emit(|| StreamToolProgress {
                tool_call_id: reporting.id.to_name(),
                tool_name: reporting.name.to_name(),
                iteration,
                payload: match note.is_json {
                    true if note.text.is_empty() => Value::Absent,
                    true => Derived::Json(note.text).into(),
                    false => note.text.into(),
                },
            });
        });
        let operands = [tool.into(), args, (&call.id).into(), iteration.into()];
        Ok(Output::of(self.scope.env().host.start(HostOp::Execute, &operands, Some(on_progress)).await))
    }

    fn read_skill(&self, id: &Text) -> Output {
        let content = match skills::read(&self.agent.plan.skills, id) {
            Ok(content) => content,
            Err(complaint) => return Output::error(complaint),
        };
        let mut activated = self.scope.read(ACTIVATED_IDS);
        if !activated.iter().any(|active| active == *id) {
            activated.push(id.clone());
            self.scope.write(ACTIVATED_IDS, activated);
        }
        self.scope.write(LAST_READ_SKILL, id.to_name().into());
        Output::text(content)
    }
}
