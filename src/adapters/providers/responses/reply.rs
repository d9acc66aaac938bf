//! Reading a response. Its text streams in deltas; all else is taken from the finished items.

use super::META_KEY;
use crate::adapters::http::Failure;
use crate::adapters::providers::remote::{Channel, Ending, Fragment, Reader, Turn};
use crate::engine::{Result, Text, Value};

const MAX_ITEMS: usize = 8192;

#[derive(Default)]
pub struct Items {
    items: Vec<Item>,
    phase: Value,
    is_refusal: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Message,
    Reasoning,
    Call,
}

struct Item {
    kind: Kind,
    index: Option<u32>,
    /// What the server last said of it.
    stated: Value,
    /// Where its text starts in the turn's, or which of the turn's thoughts it is.
    place: usize,
    arguments: String,
    is_done: bool,
}

impl Reader for Items {
    fn meta_key(&self) -> &'static str {
        META_KEY
    }

    fn varying_keys(&self) -> &'static [&'static str] {
        &["sequence_number", "obfuscation", "item_id"]
    }

    fn read(&mut self, name: &str, event: &Value, turn: &mut Turn<'_>) -> std::result::Result<(), Failure> {
        turn.identify(event.get("response").get("id"));
        let (delta, item) = (event.get("delta").text(), event.get("item"));
        match event.get("type").as_str().unwrap_or(name).strip_prefix("response.").unwrap_or_default() {
            kind @ ("output_text.delta" | "refusal.delta") => {
                self.is_refusal |= kind == "refusal.delta";
                self.find(Kind::Message, event, turn)?;
                turn.say(Channel::Answer, &delta)?;
                turn.expect_more(Channel::Answer, "delta".into(), &delta);
            }
            "reasoning_summary_text.delta" | "reasoning_text.delta" => {
                self.find(Kind::Reasoning, event, turn)?;
                turn.say(Channel::Reasoning, &delta)?;
                turn.expect_more(Channel::Reasoning, "delta".into(), &delta);
            }
            "reasoning_summary_part.added" if event.get("summary_index").as_count() > Some(0) => {
                turn.say(Channel::Reasoning, "\n\n")?;
            }
            "function_call_arguments.delta" => {
                turn.grow(delta.len())?;
                let at = self.find(Kind::Call, event, turn)?;
                self.items.get_mut(at).into_iter().for_each(|call| call.arguments.push_str(&delta));
            }
            "function_call_arguments.done" => {
                let at = self.find(Kind::Call, event, turn)?;
                self.restate(
                    at,
                    &object! { "arguments": event.get("arguments"), "name": event.get("name") },
                    false,
                    turn,
                )?;
            }
            stage @ ("output_item.added" | "output_item.done") => {
                let Some(kind) = kind_of(item) else { return Ok(()) };
                let (is_done, index) = (stage == "output_item.done", event.get("output_index").as_count());
                let at = match self.position(kind, event).filter(|at| self.is_same(*at, item, is_done, index)) {
                    Some(at) => at,
                    None => self.open(kind, index, turn)?,
                };
                self.restate(at, item, is_done, turn)?;
            }
            status @ ("completed" | "incomplete" | "failed") => self.end(event.get("response"), status, turn)?,
            _ if name.is_empty() && event.get("type").is_absent() => self.end(event, "", turn)?,
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, turn: &mut Turn<'_>) -> Result<()> {
        for (at, call) in (0..).zip(&self.items).filter(|(_, item)| item.kind == Kind::Call) {
            let stated = &call.stated;
            let streamed = Value::from(Text::copy(&call.arguments));
            turn.add_call(Fragment {
                index: Some(at),
                id: Some(stated.get("call_id")).filter(|id| id.is_some()).unwrap_or(stated.get("id")),
                name: stated.get("name"),
                arguments: Some(stated.get("arguments")).filter(|said| said.is_some()).unwrap_or(&streamed),
                meta: Some(object! { "id": stated.get("id"), "phase": &self.phase }),
            })?;
            if stated.get("status").as_str() == Some("incomplete") && turn.has_ended() {
                turn.end(Ending::TokenLimit, "incomplete".into());
            }
        }
        if self.is_refusal && turn.has_ended() {
            turn.end(Ending::Refused, "refusal".into());
        }
        Ok(())
    }
}

impl Items {
    /// The item that an event is about. Some servers give no index, and some change the id on every event.
    fn position(&self, kind: Kind, event: &Value) -> Option<usize> {
        let last = |test: &dyn Fn(&Item) -> bool| self.items.iter().rposition(|item| item.kind == kind && test(item));
        if let Some(index) = event.get("output_index").as_count() {
            return last(&|item| item.index.is_none_or(|own| own == index));
        }
        let ids = [event.get("item_id"), event.get("item").get("call_id"), event.get("item").get("id")];
        let is_named = |item: &Item| {
            let own = [item.stated.get("id"), item.stated.get("call_id")];
            ids.iter().any(|id| id.is_some() && own.contains(id))
        };
        last(&is_named).or_else(|| last(&|item| !item.is_done))
    }

    /// Whether `stated` is more news of the item at `at`, and not the next item.
    fn is_same(&self, at: usize, stated: &Value, is_done: bool, index: Option<u32>) -> bool {
        let Some(item) = self.items.get(at) else { return false };
        let (known, given) = (item.stated.get("call_id"), stated.get("call_id"));
        if known.is_some() && given.is_some() {
            known == given
        } else {
            is_done || (index.is_some() && item.index == index)
        }
    }

