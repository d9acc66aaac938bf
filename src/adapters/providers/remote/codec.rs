//! What a wire format has to say for itself.

use super::{Attachment, Turn};
use crate::adapters::http::{Endpoint, Failure, Framer, HttpRequest};
use crate::adapters::model::Request;
use crate::adapters::{Env, Tool};
use crate::engine::{Derived, Error, Pending, Result, Text, Value};

pub trait Codec {
    fn body(&self, ask: &Ask<'_>) -> Result<Vec<u8>>;

    fn reader(&self) -> Box<dyn Reader>;

    /// The error says what the format takes instead.
    fn check_attachment(&self, attachment: &Attachment) -> std::result::Result<(), &'static str>;

    /// The fields on which servers or models disagree. See [`Quirks`].
    fn disputed_fields(&self) -> &'static [&'static str] {
        &[]
    }

    /// Completes a request whose URL or headers depend on what is asked. Gives the secrets that it used.
    fn address<'a>(&'a self, _: &'a Ask<'a>, _: &'a Env, _: &'a mut HttpRequest) -> Option<Pending<'a, Vec<Text>>> {
        None
    }

    /// The secrets that are known before any call, other than the endpoint's.
    fn secrets(&self) -> Vec<Text> {
        Vec::new()
    }
}

/// Reads the payloads of one reply. Errors that have the usual shapes never reach it.
pub trait Reader {
    /// The key under which the format keeps its own data in a `providerMeta`.
    fn meta_key(&self) -> &'static str;

    /// Takes one event, or a whole reply, whose `name` is empty.
    fn read(&mut self, name: &str, payload: &Value, turn: &mut Turn<'_>) -> std::result::Result<(), Failure>;

    /// The keys whose values differ from one text delta to the next, and may go unread.
    fn varying_keys(&self) -> &'static [&'static str] {
        &[]
    }

    /// For a format whose text deltas carry running totals: how to read them from the last of a run of deltas.
    fn running_totals(&self) -> Option<fn(&Value, &mut Turn<'_>)> {
        None
    }

    /// The framing of a body that starts with this byte, if it is neither one JSON document nor server-sent events.
    fn framer(&self, _first: u8) -> Option<Box<dyn Framer>> {
        None
    }

    /// Called once, after the last payload.
    fn finish(&mut self, _turn: &mut Turn<'_>) -> Result<()> {
        Ok(())
    }
}

/// A request, with the provider's defaults filled in.
pub struct Ask<'a> {
    pub request: &'a Request,
    pub endpoint: &'a Endpoint,
    pub model: &'a Text,
    pub max_tokens: Option<u32>,
    pub streams: bool,
    pub extra_body: &'a Value,
    pub quirks: Quirks,
}

impl Ask<'_> {
    /// The stop sequences as a list, or nothing.
    pub fn stop(&self) -> Option<Value> {
        let stop = &self.request.stop;
        stop.as_text().map(|lone| Value::array([lone])).or_else(|| (!stop.items().is_empty()).then(|| stop.clone()))
    }

    pub fn output_schema(&self) -> Option<Value> {
        self.request.output_schema.clone().map(|schema| Derived::Json(schema).resolve())
    }

    /// Whether tools are declared, and none may be called.
    pub fn forbids_tools(&self) -> bool {
        self.request.must_answer && !self.request.tools.is_empty()
    }

    pub fn refuse(&self, what: &str) -> Error {
        let provider = &self.endpoint.provider;
        error!("ERR_UNSUPPORTED_OPTION", "[{provider}] This provider cannot take {what}.")
            .with_fields(object! { "provider": provider.to_name() })
    }
}

/// Which of a codec's disputed fields the server has named when it refused a request.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Quirks(u8);

impl Quirks {
    /// Whether it named the field at this place in [`Codec::disputed_fields`].
    pub fn has(self, place: u8) -> bool {
        self.0 >> place & 1 == 1
    }

    /// The quirks to try next, if `failure` names a new one.
    pub(super) fn learn(self, fields: &[&str], failure: &Failure) -> Option<Self> {
        let (message, param) = (failure.error.message(), failure.error.fields().get("param").text());
        let named = fields
            .iter()
            .rfold(0, |named, field| named << 1 | u8::from(message.contains(field) || param.contains(field)));
        Some(Self(self.0 | named)).filter(|learnt| matches!(failure.status, Some(400 | 422)) && *learnt != self)
    }
}

/// For the formats that have levels where others have a number of tokens.
pub fn effort(budget: f64) -> &'static str {
    match budget {
        ..=2048.0 => "low",
        ..=16384.0 => "medium",
        _ => "high",
    }
}

/// Vendors refuse a tool whose schema is not an object with properties.
pub fn object_schema(tool: &Tool) -> Value {
    let mut schema = tool.input_schema().clone();
    for (key, default) in [("type", Value::from("object")), ("properties", object! {})] {
        if schema.get(key).is_absent() {
            schema = schema.with(key, default);
        }
    }
    schema
}

/// `text` as one segment of a URL's path.
pub fn percent_encoded(text: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}
