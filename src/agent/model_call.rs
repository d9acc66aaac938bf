//! Calling the model with the composed context.

use std::cell::RefCell;
use std::rc::Rc;

use super::answer::HoldsTokens;
use super::cost::{Charge, Meter, PricingDefinition};
use super::keys::*;
use super::tokens::Stream;
use super::{ModelDefinition, ThinkingDefinition, thinking};
use crate::adapters::model::{Call, Messages, Model, OnDelta, Reply, Request};
use crate::adapters::{Report, RunScope};
use crate::context::keys::TOOL_SCHEMAS;
use crate::context::{Pieces, Prompt};
use crate::engine::{Effect, Error, Result, Stage, Text, Value, apart, if_full_build, require_full_build, utf16_len};
use crate::events::Origin;
use crate::events::payloads::{StreamLlmEnd, StreamLlmStart, Usage};

/// A call whose reply is in, and has not been reported yet.
pub struct Called {
    pub reply: Reply,
    /// Listeners are not to hear the reply's text.
    pub(super) is_withheld: bool,
    pub(super) iteration: u32,
    duration_ms: f64,
    charge: Option<Box<Charge>>,
}

/// A provider, and the settings with which a runner calls it.
pub struct ModelCaller {
    pub provider: Rc<dyn Model>,
    pub model: Text,
    temperature: Option<f64>,
    max_tokens: Option<u32>,
    thinking_budget: Option<f64>,
    thinking: ThinkingDefinition,
    records_system_prompt: bool,
    pricing: Option<PricingDefinition>,
}

impl ModelCaller {
    pub fn new(definition: ModelDefinition) -> Self {
        Self {
            provider: definition.provider.build(),
            model: definition.model,
            temperature: definition.temperature,
            max_tokens: definition.max_tokens,
            thinking_budget: definition.thinking_budget,
            thinking: definition.thinking,
            records_system_prompt: definition.record_system_prompt,
            pricing: definition.pricing,
        }
    }

    /// Sets up what the runner's calls in this run share.
    pub fn begin_run(&self, scope: &RunScope) -> Result<()> {
        let Some(pricing) = self.pricing else { return Ok(()) };
        require_full_build("A pricing table").map(|()| Meter::install(scope, pricing))
    }

    /// What the slots hold, as pieces and as a request.
    pub fn read_slots(&self, scope: &RunScope) -> (Prompt, Request) {
        let (prompt, context) = Prompt::read(scope);
        (prompt, Request { model: scope.read(MODEL).non_empty().unwrap_or_else(|| self.model.clone()), ..context })
    }

    /// `request` is what `prompt` describes piece by piece.
    pub async fn call(
        &self,
        scope: &RunScope,
        iteration: u32,
        (prompt, request): &mut (Prompt, Request),
        streams: bool,
    ) -> Result<Called> {
        if let Some(callers) = if_full_build(scope.held_outside::<Meter>()) {
            apart(callers.admit(scope, iteration)).await?;
        }
        let effect = self.prepare(scope, iteration, prompt, request);
        if let Some(turn) = scope.turn_of(&effect) {
            turn.await?;
        }
        scope.emit(|| self.start_event(iteration, request));

        let (env, is_withheld) = (scope.env(), scope.held::<HoldsTokens>().is_some());
        let started_ms = env.now();
        let is_held = is_withheld || scope.held_outside::<HoldsTokens>().is_some();
        let stream = Stream::new(scope, iteration, is_held);
        let on_delta: OnDelta<'_> = &|delta| stream.take(delta);
        let call = Call {
            env,
            origin: Origin::Stage(scope.stage().clone()),
            on_delta: streams.then_some(on_delta),
            is_unheard: is_held || !streams,
            is_retried_by_caller: false,
        };
        let reply = scope.effect(effect, self.provider.call(request, &call)).await;
        let duration_ms = env.ms_since(started_ms);
        let reply =
            reply.map_err(|error| end_in_failure(scope, iteration, duration_ms, stream.with_partial_text(error)))?;
        stream.complete();

        let mut called = Called { reply, is_withheld, iteration, duration_ms, charge: None };
        if let Some(meter) = Meter::of(scope) {
            let charge = meter.charge(scope, (iteration, 0), (self.provider.name(), &request.model), &called.reply);
            let charge = apart(charge).await.inspect_err(|_| called.report(scope))?;
            scope.write(HALTED_AT_USD, charge.halted_at.into());
            called.charge = Some(Box::new(charge));
        }
        Ok(called)
    }

    #[inline(never)]
    fn prepare(&self, scope: &RunScope, iteration: u32, prompt: &Prompt, request: &mut Request) -> Effect {
        (request.temperature, request.max_tokens, request.thinking_budget) =
            (self.temperature, self.max_tokens, self.thinking_budget);
        let journalled = scope.keeps_requests().then(|| prompt.to_request(self.settings(request)));
        let mut effect = Effect::new("model", iteration, 0, journalled.into());
        if let Some(revised) = scope.revised(&effect) {
            *request = revise(scope, std::mem::take(request), &revised);
            effect.request = revised;
        }
        effect
    }

