//! The request body.

use super::{LACKS_ENCRYPTED_REASONING, LACKS_SUMMARIES, META_KEY, REFUSES_STRICT_OUTPUT};
use crate::adapters::Tool;
use crate::adapters::model::Message;
use crate::adapters::providers::remote::{
    Ask, Attachment, Body, Entry, Part, effort, plain_id, strict_output, tool_parameters,
};
use crate::engine::Value;
use crate::events::payloads::Role;

pub fn body(ask: &Ask<'_>, reasons: bool) -> Vec<u8> {
    let Ask { request, quirks, .. } = *ask;
    let summary = (!quirks.has(LACKS_SUMMARIES)).then_some("auto");
    let settings = object! {
        "model": ask.model,
        "stream": ask.streams,
        "store": false,
        "include": (!quirks.has(LACKS_ENCRYPTED_REASONING)).then(|| vec!["reasoning.encrypted_content"]),
        "instructions": request.system_prompt.clone().non_empty(),
        "max_output_tokens": ask.max_tokens,
        "temperature": request.temperature.filter(|_| !reasons),
        "reasoning": request.thinking_budget.map(|budget| object! { "effort": effort(budget), "summary": summary }),
        "text": strict_output(ask, quirks.has(REFUSES_STRICT_OUTPUT)).map(|(schema, is_strict)| object! {
            "format": object! { "type": "json_schema", "name": "output", "schema": schema, "strict": is_strict },
        }),
        "tool_choice": match &request.forced_tool {
            Some(name) => object! { "type": "function", "name": name },
            None => ask.forbids_tools().then_some("none").into(),
        },
    };
    let mut body = Body::new(ask, &settings);
    body.open(r#""input":["#);
    Entry::all_of(request).for_each(|entry| body.push_message(&entry, Some(META_KEY), &encode_message));
    body.close("]");
    if !request.tools.is_empty() {
        body.open(r#""tools":["#);
        request.tools.iter().for_each(|tool| body.push_tool(&tool, META_KEY, encode_tool));
        body.close("]");
    }
    body.finish()
}

fn encode_message(entry: &Entry) -> Vec<Value> {
    let message = &entry.message;
    vec![match message.role {
        Role::Assistant => return encode_output(entry),
        Role::Tool => object! {
            "type": "function_call_output",
            "call_id": plain_id(&entry.answered().id),
            "output": &message.content,
        },
        role => object! { "role": role, "content": encode_content(message) },
    }]
}

fn encode_content(message: &Message) -> Value {
    if message.attachments.items().is_empty() {
        return (&message.content).into();
    }
    let attached = Attachment::all_of(message).map(|attachment| match (attachment.is_pdf(), &attachment.url) {
        (true, Some(url)) => object! { "type": "input_file", "file_url": url },
        (true, None) => object! { "type": "input_file", "filename": "document.pdf", "file_data": attachment.to_url() },
        (false, _) => object! { "type": "input_image", "detail": "auto", "image_url": attachment.to_url() },
    });
    let text = message.content.clone().non_empty().map(|text| object! { "type": "input_text", "text": text });
    Value::array(attached.chain(text))
}

fn encode_output(entry: &Entry) -> Vec<Value> {
    // An item that holds none of its reasoning would be looked up by its id, and nothing is stored.
    let parts = entry.parts(META_KEY, &|block| {
        let meta = block.get("providerMeta").get(META_KEY);
        meta.is_some() && (block.get("signature").is_some() || meta.get("content").is_some())
    });
    // The id of a call ties it to its reasoning item, without which it is refused.
    let has_reasoning = parts.iter().any(|part| matches!(part, Part::Thought(_)));
    let phase =
        entry.message.tool_calls.iter().find_map(|call| call.provider_meta.get(META_KEY).get("phase").if_some());
    let encode = |part| match part {
        Part::Thought(block) => {
            let meta = block.get("providerMeta").get(META_KEY);
            object! {
                "type": "reasoning",
                "id": meta.get("id"),
                "summary": meta.get("summary").if_some().unwrap_or_else(Value::empty_array),
                "content": meta.get("content"),
                "encrypted_content": block.get("signature"),
            }
        }
        Part::Text(text) => object! { "type": "message", "role": "assistant", "content": text, "phase": phase.clone() },
        Part::Call(call) => object! {
            "type": "function_call",
            "id": call.provider_meta.get(META_KEY).get("id").if_some().filter(|_| has_reasoning),
            "call_id": plain_id(&call.id),
            "name": &call.name,
            "arguments": &call.args_json,
        },
    };
    parts.into_iter().map(encode).collect()
}

fn encode_tool(tool: &Tool) -> Value {
    object! {
        "type": "function",
        "name": tool.name(),
        "description": tool.definition.description.clone().non_empty(),
        "parameters": tool_parameters(tool),
        "strict": tool.definition.is_strict,
    }
}
