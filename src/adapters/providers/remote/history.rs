//! The conversation, as codecs need to see it.

use std::rc::Rc;

use xxhash_rust::xxh64::xxh64;

use crate::adapters::model::{Message, Request, ToolCall};
use crate::engine::{Text, Value};
use crate::events::payloads::Role;

const LONGEST_ID: usize = 64;

/// A message in its place.
pub struct Entry {
    pub message: Rc<Message>,
    pub place: usize,
    /// The latest assistant message.
    asker: Option<Rc<Message>>,
}

/// A piece of an assistant message.
pub enum Part<'a> {
    Thought(&'a Value),
    Text(Text),
    Call(Rc<ToolCall>),
}

impl Entry {
    pub fn all_of(request: &Request) -> impl Iterator<Item = Self> {
        let mut asker = None;
        request.messages.iter().enumerate().map(move |(place, message)| {
            if message.role == Role::Assistant {
                asker = Some(message.clone());
            }
            Self { message, place, asker: asker.clone() }
        })
    }

    /// The call that this message answers, with the name and vendor's data that a stored answer may lack.
    pub fn answered(&self) -> Rc<ToolCall> {
        let stated = self.message.answers.clone().unwrap_or_default();
        let made = self.asker.as_ref().and_then(|asker| asker.tool_calls.iter().find(|call| call.id == stated.id));
        made.unwrap_or(stated)
    }

    /// The text of a user message, unless that is blank and attachments can stand alone.
    pub fn user_text(&self) -> Option<Text> {
        let Message { content, attachments, .. } = &*self.message;
        (attachments.items().is_empty() || !content.trim().is_empty()).then(|| visible(content))
    }

    /// The parts in the order in which the model gave them, with only the thoughts that `goes_back` accepts.
    pub fn parts(&self, meta_key: &str, goes_back: &dyn Fn(&Value) -> bool) -> Vec<Part<'_>> {
        let Message { content, tool_calls, thinking_blocks, .. } = &*self.message;
        let (mut parts, mut text_at, mut calls_at) = (Vec::new(), 0, 0);
        let thoughts = thinking_blocks.items().iter().filter(|block| goes_back(block));
        for thought in thoughts.map(Some).chain([None]) {
            let (text_end, calls_end) = thought.map_or((content.len(), tool_calls.len()), |block| {
                block.get("providerMeta").get(meta_key).field("after").unwrap_or_default()
            });
            if let Some(text) = content.get(text_at..text_end).filter(|text| !text.trim().is_empty()) {
                parts.push(Part::Text(Text::copy(text)));
                text_at = text_end;
            }
            parts.extend(tool_calls.iter().take(calls_end).skip(calls_at).map(Part::Call));
            calls_at = calls_at.max(calls_end);
            parts.extend(thought.map(Part::Thought));
        }
        if parts.iter().all(|part| matches!(part, Part::Thought(_))) {
            parts.push(Part::Text(visible(content)));
        }
        parts
    }
}

/// Several vendors refuse a text that is empty or only white space.
pub fn visible(text: &Text) -> Text {
    if text.trim().is_empty() { "(empty)".into() } else { text.clone() }
}

/// An id that every vendor accepts, for a call that another may have named.
pub fn plain_id(id: &Text) -> Text {
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
    match is_plain && (1..=LONGEST_ID).contains(&id.len()) {
        true => id.clone(),
        false => format!("call_{:x}", xxh64(id.as_bytes(), 0)).into(),
    }
}
