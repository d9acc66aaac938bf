//! The request body.

use super::META_KEY;
use super::claude::{self, Breakpoint, Sampling};
use crate::adapters::Tool;
use crate::adapters::providers::remote::{Ask, Attachment, Body, Entry, Part, Turns, plain_id, visible};
use crate::engine::{Text, Value};
use crate::events::payloads::Role;

const TURNS: Turns = Turns {
    user: r#"{"role":"user","content":["#,
    model: r#"{"role":"assistant","content":["#,
    text_part: text_block,
    results_stand_alone: false,
};

pub fn body(ask: &Ask<'_>, calls_one_at_a_time: bool) -> Vec<u8> {
    let (request, sampling, spent_tools) = (ask.request, Sampling::of(ask), claude::spent_tools(ask));
    let [tools_end, system_end, messages_end] = Breakpoint::all_of(ask);
    let format =
        ask.output_schema().map(|schema| object! { "type": "json_schema", "schema": claude::output_schema(&schema) });
    let serial = (calls_one_at_a_time && !request.tools.is_empty()).then_some(true);
    let settings = object! {
        "model": ask.model,
        "stream": ask.streams,
        "max_tokens": sampling.max_tokens,
        "temperature": sampling.temperature,
        "thinking": sampling.thinking,
        "stop_sequences": ask.stop(),
        "system": match claude::split_system(&request.system_prompt, system_end) {
            [None, rest] => rest.into(),
            [Some(cached), rest] => Value::array([marked(text_block(cached), system_end)].into_iter().chain(rest.map(text_block))),
        },
        "output_config": (format.is_some() || sampling.effort.is_some())
            .then(|| object! { "format": format, "effort": sampling.effort }),
        "tool_choice": match &request.forced_tool {
            Some(name) => object! { "type": "tool", "name": name, "disable_parallel_tool_use": serial },
            None if ask.forbids_tools() || !spent_tools.is_empty() => object! { "type": "none" },
            None => serial.map(|serial| object! { "type": "auto", "disable_parallel_tool_use": serial }).into(),
        },
    };
    let mut body = Body::new(ask, &settings);

    // Anthropic refuses reasoning without a signature. Some compatible servers give none, and want it back all the same.
    let needs_signatures = ask.endpoint.is_default();
    let format = if needs_signatures { META_KEY } else { "anthropic-compatible" };
    body.open(r#""messages":["#);
    body.push_turns(request, &TURNS, &mut |body, entry| {
        let end = messages_end.filter(|end| end.index == entry.place);
        body.push_message(entry, end.is_none().then_some(format), &|entry| {
            let mut blocks = encode_message(entry, needs_signatures);
            // Reasoning cannot carry a marker.
            let last = blocks.iter_mut().rfind(|block| !block.get("type").text().ends_with("thinking"));
            last.into_iter().for_each(|last| *last = marked(last.clone(), end));
            blocks
        });
    });
    body.close("]");

    if !request.tools.is_empty() || !spent_tools.is_empty() {
        body.open(r#""tools":["#);
        for (index, tool) in request.tools.iter().chain(spent_tools).enumerate() {
            match tools_end.filter(|end| end.index == index) {
                None => body.push_tool(&tool, META_KEY, encode_tool),
                end => body.push(&marked(encode_tool(&tool), end)),
            }
        }
        body.close("]");
    }
    body.finish()
}

fn marked(block: Value, end: Option<Breakpoint>) -> Value {
    let Some(end) = end else { return block };
    block.with("cache_control", object! { "type": "ephemeral", "ttl": end.ttl })
}

fn text_block(text: Text) -> Value {
    object! { "type": "text", "text": text }
}

fn encode_message(entry: &Entry, needs_signatures: bool) -> Vec<Value> {
    let message = &entry.message;
    match message.role {
        Role::Assistant => {
            let goes_back = |block: &Value| {
                claude::is_own(block, META_KEY) && (block.get("signature").is_some() || !needs_signatures)
            };
            entry.parts(META_KEY, &goes_back).into_iter().map(encode_part).collect()
        }
        Role::Tool => {
            let id = plain_id(&entry.answered().id);
            vec![object! { "type": "tool_result", "tool_use_id": id, "content": visible(&message.content) }]
        }
        _ => Attachment::all_of(message).map(encode_attachment).chain(entry.user_text().map(text_block)).collect(),
    }
}

fn encode_part(part: Part<'_>) -> Value {
    match part {
        Part::Thought(block) if block.get("type").as_str() == Some("redacted_thinking") => {
            object! { "type": "redacted_thinking", "data": block.get("signature") }
        }
        Part::Thought(block) => {
            object! { "type": "thinking", "thinking": block.get("content").text(), "signature": block.get("signature").text() }
        }
        Part::Text(text) => text_block(text),
        Part::Call(call) => {
            object! { "type": "tool_use", "id": plain_id(&call.id), "name": &call.name, "input": &call.args }
        }
    }
}

fn encode_attachment(attachment: Attachment) -> Value {
    object! {
        "type": if attachment.is_pdf() { "document" } else { "image" },
        "source": match attachment.url {
            Some(url) => object! { "type": "url", "url": url },
            None => object! { "type": "base64", "media_type": attachment.media_type, "data": attachment.data },
        },
    }
}

fn encode_tool(tool: &Tool) -> Value {
    let description = tool.definition.description.clone().non_empty();
    let schema = claude::input_schema(tool);
    object! { "name": tool.name(), "description": description, "input_schema": schema, "strict": tool.strict() }
}
