//! JSON-RPC messages.

use super::{Fault, FaultKind, Outcome};
use crate::adapters::Env;
use crate::engine::Value;

const MAX_QUOTED_CHARS: usize = 1000;

pub fn request(id: u32, method: &'static str, params: Value) -> Value {
    object! { "jsonrpc": "2.0", "id": id, "method": method, "params": params }
}

pub fn notification(method: &'static str, params: Value) -> Value {
    object! { "jsonrpc": "2.0", "method": method, "params": params }
}

/// What a message from the server means to us.
pub enum Incoming {
    /// The id is missing if the server could not read the request.
    Response { id: Option<u32>, message: Value },
    /// A request's id is also its progress token.
    Progress { id: u32, report: Value },
    /// The server asked something, and waits for this reply.
    Question(Value),
}

/// The messages in one line, event or body. Anything else, such as a log line, gives none.
pub fn read(json: &[u8]) -> Vec<Incoming> {
    match Value::parse(json).unwrap_or_default() {
        Value::Array(batch) => batch.iter().filter_map(classify).collect(),
        message => classify(&message).into_iter().collect(),
    }
}

fn classify(message: &Value) -> Option<Incoming> {
    let (id, params) = (message.get("id"), message.get("params"));
    match message.get("method").as_str() {
        None if message.get("error").is_object() && message.get("jsonrpc").is_some()
            || id.is_some() && !(message.get("result").is_absent() && message.get("error").is_absent()) =>
        {
            let id = if id.is_some() { Some(request_id(id)?) } else { None };
            Some(Incoming::Response { id, message: message.clone() })
        }
        Some("ping") if id.is_some() => {
            Some(Incoming::Question(object! { "jsonrpc": "2.0", "id": id, "result": Value::map(Vec::new()) }))
        }
        Some(_) if id.is_some() => {
            let error = object! { "code": -32601.0, "message": "This client only calls tools." };
            Some(Incoming::Question(object! { "jsonrpc": "2.0", "id": id, "error": error }))
        }
        Some("notifications/progress") => Some(Incoming::Progress {
            id: request_id(params.get("progressToken"))?,
            report: object! {
                "progress": params.get("progress"),
                "total": params.get("total"),
                "message": params.get("message"),
            },
        }),
        _ => None,
    }
}

/// Some servers give our number back as a string.
pub fn request_id(id: &Value) -> Option<u32> {
    id.as_count().or_else(|| id.as_str()?.parse().ok())
}

pub fn outcome_of(env: &Env, response: &Value) -> Outcome {
    let report = response.get("error");
    if !report.is_some() {
        return Ok(response.get("result").clone());
    }
    let said = quoted(env, &said_in(report));
    let error = error!("ERR_MCP", "The server refused the request: {said}")
        .with_fields(object! { "rpcCode": report.get("code").as_number() });
    Err(Fault {
        error,
        kind: FaultKind::Refused { status: None, report: report.clone(), is_answer: true, names_session: false },
    })
}

pub fn said_in(report: &Value) -> String {
    report.get("message").as_str().or(report.as_str()).map_or_else(|| report.to_json(), str::to_owned)
}

/// Scrubbed before it is cut, so that the cut cannot leave the start of a secret behind.
pub fn quoted(env: &Env, said: &str) -> String {
    env.events.run.scrub(said).trim().chars().take(MAX_QUOTED_CHARS).collect()
}
