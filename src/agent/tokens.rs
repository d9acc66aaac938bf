//! Turning a provider's deltas into events.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use crate::adapters::model::{Delta, check_reply_size};
use crate::adapters::{Report, RunScope};
use crate::engine::{Error, Result, Transcript};
use crate::events::payloads::{StreamThinkingDelta, StreamToken};

pub struct Stream<'a> {
    scope: &'a RunScope,
    iteration: u32,
    /// Nobody may hear the text before middleware has passed it.
    is_held: bool,
    text: Channel,
    thinking: Channel,
    bytes: Cell<usize>,
}

#[derive(Default)]
struct Channel {
    transcript: OnceCell<Rc<Transcript>>,
    count: Cell<u32>,
}

impl<'a> Stream<'a> {
    pub fn new(scope: &'a RunScope, iteration: u32, is_held: bool) -> Self {
        Self { scope, iteration, is_held, text: Channel::default(), thinking: Channel::default(), bytes: Cell::new(0) }
    }

    pub fn take(&self, delta: Delta<'_>) -> Result<()> {
        let (channel, text) = match delta {
            Delta::Text(text) => (&self.text, text),
            Delta::Thinking(text) => (&self.thinking, text),
        };
        self.bytes.set(self.bytes.get() + text.len());
        check_reply_size(self.bytes.get())?;
        if !text.is_empty() && !self.is_held {
            let (iteration, token_index) = (self.iteration, channel.count.replace(channel.count.get() + 1));
            let span = channel.transcript.get_or_init(Rc::default).append(text);
            let content = || span.into();
            match delta {
                Delta::Text(_) => self.scope.emit(|| StreamToken { iteration, token_index, content: content() }),
                Delta::Thinking(_) => {
                    self.scope.emit(|| StreamThinkingDelta { iteration, token_index, content: content() })
                }
            }
        }
        // A listener may have aborted the run, and the tokens that follow may be at hand already.
        self.scope.cancel().check()
    }

    pub fn with_partial_text(&self, error: Error) -> Error {
        let Some(transcript) = self.text.transcript.get().filter(|_| error.is_stop()) else { return error };
        error.with_fields(object! { "partialText": self.scope.env().events.run.scrub(&transcript.text.borrow()) })
    }

    pub fn complete(&self) {
        for transcript in [&self.text, &self.thinking].into_iter().filter_map(|channel| channel.transcript.get()) {
            transcript.is_complete.set(true);
        }
    }
}
