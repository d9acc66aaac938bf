//! Reading a completion, streamed or whole.

use super::META_KEY;
use crate::adapters::http::Failure;
use crate::adapters::providers::remote::{Channel, Ending, Fragment, Reader, Turn};
use crate::engine::{Result, Text, Value};

#[derive(Default)]
pub struct Chunks {
    reasoning_field: Option<&'static str>,
    /// As JSON, each after a comma. Parsed, they could take many times the bytes that count against the limit.
    reasoning_details: String,
    is_refusal: bool,
}

impl Reader for Chunks {
    fn meta_key(&self) -> &'static str {
        META_KEY
    }

    fn varying_keys(&self) -> &'static [&'static str] {
        &["obfuscation", "created"]
    }

    fn read(&mut self, _: &str, chunk: &Value, turn: &mut Turn<'_>) -> std::result::Result<(), Failure> {
        turn.identify(chunk.get("id"));
        count(chunk.get("x_groq").get("usage"), turn);
        count(chunk.get("usage"), turn);
        for choice in chunk.get("choices").items().iter().filter(|choice| is_first(choice)) {
            if choice.get("error").is_some() {
                return Err(turn.reported(choice.get("error")));
            }
            count(choice.get("usage"), turn);
            if choice.get("delta").is_some() {
                self.take_part(choice.get("delta"), false, turn)?;
            } else if turn.is_empty() {
                self.take_part(choice.get("message"), true, turn)?;
            }
            match choice.get("finish_reason").text() {
                label if matches!(&*label, "tool_calls" | "function_call") => turn.end(Ending::Finished, "stop".into()),
                label => turn.end(ending_of(&label), label),
            }
        }
        self.note_plain_delta(chunk, turn);
        Ok(())
    }

    fn finish(&mut self, turn: &mut Turn<'_>) -> Result<()> {
        if self.is_refusal && (turn.has_ended() || turn.is_closed) {
            turn.end(Ending::Refused, "refusal".into());
        }
        let details =
            self.reasoning_details.get(1..).and_then(|items| Value::parse(["[", items, "]"].concat().as_bytes()).ok());
        // Some servers want the field back within a tool loop even if it was empty.
        if !turn.thoughts.is_empty() || details.is_some() || (turn.call_count() > 0 && self.reasoning_field.is_some()) {
            turn.thought(false)?.meta = object! { "field": self.reasoning_field, "details": details };
        }
        Ok(())
    }
}

impl Chunks {
    /// Taking the other fields of a chunk again would change nothing, if its delta is some text and no more.
    fn note_plain_delta(&self, chunk: &Value, turn: &mut Turn<'_>) {
        let [choice] = chunk.get("choices").items() else { return };
        let is_said = |(key, field): &(Text, &Value)| *key != "role" && field.is_some() && field.as_str() != Some("");
        let mut said = choice.get("delta").entries().filter(is_said);
        let (Some((key, Value::Text(text))), None, true) = (said.next(), said.next(), is_first(choice)) else { return };
        if key == "content" {
            turn.expect_more(Channel::Answer, key, text);
        } else if Some(&*key) == self.reasoning_field {
            turn.expect_more(Channel::Reasoning, key, text);
        }
    }

    fn take_part(&mut self, part: &Value, is_whole: bool, turn: &mut Turn<'_>) -> Result<()> {
        for field in ["reasoning_content", "reasoning"] {
            let Some(text) = part.get(field).as_text() else { continue };
            // Some servers send the same text in both, and some leave one empty.
            if self.reasoning_field.is_none() || (turn.thoughts.is_empty() && !text.is_empty()) {
                self.reasoning_field = Some(field);
            }
            if self.reasoning_field == Some(field) {
                turn.say(Channel::Reasoning, text)?;
            }
        }
        take_content(part.get("content"), Channel::Answer, turn)?;
        if let Some(refusal) = part.get("refusal").text().non_empty() {
            self.is_refusal = true;
            turn.say(Channel::Answer, &refusal)?;
        }
        for detail in part.get("reasoning_details").items() {
            let json = detail.to_json();
            turn.grow(json.len() + 1)?;
            self.reasoning_details.push(',');
            self.reasoning_details.push_str(&json);
        }
        for (position, call) in (0..).zip(part.get("tool_calls").items()) {
            // In a whole message each entry is a call, whatever its index and id say.
            turn.add_call(fragment_of(call, is_whole.then_some(position)))?;
        }
        for lone in [part.get("tool_calls"), part.get("function_call")].into_iter().filter(|lone| lone.is_object()) {
            turn.add_call(fragment_of(lone, None))?;
        }
        Ok(())
    }
}

fn fragment_of(call: &Value, position: Option<u32>) -> Fragment<'_> {
    let function = if call.get("function").is_some() { call.get("function") } else { call };
    Fragment {
        index: position.or(call.get("index").as_count()),
        id: call.get("id"),
        name: function.get("name"),
        arguments: function.get("arguments"),
        meta: call.get("extra_content").if_some().map(|extra| object! { "extraContent": extra }),
    }
}

/// Content is a string, or a list of text and thinking parts.
fn take_content(content: &Value, channel: Channel, turn: &mut Turn<'_>) -> Result<()> {
    match content {
        Value::Text(text) => turn.say(channel, text),
        Value::Number(_) => turn.say(channel, &content.to_json()),
        Value::Array(parts) => parts.iter().try_for_each(|part| take_content(part, channel, turn)),
        Value::Map(_) if content.get("thinking").is_some() => {
            take_content(content.get("thinking"), Channel::Reasoning, turn)
        }
        Value::Map(_) => take_content(content.get("text"), channel, turn),
        _ => Ok(()),
    }
}

fn count(usage: &Value, turn: &mut Turn<'_>) {
    let prompt = usage.get("prompt_tokens_details");
    let cached = Some(prompt.get("cached_tokens")).filter(|cached| cached.is_some());
    turn.count([
        usage.get("prompt_tokens"),
        usage.get("completion_tokens"),
        cached.unwrap_or(usage.get("prompt_cache_hit_tokens")),
        prompt.get("cache_write_tokens"),
        usage.get("completion_tokens_details").get("reasoning_tokens"),
    ]);
}

fn is_first(choice: &Value) -> bool {
    choice.get("index").as_count().unwrap_or(0) == 0
}

/// Gateways pass on the words of the vendors behind them.
fn ending_of(label: &str) -> Ending {
    match &*label.to_ascii_lowercase() {
        "length" | "model_length" | "max_tokens" | "max_output_tokens" | "model_context_window_exceeded" => {
            Ending::TokenLimit
        }
        "content_filter" | "safety" | "recitation" | "prohibited_content" => Ending::Filtered,
        "refusal" => Ending::Refused,
        "malformed_function_call" => Ending::Botched,
        "error" | "abort" | "aborted" | "cancelled" | "timeout" | "insufficient_system_resource" => Ending::Failed,
        _ => Ending::Finished,
    }
}
