//! Reading a reply, streamed or whole: lenient about its shape, strict about its being complete.

use super::calls::Calls;
use crate::adapters::http::{Decoder, Endpoint, Failure, Template};
use crate::adapters::model::{Call, Delta, Reply, ThinkingBlock, check_reply_size};
use crate::engine::{Result, Text, Value};
use crate::events::payloads::Usage;

/// A reply so far.
pub struct Turn<'a> {
    endpoint: &'a Endpoint,
    call: &'a Call<'a>,
    id: Option<Text>,
    content: String,
    reasoning: String,
    reasoning_field: Option<&'static str>,
    reasoning_details: Vec<Value>,
    calls: Calls,
    usage: Usage,
    finish_reason: Option<Text>,
    is_refusal: bool,
    is_closed: bool,
    bytes: usize,
    template: Template,
    template_is_thinking: bool,
}

impl Decoder for Turn<'_> {
    fn event(&mut self, name: &str, data: &str) -> std::result::Result<bool, Failure> {
        if let Some(text) = self.template.text_of(data).filter(|_| name != "error") {
            self.take_text(&text, self.template_is_thinking)?;
            check_reply_size(self.bytes)?;
        } else if name == "error" {
            return Err(self.reported(&Value::parse(data.as_bytes()).unwrap_or_else(|_| Text::copy(data).into())));
        } else if data == "[DONE]" {
            self.is_closed = true;
        } else if data.starts_with('{') || name == "message" {
            let chunk = self.take(data.as_bytes())?;
            self.learn_template(&chunk, data);
        }
        Ok(self.is_closed)
    }

    fn document(&mut self, body: &[u8]) -> std::result::Result<(), Failure> {
        self.is_closed = true;
        self.take(body).map(drop)
    }

    fn is_finished(&self) -> bool {
        self.finish_reason.is_some()
    }
}

impl<'a> Turn<'a> {
    pub fn new(endpoint: &'a Endpoint, call: &'a Call<'a>) -> Self {
        Self {
            endpoint,
            call,
            id: None,
            content: String::new(),
            reasoning: String::new(),
            reasoning_field: None,
            reasoning_details: Vec::new(),
            calls: Calls::default(),
            usage: Usage::default(),
            finish_reason: None,
            is_refusal: false,
            is_closed: false,
            bytes: 0,
            template: Template::default(),
            template_is_thinking: false,
        }
    }

    /// Whether a listener has seen any of it, after which it cannot be asked for again.
    pub fn has_delivered(&self) -> bool {
        self.call.on_delta.is_some() && !(self.content.is_empty() && self.reasoning.is_empty())
    }

    fn take(&mut self, source: &[u8]) -> std::result::Result<Value, Failure> {
        let chunk = Value::parse(source).map_err(|cause| {
            let message = format!("The server sent something that is not a chat completion ({cause}).");
            Failure::new(self.endpoint, "ERR_MALFORMED_REPLY", &message)
        })?;
        let report = chunk.items().first().unwrap_or(&chunk);
        let is_labelled_error = ["object", "type"].iter().any(|label| report.get(label).as_str() == Some("error"));
        if is_labelled_error
            || report.get("error").is_object()
            || !report.get("error").items().is_empty()
            || !report.get("error").text().is_empty()
        {
            return Err(self.reported(report));
        }
        self.id = self.id.take().or_else(|| chunk.get("id").text().non_empty());
        self.take_usage(chunk.get("x_groq").get("usage"));
        self.take_usage(chunk.get("usage"));
        for choice in chunk.get("choices").items().iter().filter(|choice| is_first(choice)) {
            if choice.get("error").is_some() {
                return Err(self.reported(choice.get("error")));
            }
            self.take_usage(choice.get("usage"));
            if choice.get("delta").is_some() {
                self.take_part(choice.get("delta"), false)?;
            } else if self.bytes == 0 {
                self.take_part(choice.get("message"), true)?;
            }
            // A later `stop` does not take back that the turn was cut off or failed.
            if self.finish_reason.as_deref().and_then(ending_of).is_none() {
                self.finish_reason = choice.get("finish_reason").text().non_empty().or(self.finish_reason.take());
            }
        }
        Ok(chunk)
    }

