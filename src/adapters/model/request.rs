//! What a model is asked.

use std::rc::Rc;

use super::{Message, Messages, as_sent};
use crate::adapters::Tool;
use crate::engine::{Derived, List, Result, Text, Value};

pub type Tools = List<Rc<Tool>>;

#[derive(Clone, Default)]
pub struct Request {
    pub model: Text,
    pub system_prompt: Text,
    pub messages: Messages,
    pub tools: Tools,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u32>,
    pub stop: Value,
    pub thinking_budget: Option<f64>,
    /// The tool that the model must call.
    pub forced_tool: Option<Text>,
    /// The model is to answer without calling a tool, if its provider can ask that of it.
    pub must_answer: bool,
    pub cache_markers: Value,
    /// The JSON Schema, as JSON text, to which the vendor is to hold the answer.
    pub output_schema: Option<Text>,
}

records! {
    /// Where a provider may cache the request up to.
    CacheMarker {
        field: &'static str => "'system' | 'tools' | 'messages'",
        /// The last piece of that field that may be cached.
        boundary_index: usize,
        /// How much of `systemPrompt` that piece and those before it make up, unless it is all.
        boundary_chars: Option<usize>,
        ttl: &'static str => "'short' | 'long'",
        reason: &'static str,
    }
}

impl Request {
    /// The request as the host takes it. The host's own tools appear as their slots.
    pub fn to_host(&self) -> Value {
        object! {
            "model": self.model.to_name(),
            "messages": as_sent(&self.messages),
            "systemPrompt": self.system_prompt.clone().non_empty(),
            "tools": (!self.tools.is_empty()).then(|| self.tools.view(|tool, _| tool.hosted_schema())),
            "temperature": self.temperature,
            "maxTokens": self.max_tokens,
            "stop": &self.stop,
            "thinking": self.thinking_budget.map(|budget| object! { "budget": budget }),
            "toolChoice": self.forced_tool.as_ref().map(|name| object! { "type": "tool", "name": name.to_name() }),
            "cacheMarkers": &self.cache_markers,
            "outputSchema": self.output_schema.clone().map(Derived::Json),
        }
    }

    /// Reads a request that a user wrote.
    pub fn from_value(request: &Value) -> Result<Self> {
        let invalid = |what: &str| error!("ERR_INVALID_ARGUMENT", "A model request needs {what}.");
        let Value::Array(messages) = request.get("messages") else { return Err(invalid("an array of `messages`")) };
        let messages: Option<Messages> =
            messages.iter().map(|message| Message::from_value(message).map(Rc::new)).collect();
        Ok(Self {
            model: request.get("model").text(),
            system_prompt: request.get("systemPrompt").text(),
            messages: messages.ok_or_else(|| invalid("a known `role` and a string `content` on each message"))?,
            tools: request.get("tools").items().iter().map(Tool::from_schema).collect(),
            temperature: request.get("temperature").as_number(),
            max_tokens: request.get("maxTokens").as_count(),
            stop: request.get("stop").clone(),
            thinking_budget: request.get("thinking").get("budget").as_number(),
            forced_tool: request.get("toolChoice").get("name").as_text().cloned(),
            must_answer: false,
            cache_markers: request.get("cacheMarkers").clone(),
            output_schema: request.get("outputSchema").if_some().map(|schema| schema.to_json().into()),
        })
    }
}
