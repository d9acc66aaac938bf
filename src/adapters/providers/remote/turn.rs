//! A reply so far, whatever its wire format.

use super::calls::{Calls, Fragment};
use super::echo::{Held, Keys, Sequel};
use crate::adapters::http::{Endpoint, Failure};
use crate::adapters::model::{Call, Delta, Reply, ThinkingBlock, check_reply_size};
use crate::engine::{IS_FULL_BUILD, Name, Result, Text, Value};
use crate::events::payloads::Usage;

const MAX_THOUGHTS: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    Answer,
    Reasoning,
}

/// What a vendor's word for the end of a turn means.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Finished,
    TokenLimit,
    Filtered,
    Refused,
    /// The vendor rejected what its own model wrote. Another sample may be good.
    Botched,
    Failed,
}

/// A block of reasoning.
#[derive(Default)]
pub struct Thought {
    pub text: String,
    pub signature: String,
    pub is_redacted: bool,
    pub is_summary: bool,
    /// What else the vendor needs back.
    pub meta: Value,
    /// How many bytes of text and how many calls came before it.
    pub after: (usize, usize),
}

/// Where a format has its token counts, in the order input, output, cache read, cache write and reasoning.
pub type Counts<'a> = [&'a Value; 5];

pub struct Turn<'a> {
    endpoint: &'a Endpoint,
    call: &'a Call<'a>,
    id: Option<Text>,
    text: String,
    pub thoughts: Vec<Thought>,
    calls: Calls,
    pub usage: Usage,
    ending: Option<(Ending, Text)>,
    /// The server will send nothing more that matters.
    pub is_closed: bool,
    /// Set by [`Turn::expect_more`].
    pub(super) plain_delta: Option<(Channel, Text, Text)>,
    bytes: usize,
    keys: Keys,
    held_answer: Held,
    held_reasoning: Held,
}

impl<'a> Turn<'a> {
    pub fn new(endpoint: &'a Endpoint, call: &'a Call<'a>, secrets: Vec<Text>) -> Self {
        let (id, text, thoughts, calls, usage, ending, is_closed, plain_delta, bytes, held_answer, held_reasoning) =
            Default::default();
        let keys = Keys::new(secrets);
        Self {
            endpoint,
            call,
            id,
            text,
            thoughts,
            calls,
            usage,
            ending,
            is_closed,
            plain_delta,
            bytes,
            keys,
            held_answer,
            held_reasoning,
        }
    }

    pub fn id(&self) -> Option<&Text> {
        self.id.as_ref()
    }

    /// The first id stays.
    pub fn identify(&mut self, id: &Value) {
        self.id = self.id.take().or_else(|| id.text().non_empty());
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    pub fn call_count(&self) -> usize {
        self.calls.len()
    }

    pub fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    /// Counts bytes that are kept against the limit of a reply.
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        check_reply_size(self.bytes)
    }

