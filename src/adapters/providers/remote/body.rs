//! Writing a request's JSON, in which each message and tool is encoded once however many requests repeat it.

use super::{Ask, Entry, visible};
use crate::adapters::Tool;
use crate::adapters::model::Request;
use crate::engine::{Text, Value};
use crate::events::payloads::Role;

/// A comma follows each field and item, until its container is closed.
pub struct Body(Vec<u8>);

/// How a format writes the turns of a conversation.
pub struct Turns {
    /// The start of a turn, up to its list of parts.
    pub user: &'static str,
    pub model: &'static str,
    pub text_part: fn(Text) -> Value,
    /// Tool results share no turn with the user's words.
    pub results_stand_alone: bool,
}

impl Body {
    /// Starts with `settings`, over which the user's extra fields win.
    pub fn new(ask: &Ask<'_>, settings: &Value) -> Self {
        let mut json = Vec::new();
        merged(settings, ask.extra_body).write_json(&mut json);
        json.pop();
        if json.len() > 1 {
            json.push(b',');
        }
        Self(json)
    }

    /// Writes the start of a container, such as `"tools":[`.
    pub fn open(&mut self, json: &str) {
        self.0.extend_from_slice(json.as_bytes());
    }

    pub fn close(&mut self, brackets: &str) {
        self.0.pop_if(|last| *last == b',');
        self.open(brackets);
        self.0.push(b',');
    }

    pub fn push(&mut self, item: &Value) {
        item.write_json(&mut self.0);
        self.0.push(b',');
    }

    pub fn push_tool(&mut self, tool: &Tool, format: &'static str, encode: fn(&Tool) -> Value) {
        tool.encoded.write(format, &mut self.0, &|| encode(tool));
        self.0.push(b',');
    }

    /// Writes the items that stand for a message, of which there is at least one. With a `format`, they are
    /// kept under that name, and must depend on nothing but it and the message.
    pub fn push_message(&mut self, entry: &Entry, format: Option<&'static str>, encode: &dyn Fn(&Entry) -> Vec<Value>) {
        let (start, message) = (self.0.len(), &entry.message);
        let items = || Value::Array(encode(entry).into());
        // An attachment is too large to keep a second time.
        match format.filter(|_| message.attachments.items().is_empty()) {
            Some(format) => message.encoded.write(format, &mut self.0, &items),
            None => items().write_json(&mut self.0),
        }
        // The items join the list that is open, so their own brackets go.
        self.0.get_mut(start).into_iter().for_each(|bracket| *bracket = b' ');
        self.0.pop();
        self.0.push(b',');
    }

    /// Writes the conversation for a format in which two sides take turns, the user first. Neighbouring messages
    /// of one side share a turn.
    pub fn push_turns(&mut self, request: &Request, turns: &Turns, push_parts: &mut dyn FnMut(&mut Self, &Entry)) {
        self.open(turns.user);
        let mut side = Role::User;
        if request.messages.get(0).is_none_or(|first| first.role != Role::User) {
            self.push(&(turns.text_part)(visible(&Text::default())));
        }
        for entry in Entry::all_of(request) {
            let role = entry.message.role;
            let next = if role == Role::Tool && !turns.results_stand_alone { Role::User } else { role };
            if next != std::mem::replace(&mut side, next) {
                self.close("]}");
                self.open(if next == Role::Assistant { turns.model } else { turns.user });
            }
            push_parts(self, &entry);
        }
        self.close("]}");
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.close("}");
        self.0.pop();
        self.0
    }
}

/// `null` removes a field. An object that names its `type` is one of several kinds, so it replaces ours whole.
fn merged(ours: &Value, theirs: &Value) -> Value {
    let mut fields = Vec::new();
    for (key, value) in ours.entries() {
        if theirs.get(&key).is_absent() {
            fields.push((key, value.clone()));
        }
    }
    for (key, value) in theirs.entries() {
        let own = ours.get(&key);
        if own.is_object() && value.is_object() && value.get("type").is_absent() {
            fields.push((key, merged(own, value)));
        } else if value.is_some() {
            fields.push((key, value.clone()));
        }
    }
    Value::map(fields)
}
