//! The request body.

use super::{LACKS_STREAM_OPTIONS, META_KEY, REFUSES_STRICT_OUTPUT, WANTS_MAX_COMPLETION_TOKENS};
use crate::adapters::Tool;
use crate::adapters::model::{Message, ToolCall};
use crate::adapters::providers::remote::{Ask, Attachment, Body, Entry, effort, strict_output, tool_parameters};
use crate::engine::{Text, Value};
use crate::events::payloads::Role;

pub fn body(ask: &Ask<'_>, reasons: bool) -> Vec<u8> {
    let Ask { request, quirks, max_tokens, .. } = *ask;
    let has_max_completion_tokens = reasons || ask.endpoint.is_default() || quirks.has(WANTS_MAX_COMPLETION_TOKENS);
    let settings = object! {
        "model": ask.model,
        "stream": ask.streams,
        "stream_options": (ask.streams && !quirks.has(LACKS_STREAM_OPTIONS)).then(|| object! { "include_usage": true }),
        "max_tokens": max_tokens.filter(|_| !has_max_completion_tokens),
        "max_completion_tokens": max_tokens.filter(|_| has_max_completion_tokens),
        "temperature": request.temperature.filter(|_| !reasons),
        "stop": ask.stop(),
        "reasoning_effort": request.thinking_budget.map(effort),
        "response_format": strict_output(ask, quirks.has(REFUSES_STRICT_OUTPUT)).map(|(schema, is_strict)| object! {
            "type": "json_schema",
            "json_schema": object! { "name": "output", "schema": schema, "strict": is_strict.then_some(true) },
        }),
        "tool_choice": match &request.forced_tool {
            Some(name) => object! { "type": "function", "function": object! { "name": name } },
            None => ask.forbids_tools().then_some("none").into(),
        },
    };
    let mut body = Body::new(ask, &settings);
    body.open(r#""messages":["#);
    let system_role = if reasons { "developer" } else { "system" };
    if !request.system_prompt.is_empty() {
        body.push(&object! { "role": system_role, "content": &request.system_prompt });
    }
    for entry in Entry::all_of(request) {
        let format = if entry.message.role == Role::System { system_role } else { META_KEY };
        body.push_message(&entry, Some(format), &|entry| vec![encode_message(&entry.message, system_role)]);
    }
    body.close("]");
    push_tools(&mut body, ask, META_KEY, |tool| encode_tool(tool, tool_parameters(tool), tool.strict()));
    body.finish()
}

/// Ollama declares tools in the same way.
pub fn push_tools(body: &mut Body, ask: &Ask<'_>, format: &'static str, encode: fn(&Tool) -> Value) {
    if !ask.request.tools.is_empty() {
        body.open(r#""tools":["#);
        ask.request.tools.iter().for_each(|tool| body.push_tool(&tool, format, encode));
        body.close("]");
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
        "content": if has_calls && message.content.is_empty() { Value::Null } else { encode_content(message) },
        "tool_call_id": message.answers.as_ref().map(|call| &call.id),
        "tool_calls": has_calls.then(|| Value::array(message.tool_calls.iter().map(|call| encode_call(&call)))),
        "reasoning_content": reasoning_in("reasoning_content"),
        "reasoning_details": reasoning.map(|(_, meta)| meta.get("details")),
    }
}

fn encode_content(message: &Message) -> Value {
    if message.attachments.items().is_empty() {
        return (&message.content).into();
    }
    let attached = Attachment::all_of(message).map(|attachment| match (attachment.is_pdf(), attachment.to_url()) {
        (true, url) => object! { "type": "file", "file": object! { "filename": "document.pdf", "file_data": url } },
        (false, url) => object! { "type": "image_url", "image_url": object! { "url": url } },
    });
    let text = message.content.clone().non_empty().map(|text| object! { "type": "text", "text": text });
    Value::array(attached.chain(text))
}

fn encode_call(call: &ToolCall) -> Value {
    object! {
        "id": &call.id,
        "type": "function",
        "function": object! { "name": &call.name, "arguments": &call.args_json },
        "extra_content": call.provider_meta.get(META_KEY).get("extraContent"),
    }
}

pub fn encode_tool(tool: &Tool, parameters: Value, strict: Option<bool>) -> Value {
    let description = Text::non_empty(tool.definition.description.clone());
    object! {
        "type": "function",
        "function": object! {
            "name": tool.name(),
            "description": description,
            "parameters": parameters,
            "strict": strict,
        },
    }
}
