//! Reading a response. Each event of a stream has the shape of a whole one.

use super::META_KEY;
use crate::adapters::http::Failure;
use crate::adapters::providers::remote::{Channel, Ending, Fragment, Reader, Turn};
use crate::engine::{Result, Text, Value};

#[derive(Default)]
pub struct Parts {
    /// Whether more reasoning belongs to the turn's latest thought.
    is_thinking: bool,
}

impl Reader for Parts {
    fn meta_key(&self) -> &'static str {
        META_KEY
    }

    fn varying_keys(&self) -> &'static [&'static str] {
        &["candidatesTokenCount", "totalTokenCount", "thoughtsTokenCount", "tokenCount"]
    }

    fn running_totals(&self) -> Option<fn(&Value, &mut Turn<'_>)> {
        Some(count)
    }

    fn read(&mut self, _: &str, response: &Value, turn: &mut Turn<'_>) -> std::result::Result<(), Failure> {
        turn.identify(response.get("responseId"));
        count(response, turn);
        let block_reason = response.get("promptFeedback").get("blockReason").text();
        if !block_reason.ends_with("_UNSPECIFIED") {
            turn.end(Ending::Filtered, block_reason);
        }
        let is_first = |candidate: &&Value| candidate.get("index").as_count().unwrap_or(0) == 0;
        let Some(candidate) = response.get("candidates").items().iter().find(is_first) else { return Ok(()) };
        let parts = candidate.get("content").get("parts").items();
        for part in parts {
            self.take_part(part, turn)?;
        }
        if let [part] = parts
            && part.entries().all(|(key, _)| key == "text" || key == "thought")
        {
            turn.expect_more(channel_of(part), "text".into(), &part.get("text").text());
        }
        end(candidate.get("finishReason").text(), turn);
        Ok(())
    }

    fn finish(&mut self, turn: &mut Turn<'_>) -> Result<()> {
        // This API leaves reasoning out of the output.
        turn.usage.output += turn.usage.thinking.unwrap_or(0.0);
        Ok(())
    }
}

impl Parts {
    fn take_part(&mut self, part: &Value, turn: &mut Turn<'_>) -> Result<()> {
        let (call, signature) = (part.get("functionCall"), part.get("thoughtSignature"));
        let (channel, is_signed) = (channel_of(part), !signature.text().is_empty());
        let is_thought = channel == Channel::Reasoning;
        let was_thinking = std::mem::replace(&mut self.is_thinking, is_thought && !is_signed && !call.is_some());
        if call.is_some() {
            let (id, signature) = (call.get("id").text().non_empty(), is_signed.then(|| signature.text().to_name()));
            let meta = (id.is_some() || is_signed).then(|| object! { "id": id, "thoughtSignature": signature });
            let index = Some(turn.call_count() as u32);
            return turn.add_call(Fragment {
                index,
                id: call.get("id"),
                name: call.get("name"),
                arguments: call.get("args"),
                meta,
            });
        }
        if is_thought {
            turn.thought(!was_thinking)?.is_summary = true;
        }
        turn.say(channel, &part.get("text").text())?;
        if is_signed {
            turn.thought(!is_thought)?;
            turn.sign(signature)?;
        }
        Ok(())
    }
}

fn channel_of(part: &Value) -> Channel {
    if part.get("thought").is_true() { Channel::Reasoning } else { Channel::Answer }
}

fn count(response: &Value, turn: &mut Turn<'_>) {
    let usage = response.get("usageMetadata");
    // What the vendor's own tools give the model is input too, and is counted apart.
    let from_tools = usage.get("toolUsePromptTokenCount").as_number().unwrap_or(0.0);
    turn.count([
        &usage.get("promptTokenCount").as_number().map(|prompt| prompt + from_tools).into(),
        usage.get("candidatesTokenCount"),
        usage.get("cachedContentTokenCount"),
        &Value::Absent,
        usage.get("thoughtsTokenCount"),
    ]);
}

fn end(label: Text, turn: &mut Turn<'_>) {
    const FAULTS: [&str; 10] = [
        "SAFETY",
        "RECITATION",
        "PROHIBITED",
        "BLOCKLIST",
        "SPII",
        "LANGUAGE",
        "OTHER",
        "TOO_MANY",
        "MISSING",
        "NO_IMAGE",
    ];
    let ending = match &*label {
        "FINISH_REASON_UNSPECIFIED" => return,
        "STOP" => return turn.end(Ending::Finished, "stop".into()),
        "MAX_TOKENS" | "CONTINUATION" => Ending::TokenLimit,
        _ if label.starts_with("MALFORMED") || label == "UNEXPECTED_TOOL_CALL" => Ending::Botched,
        _ if FAULTS.iter().any(|fault| label.contains(fault)) => Ending::Failed,
        _ => Ending::Finished,
    };
    turn.end(ending, label);
}
