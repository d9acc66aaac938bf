//! A scripted model that needs no key.

use super::hosted::{answer_of, read_response};
use crate::adapters::model::{Call, Delta, Model, Reply, Request, read_usage};
use crate::adapters::{Host, HostOp};
use crate::engine::{Derived, HostSlot, Pending, Result, Text, utf16_len};
use crate::events::payloads::{Role, Usage};

const CHARS_PER_TOKEN: usize = 4;

definitions! {
    MockDefinition {
        name: Text,
        /// A provider whose `complete` gives a string or a partial response. Without one, the mock echoes.
        script: Option<HostSlot>,
        /// The least and the most to wait before answering.
        thinking_ms: (f64, f64),
        chunk_delay_ms: (f64, f64),
        stop_reason: Option<Text>,
        /// Counts that replace the estimated ones, as JSON text.
        usage: Text,
    }
}

impl Model for MockDefinition {
    fn name(&self) -> &Text {
        &self.name
    }

    fn carries_forced_tool(&self) -> bool {
        true
    }

    fn call<'a>(&'a self, request: &'a Request, call: &'a Call<'a>) -> Pending<'a, Reply> {
        Box::pin(async move {
            let host = &*call.env.host;
            wait(host, self.thinking_ms).await;
            let reply = self.reply(request, call).await?;
            if let Some(on_delta) = call.on_delta {
                for word in words(&reply.content) {
                    on_delta(Delta::Text(word))?;
                    wait(host, self.chunk_delay_ms).await;
                }
            }
            Ok(reply)
        })
    }
}

impl MockDefinition {
    async fn reply(&self, request: &Request, call: &Call<'_>) -> Result<Reply> {
        let host = &*call.env.host;
        let scripted = match self.script {
            Some(script) => {
                answer_of(&self.name, call, host.call(HostOp::Complete, &[script.into(), request.to_host()]))
                    .await?
                    .value()?
            }
            None => echo(request).into(),
        };
        let scripted = if scripted.as_text().is_some() {
            object! { "content": scripted }
        } else {
            scripted
        };
        let mut reply = read_response(&self.name, &scripted, host)?;
        if !scripted.get("usage").is_some() {
            reply.usage = read_usage(&Derived::Json(self.usage.clone()).resolve(), estimate(request, &reply));
        }
        if let Some(reason) = &self.stop_reason
            && reply.tool_calls.is_empty()
            && !scripted.get("stopReason").is_some()
        {
            reply.stop_reason = reason.clone();
        }
        Ok(reply)
    }
}

fn echo(request: &Request) -> String {
    let asked = request.messages.iter().rfind(|message| message.role == Role::User);
    asked.map_or(String::new(), |message| format!("echo: {}", message.content))
}

fn estimate(request: &Request, reply: &Reply) -> Usage {
    let tokens = |chars: usize| chars.div_ceil(CHARS_PER_TOKEN) as f64;
    let conversation: usize = request.messages.iter().map(|message| message.chars()).sum();
    let input = tokens(conversation + utf16_len(&request.system_prompt));
    Usage { input, output: tokens(utf16_len(&reply.content)), ..Usage::default() }
}

/// Each word with the white space after it.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let rest = text.trim_start_matches(|char: char| !char.is_whitespace()).trim_start();
        let word = text.get(..text.len() - rest.len()).filter(|word| !word.is_empty())?;
        text = rest;
        Some(word)
    })
}

async fn wait(host: &dyn Host, (least, most): (f64, f64)) {
    host.sleep(if most > least { least + host.random() * (most - least) } else { least }).await;
}
