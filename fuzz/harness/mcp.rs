//! All that an MCP server says to a client that connects, lists the tools and calls one.
//!
//! The first line is `stdio` or `http`. Lines of `---` part the answers, each of which is a [`Response`] over HTTP.

use std::collections::HashSet;
use std::rc::Rc;

use agentfootprint_wasm::adapters::mcp::Client;
use agentfootprint_wasm::engine::{FromValue, Result, Value};

use super::host::{SimulatedHost, definition};
use super::response::{Response, split_head};

const SEPARATOR: &[u8] = b"---\n";

/// Gives the result of the call.
pub fn check(input: &[u8]) -> Result<Value> {
    let (transport, rest) = split_head(input);
    let (mut answers, chunk_bytes) = (answers_in(rest), 1 + input.len() % 61);
    let respond = |answer: Vec<u8>| {
        let (head, body) = split_head(&answer);
        Response::new(&head, body, chunk_bytes)
    };
    let (transport, host) = match &*transport {
        "stdio" => (r#"{"stdio": {"start": 0, "write": 1, "env": []}}"#, SimulatedHost::serving([])),
        _ => (
            r#"{"http": {"url": "http://mcp.test", "headers": []}}"#,
            SimulatedHost::serving(answers.drain(..).map(respond)),
        ),
    };
    let described = format!(r#"{{"name": "s", "clientName": "c", "clientVersion": "1", "transport": {transport}}}"#);
    let (client, env, mut answers) = (Client::new(definition(&described)), host.env(Rc::default()), answers.iter());
    let mut write_next = || answers.next().inspect(|answer| receive(&client, answer, chunk_bytes)).is_some();
    let mut perform = |operation: Value| {
        host.finish_with(client.perform(&env, FromValue::from_value(&operation).unwrap()), &mut write_next)
    };
    let result = perform("list".into()).and_then(|tools| {
        assert_usable_names(&tools);
        let first = tools.items().first().cloned().unwrap_or_else(|| definition(r#"{"tool": "t", "marked": []}"#));
        perform(Value::Absent.with("call", first.with("args", definition(r#"{"a": "é", "b": {"c": 1}}"#))))
    });
    perform("cancel".into()).and(perform("close".into())).unwrap();
    result
}

fn answers_in(input: &[u8]) -> Vec<Vec<u8>> {
    let lines: Vec<_> = input.split_inclusive(|byte| *byte == b'\n').collect();
    lines.split(|line| *line == SEPARATOR).map(<[_]>::concat).collect()
}

fn receive(client: &Client, answer: &[u8], chunk_bytes: usize) {
    let replies: String = answer.chunks(chunk_bytes).map(|chunk| client.receive(chunk)).collect();
    assert!(replies.lines().all(|reply| Value::parse_own(reply).is_some_and(|reply| reply.get("id").is_some())));
}

fn assert_usable_names(tools: &Value) {
    let mut names = HashSet::new();
    for name in tools.items().iter().map(|tool| tool.get("name").text()) {
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        assert!(is_plain && (1..=64).contains(&name.len()) && names.insert(name.clone()), "{name}");
    }
}