    fn find(&mut self, kind: Kind, event: &Value, turn: &mut Turn<'_>) -> Result<usize> {
        self.position(kind, event).map_or_else(|| self.open(kind, event.get("output_index").as_count(), turn), Ok)
    }

    fn open(&mut self, kind: Kind, index: Option<u32>, turn: &mut Turn<'_>) -> Result<usize> {
        if self.items.len() >= MAX_ITEMS {
            return Err(error!("ERR_LIMIT", "The model's reply has more than {MAX_ITEMS} items."));
        }
        let place = if kind == Kind::Reasoning { turn.thoughts.len() } else { turn.text().len() };
        if kind == Kind::Reasoning {
            // The calls reach the turn only at its end.
            turn.thought(true)?.after.1 = self.items.iter().filter(|item| item.kind == Kind::Call).count();
        }
        self.items.push(Item { kind, index, stated: object! {}, place, arguments: String::new(), is_done: false });
        Ok(self.items.len() - 1)
    }

    /// Takes what the server says of an item. Once that is done, any text that did not come in deltas is delivered.
    fn restate(&mut self, at: usize, stated: &Value, is_done: bool, turn: &mut Turn<'_>) -> Result<()> {
        let Some(item) = self.items.get_mut(at).filter(|item| !item.is_done) else { return Ok(()) };
        item.is_done = is_done;
        for key in ["id", "call_id", "name", "arguments", "status"] {
            // An item that has only begun may hold the start of its arguments.
            let is_early = key == "arguments" && !is_done && stated.get("type").is_some();
            if let Some(field) = stated.get(key).if_some().filter(|field| field.as_str() != Some("") && !is_early) {
                // Some servers give the arguments as an object. As text, it takes no more memory than is counted.
                let field = if field.is_object() || !field.items().is_empty() { field.to_json().into() } else { field };
                turn.grow(field.text().len())?;
                item.stated = item.stated.with(key, field);
            }
        }
        let (summary, content) = (stated.get("summary"), stated.get("content"));
        match item.kind {
            Kind::Message => {
                self.phase = stated.get("phase").if_some().unwrap_or(self.phase.clone());
                self.is_refusal |= content.items().iter().any(|part| part.get("refusal").is_some());
                let whole = joined(content, "");
                let rest = turn.text().get(item.place..).and_then(|streamed| whole.strip_prefix(streamed));
                turn.say(Channel::Answer, rest.filter(|_| is_done).unwrap_or_default())
            }
            Kind::Reasoning if is_done => {
                let (has_content, is_latest) = (!content.items().is_empty(), item.place + 1 == turn.thoughts.len());
                let Some(thought) = turn.thoughts.get_mut(item.place) else { return Ok(()) };
                thought.signature = stated.get("encrypted_content").text().to_string();
                thought.is_summary = !has_content;
                thought.meta = object! { "id": stated.get("id"), "summary": summary.if_some(), "content": has_content.then_some(content) };
                let whole = if has_content { joined(content, "") } else { joined(summary, "\n\n") };
                let rest = whole.strip_prefix(&*thought.text).filter(|_| is_latest).unwrap_or_default();
                turn.grow(stated.to_json().len())?;
                turn.say(Channel::Reasoning, rest)
            }
            _ => Ok(()),
        }
    }

    /// Takes a whole response: all that there is, or the end of a stream, which repeats its items.
    fn end(&mut self, response: &Value, event: &str, turn: &mut Turn<'_>) -> std::result::Result<(), Failure> {
        if response.get("error").is_some() {
            return Err(turn.reported(response));
        }
        turn.identify(response.get("id"));
        turn.is_closed = true;
        // Ids and positions differ from those of the stream on some servers. The order within a kind does not.
        let mut next = [0; 3];
        for stated in response.get("output").items() {
            let Some(kind) = kind_of(stated) else { continue };
            let Some(from) = next.get_mut(kind as usize) else { continue };
            let at = match self.items.iter().skip(*from).position(|item| item.kind == kind) {
                Some(offset) => *from + offset,
                None => self.open(kind, None, turn)?,
            };
            *from = at + 1;
            self.restate(at, stated, true, turn)?;
        }
        let (usage, reason) = (response.get("usage"), response.get("incomplete_details").get("reason").text());
        let input = usage.get("input_tokens_details");
        turn.count([
            usage.get("input_tokens"),
            usage.get("output_tokens"),
            input.get("cached_tokens"),
            input.get("cache_write_tokens"),
            usage.get("output_tokens_details").get("reasoning_tokens"),
        ]);
        let status = response.get("status").as_str().filter(|_| matches!(event, "" | "completed")).unwrap_or(event);
        match status {
            "completed" => turn.end(Ending::Finished, "stop".into()),
            "incomplete" if reason == "content_filter" => turn.end(Ending::Filtered, reason),
            "incomplete" => turn.end(Ending::TokenLimit, reason.non_empty().unwrap_or("incomplete".into())),
            other => turn.end(Ending::Failed, Text::copy(other)),
        }
        Ok(())
    }
}

fn kind_of(item: &Value) -> Option<Kind> {
    match item.get("type").as_str()? {
        "message" => Some(Kind::Message),
        "reasoning" => Some(Kind::Reasoning),
        "function_call" => Some(Kind::Call),
        _ => None,
    }
}

fn joined(parts: &Value, separator: &str) -> String {
    let texts = parts.items().iter().filter_map(|part| part.get("text").as_str().or(part.get("refusal").as_str()));
    parts.as_str().map_or_else(|| texts.collect::<Vec<_>>().join(separator), String::from)
}
