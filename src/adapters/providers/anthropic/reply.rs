//! Reading a message, streamed or whole.

use super::{META_KEY, claude};
use crate::adapters::http::Failure;
use crate::adapters::providers::remote::{Channel, Ending, Fragment, Reader, Turn};
use crate::engine::{Result, Value};

#[derive(Default)]
pub struct Blocks {
    /// The index of the block that the turn's latest thought stands for.
    thought: Option<Option<u32>>,
    /// The indexes of the blocks that call our tools. The vendor's own tools have input too.
    calls: Vec<Option<u32>>,
}

impl Reader for Blocks {
    fn meta_key(&self) -> &'static str {
        META_KEY
    }

    fn read(&mut self, name: &str, event: &Value, turn: &mut Turn<'_>) -> std::result::Result<(), Failure> {
        let index = event.get("index").as_count();
        match event.get("type").as_str().unwrap_or(name) {
            "message_start" => {
                let message = event.get("message");
                let is_repeated = turn.id().is_some() && turn.id() == message.get("id").as_text();
                if !is_repeated && (turn.id().is_some() || !turn.is_empty()) {
                    return Err(turn.cut_off("a second message began before the first had ended").transient());
                }
                if !is_repeated {
                    self.take_message(message, turn)?;
                }
            }
            "content_block_start" => self.take_block(index, event.get("content_block"), turn)?,
            "content_block_delta" => self.take_delta(index, event.get("delta"), turn)?,
            "message_delta" => end(event.get("delta"), event.get("usage"), turn),
            "message_stop" => turn.is_closed = true,
            _ if name.is_empty() => self.take_message(event, turn)?,
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, turn: &mut Turn<'_>) -> Result<()> {
        claude::add_cached_input(turn);
        Ok(())
    }
}

impl Blocks {
    fn take_message(&mut self, message: &Value, turn: &mut Turn<'_>) -> Result<()> {
        turn.identify(message.get("id"));
        turn.say(Channel::Answer, &message.get("content").text())?;
        for (index, block) in (0..).zip(message.get("content").items()) {
            self.take_block(Some(index), block, turn)?;
        }
        end(message, message.get("usage"), turn);
        Ok(())
    }

    fn take_block(&mut self, index: Option<u32>, block: &Value, turn: &mut Turn<'_>) -> Result<()> {
        match &*block.get("type").text() {
            "text" => turn.say(Channel::Answer, &block.get("text").text()),
            kind @ ("thinking" | "redacted_thinking") => {
                self.thought = Some(index);
                turn.thought(true)?.is_redacted = kind != "thinking";
                turn.say(Channel::Reasoning, &block.get("thinking").text())?;
                turn.sign(block.get(if kind == "thinking" { "signature" } else { "data" }))
            }
            "tool_use" => {
                // A streamed call opens with an empty input.
                let input = Some(block.get("input")).filter(|input| **input != object! {}).unwrap_or(&Value::Absent);
                let known = turn.call_count();
                turn.add_call(Fragment {
                    index,
                    id: block.get("id"),
                    name: block.get("name"),
                    arguments: input,
                    meta: None,
                })?;
                self.calls.extend((turn.call_count() > known).then_some(index));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn take_delta(&mut self, index: Option<u32>, delta: &Value, turn: &mut Turn<'_>) -> Result<()> {
        let (thinking, signature) = (delta.get("thinking"), delta.get("signature"));
        if let Some(text) = delta.get("text").as_text() {
            turn.expect_more(Channel::Answer, "text".into(), text);
            turn.say(Channel::Answer, text)
        } else if thinking.is_some() || signature.is_some() {
            let thought = turn.thought(self.thought.replace(index) != Some(index))?;
            // This delta is the whole signature, and not more of it.
            if !signature.text().is_empty() {
                thought.signature.clear();
            }
            if !signature.is_some() {
                turn.expect_more(Channel::Reasoning, "thinking".into(), &thinking.text());
            }
            turn.say(Channel::Reasoning, &thinking.text())?;
            turn.sign(signature)
        } else if self.calls.iter().rev().any(|call| index.is_none() || *call == index) {
            turn.add_call(Fragment::of_arguments(index, delta.get("partial_json")))
        } else {
            Ok(())
        }
    }
}

fn end(outcome: &Value, usage: &Value, turn: &mut Turn<'_>) {
    turn.count([
        usage.get("input_tokens"),
        usage.get("output_tokens"),
        usage.get("cache_read_input_tokens"),
        usage.get("cache_creation_input_tokens"),
        usage.get("output_tokens_details").get("thinking_tokens"),
    ]);
    let label = outcome.get("stop_reason").text();
    match outcome.get("stop_details").get("explanation").text().non_empty() {
        Some(explanation) if label == "refusal" => turn.end(Ending::Refused, explanation),
        _ => claude::end(turn, label),
    }
}
