//! The request body.

use super::META_KEY;
use crate::adapters::Tool;
use crate::adapters::providers::anthropic::claude::{self, Breakpoint, Sampling};
use crate::adapters::providers::remote::{Ask, Attachment, Body, Entry, Part, Turns, plain_id, visible};
use crate::engine::{Result, Text, Value};
use crate::events::payloads::Role;

const TURNS: Turns = Turns {
    user: r#"{"role":"user","content":["#,
    model: r#"{"role":"assistant","content":["#,
    text_part: text_block,
    results_stand_alone: false,
};

pub fn body(ask: &Ask<'_>) -> Result<Vec<u8>> {
    let (request, sampling) = (ask.request, Sampling::of(ask));
    // The name of such a profile does not say which model is behind it.
    let is_claude = ask.model.contains("claude") || ask.model.contains("application-inference-profile");
    if request.thinking_budget.is_some() && !is_claude {
        return Err(ask.refuse("`thinking` for any model but Claude. Put that model's own fields in `extraBody`"));
    }
    // Other models refuse a cache point, and Nova refuses one among the tools or with a lifetime.
    let [tools_end, system_end, messages_end] = match Breakpoint::all_of(ask) {
        all if is_claude => all,
        [_, system, messages] if ask.model.contains("nova") => {
            [None, system, messages].map(|end| end.map(Breakpoint::brief))
        }
        _ => [None; 3],
    };
    let [cached, rest] = claude::split_system(&request.system_prompt, system_end);
    let system_point = system_end.filter(|_| cached.is_some()).map(cache_point);
    let system: Vec<_> = [cached.map(text_block), system_point, rest.map(text_block)].into_iter().flatten().collect();
    let settings = object! {
        "system": (!system.is_empty()).then_some(system),
        "inferenceConfig": object! {
            "maxTokens": sampling.max_tokens,
            "temperature": sampling.temperature,
            "stopSequences": ask.stop(),
        },
        "additionalModelRequestFields": sampling.thinking.map(|thinking| object! {
            "thinking": thinking,
            "output_config": sampling.effort.map(|effort| object! { "effort": effort }),
        }),
        "outputConfig": ask.output_schema().map(|schema| {
            let schema = object! { "name": "output", "schema": claude::output_schema(&schema).to_json() };
            object! { "textFormat": object! { "type": "json_schema", "structure": object! { "jsonSchema": schema } } }
        }),
    };
    let mut body = Body::new(ask, &settings);
    body.open(r#""messages":["#);
    body.push_turns(request, &TURNS, &mut |body, entry| {
        body.push_message(entry, Some(META_KEY), &encode_message);
        messages_end.filter(|end| end.index == entry.place).into_iter().for_each(|end| body.push(&cache_point(end)));
    });
    body.close("]");
    push_tool_config(&mut body, ask, tools_end);
    Ok(body.finish())
}

fn push_tool_config(body: &mut Body, ask: &Ask<'_>, end: Option<Breakpoint>) {
    let spent_tools = claude::spent_tools(ask);
    if ask.request.tools.is_empty() && spent_tools.is_empty() {
        return;
    }
    body.open(r#""toolConfig":{"tools":["#);
    for (index, tool) in ask.request.tools.iter().chain(spent_tools).enumerate() {
        body.push_tool(&tool, META_KEY, encode_tool);
        end.filter(|end| end.index == index).into_iter().for_each(|end| body.push(&cache_point(end)));
    }
    body.close("]");
    if let Some(name) = &ask.request.forced_tool {
        body.open(r#""toolChoice":"#);
        body.push(&object! { "tool": object! { "name": name } });
    }
    body.close("}");
}

fn cache_point(end: Breakpoint) -> Value {
    object! { "cachePoint": object! { "type": "default", "ttl": end.ttl } }
}

fn text_block(text: Text) -> Value {
    object! { "text": text }
}

fn encode_message(entry: &Entry) -> Vec<Value> {
    let message = &entry.message;
    match message.role {
        Role::Assistant => {
            // The models that sign nothing refuse to get their reasoning back.
            let goes_back = |block: &Value| claude::is_own(block, META_KEY) && block.get("signature").is_some();
            entry.parts(META_KEY, &goes_back).into_iter().map(encode_part).collect()
        }
        Role::Tool => {
            let (id, content) = (plain_id(&entry.answered().id), vec![text_block(visible(&message.content))]);
            vec![object! { "toolResult": object! { "toolUseId": id, "content": content } }]
        }
        _ => {
            // Documents need names of their own, and a text beside them.
            let named = |(at, attachment)| encode_attachment(attachment, format!("document-{}-{at}", entry.place));
            Attachment::all_of(message).enumerate().map(named).chain([text_block(visible(&message.content))]).collect()
        }
    }
}

fn encode_part(part: Part<'_>) -> Value {
    match part {
        Part::Thought(block) if block.get("type").as_str() == Some("redacted_thinking") => {
            object! { "reasoningContent": object! { "redactedContent": block.get("signature") } }
        }
        Part::Thought(block) => {
            let signed = object! { "text": block.get("content").text(), "signature": block.get("signature") };
            object! { "reasoningContent": object! { "reasoningText": signed } }
        }
        Part::Text(text) => text_block(text),
        Part::Call(call) => {
            object! { "toolUse": object! { "toolUseId": plain_id(&call.id), "name": &call.name, "input": &call.args } }
        }
    }
}

fn encode_attachment(attachment: Attachment, name: String) -> Value {
    let format = attachment.image_format();
    let source = object! { "bytes": attachment.data, "s3Location": attachment.url.map(|uri| object! { "uri": uri }) };
    match format {
        Some(format) => object! { "image": object! { "format": format, "source": source } },
        None => object! { "document": object! { "format": "pdf", "name": name, "source": source } },
    }
}

fn encode_tool(tool: &Tool) -> Value {
    let (description, schema) =
        (tool.definition.description.clone().non_empty(), object! { "json": claude::input_schema(tool) });
    let spec =
        object! { "name": tool.name(), "description": description, "inputSchema": schema, "strict": tool.strict() };
    object! { "toolSpec": spec }
}
