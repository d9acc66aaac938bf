//! The rules of Anthropic's models, which hold on Bedrock too.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::adapters::Tool;
use crate::adapters::providers::remote::{Ask, Ending, Turn, effort, object_schema};
use crate::engine::{Text, Value};

/// A model that takes no budget says so by naming the kind of thinking that it does take.
pub const DISPUTED_FIELDS: &[&str] = &["adaptive"];
const THINKS_ADAPTIVELY: u8 = 0;

const LEAST_BUDGET: u32 = 1024;
const ROOM_FOR_THE_ANSWER: u32 = 1024;

/// The settings that depend on whether the model thinks.
#[derive(Default)]
pub struct Sampling {
    pub thinking: Option<Value>,
    pub effort: Option<&'static str>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
}

impl Sampling {
    /// Thinking rules out a temperature, and a forced tool rules out thinking.
    pub fn of(ask: &Ask<'_>) -> Self {
        let Some(budget) = ask.request.thinking_budget.filter(|_| ask.request.forced_tool.is_none()) else {
            return Self { max_tokens: ask.max_tokens, temperature: ask.request.temperature, ..Self::default() };
        };
        let (tokens, is_adaptive) = ((budget as u32).max(LEAST_BUDGET), ask.quirks.has(THINKS_ADAPTIVELY));
        Self {
            thinking: Some(match is_adaptive {
                true => object! { "type": "adaptive", "display": "summarized" },
                false => object! { "type": "enabled", "budget_tokens": tokens },
            }),
            effort: is_adaptive.then(|| effort(budget)),
            max_tokens: ask
                .max_tokens
                .filter(|most| *most > tokens)
                .or(Some(tokens.saturating_add(ROOM_FOR_THE_ANSWER))),
            temperature: None,
        }
    }
}

/// Where a cache entry ends.
#[derive(Clone, Copy)]
pub struct Breakpoint {
    pub index: usize,
    pub ttl: Option<&'static str>,
    chars: Option<usize>,
}

impl Breakpoint {
    /// With the default lifetime.
    pub fn brief(self) -> Self {
        Self { ttl: None, ..self }
    }

    /// The last marker of the tools, the system prompt and the messages, which is the order of the cached prefix.
    pub fn all_of(ask: &Ask<'_>) -> [Option<Self>; 3] {
        let markers = ask.request.cache_markers.resolved();
        let mut is_long = false;
        let fields = [("messages", ask.request.messages.len()), ("system", 1), ("tools", ask.request.tools.len())];
        let [messages, system, tools] = fields.map(|(field, count)| {
            let marker = markers.items().iter().rfind(|marker| marker.get("field").as_str() == Some(field))?;
            // An entry may not outlive one before it.
            is_long |= marker.get("ttl").as_str() == Some("long");
            let index = marker.field("boundaryIndex").unwrap_or(usize::MAX).min(count.checked_sub(1)?);
            Some(Self { index, ttl: is_long.then_some("1h"), chars: marker.field("boundaryChars") })
        });
        [tools, system, messages]
    }
}

/// The system prompt as the part up to `breakpoint` and the rest. A blank part is left out.
pub fn split_system(prompt: &Text, breakpoint: Option<Breakpoint>) -> [Option<Text>; 2] {
    let mut chars = breakpoint.map_or(0, |breakpoint| breakpoint.chars.unwrap_or(usize::MAX));
    let is_past = |char: char| chars.checked_sub(char.len_utf16()).map(|left| chars = left).is_none();
    let (cached, rest) = prompt.split_at(prompt.find(is_past).unwrap_or(prompt.len()));
    [cached, rest].map(|part| (!part.trim().is_empty()).then(|| Text::copy(part)))
}

/// A history that has calls is refused unless some tools are declared. These stand in when none are offered.
pub fn spent_tools(ask: &Ask<'_>) -> Vec<Rc<Tool>> {
    let (mut tools, mut seen) = (Vec::new(), FxHashSet::default());
    for message in ask.request.messages.iter().take_while(|_| ask.request.tools.is_empty()) {
        for call in message.tool_calls.iter().filter(|call| seen.insert(call.name.clone())) {
            let description = "No longer available. Answer without it.";
            tools.push(Tool::from_schema(
                &object! { "name": &call.name, "description": description, "inputSchema": object! {} },
            ));
        }
    }
    tools
}

/// Whether a block of reasoning came from the format `meta_key`. One without a source is taken to be Claude's.
pub fn is_own(block: &Value, meta_key: &str) -> bool {
    !block.get("providerMeta").is_some() || block.get("providerMeta").get(meta_key).is_some()
}

pub fn input_schema(tool: &Tool) -> Value {
    if tool.definition.is_strict { output_schema(&object_schema(tool)) } else { object_schema(tool) }
}

/// `schema` within the subset that structured output takes. Other keywords become advice in the description.
pub fn output_schema(schema: &Value) -> Value {
    const FORMATS: [&str; 10] =
        ["date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"];
    if !schema.is_object() {
        return schema.clone();
    }
    let (mut kept, mut advice) = (Vec::new(), Vec::new());
    for (key, value) in schema.entries() {
        match &*key {
            "$schema" => {}
            "properties" | "$defs" | "definitions" => {
                kept.push((
                    key,
                    Value::map(value.entries().map(|(name, inner)| (name, output_schema(inner))).collect()),
                ));
            }
            "anyOf" | "oneOf" | "allOf" => {
                let key = if key == "oneOf" { "anyOf".into() } else { key };
                kept.push((key, Value::array(value.items().iter().map(output_schema))));
            }
            "items" => kept.push((key, output_schema(value))),
            "type" | "title" | "description" | "required" | "enum" | "const" | "$ref" | "additionalProperties" => {
                kept.push((key, value.clone()));
            }
            "format" if FORMATS.contains(&&*value.text()) => kept.push((key, value.clone())),
            "minItems" if matches!(value.as_count(), Some(0 | 1)) => kept.push((key, value.clone())),
            _ => advice.push((key, value.clone())),
        }
    }
    let mut fitted = Value::map(kept);
    if !advice.is_empty() {
        let description = format!("{} {}", schema.get("description").text(), Value::map(advice).to_json());
        fitted = fitted.with("description", Text::copy(description.trim()).into());
    }
    let is_object = schema.get("type").as_str() == Some("object") || schema.get("properties").is_some();
    // A schema for further properties stays, and is refused: closing that object would forbid all that it is for.
    if is_object && schema.get("additionalProperties").entries().next().is_none() {
        fitted = fitted.with("additionalProperties", false.into());
    }
    fitted
}

pub fn end(turn: &mut Turn<'_>, label: Text) {
    let ending = match &*label {
        "end_turn" | "stop_sequence" | "tool_use" => return turn.end(Ending::Finished, "stop".into()),
        "max_tokens" | "model_context_window_exceeded" => Ending::TokenLimit,
        "refusal" => Ending::Refused,
        "guardrail_intervened" | "content_filtered" => Ending::Filtered,
        "schema_enforcement_failed" | "malformed_model_output" | "malformed_tool_use" => Ending::Botched,
        // Only the vendor's own tools pause a turn, and none is ever declared.
        "pause_turn" => Ending::Failed,
        _ => Ending::Finished,
    };
    turn.end(ending, label);
}

/// These APIs leave cached tokens out of the input.
pub fn add_cached_input(turn: &mut Turn<'_>) {
    turn.usage.input += turn.usage.cache_read.unwrap_or(0.0) + turn.usage.cache_write.unwrap_or(0.0);
}