    /// Remembers a chunk whose delta is some text and nothing else. Taking its other fields again would change nothing.
    fn learn_template(&mut self, chunk: &Value, data: &str) {
        self.template = Template::default();
        let [choice] = chunk.get("choices").items() else { return };
        let is_said = |(key, field): &(Text, &Value)| *key != "role" && field.is_some() && field.as_str() != Some("");
        let mut said = choice.get("delta").entries().filter(is_said);
        let (Some((key, Value::Text(text))), None, true) = (said.next(), said.next(), is_first(choice)) else { return };
        let is_thinking = Some(&*key) == self.reasoning_field;
        if (key == "content" || is_thinking)
            && let Some(template) = Template::learn(data, text, &key, &["obfuscation"])
        {
            (self.template, self.template_is_thinking) = (template, is_thinking);
        }
    }

    fn take_part(&mut self, part: &Value, is_whole: bool) -> Result<()> {
        for field in ["reasoning_content", "reasoning"] {
            let Some(text) = part.get(field).as_text() else { continue };
            // Some servers send the same text in both, and some leave one empty.
            if self.reasoning_field.is_none() || (self.reasoning.is_empty() && !text.is_empty()) {
                self.reasoning_field = Some(field);
            }
            if self.reasoning_field == Some(field) {
                self.take_text(text, true)?;
            }
        }
        self.take_content(part.get("content"), false)?;
        if let Some(refusal) = part.get("refusal").text().non_empty() {
            self.is_refusal = true;
            self.take_text(&refusal, false)?;
        }
        for detail in part.get("reasoning_details").items() {
            self.bytes += detail.to_json().len();
            self.reasoning_details.push(detail.clone());
        }
        for (position, fragment) in part.get("tool_calls").items().iter().enumerate() {
            // In a whole message each entry is a call, whatever its index and id say.
            let numbered = is_whole.then(|| fragment.with("index", position.into()));
            self.bytes += self.calls.add(numbered.as_ref().unwrap_or(fragment))?;
        }
        for lone in [part.get("tool_calls"), part.get("function_call")].into_iter().filter(|lone| lone.is_object()) {
            self.bytes += self.calls.add(lone)?;
        }
        check_reply_size(self.bytes)
    }

    /// Content is a string, or a list of text and thinking parts.
    fn take_content(&mut self, content: &Value, is_thinking: bool) -> Result<()> {
        match content {
            Value::Text(text) => self.take_text(text, is_thinking),
            Value::Number(_) => self.take_text(&content.to_json(), is_thinking),
            Value::Array(parts) => parts.iter().try_for_each(|part| self.take_content(part, is_thinking)),
            Value::Map(_) if content.get("thinking").is_some() => self.take_content(content.get("thinking"), true),
            Value::Map(_) => self.take_content(content.get("text"), is_thinking),
            _ => Ok(()),
        }
    }

    fn take_text(&mut self, text: &str, is_thinking: bool) -> Result<()> {
        self.bytes += text.len();
        let (buffer, delta) = match is_thinking {
            true => (&mut self.reasoning, Delta::Thinking(text)),
            false => (&mut self.content, Delta::Text(text)),
        };
        buffer.push_str(text);
        self.call.on_delta.map_or(Ok(()), |on_delta| on_delta(delta))
    }

