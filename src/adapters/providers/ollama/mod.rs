//! Ollama's own chat API.

mod lines;
mod reply;

use super::chat::{encode_tool, push_tools};
use super::remote::{Ask, Attachment, Body, Codec, Entry, Reader, object_schema};
use crate::engine::{Derived, Result, Text, Value};
use crate::events::payloads::Role;

const META_KEY: &str = "ollama";

definitions! {
    #[derive(Clone)]
    OllamaFormat {
        /// `think`, `keepAlive` and `numCtx`, as JSON text.
        options: Text,
    }
}

impl Codec for OllamaFormat {
    fn body(&self, ask: &Ask<'_>) -> Result<Vec<u8>> {
        let (request, options) = (ask.request, Derived::Json(self.options.clone()).resolve());
        if request.forced_tool.is_some() {
            return Err(ask.refuse("`toolChoice`"));
        }
        let settings = object! {
            "model": ask.model,
            "stream": ask.streams,
            "think": options.get("think").if_some().or(request.thinking_budget.map(|_| true.into())),
            "keep_alive": options.get("keepAlive"),
            "format": ask.output_schema(),
            "options": object! {
                "temperature": request.temperature,
                "num_predict": ask.max_tokens,
                "num_ctx": options.get("numCtx"),
                "stop": ask.stop(),
            },
        };
        let mut body = Body::new(ask, &settings);
        body.open(r#""messages":["#);
        if !request.system_prompt.is_empty() {
            body.push(&object! { "role": "system", "content": &request.system_prompt });
        }
        Entry::all_of(request).for_each(|entry| body.push_message(&entry, Some(META_KEY), &encode_message));
        body.close("]");
        // There is no other way to forbid a call.
        if !request.must_answer {
            push_tools(&mut body, ask, META_KEY, |tool| encode_tool(tool, object_schema(tool), None));
        }
        Ok(body.finish())
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::new(reply::Messages)
    }

    fn check_attachment(&self, attachment: &Attachment) -> std::result::Result<(), &'static str> {
        let is_taken = attachment.media_type.starts_with("image/") && attachment.is_bytes_or(&[]);
        is_taken.then_some(()).ok_or("images as bytes")
    }
}

fn encode_message(entry: &Entry) -> Vec<Value> {
    let message = &entry.message;
    let answered = (message.role == Role::Tool).then(|| entry.answered());
    let calls = message.tool_calls.iter().map(|call| {
        object! { "id": &call.id, "function": object! { "name": &call.name, "arguments": &call.args } }
    });
    let thought =
        message.thinking_blocks.items().iter().find(|block| block.get("providerMeta").get(META_KEY).is_some());
    let images: Vec<_> = Attachment::all_of(message).map(|attachment| attachment.data).collect();
    vec![object! {
        "role": message.role,
        "content": &message.content,
        "thinking": thought.map(|block| block.get("content")),
        "images": (!images.is_empty()).then_some(images),
        "tool_calls": (!message.tool_calls.is_empty()).then(|| Value::array(calls)),
        "tool_name": answered.as_ref().map(|call| &call.name),
        "tool_call_id": answered.as_ref().map(|call| &call.id),
    }]
}
