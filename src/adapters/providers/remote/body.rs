//! Writing a request's JSON, in which each message and tool is encoded once however many requests repeat it.

use super::{Ask, Entry, visible};
use crate::adapters::Tool;
use crate::adapters::model::Request;
use crate::engine::{Text, Value};
use crate::events::payloads::Role;

/// A comma follows each field and item, until its container is closed.
pub struct Body(Vec<u8>);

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

    /// Writes the conversation for a format in which two sides alternate, the user first. Neighbouring messages
    /// of one side share a turn. `openings` start a turn of the user and of the model, up to its list of parts.
    pub fn push_turns(
        &mut self,
        request: &Request,
        openings: [&str; 2],
        text_part: fn(Text) -> Value,
        push_parts: &mut dyn FnMut(&mut Self, &Entry),
    ) {
        let [user, model] = openings;
        self.open(user);
        if request.messages.get(0).is_none_or(|first| first.role == Role::Assistant) {
            self.push(&text_part(visible(&Text::default())));
        }
        let mut was_model = false;
        for entry in Entry::all_of(request) {
            let is_model = entry.message.role == Role::Assistant;
            if is_model != std::mem::replace(&mut was_model, is_model) {
                self.close("]}");
                self.open(if is_model { model } else { user });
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
    let kept = ours.entries().filter(|(key, _)| theirs.get(key).is_absent()).map(|(key, value)| (key, value.clone()));
    let added = theirs.entries().filter(|(_, value)| value.is_some()).map(|(key, value)| {
        let own = ours.get(&key);
        let joins = own.is_object() && value.is_object() && value.get("type").is_absent();
        (key, if joins { merged(own, value) } else { value.clone() })
    });
    Value::map(kept.chain(added).collect())
}