    /// The figures are running totals, so the latest of each wins.
    fn take_usage(&mut self, usage: &Value) {
        if !usage.is_object() {
            return;
        }
        let count = |field: &Value| field.as_count().map(f64::from);
        let cached = count(usage.get("prompt_tokens_details").get("cached_tokens"));
        self.usage = Usage {
            input: count(usage.get("prompt_tokens")).unwrap_or(self.usage.input),
            output: count(usage.get("completion_tokens")).unwrap_or(self.usage.output),
            cache_read: cached.or(count(usage.get("prompt_cache_hit_tokens"))).or(self.usage.cache_read),
            cache_write: None,
            thinking: count(usage.get("completion_tokens_details").get("reasoning_tokens")).or(self.usage.thinking),
        };
    }

    fn reported(&self, report: &Value) -> Failure {
        Failure::reported(self.endpoint, self.call.env, None, report)
    }

    pub fn finish(self) -> std::result::Result<Reply, Failure> {
        let fail = |code, message: &str| Err(Failure::new(self.endpoint, code, message));
        let has_calls = !self.calls.is_empty();
        let has_text = !self.content.is_empty();
        let label = self.finish_reason.as_deref();
        let stop_reason = match label.map(|label| ending_of(label).unwrap_or(label)) {
            None if !self.is_closed => {
                return Err(Failure::cut_off(self.endpoint, "the stream ended before the server finished its turn"));
            }
            None if !has_calls && !has_text => return fail("ERR_PROVIDER", "The server's reply held no completion."),
            Some("error") => {
                return fail(
                    "ERR_PROVIDER",
                    &format!("The server ended its reply with the finish reason '{}'.", label.unwrap_or_default()),
                );
            }
            Some("length") if has_calls || !has_text => {
                let place = if has_calls { "inside a tool call" } else { "before any answer" };
                return Err(Failure::cut_off(
                    self.endpoint,
                    &format!("it reached the token limit {place} ('{}'); raise `maxTokens`", label.unwrap_or_default()),
                ));
            }
            Some("content_filter") if !has_text => {
                return fail("ERR_PROVIDER", "The server's content filter blocked the reply.");
            }
            Some("length") => "max_tokens".into(),
            Some("content_filter") => "content_filter".into(),
            _ if self.is_refusal => "refusal".into(),
            _ if has_calls => "tool_use".into(),
            None | Some("tool_calls" | "function_call") => "stop".into(),
            Some(other) => Text::copy(other),
        };
        let raw_thinking = (!self.reasoning.is_empty()
            || !self.reasoning_details.is_empty()
            || (has_calls && self.reasoning_field.is_some()))
        .then(|| {
            let details = (!self.reasoning_details.is_empty()).then_some(self.reasoning_details);
            let meta = object! { "openaiChat": object! { "field": self.reasoning_field, "details": details } };
            let content = self.reasoning.into();
            vec![ThinkingBlock { kind: "thinking", content, signature: None, summary: None, provider_meta: Some(meta) }]
        });
        let reply = Reply {
            content: self.content.into(),
            tool_calls: if stop_reason == "tool_use" { self.calls.finish() } else { Default::default() },
            usage: self.usage,
            stop_reason,
            provider_ref: self.id.and_then(Text::non_empty),
            raw_thinking: raw_thinking.into(),
        };
        Ok(reply.with_distinct_call_ids(&*self.call.env.host))
    }
}

fn is_first(choice: &Value) -> bool {
    choice.get("index").as_count().unwrap_or(0) == 0
}

/// OpenAI's word for a finish reason that means cut off, blocked or failed.
fn ending_of(label: &str) -> Option<&'static str> {
    match &*label.to_ascii_lowercase() {
        "length" | "model_length" | "max_tokens" | "max_output_tokens" | "model_context_window_exceeded" => {
            Some("length")
        }
        "content_filter" | "safety" | "recitation" | "prohibited_content" => Some("content_filter"),
        "error"
        | "abort"
        | "aborted"
        | "cancelled"
        | "timeout"
        | "insufficient_system_resource"
        | "malformed_function_call" => Some("error"),
        _ => None,
    }
}
