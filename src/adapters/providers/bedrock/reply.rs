//! Reading a reply, streamed or whole.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::META_KEY;
use super::frames::Frames;
use crate::adapters::http::{Failure, Framer};
use crate::adapters::providers::anthropic::claude;
use crate::adapters::providers::remote::{Channel, Fragment, Reader, Turn};
use crate::engine::{Result, Text, Value};

#[derive(Default)]
pub struct Blocks {
    /// The index of the block that the turn's latest thought stands for.
    thought: Option<Option<u32>>,
    /// The index of the latest block that calls a tool of the vendor's own, which the vendor runs itself.
    vendor_call: Option<Option<u32>>,
}

impl Reader for Blocks {
    fn meta_key(&self) -> &'static str {
        META_KEY
    }

    fn varying_keys(&self) -> &'static [&'static str] {
        &["p"]
    }

    /// A frame starts with its length, and is shorter than 16 MiB.
    fn framer(&self, first: u8) -> Option<Box<dyn Framer>> {
        (first == 0).then(|| Box::new(Frames::new()) as _)
    }

    fn read(&mut self, name: &str, event: &Value, turn: &mut Turn<'_>) -> std::result::Result<(), Failure> {
        let (index, delta) = (event.get("contentBlockIndex").as_count(), event.get("delta"));
        self.take_block(index, event.get("start"), turn)?;
        self.take_block(index, delta, turn)?;
        for (index, block) in (0..).zip(event.get("output").get("message").get("content").items()) {
            self.take_block(Some(index), block, turn)?;
        }
        for (channel, holder) in [(Channel::Answer, delta), (Channel::Reasoning, delta.get("reasoningContent"))] {
            if let (Some(text), 1, 1) =
                (holder.get("text").as_text(), holder.entries().count(), delta.entries().count())
            {
                turn.expect_more(channel, "text".into(), text);
            }
        }
        let usage = event.get("usage");
        turn.count([
            usage.get("inputTokens"),
            usage.get("outputTokens"),
            usage.get("cacheReadInputTokens"),
            usage.get("cacheWriteInputTokens"),
            &Value::Absent,
        ]);
        claude::end(turn, event.get("stopReason").text());
        turn.is_closed |= name == "metadata" && turn.has_ended();
        Ok(())
    }

    fn finish(&mut self, turn: &mut Turn<'_>) -> Result<()> {
        claude::add_cached_input(turn);
        Ok(())
    }
}

impl Blocks {
    /// Takes a whole block, its start or a delta, which have the same fields.
    fn take_block(&mut self, index: Option<u32>, block: &Value, turn: &mut Turn<'_>) -> Result<()> {
        let (reasoning, call) = (block.get("reasoningContent"), block.get("toolUse"));
        if reasoning.is_some() {
            let said = Some(reasoning.get("reasoningText")).filter(|whole| whole.is_some()).unwrap_or(reasoning);
            let redacted = reasoning.get("redactedContent");
            turn.thought(self.thought.replace(index) != Some(index))?.is_redacted |= redacted.is_some();
            turn.say(Channel::Reasoning, &said.get("text").text())?;
            if redacted.is_some() { add_bytes(&redacted.text(), turn)? } else { turn.sign(said.get("signature"))? }
        }
        if call.get("name").is_some() {
            self.vendor_call = (call.get("type").as_str() == Some("server_tool_use")).then_some(index);
        }
        if call.is_some() && self.vendor_call != Some(index) {
            let (id, name) = (call.get("toolUseId"), call.get("name"));
            turn.add_call(Fragment { index, id, name, arguments: call.get("input"), meta: None })?;
        }
        let cited = block.get("citationsContent").get("content").items();
        [block].into_iter().chain(cited).try_for_each(|part| turn.say(Channel::Answer, &part.get("text").text()))
    }
}

/// Each delta of redacted reasoning is base64 by itself, so the padding of the last must go before more is added.
fn add_bytes(encoded: &Text, turn: &mut Turn<'_>) -> Result<()> {
    let earlier = &mut turn.thought(false)?.signature;
    let last_group = earlier.len().saturating_sub(4);
    let padded = earlier.get(last_group..).filter(|group| group.ends_with('='));
    let Some((Ok(last), Ok(more))) = padded.map(|group| (STANDARD.decode(group), STANDARD.decode(&**encoded))) else {
        return turn.sign(&encoded.into());
    };
    earlier.truncate(last_group);
    turn.sign(&STANDARD.encode([last, more].concat()).into())
}
