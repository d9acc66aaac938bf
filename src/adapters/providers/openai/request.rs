//! The request body.

use super::{META_KEY, OpenAiChat};
use crate::adapters::Tool;
use crate::adapters::http::Failure;
use crate::adapters::model::{Message, Request, ToolCall};
use crate::engine::{Derived, Text, Value};
use crate::events::payloads::Role;

const FORMAT: &str = "openai-chat";

/// The fields on which compatible servers disagree.
#[derive(Clone, Copy, PartialEq)]
pub struct Dialect {
    pub has_stream_options: bool,
    pub has_max_completion_tokens: bool,
}

impl Dialect {
    /// The dialect to try next, if the server refused the request for one of these fields.
    pub fn learn_from(self, failure: &Failure) -> Option<Self> {
        let names = |field| {
            matches!(failure.status, Some(400 | 422))
                && (failure.error.message().contains(field)
                    || failure.error.fields().get("param").text().contains(field))
        };
        let learnt = Self {
            has_stream_options: self.has_stream_options && !names("stream_options"),
            has_max_completion_tokens: self.has_max_completion_tokens || names("max_completion_tokens"),
        };
        (learnt != self).then_some(learnt)
    }
}

impl OpenAiChat {
    pub(super) fn body(&self, request: &Request, stream: bool, dialect: Dialect) -> Vec<u8> {
        let model = if matches!(&*request.model, "" | "openai") { &self.default_model } else { &request.model };
        let reasons = self.reasoning.unwrap_or(matches!(model.as_bytes(), [b'o', b'0'..=b'9', ..]));
        let max_tokens = request.max_tokens.or(self.default_max_tokens);
        let has_max_completion_tokens = dialect.has_max_completion_tokens || reasons;
        let settings = object! {
            "model": model,
            "stream": stream,
            "stream_options": (stream && dialect.has_stream_options).then(|| object! { "include_usage": true }),
            "max_tokens": max_tokens.filter(|_| !has_max_completion_tokens),
            "max_completion_tokens": max_tokens.filter(|_| has_max_completion_tokens),
            "temperature": request.temperature.filter(|_| !reasons),
            "stop": (request.stop.as_text().is_some() || !request.stop.items().is_empty()).then_some(&request.stop),
            "reasoning_effort": request.thinking_budget.map(effort),
            "response_format": request.output_schema.clone().map(|schema| object! {
                "type": "json_schema",
                "json_schema": object! { "name": "output", "schema": Derived::Json(schema) },
            }),
            "tool_choice": match &request.forced_tool {
                Some(name) => object! { "type": "function", "function": object! { "name": name } },
                None => (request.must_answer && !request.tools.is_empty()).then_some("none").into(),
            },
        };
        let kept = settings.entries().filter(|(key, _)| self.extra_body.get(key).is_absent());
        let fields = kept.chain(self.extra_body.entries()).filter(|(_, value)| value.is_some());

        let mut body = Vec::new();
        Value::map(fields.map(|(key, value)| (key, value.clone())).collect()).write_json(&mut body);
        body.pop();
        body.extend_from_slice(br#","messages":["#);
        let system_role = if reasons { "developer" } else { "system" };
        if !request.system_prompt.is_empty() {
            object! { "role": system_role, "content": &request.system_prompt }.write_json(&mut body);
            body.push(b',');
        }
        for message in request.messages.iter() {
            let format = if message.role == Role::System { system_role } else { FORMAT };
            message.encoded.write(format, &mut body, &|| encode_message(&message, system_role));
            body.push(b',');
        }
        close_array(&mut body);
        if !request.tools.is_empty() {
            body.extend_from_slice(br#","tools":["#);
            for tool in request.tools.iter() {
                tool.encoded.write(FORMAT, &mut body, &|| encode_tool(&tool));
                body.push(b',');
            }
            close_array(&mut body);
        }
        body.push(b'}');
        body
    }
}

fn close_array(body: &mut Vec<u8>) {
    body.pop_if(|last| *last == b',');
    body.push(b']');
}

/// This format has levels where others have a number of tokens.
fn effort(budget: f64) -> &'static str {
    match budget {
        ..=2048.0 => "low",
        ..=16384.0 => "medium",
        _ => "high",
    }
}

fn encode_message(message: &Message, system_role: &'static str) -> Value {
    let has_calls = !message.tool_calls.is_empty();
    // Reasoning goes back only within a tool loop, and only in the field that it came in.
    let reasoning = message.thinking_blocks.items().iter().filter(|_| has_calls).find_map(|block| {
        let meta = block.get("providerMeta").get(META_KEY);
        meta.is_some().then_some((block.get("content"), meta))
    });
    let reasoning_in =
        |field| reasoning.filter(|(_, meta)| meta.get("field").as_str() == Some(field)).map(|(text, _)| text);
    object! {
        "role": if message.role == Role::System { system_role } else { message.role.word() },
        "content": if has_calls && message.content.is_empty() { Value::Null } else { (&message.content).into() },
        "tool_call_id": message.answers.as_ref().map(|call| &call.id),
        "tool_calls": has_calls.then(|| Value::array(message.tool_calls.iter().map(|call| encode_call(&call)))),
        "reasoning_content": reasoning_in("reasoning_content"),
        "reasoning_details": reasoning.map(|(_, meta)| meta.get("details")),
    }
}

fn encode_call(call: &ToolCall) -> Value {
    object! {
        "id": &call.id,
        "type": "function",
        "function": object! { "name": &call.name, "arguments": &call.args_json },
        "extra_content": call.provider_meta.get(META_KEY).get("extraContent"),
    }
}

fn encode_tool(tool: &Tool) -> Value {
    let mut parameters = tool.input_schema().clone();
    // The API refuses a schema that is not an object with properties.
    for (key, default) in [("type", Value::from("object")), ("properties", object! {})] {
        if parameters.get(key).is_absent() {
            parameters = parameters.with(key, default);
        }
    }
    let description = Text::non_empty(tool.definition.description.clone());
    object! {
        "type": "function",
        "function": object! { "name": tool.name(), "description": description, "parameters": parameters },
    }
}
