//! The Streamable HTTP transport: one POST for each message, answered with JSON or with events.

use sse_core::SseEvent;

use super::handshake::Session;
use super::message::{self, Incoming};
use super::request::Exchange;
use super::{Fault, FaultKind, MAX_MESSAGE_BYTES, Outcome};
use crate::adapters::http::{
    Endpoint, EndpointDefinition, HttpResponse, MAX_ERROR_BYTES, event_decoder, heed_headers, redirect_advice,
};
use crate::adapters::{Env, HostOp};
use crate::engine::{HostSlot, Text, Value};

const FIRST_THROTTLE_MS: f64 = 500.0;
const RESUME_AFTER_MS: u32 = 250;

definitions! {
    McpHttpDefinition {
        url: Text,
        headers: Vec<(Text, Text)>,
        fetch: Option<HostSlot>,
        max_attempts: Option<u32>,
        max_wait_ms: Option<f64>,
        on_retry: Option<HostSlot>,
    }
}

pub struct Http {
    endpoint: Endpoint,
    definition: McpHttpDefinition,
}

type Response = Box<dyn HttpResponse>;

impl Http {
    pub fn new(name: Text, mut definition: McpHttpDefinition) -> Self {
        let (headers, fetch) = (std::mem::take(&mut definition.headers), definition.fetch);
        let endpoint = EndpointDefinition { headers, fetch, ..EndpointDefinition::default() };
        Self { endpoint: Endpoint::new(name, &definition.url, "", endpoint), definition }
    }

    pub fn secrets(&self) -> Vec<Text> {
        self.endpoint.secrets()
    }

    /// Gives the response message.
    pub async fn exchange(&self, exchange: &Exchange<'_>) -> Outcome {
        let Exchange { env, session, .. } = *exchange;
        let mut response = self.post_when_allowed(exchange).await?;
        if session.version.is_none() {
            session.id.replace(response.header("mcp-session-id").and_then(|id| Text::from(id).non_empty()));
        }
        let is_stream = |kind: String| kind.to_ascii_lowercase().contains("text/event-stream");
        if response.header("content-type").is_some_and(is_stream) {
            return self.read_events(exchange, response).await;
        }
        let body = self.read_body(env, &mut response, MAX_MESSAGE_BYTES).await?;
        self.take(exchange, &body).await.ok_or_else(|| {
            let (url, said) = (self.endpoint.shown_url(), message::quoted(env, &String::from_utf8_lossy(&body)));
            error!("ERR_MCP", "{url} did not answer as an MCP server does. Check `url`. It sent: {said}").into()
        })
    }

    pub async fn notify(&self, env: &Env, session: &Session, message: &Value) {
        if let Ok(mut response) = self.fetch(env, session, "POST", Vec::new(), message).await {
            response.release();
        }
    }

    pub async fn end(&self, env: &Env, session: &Session) {
        if session.id.borrow().is_some()
            && let Ok(mut response) = self.fetch(env, session, "DELETE", Vec::new(), &Value::Absent).await
        {
            response.release();
        }
    }

    /// A server that answers 429 has done nothing, so even a call can be sent again, unless that is its answer.
    async fn post_when_allowed(&self, exchange: &Exchange<'_>) -> Outcome<Response> {
        let Exchange { env, session, ask, .. } = *exchange;
        let mut headers = Vec::new();
        if session.is_stateless() {
            headers = [&ask.headers[..], &[("mcp-method".into(), ask.method.into())]].concat();
        }
        let McpHttpDefinition { max_attempts, max_wait_ms, on_retry, .. } = self.definition;
        let (max_attempts, mut left_ms) = (max_attempts.unwrap_or(3), max_wait_ms.unwrap_or(10_000.0));
        let (mut attempt, mut backoff_ms) = (1, FIRST_THROTTLE_MS);
        loop {
            let mut response = self.fetch(env, session, "POST", headers.clone(), &exchange.message).await?;
            let Some(fault) = self.refusal(exchange, &mut response).await else { return Ok(response) };
            let hint_ms = heed_headers(fault.error.clone().into(), &*response, env).wait_ms;
            let wait_ms = hint_ms.unwrap_or(backoff_ms);
            let may_repeat = fault.status() == Some(429) && !(ask.is_call() && fault.is_answer());
            if !may_repeat || attempt >= max_attempts || wait_ms > left_ms {
                return Err(Fault { error: fault.error.with_field("retryAfterMs", hint_ms.into()), ..fault });
            }
            (attempt, backoff_ms, left_ms) = (attempt + 1, backoff_ms * 2.0, left_ms - wait_ms);
            if let Some(on_retry) = on_retry {
                let report = object! { "attempt": attempt, "maxAttempts": max_attempts, "waitMs": wait_ms };
                env.host.ask(HostOp::Call, &[on_retry.into(), report]);
            }
            exchange.heard_ms.set(env.now() + wait_ms);
            env.host.sleep(wait_ms).await;
        }
    }

