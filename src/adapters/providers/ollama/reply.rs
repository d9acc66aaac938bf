//! Reading a reply. Each line of a stream has the shape of a whole one.

use super::META_KEY;
use super::lines::Lines;
use crate::adapters::http::{Failure, Framer};
use crate::adapters::providers::remote::{Channel, Ending, Fragment, Reader, Turn};
use crate::engine::Value;

pub struct Messages;

impl Reader for Messages {
    fn meta_key(&self) -> &'static str {
        META_KEY
    }

    fn varying_keys(&self) -> &'static [&'static str] {
        &["created_at"]
    }

    fn framer(&self, first: u8) -> Option<Box<dyn Framer>> {
        (first == b'{').then(|| Box::<Lines>::default() as _)
    }

    fn read(&mut self, _: &str, line: &Value, turn: &mut Turn<'_>) -> Result<(), Failure> {
        let message = line.get("message");
        let (thinking, content, calls) =
            (message.get("thinking").text(), message.get("content").text(), message.get("tool_calls").items());
        turn.say(Channel::Reasoning, &thinking)?;
        turn.say(Channel::Answer, &content)?;
        for call in calls {
            let (index, function) = (Some(turn.call_count() as u32), call.get("function"));
            let (name, arguments) = (function.get("name"), function.get("arguments"));
            turn.add_call(Fragment { index, id: call.get("id"), name, arguments, meta: None })?;
        }
        if line.get("done").is_true() {
            let none = &Value::Absent;
            turn.count([line.get("prompt_eval_count"), line.get("eval_count"), none, none, none]);
            let label = line.get("done_reason").text().non_empty().unwrap_or("stop".into());
            let ending = match &*label {
                "length" => Ending::TokenLimit,
                // The server only loaded or unloaded the model.
                "load" | "unload" => Ending::Failed,
                _ => Ending::Finished,
            };
            turn.end(ending, label);
            turn.is_closed = true;
        } else if calls.is_empty() && thinking.is_empty() {
            turn.expect_more(Channel::Answer, "content".into(), &content);
        } else if calls.is_empty() && content.is_empty() {
            turn.expect_more(Channel::Reasoning, "thinking".into(), &thinking);
        }
        Ok(())
    }
}
