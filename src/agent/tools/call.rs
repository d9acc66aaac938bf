//! One tool call, from `stream.tool_start` to `stream.tool_end`: each check in its order.

use std::cell::Cell;
use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

use super::output::Output;
use super::{Batch, Slot};
use crate::adapters::model::ToolCall;
use crate::adapters::{Report, Tool, ToolDefinition};
use crate::context::keys::{ACTIVATED_IDS, LAST_READ_SKILL};
use crate::context::skills;
use crate::engine::{Result, Text, Value, apart, require_full_build};
use crate::events::payloads::{MiddlewareMoment, StreamToolEnd, StreamToolStart, ToolsResultRefused};

/// A `T`, unless the call is refused with what the model is to be told.
type Unless<T> = ControlFlow<Output, T>;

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

    /// What most calls do not need is kept apart, so that their path is short to run and to compile.
    async fn admit_and_execute(&self, slot: &Slot) -> Result<Output> {
        let (extras, mut call) = (&self.agent.extras, slot.call.clone());
        if extras.permissions().is_some() || extras.hooks(MiddlewareMoment::BeforeTool).is_some() {
            match apart(self.admit(slot)).await? {
                Continue(allowed) => call = allowed,
                Break(refusal) => return Ok(refusal),
            }
        }
        let Some(tool) = &slot.tool else { return Ok(Output::unknown(&call.name)) };
        let args = match self.check_arguments(slot, tool, &call).await? {
            Ok(args) => args,
            Err(complaint) => return Ok(Output::error(complaint)),
        };
        let mut output = match tool.definition {
            ToolDefinition { slot: Some(function), runner: None, needs: None, check_in: None, .. } => {
                self.execute(slot, tool, &call, function, args, None).await?
            }
            _ => match apart(self.prepare_and_execute(slot, tool, &call, args)).await? {
                Continue(output) => output,
                Break(refusal) => return Ok(refusal),
            },
        };
        if output.question.is_some() || extras.hooks(MiddlewareMoment::AfterTool).is_some() {
            require_full_build("Pausing")?;
            output = apart(self.review(slot, &call, output)).await?;
        }
        Ok(if tool.definition.result_ceiling.is_some() { self.under_ceiling(tool, &call, output) } else { output })
    }

    /// The permission checker, and then middleware. Gives the call with its final arguments.
    async fn admit(&self, slot: &Slot) -> Result<Unless<Rc<ToolCall>>> {
        if let Some(permissions) = self.agent.extras.permissions()
            && let Some(refusal) = self.permit_call(permissions, slot).await?
        {
            return Ok(Break(refusal));
        }
        match self.agent.extras.hooks(MiddlewareMoment::BeforeTool) {
            Some(hooks) if slot.tool.is_some() && slot.call.malformed_args.is_none() => {
                self.before_tool(slot, hooks).await
            }
            _ => Ok(Continue(slot.call.clone())),
        }
    }

    /// For `read_skill`, a runner, and a tool that needs consent or a credential.
    async fn prepare_and_execute(
        &self,
        slot: &Slot,
        tool: &Tool,
        call: &Rc<ToolCall>,
        args: Value,
    ) -> Result<Unless<Output>> {
        let Some(function) = tool.definition.slot else {
            let id = call.args.get("id").text();
            if let Some(permissions) = self.agent.extras.permissions()
                && let Some(refusal) = apart(self.permit_skill(permissions, slot, &id)).await?
            {
                return Ok(Break(refusal));
            }
            return Ok(Continue(self.read_skill(&id)));
        };
        if tool.definition.check_in.is_some() {
            require_full_build("A tool's checkIn")?;
            if let Some(refusal) = apart(self.check_in(slot, tool, call, &args)).await? {
                return Ok(Break(refusal));
            }
        }
        let issued = Cell::new(None);
        if let Some(need) = &tool.definition.needs {
            require_full_build("A tool's credential")?;
            if let Some(refusal) = apart(self.obtain_credential(slot, call, need, &issued)).await? {
                return Ok(Break(refusal));
            }
        }
        let running = match self.delegate_of(tool) {
            Some(runner) => apart(self.delegate(runner, call, slot.position)),
            None => apart(self.execute(slot, tool, call, function, args, issued.get())),
        };
        running.await.map(Continue)
    }

    /// The person whom the tool asked, and then middleware.
    async fn review(&self, slot: &Slot, call: &ToolCall, mut output: Output) -> Result<Output> {
        if let Some(question) = output.question.take() {
            output = self.ask_human(slot, call, &question).await?;
        }
        match self.agent.extras.hooks(MiddlewareMoment::AfterTool) {
            Some(hooks) => self.after_tool(slot, hooks, call, output.detached()).await,
            None => Ok(output),
        }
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
