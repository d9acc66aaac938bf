//! Where a provider's requests go, and with which key.

use super::HttpRequest;
use crate::adapters::Env;
use crate::engine::{HostSlot, Result, Text, Value};

const DEFAULT_TIMEOUT_MS: f64 = 600_000.0;
const DEFAULT_MAX_RETRIES: u32 = 2;

definitions! {
    /// The options that all HTTP providers share.
    #[derive(Default)]
    EndpointDefinition {
        base_url: Option<Text>,
        api_key: Option<Text>,
        /// A function that gives the key, called for each request.
        api_key_source: Option<HostSlot>,
        headers: Vec<(Text, Text)>,
        fetch: Option<HostSlot>,
        max_retries: Option<u32>,
        timeout_ms: Option<f64>,
    }
}

pub struct Endpoint {
    pub provider: Text,
    url: Text,
    definition: EndpointDefinition,
}

impl Endpoint {
    /// A base URL may end in a slash, end in `path` already, or have a query.
    pub fn new(provider: Text, default_base: &str, path: &str, definition: EndpointDefinition) -> Self {
        let base = definition.base_url.as_deref().unwrap_or(default_base).trim();
        let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        let base = base.trim_end_matches('/');
        let url = [base.strip_suffix(path).unwrap_or(base), path, query].concat().into();
        Self { provider, url, definition }
    }

    /// Whether requests go to the vendor itself.
    pub fn is_default(&self) -> bool {
        self.definition.base_url.is_none()
    }

    /// The URL for messages. It leaves out the query, which can hold a key.
    pub fn shown_url(&self) -> &str {
        self.url.split('?').next().unwrap_or_default()
    }

    /// The URL with more path, and with `parameter` if that is not empty.
    pub fn url_to(&self, path: &str, parameter: &str) -> Text {
        let own = self.url.split_once('?').unwrap_or_default().1;
        let query = [own, parameter].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("&");
        [self.shown_url(), path, if query.is_empty() { "" } else { "?" }, &query].concat().into()
    }

    pub fn timeout_ms(&self) -> f64 {
        self.definition.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS)
    }

    pub fn max_retries(&self) -> u32 {
        self.definition.max_retries.unwrap_or(DEFAULT_MAX_RETRIES)
    }

    /// The fixed key, and any header or query parameter whose name says that it holds one.
    pub fn secrets(&self) -> Vec<Text> {
        let headers = self.definition.headers.iter().map(|(name, value)| (&**name, &**value));
        let query = self.url.split(['?', '&']).skip(1).filter_map(|parameter| parameter.split_once('='));
        let holds_secret = |name: &str| {
            let name = name.to_ascii_lowercase();
            ["auth", "key", "token", "secret", "cookie", "sig", "password"].iter().any(|word| name.contains(word))
        };
        let named = headers.chain(query).filter(|(name, _)| holds_secret(name)).map(|(_, value)| value.trim());
        // A server would echo the part after a scheme such as `Bearer`, one cookie, or a parameter decoded.
        let parts = named
            .flat_map(|value| value.split([' ', ';']))
            .flat_map(|part| [part, part.split_once('=').map_or(part, |(_, value)| value)]);
        let forms = parts.flat_map(|part| [Text::copy(part), percent_decoded(part)]);
        forms.chain(self.definition.api_key.as_deref().map(|key| Text::copy(key.trim()))).collect()
    }

    /// The key for one request, without the line end that a key read from a file often has.
    pub async fn key(&self, env: &Env) -> Result<Option<Text>> {
        let key = match self.definition.api_key_source {
            Some(source) => match env.host.callback("The apiKey function", source, Value::Absent).await? {
                Value::Text(key) => Some(key),
                other => {
                    return Err(error!(
                        "ERR_CALLBACK",
                        "The apiKey function gave {}, not a string.",
                        other.type_name()
                    ));
                }
            },
            None => self.definition.api_key.clone(),
        };
        let key = key.and_then(|key| Text::copy(key.trim()).non_empty());
        self.secrets().iter().chain(&key).for_each(|secret| env.events.run.keep_secret(secret));
        Ok(key)
    }

    pub fn has_header(&self, name: &str) -> bool {
        self.definition.headers.iter().any(|(own, _)| own.eq_ignore_ascii_case(name))
    }

    /// A JSON request with the codec's headers, over which the caller's win.
    pub fn request(&self, mut headers: Vec<(Text, Text)>, body: Vec<u8>) -> Result<HttpRequest> {
        headers.push(("content-type".into(), "application/json".into()));
        headers.extend(self.definition.headers.iter().map(|(name, value)| (name.clone(), Text::copy(value.trim()))));
        // Checked here because the error that `fetch` would throw quotes the value.
        let is_name = |name: &str| {
            !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
        };
        let is_value = |value: &str| value.chars().all(|char| matches!(char, '\t' | ' '..='~' | '\u{a0}'..='\u{ff}'));
        if let Some((name, _)) = headers.iter().find(|(name, value)| !is_name(name) || !is_value(value)) {
            return Err(error!(
                "ERR_INVALID_ARGUMENT",
                "[{}] The '{name}' header has a character that HTTP does not allow. Check `apiKey` and `headers`.",
                self.provider
            ));
        }
        Ok(HttpRequest { method: "POST", url: self.url.clone(), headers, body, fetch: self.definition.fetch })
    }
}

fn percent_decoded(text: &str) -> Text {
    let mut parts = text.split('%');
    let mut decoded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (code, rest) = part.split_at_checked(2).unwrap_or(("", part));
        decoded.extend(u8::from_str_radix(code, 16).map(char::from));
        decoded.push_str(rest);
    }
    decoded.into()
}
