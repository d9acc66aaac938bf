//! A provider's response. The first word names the wire format, and the rest is a [`Response`].

use std::cell::RefCell;
use std::rc::Rc;

use agentfootprint_wasm::adapters::embeddings::embed;
use agentfootprint_wasm::adapters::model::{Call, Delta, Message, OnDelta, Reply, Request};
use agentfootprint_wasm::adapters::providers::ProviderDefinition;
use agentfootprint_wasm::engine::{Result, Value};
use agentfootprint_wasm::events::Origin;
use crc::{CRC_32_ISO_HDLC, Crc};

use super::host::{SimulatedHost, definition};
use super::response::{Response, split_head};

const KEY: &str = "key-0123456789";
const CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

/// Gives the reply, which must not depend on how the body is cut into chunks.
pub fn check(input: &[u8]) -> Result<Value> {
    let (head, body) = split_head(input);
    let format = head.split(' ').next().unwrap_or_default();
    let body = match format {
        "bedrock-events" => framed(body),
        "bedrock" => with_checksums_mended(body),
        _ => body.to_vec(),
    };
    let [whole, in_chunks] = [usize::MAX, 1 + input.len() % 13].map(|chunk_bytes| {
        let host = SimulatedHost::serving([Response::new(&head, &body, chunk_bytes)]);
        if format == "embeddings" { vectors(&host) } else { reply(&host, format) }
    });
    // An `error:` field after the last event is seen only if it has arrived by then.
    if !body.windows(6).any(|bytes| bytes == b"error:") {
        assert_eq!(whole.as_ref().ok().map(Value::to_json), in_chunks.ok().as_ref().map(Value::to_json));
    }
    whole
}

fn endpoint() -> String {
    format!(r#""endpoint": {{"apiKey": "{KEY}", "headers": [], "maxRetries": 0}}, "vendorUrl": "http://model.test""#)
}

fn vectors(host: &Rc<SimulatedHost>) -> Result<Value> {
    let request = definition(&format!(r#"{{{}, "model": "m", "texts": ["a", "b"]}}"#, endpoint()));
    let vectors = host.finish(embed(&host.env(Rc::default()), request))?;
    assert_eq!(vectors.items().len(), 2);
    Ok(vectors)
}

fn provider(format: &str) -> ProviderDefinition {
    let format = match format {
        "responses" => r#"{"responses": {}}"#,
        "anthropic" => r#"{"anthropic": {"takesTemperature": true}}"#,
        "gemini" => r#""gemini""#,
        "ollama" => r#"{"ollama": {"options": "{}"}}"#,
        "bedrock" | "bedrock-events" => r#"{"bedrock": {"region": "r"}}"#,
        _ => r#"{"chat": {}}"#,
    };
    definition(&format!(
        r#"{{"remote": {{"name": "p", "format": {format}, {}, "path": "", "keyHeader": "authorization",
          "defaultModel": "m", "isModelChosen": true, "extraBody": "{{}}",
          "carriesSystemMessages": true, "carriesForcedTool": true, "carriesOutputSchema": true}}}}"#,
        endpoint()
    ))
}

fn reply(host: &Rc<SimulatedHost>, format: &str) -> Result<Value> {
    let (model, env, heard) = (provider(format).build(), host.env(Rc::default()), RefCell::new(String::new()));
    let on_delta: OnDelta<'_> = &|delta| {
        if let Delta::Text(text) = delta {
            heard.borrow_mut().push_str(text);
        }
        Ok(())
    };
    let call = Call {
        env: &env,
        origin: Origin::ROOT,
        on_delta: Some(on_delta),
        is_unheard: false,
        is_retried_by_caller: false,
    };
    let mut request = Request::from_value(&definition(r#"{"messages": [{"role": "user", "content": "Hi"}]}"#))?;
    let reply = host.finish(model.call(&request, &call));
    assert!(!heard.borrow().contains(KEY));
    let reply = reply.inspect_err(|error| assert!(!error.message().contains(KEY)))?;
    assert_eq!(*heard.borrow(), *reply.content);
    // The next request sends the reply back.
    request.messages.push(as_message(&reply));
    assert!(host.finish(model.call(&request, &call)).is_err());
    Ok(reply.into())
}

fn as_message(reply: &Reply) -> Rc<Message> {
    let message = Value::from(reply.clone()).with("role", "assistant".into());
    let json = message.with("thinkingBlocks", reply.raw_thinking.clone()).to_json();
    Rc::new(Message::from_value(&Value::parse_own(&json).unwrap()).unwrap())
}

fn checked(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(CRC.checksum(&bytes).to_be_bytes());
    bytes
}

/// A frame of AWS's event stream for each line, which is the event's type, a space and its payload.
pub fn framed(lines: &[u8]) -> Vec<u8> {
    let frame = |line: &[u8]| {
        let mut parts = line.splitn(2, |byte| *byte == b' ');
        let (name, payload) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let headers = [b"\x0b:event-type\x07", &(name.len() as u16).to_be_bytes()[..], name].concat();
        let lengths = [16 + headers.len() + payload.len(), headers.len()].map(|length| (length as u32).to_be_bytes());
        checked([&checked(lengths.concat()), &headers[..], payload].concat())
    };
    lines.split(|byte| *byte == b'\n').flat_map(frame).collect()
}

/// Otherwise the first checksum would refuse nearly every mutation.
fn with_checksums_mended(mut rest: &[u8]) -> Vec<u8> {
    let mut mended = Vec::new();
    while let Some(length) = rest.first_chunk().map(|length| u32::from_be_bytes(*length) as usize)
        && (12..=rest.len()).contains(&length)
    {
        let frame = [&checked(rest[..8].to_vec()), &rest[12..length]].concat();
        mended.extend(checked(frame[..length - 4].to_vec()));
        rest = &rest[length..];
    }
    [&mended, rest].concat()
}