    /// Reports the reply, and writes it to the state.
    pub async fn conclude(&self, scope: &RunScope, mut called: Called) -> Result<()> {
        called.report(scope);
        let blocks = match called.reply.raw_thinking.is_some() {
            true => apart(thinking::normalize(self.thinking, self.provider.name(), scope, &called)).await?,
            false => Value::Absent,
        };
        let reply = called.reply;
        scope.write(TOTAL_INPUT_TOKENS, scope.read(TOTAL_INPUT_TOKENS) + reply.usage.input);
        scope.write(TOTAL_OUTPUT_TOKENS, scope.read(TOTAL_OUTPUT_TOKENS) + reply.usage.output);
        scope.write(LATEST_CONTENT, reply.content);
        scope.write(LATEST_TOOL_CALLS, reply.tool_calls);
        scope.write(THINKING_BLOCKS, blocks);
        Ok(())
    }

    fn settings(&self, request: &Request) -> Value {
        object! {
            "provider": self.provider.name().to_name(),
            "model": request.model.to_name(),
            "temperature": request.temperature,
            "maxTokens": request.max_tokens,
            "thinking": request.thinking_budget.map(|budget| object! { "budget": budget }),
            "forcedTool": request.forced_tool.as_ref().map(Text::to_name),
            "outputSchema": request.output_schema.as_ref(),
        }
    }

    fn start_event(&self, iteration: u32, request: &Request) -> StreamLlmStart {
        let tools = request.tools.view(|tool, _| {
            object! { "name": tool.name().to_name(), "description": &tool.definition.description }
        });
        StreamLlmStart {
            iteration,
            provider: self.provider.name().to_name(),
            model: request.model.to_name(),
            system_prompt_chars: utf16_len(&request.system_prompt),
            messages_count: request.messages.len(),
            tools_count: request.tools.len(),
            tools: (!tools.is_empty()).then(|| tools.into()),
            temperature: request.temperature,
            system_prompt_text: self.records_system_prompt.then(|| request.system_prompt.clone()),
        }
    }
}

impl Called {
    /// Fires `stream.llm_end`, and then the events of its cost.
    pub fn report(&mut self, scope: &RunScope) {
        let Self { reply, iteration, duration_ms, is_withheld, .. } = &*self;
        scope.emit(|| StreamLlmEnd {
            iteration: *iteration,
            content: if *is_withheld { Text::default() } else { reply.content.clone() },
            tool_call_count: reply.tool_calls.len(),
            usage: reply.usage,
            stop_reason: reply.stop_reason.to_name(),
            duration_ms: *duration_ms,
        });
        if let Some(charge) = if_full_build(self.charge.take()) {
            charge.report(scope);
        }
    }
}

#[cold]
fn end_in_failure(scope: &RunScope, iteration: u32, duration_ms: f64, error: Error) -> Error {
    if is_nested(scope.stage()) {
        let (content, usage, stop_reason) = (Text::default(), Usage::default(), "error".into());
        scope.emit(|| StreamLlmEnd { iteration, content, tool_call_count: 0, usage, stop_reason, duration_ms });
    }
    error
}

/// Whether a failure here is another runner's to deal with. At the top, `error.fatal` ends all that is
/// open; further in, each start needs its own end, because events follow.
pub(super) fn is_nested(stage: &Stage) -> bool {
    let mut mounts = std::iter::successors(stage.mount.as_deref(), |mount| mount.mount.as_deref());
    stage.node.id == "merge" || mounts.any(|mount| !mount.is_inline && mount.node.id != "sf-llm-call")
}

/// The request with the context that a fork gave it.
fn revise(scope: &RunScope, request: Request, revised: &Value) -> Request {
    let mut prompt = Prompt::from_request(revised);
    let pieces = std::mem::take(&mut prompt.messages);
    let Request { system_prompt, tools, .. } = prompt.to_context();
    // The messages of the last call are kept, since a provider is sent only what a list has added.
    let last = scope.local::<RefCell<(Pieces, Messages)>>();
    let (earlier, mut messages) = Some(last.take()).filter(|last| pieces.continues(&last.0)).unwrap_or_default();
    pieces
        .iter_from(earlier.len())
        .filter_map(|piece| piece.as_message().cloned())
        .for_each(|message| messages.push(message));
    last.replace((pieces, messages.clone()));
    // A tool that was taken out must not run either.
    scope.write_value(TOOL_SCHEMAS.name.into(), tools.view(|tool, _| tool.schema()).into());
    Request { system_prompt, messages, tools, cache_markers: Value::Absent, ..request }
}