    /// Adds to the answer, or to the latest thought.
    pub fn say(&mut self, channel: Channel, text: &str) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.grow(text.len())?;
        match channel {
            Channel::Answer => self.text.push_str(text),
            Channel::Reasoning => self.thought(false)?.text.push_str(text),
        }
        self.deliver(channel, text, Sequel::More)
    }

    /// Says that the event in hand held nothing but `text`, under `key`, so that events like it need no parsing.
    pub fn expect_more(&mut self, channel: Channel, key: Text, text: &Text) {
        self.plain_delta = (!text.is_empty()).then(|| (channel, key, text.clone()));
    }

    /// The latest thought, or a new one.
    pub fn thought(&mut self, is_new: bool) -> Result<&mut Thought> {
        if is_new || self.thoughts.is_empty() {
            self.thoughts.push(Thought { after: (self.text.len(), self.calls.len()), ..Thought::default() });
        }
        let is_within_limit = self.thoughts.len() <= MAX_THOUGHTS;
        let too_many = || error!("ERR_LIMIT", "The model's reply has more than {MAX_THOUGHTS} blocks of reasoning.");
        self.thoughts.last_mut().filter(|_| is_within_limit).ok_or_else(too_many)
    }

    /// Adds to the signature of the latest thought.
    pub fn sign(&mut self, signature: &Value) -> Result<()> {
        let signature = signature.text();
        self.thought(false)?.signature.push_str(&signature);
        self.grow(signature.len())
    }

    pub fn add_call(&mut self, fragment: Fragment<'_>) -> Result<()> {
        let added = self.calls.add(fragment)?;
        self.grow(added)
    }

    /// The figures are running totals, so the latest of each wins.
    pub fn count(&mut self, counts: Counts<'_>) {
        let [input, output, cache_read, cache_write, thinking] = counts.map(|count| count.as_count().map(f64::from));
        let known = self.usage;
        self.usage = Usage {
            input: input.unwrap_or(known.input),
            output: output.unwrap_or(known.output),
            cache_read: cache_read.or(known.cache_read),
            cache_write: cache_write.or(known.cache_write),
            thinking: thinking.or(known.thinking),
        };
    }

    /// `label` is the vendor's word, and for a turn that finished, the stop reason.
    pub fn end(&mut self, ending: Ending, label: Text) {
        // A later `stop` does not take back that the turn was cut off or failed.
        if !label.is_empty() && self.ending.as_ref().is_none_or(|(earlier, _)| *earlier == Ending::Finished) {
            self.ending = Some((ending, label));
        }
    }

    pub fn failure(&self, code: &'static str, message: &str) -> Failure {
        Failure::new(self.endpoint, code, message)
    }

    pub fn cut_off(&self, how: &str) -> Failure {
        Failure::cut_off(self.endpoint, how)
    }

    pub fn reported(&self, report: &Value) -> Failure {
        Failure::reported(self.endpoint, self.call.env, None, report)
    }

    fn deliver(&mut self, channel: Channel, text: &str, sequel: Sequel) -> Result<()> {
        let Some(on_delta) = self.call.on_delta else { return Ok(()) };
        let is_answer = channel == Channel::Answer;
        let held = if is_answer { &mut self.held_answer } else { &mut self.held_reasoning };
        let mut emit = |text: &str| match text.is_empty() {
            true => Ok(()),
            false => on_delta(if is_answer { Delta::Text(text) } else { Delta::Thinking(text) }),
        };
        if self.keys.lets_through(held, text) { emit(text) } else { self.keys.pass(held, text, sequel, &mut emit) }
    }

    pub(super) fn finish(
        mut self,
        outcome: std::result::Result<(), Failure>,
        meta_key: &'static str,
    ) -> std::result::Result<Reply, Failure> {
        let verdict = outcome.and_then(|()| self.stop_reason());
        let is_whole = matches!(&verdict, Ok(reason) if *reason != "max_tokens" && *reason != "content_filter");
        let sequel = if is_whole { Sequel::Nothing } else { Sequel::Lost };
        if !verdict.as_ref().is_err_and(|failure| failure.error.is_stop()) {
            self.deliver(Channel::Reasoning, "", sequel)?;
            self.deliver(Channel::Answer, "", sequel)?;
        }
        match verdict {
            Ok(stop_reason) => self.into_reply(stop_reason, sequel, meta_key),
            Err(mut failure) => {
                // Groq refuses a bad call that its own model made. Another sample may be good.
                failure.is_transient |= failure.error.fields().get("vendorCode").as_str() == Some("tool_use_failed");
                // What a listener has seen cannot be asked for again.
                let is_silent = self.text.is_empty() && self.thoughts.iter().all(|thought| thought.text.is_empty());
                failure.is_transient &= is_silent || self.call.is_unheard;
                Err(failure)
            }
        }
    }

    /// Nothing in the reply meant anything to the reader.
    fn unrecognised(&self) -> Failure {
        let advice = "Check that `baseURL` speaks this provider's format.";
        match self.is_closed {
            true => self.failure("ERR_PROVIDER", &format!("The server's reply held no completion. {advice}")),
            false => {
                let message = format!("No event of the reply was recognised, or it was cut off at its start. {advice}");
                self.failure("ERR_STREAM_CUT_OFF", &message)
            }
        }
    }

    fn stop_reason(&self) -> std::result::Result<Text, Failure> {
        let fail = |message: &str| self.failure("ERR_PROVIDER", message);
        let (has_calls, has_text) = (self.calls.len() > 0, !self.text.is_empty());
        let (ending, label) = match &self.ending {
            Some((ending, label)) => (*ending, label.clone()),
            None if self.is_empty() && self.id.is_none() && IS_FULL_BUILD => return Err(self.unrecognised()),
            None if !self.is_closed => return Err(self.cut_off("the stream ended before the server finished its turn")),
            None if !has_calls && !has_text => return Err(fail("The server's reply held no completion.")),
            None => (Ending::Finished, "stop".into()),
        };
        Ok(match ending {
            Ending::Failed | Ending::Botched => {
                let failure = fail(&format!("The server ended its reply with the finish reason '{label}'."));
                return Err(Failure { is_transient: ending == Ending::Botched, ..failure });
            }
            Ending::TokenLimit if has_calls || !has_text => {
                let place = if has_calls { "inside a tool call" } else { "before any answer" };
                return Err(self.cut_off(&format!("it reached the token limit {place} ('{label}'); raise `maxTokens`")));
            }
            Ending::Filtered if !has_text => {
                return Err(fail(&format!("The server's content filter blocked the reply ('{label}').")));
            }
            Ending::Refused if !has_text => return Err(fail(&format!("The model refused to answer ('{label}')."))),
            Ending::TokenLimit => "max_tokens".into(),
            Ending::Filtered => "content_filter".into(),
            Ending::Refused => "refusal".into(),
            Ending::Finished if has_calls => "tool_use".into(),
            Ending::Finished => label,
        })
    }

    fn into_reply(
        self,
        stop_reason: Text,
        sequel: Sequel,
        meta_key: &'static str,
    ) -> std::result::Result<Reply, Failure> {
        let (endpoint, keys) = (self.endpoint, &self.keys);
        let tagged = |meta: Value| Value::map(vec![(meta_key.into(), meta)]);
        let blocks = self.thoughts.iter().map(|thought| {
            let after = (thought.after != (0, 0)).then(|| vec![thought.after.0, thought.after.1]);
            ThinkingBlock {
                kind: if thought.is_redacted { "redacted_thinking" } else { "thinking" },
                content: keys.mask(&thought.text, sequel),
                signature: Text::copy(&thought.signature).non_empty().map(Name),
                summary: thought.is_summary.then_some(true),
                provider_meta: Some(tagged(thought.meta.with("after", after.into()))),
            }
        });
        let mut reply = Reply {
            input_includes_cache: true,
            answered_by: Value::Absent,
            content: Text::default(),
            raw_thinking: (!self.thoughts.is_empty()).then(|| Value::array(blocks)).into(),
            tool_calls: if stop_reason == "tool_use" { self.calls.finish(&tagged) } else { Default::default() },
            usage: self.usage,
            stop_reason,
            provider_ref: self.id,
        };
        if let Some(json) = keys.mask_json(|| reply.clone().into()) {
            let masked = Value::parse(json.as_bytes()).ok().and_then(|masked| Reply::from_response(&masked).ok());
            reply = masked.ok_or_else(|| Failure::new(endpoint, "ERR_PROVIDER", "The reply holds the API key."))?;
        }
        Ok(Reply { content: keys.mask(&self.text, sequel), ..reply }.with_distinct_call_ids(&*self.call.env.host))
    }
}
