//! One tool call, from `stream.tool_start` to `stream.tool_end`: each check in its order.

use std::ops::ControlFlow::{Break, Continue};

use super::output::Output;
use super::{Batch, Slot};
use crate::adapters::model::ToolCall;
use crate::adapters::{Report, Tool};
use crate::context::keys::{ACTIVATED_IDS, LAST_READ_SKILL};
use crate::context::skills;
use crate::engine::{Result, Text, apart, require_full_build};
use crate::events::REDACTED;
use crate::events::payloads::{MiddlewareMoment, StreamToolEnd, StreamToolStart, ToolsResultRefused};

impl Batch<'_> {
    /// Fails only if the run is stopped, halted or paused.
    pub(super) async fn run(&self, slot: &Slot) -> Result<()> {
        let (scope, call, size) = (self.scope, &slot.call, self.slots.len());
        scope.cancel().check()?;
        slot.has_begun.set(true);
        scope.emit(|| StreamToolStart {
            tool_name: call.name.to_name(),
            tool_call_id: call.id.to_name(),
            args: call.stored_args(),
            parallel_count: (size > 1).then_some(size),
        });
        let started_ms = scope.env().now();
        let outcome = self.admit_and_execute(slot).await;
        self.end(slot, outcome, started_ms)
    }

    async fn admit_and_execute(&self, slot: &Slot) -> Result<Output> {
        let (agent, mut call) = (self.agent, slot.call.clone());
        if let Some(permissions) = agent.extras.permissions()
            && let Some(refusal) = apart(self.permit_call(permissions, slot)).await?
        {
            return Ok(refusal);
        }
        let Some(tool) = &slot.tool else { return Ok(Output::error(format!("Unknown tool: {}", call.name).into())) };
        if let Some(hooks) = agent.extras.hooks(MiddlewareMoment::BeforeTool)
            && call.malformed_args.is_none()
        {
            match apart(self.before_tool(slot, hooks)).await? {
                Continue(allowed) => call = allowed,
                Break(refusal) => return Ok(refusal),
            }
        }
        // Masked arguments would fail a schema that the real ones passed.
        let has_passed =
            call.args_json.contains(REDACTED) && self.scope.was_performed(&self.effect("tool", slot, &call));
        let checked = if has_passed { Ok(call.stored_args()) } else { self.check_arguments(tool, &call).await? };
        let args = match checked {
            Ok(args) => args,
            Err(complaint) => return Ok(Output::error(complaint)),
        };
        if tool.definition.check_in.is_some() {
            require_full_build("A tool's checkIn")?;
            if let Some(refusal) = apart(self.check_in(slot, tool, &call, &args)).await? {
                return Ok(refusal);
            }
        }
        let mut output = match tool.definition.slot {
            Some(function) => self.execute(slot, tool, &call, function, args).await?,
            None => {
                let id = call.args.get("id").text();
                if let Some(permissions) = agent.extras.permissions()
                    && let Some(refusal) = apart(self.permit_skill(permissions, slot, &id)).await?
                {
                    return Ok(refusal);
                }
                self.read_skill(&id)
            }
        };
        if let Some(question) = output.question.take() {
            require_full_build("Pausing")?;
            output = apart(self.ask_human(slot, &call, &question)).await?;
        }
        if let Some(hooks) = agent.extras.hooks(MiddlewareMoment::AfterTool) {
            output = apart(self.after_tool(slot, hooks, &call, output.detached())).await?;
        }
        Ok(self.under_ceiling(tool, &call, output))
    }

    #[inline(never)]
    fn end(&self, slot: &Slot, outcome: Result<Output>, started_ms: f64) -> Result<()> {
        let (env, rules) = (self.scope.env(), &self.agent.tool_rules);
        let mut output = match &outcome {
            Ok(output) => output.clone(),
            Err(error) if error.is_pause() => return Err(error.clone()),
            Err(error) => Output::error(error.message().clone()),
        };
        if let Some(limit) = rules.max_result_chars
            && let Some(size) = output.size_over(limit)
        {
            output = output.truncated(size, limit, &env.events.run);
        }
        if rules.nudges_repeats && outcome.is_ok() {
            let on_arguments = slot.tool.as_ref().is_some_and(|tool| tool.definition.repeats_on_arguments);
            self.note_if_repeated(&slot.call, on_arguments, &mut output);
        }
        self.scope.emit(|| StreamToolEnd {
            tool_call_id: slot.call.id.to_name(),
            result: output.result(),
            duration_ms: env.ms_since(started_ms),
            error: output.is_error.then_some(true),
            status: output.status,
        });
        outcome?;
        slot.output.get_or_init(|| output);
        self.answer_in_order();
        self.halt_if_told(slot)
    }

    #[inline(never)]
    fn under_ceiling(&self, tool: &Tool, call: &ToolCall, output: Output) -> Output {
        let ceiling = tool.definition.result_ceiling.as_ref().filter(|_| !output.is_error);
        let Some((ceiling, size)) = ceiling.and_then(|ceiling| Some((ceiling, output.size_over(ceiling.max_chars)?)))
        else {
            return output;
        };
        self.scope.emit(|| ToolsResultRefused {
            tool_name: call.name.to_name(),
            tool_call_id: call.id.to_name(),
            iteration: self.iteration,
            size_chars: size,
            max_chars: ceiling.max_chars,
            narrow_by: ceiling.narrow_by.as_ref().map(|keys| keys.iter().map(Text::to_name).collect()),
        });
        Output::refused(size, ceiling)
    }

    #[inline(never)]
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
