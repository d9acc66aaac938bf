//! Calling the model with the composed context.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use super::keys::{LATEST_CONTENT, LATEST_TOOL_CALLS, MODEL, THINKING_BLOCKS, TOTAL_INPUT_TOKENS, TOTAL_OUTPUT_TOKENS};
use super::{ModelDefinition, ThinkingDefinition, thinking};
use crate::adapters::model::{Call, Delta, Model, OnDelta, Reply, Request, check_reply_size};
use crate::adapters::{Report, RunScope};
use crate::context::Prompt;
use crate::context::keys::TOOL_SCHEMAS;
use crate::engine::{Effect, Error, Result, Stage, Text, Transcript, Value, utf16_len};
use crate::events::Origin;
use crate::events::payloads::{StreamLlmEnd, StreamLlmStart, StreamThinkingDelta, StreamToken, Usage};

/// A provider, and the settings with which a runner calls it.
pub struct ModelCaller {
    pub provider: Rc<dyn Model>,
    pub model: Text,
    temperature: Option<f64>,
    max_tokens: Option<u32>,
    thinking_budget: Option<f64>,
    thinking: ThinkingDefinition,
    records_system_prompt: bool,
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
        }
    }

    /// Calls the model with what the slots hold, and writes its reply to the state.
    pub async fn call_with_slots(&self, scope: &RunScope, iteration: u32, streams: bool) -> Result<()> {
        let (prompt, context) = Prompt::read(scope);
        let model = scope.read(MODEL).non_empty().unwrap_or_else(|| self.model.clone());
        let reply = self.call(scope, iteration, &prompt, Request { model, ..context }, streams).await?;
        let blocks = match reply.raw_thinking.is_some() {
            true => {
                Box::pin(thinking::normalize(self.thinking, self.provider.name(), scope, iteration, &reply)).await?
            }
            false => Value::Absent,
        };
        scope.write(TOTAL_INPUT_TOKENS, scope.read(TOTAL_INPUT_TOKENS) + reply.usage.input);
        scope.write(TOTAL_OUTPUT_TOKENS, scope.read(TOTAL_OUTPUT_TOKENS) + reply.usage.output);
        scope.write(LATEST_CONTENT, reply.content);
        scope.write(LATEST_TOOL_CALLS, reply.tool_calls);
        scope.write(THINKING_BLOCKS, blocks);
        Ok(())
    }

    /// `context` is the request that `prompt` describes piece by piece.
    pub async fn call(
        &self,
        scope: &RunScope,
        iteration: u32,
        prompt: &Prompt,
        context: Request,
        streams: bool,
    ) -> Result<Reply> {
        let Self { temperature, max_tokens, thinking_budget, .. } = *self;
        let mut request = Request { temperature, max_tokens, thinking_budget, ..context };
        let mut effect =
            Effect { kind: "model", iteration, position: 0, request: prompt.to_request(self.settings(&request)) };
        if let Some(revised) = scope.revised(&effect) {
            request = revise(scope, request, &revised);
            effect.request = revised;
        }
        scope.emit(|| self.start_event(iteration, &request));

        let env = scope.env();
        let started_ms = env.now();
        let stream =
            Stream { scope, iteration, text: Channel::default(), thinking: Channel::default(), bytes: Cell::new(0) };
        let on_delta: OnDelta<'_> = &|delta| stream.take(delta);
        let call = Call {
            env,
            origin: Origin::Stage(scope.stage().clone()),
            on_delta: streams.then_some(on_delta),
            is_retried_by_caller: false,
        };
        let reply = scope.effect(effect, self.provider.call(&request, &call)).await.map_err(|error| {
            if is_nested(scope.stage()) {
                let (content, usage, duration_ms) = (Text::default(), Usage::default(), env.ms_since(started_ms));
                scope.emit(|| StreamLlmEnd {
                    iteration,
                    content,
                    tool_call_count: 0,
                    usage,
                    stop_reason: "error".into(),
                    duration_ms,
                });
            }
            stream.with_partial_text(error)
        })?;
        stream.complete();

        scope.emit(|| StreamLlmEnd {
            iteration,
            content: reply.content.clone(),
            tool_call_count: reply.tool_calls.len(),
            usage: reply.usage,
            stop_reason: reply.stop_reason.to_name(),
            duration_ms: env.ms_since(started_ms),
        });
        Ok(reply)
    }

    fn settings(&self, request: &Request) -> Value {
        object! {
            "provider": self.provider.name().to_name(),
            "model": request.model.to_name(),
            "temperature": request.temperature,
            "maxTokens": request.max_tokens,
            "thinking": request.thinking_budget.map(|budget| object! { "budget": budget }),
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

/// Whether a failure here is another runner's to deal with. At the top, `error.fatal` ends all that is
/// open; further in, each start needs its own end, because events follow.
pub(super) fn is_nested(stage: &Stage) -> bool {
    let mut mounts = std::iter::successors(stage.mount.as_deref(), |mount| mount.mount.as_deref());
    stage.node.id == "merge" || mounts.any(|mount| !mount.is_inline && mount.node.id != "sf-llm-call")
}

/// The request with the context that a fork gave it.
fn revise(scope: &RunScope, request: Request, revised: &Value) -> Request {
    let Request { system_prompt, messages, tools, .. } = Prompt::from_request(revised).to_context();
    // A tool that was taken out must not run either.
    scope.write_value(TOOL_SCHEMAS.name.into(), tools.view(|tool, _| tool.schema()).into());
    Request { system_prompt, messages, tools, cache_markers: Value::Absent, ..request }
}

/// Turns a provider's deltas into events.
struct Stream<'a> {
    scope: &'a RunScope,
    iteration: u32,
    text: Channel,
    thinking: Channel,
    bytes: Cell<usize>,
}

#[derive(Default)]
struct Channel {
    transcript: OnceCell<Rc<Transcript>>,
    count: Cell<u32>,
}

impl Stream<'_> {
    fn take(&self, delta: Delta<'_>) -> Result<()> {
        let (channel, text) = match delta {
            Delta::Text(text) => (&self.text, text),
            Delta::Thinking(text) => (&self.thinking, text),
        };
        if !text.is_empty() {
            self.bytes.set(self.bytes.get() + text.len());
            check_reply_size(self.bytes.get())?;
            let (iteration, token_index) = (self.iteration, channel.count.replace(channel.count.get() + 1));
            let span = channel.transcript.get_or_init(Rc::default).append(text);
            let content = || span.into();
            match delta {
                Delta::Text(_) => self.scope.emit(|| StreamToken { iteration, token_index, content: content() }),
                Delta::Thinking(_) => {
                    self.scope.emit(|| StreamThinkingDelta { iteration, token_index, content: content() })
                }
            }
        }
        // A listener may have aborted the run, and the tokens that follow may be at hand already.
        self.scope.cancel().check()
    }

    fn with_partial_text(&self, error: Error) -> Error {
        let Some(transcript) = self.text.transcript.get().filter(|_| error.is_stop()) else { return error };
        error.with_fields(object! { "partialText": self.scope.env().events.run.scrub(&transcript.text.borrow()) })
    }

    fn complete(&self) {
        for transcript in [&self.text, &self.thinking].into_iter().filter_map(|channel| channel.transcript.get()) {
            transcript.is_complete.set(true);
        }
    }
}
