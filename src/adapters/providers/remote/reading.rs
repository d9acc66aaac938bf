//! From a response's payloads to a reply: lenient about their shape, strict about their being complete.

use super::{Channel, Reader, Turn};
use crate::adapters::http::{Decoder, Failure, Framer, Template};
use crate::adapters::model::Reply;
use crate::engine::{Text, Value};

pub struct Reading<'a> {
    turn: Turn<'a>,
    reader: Box<dyn Reader>,
    template: Template,
    template_channel: Channel,
    has_running_totals: bool,
    /// The last event that the template read, if its running totals are still to be taken.
    skimmed: String,
}

impl Decoder for Reading<'_> {
    fn event(&mut self, name: &str, data: &str) -> Result<bool, Failure> {
        if let Some(text) = self.template.text_of(data).filter(|_| name != "error") {
            self.turn.say(self.template_channel, &text)?;
            if self.has_running_totals {
                self.skimmed.clear();
                self.skimmed.push_str(data);
            }
        } else if name == "error" {
            return Err(self.turn.reported(&Value::parse(data.as_bytes()).unwrap_or_else(|_| Text::copy(data).into())));
        } else if data == "[DONE]" {
            self.turn.is_closed = true;
        } else if data.starts_with('{') || name == "message" {
            self.take_skimmed();
            self.take(name, &self.parse(data.as_bytes())?)?;
            self.template = Template::default();
            if let Some((channel, key, text)) = self.turn.plain_delta.take()
                && let Some(template) = Template::learn(data, &text, &key, self.reader.varying_keys())
            {
                (self.template, self.template_channel) = (template, channel);
            }
        }
        Ok(self.turn.is_closed)
    }

    fn document(&mut self, body: &[u8]) -> Result<(), Failure> {
        self.turn.is_closed = true;
        match self.parse(body)? {
            Value::Array(payloads) => payloads.iter().try_for_each(|payload| self.take("", payload)),
            payload => self.take("", &payload),
        }
    }

    fn is_finished(&self) -> bool {
        self.turn.has_ended()
    }

    fn framer(&self, first: u8) -> Option<Box<dyn Framer>> {
        self.reader.framer(first)
    }
}

impl<'a> Reading<'a> {
    pub fn new(turn: Turn<'a>, reader: Box<dyn Reader>) -> Self {
        let (template, skimmed, has_running_totals) =
            (Template::default(), String::new(), reader.running_totals().is_some());
        Self { turn, reader, template, template_channel: Channel::Answer, has_running_totals, skimmed }
    }

    fn parse(&self, source: &[u8]) -> Result<Value, Failure> {
        Value::parse(source).map_err(|cause| {
            self.turn.failure("ERR_MALFORMED_REPLY", &format!("The server sent something that is not JSON ({cause})."))
        })
    }

    fn take(&mut self, name: &str, payload: &Value) -> Result<(), Failure> {
        let error = payload.get("error");
        let is_labelled = ["object", "type"].iter().any(|label| payload.get(label).as_str() == Some("error"));
        if is_labelled || error.is_object() || !error.items().is_empty() || !error.text().is_empty() {
            return Err(self.turn.reported(payload));
        }
        self.reader.read(name, payload, &mut self.turn)
    }

    fn take_skimmed(&mut self) {
        if let Some(read_totals) = self.reader.running_totals().filter(|_| !self.skimmed.is_empty()) {
            read_totals(&Value::parse(self.skimmed.as_bytes()).unwrap_or_default(), &mut self.turn);
            self.skimmed.clear();
        }
    }

    /// The reply, given how the exchange went.
    pub fn finish(mut self, outcome: Result<(), Failure>) -> Result<Reply, Failure> {
        self.take_skimmed();
        let outcome = outcome.and_then(|()| Ok(self.reader.finish(&mut self.turn)?));
        self.turn.finish(outcome, self.reader.meta_key())
    }
}