    async fn fetch(
        &self,
        env: &Env,
        session: &Session,
        method: &'static str,
        mut headers: Vec<(Text, Text)>,
        message: &Value,
    ) -> Outcome<Response> {
        headers.push(("accept".into(), "application/json, text/event-stream".into()));
        headers.extend(session.version.map(|version| ("mcp-protocol-version".into(), version.into())));
        headers.extend(session.id.borrow().clone().map(|id| ("mcp-session-id".into(), id)));
        let mut body = Vec::new();
        message.write_json(&mut body);
        let mut request = self.endpoint.request(headers, body).map_err(|_| {
            error!("ERR_INVALID_ARGUMENT", "A header has a character that HTTP does not allow. Check `headers`.")
        })?;
        // The endpoint drops a last slash, which matters to many servers.
        (request.method, request.url) = (method, self.definition.url.clone());
        env.host.post(&request).await.map_err(|thrown| {
            let error = error!("ERR_MCP", "Could not reach {}: {}", self.endpoint.shown_url(), thrown.detail);
            Fault::lost(error.caused_by(thrown.as_cause(env)))
        })
    }

    async fn refusal(&self, exchange: &Exchange<'_>, response: &mut Response) -> Option<Fault> {
        let (env, status, url) = (exchange.env, response.status(), self.endpoint.shown_url());
        if (200..300).contains(&status) {
            return None;
        }
        if let Some(advice) = redirect_advice(&**response, &self.endpoint, "url") {
            return Some(error!("ERR_MCP", "{advice}").into());
        }
        let body = self.read_body(env, response, MAX_ERROR_BYTES).await.unwrap_or_default();
        let message = Value::parse(&body).unwrap_or_default();
        let (report, is_answer) =
            (message.get("error").clone(), message::request_id(message.get("id")) == Some(exchange.id));
        let said = if report.is_some() { message::said_in(&report) } else { String::from_utf8_lossy(&body).into() };
        let error = error!("ERR_MCP", "{url} answered {status}: {}", message::quoted(env, &said))
            .with_fields(object! { "status": status, "rpcCode": report.get("code").as_number() });
        let names_session = said.to_ascii_lowercase().contains("session");
        Some(Fault { error, kind: FaultKind::Refused { status: Some(status), report, is_answer, names_session } })
    }

    async fn read(&self, env: &Env, response: &mut Response, bytes: &mut Vec<u8>) -> Outcome<bool> {
        response.read(bytes).await.map_err(|thrown| {
            let error = error!("ERR_MCP", "The connection broke before the server answered ({}).", thrown.detail);
            Fault::lost(error.caused_by(thrown.as_cause(env)))
        })
    }

    async fn read_body(&self, env: &Env, response: &mut Response, limit: usize) -> Outcome<Vec<u8>> {
        let (mut body, mut bytes) = (Vec::new(), Vec::new());
        while self.read(env, response, &mut bytes).await? {
            body.extend_from_slice(&bytes);
            if body.len() > limit {
                return Err(Fault::too_large());
            }
        }
        Ok(body)
    }

    async fn read_events(&self, exchange: &Exchange<'_>, mut response: Response) -> Outcome {
        let Exchange { env, session, .. } = *exchange;
        let mut events = event_decoder(MAX_MESSAGE_BYTES);
        let (mut bytes, mut pause_ms) = (Vec::new(), RESUME_AFTER_MS);
        loop {
            let has_more = self.read(env, &mut response, &mut bytes).await;
            let mut unread = if matches!(has_more, Ok(true)) { &bytes[..] } else { &[] };
            while let Some(event) = events.next(&mut unread) {
                match event.map_err(|_| Fault::too_large())? {
                    SseEvent::Retry(ms) => pause_ms = ms,
                    SseEvent::Message(event) => {
                        if let Some(answer) = self.take(exchange, event.data.as_bytes()).await {
                            response.release();
                            return Ok(answer);
                        }
                    }
                }
            }
            let loss = match has_more {
                Ok(true) => continue,
                Ok(false) => Fault::lost(error!("ERR_MCP", "The server ended the stream without an answer.")),
                Err(loss) => loss,
            };
            let Some(last_id) = events.last_event_id().filter(|id| !id.is_empty() && !session.is_stateless()) else {
                return Err(loss);
            };
            let headers = vec![("last-event-id".into(), Text::copy(last_id))];
            env.host.sleep(pause_ms.max(1).into()).await;
            events.reconnect();
            response = match self.fetch(env, session, "GET", headers, &Value::Absent).await {
                Ok(resumed) if resumed.status() == 200 => resumed,
                _ => return Err(loss),
            };
        }
    }

    /// Deals with the messages in `json`, and gives the response if it is among them.
    async fn take(&self, exchange: &Exchange<'_>, json: &[u8]) -> Option<Value> {
        for incoming in message::read(json) {
            match incoming {
                Incoming::Response { id, message } if id.is_none_or(|id| id == exchange.id) => return Some(message),
                Incoming::Progress { id, report } if id == exchange.id => exchange.progress(&report),
                Incoming::Question(reply) => self.notify(exchange.env, exchange.session, &reply).await,
                _ => {}
            }
        }
        None
    }
}
