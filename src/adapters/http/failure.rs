//! Why a request failed, and whether sending it again could help.

use super::Endpoint;
use crate::adapters::{Env, Thrown};
use crate::engine::{Error, Text, Value};

const MAX_QUOTED_CHARS: usize = 1000;

pub struct Failure {
    pub error: Error,
    pub status: Option<u32>,
    pub is_transient: bool,
    /// How long the server asked us to wait.
    pub wait_ms: Option<f64>,
}

/// An error from elsewhere, such as an abort or a limit, passes through as it is.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, status: None, is_transient: false, wait_ms: None }
    }
}

impl Failure {
    pub fn new(endpoint: &Endpoint, code: &'static str, message: &str) -> Self {
        let provider = &endpoint.provider;
        error!(code, "[{provider}] {message}").with_fields(object! { "provider": provider.to_name() }).into()
    }

    pub fn transient(self) -> Self {
        Self { is_transient: true, ..self }
    }

    pub fn cut_off(endpoint: &Endpoint, how: &str) -> Self {
        Self::new(endpoint, "ERR_STREAM_CUT_OFF", &format!("The reply was cut off: {how}."))
    }

    pub fn unreachable(endpoint: &Endpoint, env: &Env, thrown: &Thrown) -> Self {
        let message = format!("Could not reach {}: {}", endpoint.shown_url(), thrown.detail);
        Self::new(endpoint, "ERR_PROVIDER_UNREACHABLE", &message).caused_by(env, thrown).transient()
    }

    pub fn caused_by(self, env: &Env, thrown: &Thrown) -> Self {
        Self { error: self.error.caused_by(thrown.as_cause(env)), ..self }
    }

    /// The server's own report of an error: a body with `http_status`, or a payload inside a 200.
    pub fn reported(endpoint: &Endpoint, env: &Env, http_status: Option<u32>, body: &Value) -> Self {
        let body = body.items().first().unwrap_or(body);
        let report = if body.get("error").is_some() { body.get("error") } else { body };
        let report = report.items().first().unwrap_or(report);
        let said = [report.get("message"), report.get("Message"), report.get("detail"), report]
            .into_iter()
            .find_map(Value::as_text);
        // Scrubbed before it is cut, so that the cut cannot leave the start of a key behind.
        let said = env.events.run.scrub(&said.map_or_else(|| report.to_json(), |said| said.to_string()));
        let (whole, said) = (said.trim(), said.trim().chars().take(MAX_QUOTED_CHARS).collect::<String>());
        let labels = ["code", "type", "status"].map(|key| report.get(key).text());
        let status = http_status.or(report.get("code").as_count().filter(|code| (400..600).contains(code)));
        let clues = [&said, &*labels[0], &labels[1], &labels[2]].join(" ").to_ascii_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| clues.contains(phrase));

        let provider = &endpoint.provider;
        let message = match http_status {
            Some(status) => format!("[{provider}] {} answered {status}: {said}", endpoint.shown_url()),
            None => format!("[{provider}] The server reported an error in its reply: {said}"),
        };
        if let Some(rest) = whole.get(said.len()..).filter(|rest| !rest.is_empty()) {
            env.events.run.note_cut(Text::copy(&message), [&message, rest].concat().into());
        }
        let overflowed = status != Some(429) && mentions(OVERFLOW_PHRASES);
        let (limit, actual) = if overflowed { token_counts(report, &said) } else { (None, None) };
        let fields = object! {
            "provider": provider.to_name(),
            "status": status,
            "vendorCode": labels.into_iter().find_map(Text::non_empty).map(|code| env.events.run.scrub(&code)),
            "param": report.get("param").as_text().map(|param| env.events.run.scrub(param)),
            "limitTokens": limit,
            "actualTokens": actual,
        };
        let code = if overflowed { "ERR_CONTEXT_WINDOW_EXCEEDED" } else { "ERR_PROVIDER" };
        let is_transient = !overflowed
            && !mentions(&["insufficient_quota"])
            && status.map_or(mentions(PASSING_PHRASES), |status| matches!(status, 408 | 409 | 429 | 500..));
        Self {
            error: Error::new(code.into(), message.into()).with_fields(fields),
            status,
            is_transient,
            wait_ms: retry_delay_ms(report),
        }
    }
}

/// The vendors' words, inside a 200, for what would otherwise be a 429 or a 5xx.
const PASSING_PHRASES: &[&str] = &[
    "overloaded",
    "rate_limit",
    "api_error",
    "server_error",
    "timeout_error",
    "throttling",
    "internalserver",
    "serviceunavailable",
    "modelstreamerror",
    "modeltimeout",
];

/// Google gives its wait in the body, as in `34.4s`.
fn retry_delay_ms(report: &Value) -> Option<f64> {
    let delay = report.get("details").items().iter().find_map(|detail| detail.get("retryDelay").as_str())?;
    Some((Value::parse(delay.strip_suffix('s')?.as_bytes()).ok()?.as_number()? * 1000.0).round())
}

const OVERFLOW_PHRASES: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context window",
    "context size",
    "prompt is too long",
    "input is too long",
    "exceeds the maximum number of tokens",
];

/// The limit and the size of the request, where the server names them. The smaller is the limit.
fn token_counts(report: &Value, said: &str) -> (Option<u32>, Option<u32>) {
    if let Some(limit) = report.get("n_ctx").as_count() {
        return (Some(limit), report.get("n_prompt_tokens").as_count());
    }
    let mut counts =
        said.split([' ', '(', ')']).filter_map(|word| word.parse::<u32>().ok()).filter(|count| *count > 99);
    match (counts.next(), counts.next()) {
        (Some(first), Some(second)) => (Some(first.min(second)), Some(first.max(second))),
        _ => (None, None),
    }
}
