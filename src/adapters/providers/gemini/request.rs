//! The request body.

use super::{META_KEY, model_name};
use crate::adapters::Tool;
use crate::adapters::model::ToolCall;
use crate::adapters::providers::remote::{Ask, Attachment, Body, Entry, Part, Turns, object_schema};
use crate::engine::{Text, Value};
use crate::events::payloads::Role;

/// Google's word for a call that never had a signature, such as one that another vendor's model made.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

const TURNS: Turns = Turns {
    user: r#"{"role":"user","parts":["#,
    model: r#"{"role":"model","parts":["#,
    text_part,
    results_stand_alone: true,
};

pub fn body(ask: &Ask<'_>) -> Vec<u8> {
    let (request, schema) = (ask.request, ask.output_schema());
    let calling = match &request.forced_tool {
        Some(name) => Some(object! { "mode": "ANY", "allowedFunctionNames": vec![name] }),
        None => ask.forbids_tools().then(|| object! { "mode": "NONE" }),
    };
    let settings = object! {
        "systemInstruction": request.system_prompt.clone().non_empty().map(|text| object! { "parts": vec![text_part(text)] }),
        "generationConfig": object! {
            "temperature": request.temperature,
            "maxOutputTokens": ask.max_tokens,
            "stopSequences": ask.stop(),
            "thinkingConfig": request.thinking_budget
                .map(|budget| object! { "thinkingBudget": budget as u32, "includeThoughts": true }),
            "responseMimeType": schema.as_ref().map(|_| "application/json"),
            "responseJsonSchema": schema.map(without_dialect),
        },
        "toolConfig": calling.map(|calling| object! { "functionCallingConfig": calling }),
    };
    let mut body = Body::new(ask, &settings);
    let needs_signatures = !["gemini-1", "gemini-2"].iter().any(|older| model_name(ask).starts_with(older));
    let format = if needs_signatures { META_KEY } else { "gemini-2" };
    body.open(r#""contents":["#);
    body.push_turns(request, &TURNS, &mut |body, entry| {
        body.push_message(entry, Some(format), &|entry| encode_message(entry, needs_signatures));
    });
    body.close("]");
    if !request.tools.is_empty() {
        body.open(r#""tools":[{"functionDeclarations":["#);
        request.tools.iter().for_each(|tool| body.push_tool(&tool, META_KEY, encode_tool));
        body.close("]}]");
    }
    body.finish()
}

fn text_part(text: Text) -> Value {
    object! { "text": text }
}

fn encode_message(entry: &Entry, needs_signatures: bool) -> Vec<Value> {
    let message = &entry.message;
    match message.role {
        Role::Assistant => encode_output(entry, needs_signatures),
        Role::Tool => {
            let (call, response) = (entry.answered(), object! { "output": &message.content });
            vec![
                object! { "functionResponse": object! { "id": own_id(&call), "name": &call.name, "response": response } },
            ]
        }
        _ => Attachment::all_of(message).map(encode_attachment).chain(entry.user_text().map(text_part)).collect(),
    }
}

fn encode_output(entry: &Entry, needs_signatures: bool) -> Vec<Value> {
    // A summary without a signature tells the model nothing.
    let goes_back =
        |block: &Value| block.get("providerMeta").get(META_KEY).is_some() && block.get("signature").is_some();
    let mut parts: Vec<Value> = Vec::new();
    // Of parallel calls, only the first is signed.
    let mut placeholder = needs_signatures.then(|| Value::from(NO_SIGNATURE));
    for part in entry.parts(META_KEY, &goes_back) {
        let part = match part {
            Part::Thought(block) if block.get("summary").is_true() => {
                object! { "text": block.get("content"), "thought": true, "thoughtSignature": block.get("signature") }
            }
            // The signature of the text before it.
            Part::Thought(block) => {
                let text = parts.pop_if(|last| last.get("text").is_some() && last.get("thoughtSignature").is_absent());
                text.unwrap_or(text_part(Text::default())).with("thoughtSignature", block.get("signature").clone())
            }
            Part::Text(text) => text_part(text),
            Part::Call(call) => object! {
                "functionCall": object! { "id": own_id(&call), "name": &call.name, "args": &call.args },
                "thoughtSignature": call.provider_meta.get(META_KEY).get("thoughtSignature").if_some().or(placeholder.take()),
            },
        };
        parts.push(part);
    }
    parts
}

/// An id goes back only if the server gave it.
fn own_id(call: &ToolCall) -> &Value {
    call.provider_meta.get(META_KEY).get("id")
}

fn encode_attachment(Attachment { media_type, data, url }: Attachment) -> Value {
    match url {
        Some(url) => object! { "fileData": object! { "mimeType": media_type, "fileUri": url } },
        None => object! { "inlineData": object! { "mimeType": media_type, "data": data } },
    }
}

fn encode_tool(tool: &Tool) -> Value {
    let (description, schema) = (&tool.definition.description, without_dialect(object_schema(tool)));
    object! { "name": tool.name(), "description": description, "parametersJsonSchema": schema }
}

fn without_dialect(schema: Value) -> Value {
    schema.with("$schema", Value::Absent)
}
