//! What a model answers.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::ToolCall;
use crate::adapters::Host;
use crate::engine::{FromValue, List, Name, Text, Value};
use crate::events::payloads::Usage;

#[derive(Clone, Default)]
pub struct Reply {
    pub content: Text,
    pub tool_calls: List<Rc<ToolCall>>,
    pub usage: Usage,
    pub stop_reason: Text,
    pub provider_ref: Option<Text>,
    pub raw_thinking: Value,
    pub input_includes_cache: bool,
    /// `{provider, model}`, if that is not who was asked.
    pub answered_by: Value,
}

records! {
    /// A model's complete reply.
    LLMResponse {
        content: Text,
        tool_calls: Value => "ReadonlyArray<ToolCall>",
        usage: Usage,
        /// `stop`, `tool_use`, `max_tokens`, or the vendor's own word.
        stop_reason: Name,
        /// The vendor's id for the reply.
        provider_ref: Option<Name>,
        /// Reasoning, in the form that the agent's thinking handler reads.
        raw_thinking: Option<Value>,
        /// `usage.input` counts the cached tokens too, so they are not to be priced twice.
        input_includes_cache: Option<bool>,
        /// The fallback that answered, by which the call is priced.
        answered_by: Option<Value> => optional "{ provider: string, model: string }",
    }

    /// A part of a model's reasoning. It goes back to the provider with its signature unchanged.
    ThinkingBlock {
        kind as "type": &'static str => "'thinking' | 'redacted_thinking'",
        content: Text,
        signature: Option<Name>,
        summary: Option<bool>,
        provider_meta: Option<Value> => optional "Readonly<Record<string, unknown>>",
    }
}

impl Reply {
    /// Reads an `LLMResponse`, in which anything may be left out. The error says what is wrong with it.
    pub fn from_response(response: &Value) -> Result<Self, String> {
        let (content, calls, usage) = (response.get("content"), response.get("toolCalls"), response.get("usage"));
        if !response.is_object() {
            return Err(format!("its response is {}, not an object", response.type_name()));
        }
        if content.is_some() && content.as_text().is_none() {
            return Err(format!("its response's `content` is {}, not a string", content.type_name()));
        }
        if calls.is_some() && calls.type_name() != "array" {
            return Err(format!("its response's `toolCalls` is {}, not an array", calls.type_name()));
        }
        let tool_calls = ToolCall::list_from(calls);
        let usual_reason = if tool_calls.is_empty() { "stop" } else { "tool_use" };
        Ok(Self {
            content: content.text(),
            tool_calls,
            usage: read_usage(usage, Usage::default()),
            stop_reason: response.get("stopReason").text().non_empty().unwrap_or(usual_reason.into()),
            provider_ref: response.get("providerRef").as_text().cloned(),
            raw_thinking: response.get("rawThinking").clone(),
            input_includes_cache: response.get("inputIncludesCache").is_true(),
            answered_by: response.get("answeredBy").clone(),
        })
    }

    pub fn cached_tokens(&self) -> f64 {
        self.usage.cache_read.unwrap_or(0.0) + self.usage.cache_write.unwrap_or(0.0)
    }

    /// The size of the request in tokens, cached or not.
    pub fn whole_input(&self) -> f64 {
        self.usage.input + if self.input_includes_cache { 0.0 } else { self.cached_tokens() }
    }

    /// Gives a fresh id to each call that has none or shares one, so that each result finds its call.
    pub fn with_distinct_call_ids(mut self, host: &dyn Host) -> Self {
        let mut seen = FxHashSet::default();
        let distinct = |call: Rc<ToolCall>| {
            if !call.id.is_empty() && seen.insert(call.id.clone()) {
                return call;
            }
            let id = format!("call_{:x}", (host.random() * 2f64.powi(52)) as u64).into();
            Rc::new(ToolCall { id, ..ToolCall::clone(&call) })
        };
        if self.tool_calls.len() > 1 || self.tool_calls.iter().any(|call| call.id.is_empty()) {
            self.tool_calls = self.tool_calls.iter().map(distinct).collect();
        }
        self
    }
}

/// The counts that `usage` has, and those of `defaults` for the rest.
pub fn read_usage(usage: &Value, defaults: Usage) -> Usage {
    let count = |key| usage.get(key).as_number();
    Usage {
        input: count("input").unwrap_or(defaults.input),
        output: count("output").unwrap_or(defaults.output),
        cache_read: count("cacheRead").or(defaults.cache_read),
        cache_write: count("cacheWrite").or(defaults.cache_write),
        thinking: count("thinking").or(defaults.thinking),
    }
}

impl FromValue for Reply {
    fn from_value(response: &Value) -> Option<Self> {
        Self::from_response(response).ok()
    }
}

impl From<Reply> for Value {
    fn from(reply: Reply) -> Self {
        LLMResponse {
            input_includes_cache: (reply.input_includes_cache && reply.cached_tokens() > 0.0).then_some(true),
            answered_by: reply.answered_by.if_some(),
            content: reply.content,
            tool_calls: Value::array(reply.tool_calls.iter()),
            usage: reply.usage,
            stop_reason: Name(reply.stop_reason),
            provider_ref: reply.provider_ref.map(Name),
            raw_thinking: reply.raw_thinking.if_some(),
        }
        .into()
    }
}

/// Reads reasoning in any of the vendors' forms: a string, a block, or a list of either.
pub fn thinking_blocks(raw: &Value) -> Vec<Value> {
    let read = |part: &Value| {
        let text_of = |keys: &[&str]| keys.iter().find_map(|key| part.get(key).as_text().cloned());
        let kind = part.get("type").as_str();
        let block = ThinkingBlock {
            kind: if kind == Some("redacted_thinking") { "redacted_thinking" } else { "thinking" },
            content: text_of(&["content", "thinking", "text"]).unwrap_or_else(|| part.text()),
            signature: text_of(&["signature", "data"]).map(Name),
            summary: (kind == Some("summary_text") || part.get("summary").is_true()).then_some(true),
            provider_meta: part.get("providerMeta").if_some(),
        };
        let is_empty = block.content.is_empty() && block.signature.is_none() && block.provider_meta.is_none();
        (!is_empty).then(|| block.into())
    };
    match raw {
        Value::Array(parts) => parts.iter().filter_map(read).collect(),
        part => read(part).into_iter().collect(),
    }
}
