//! A small input cannot make a reader, or its host, hold a vast amount.

use agentfootprint_wasm::adapters::mcp::Client;
use agentfootprint_wasm::engine::{Derived, List, Text, Value};
use agentfootprint_wasm::explain::{Recorded, context_at};
use agentfootprint_wasm::record::Mask;
use agentfootprint_wasm::record::pack::{Writer, unpack};

use crate::fuzzed::harness::host::definition;
use crate::generate::json;

fn pack(value: &Value) -> Vec<u8> {
    Writer::new(Mask::default(), true).pack(value).unwrap()
}

#[test]
fn a_packed_json_text_is_one_value_however_often_it_is_used() {
    let uses = Value::array([r#"[{}, {}]"#, "[]", r#"[{}, {}]"#].map(|text| Derived::Json(text.into())));
    let opened = unpack(&pack(&uses)).unwrap();
    assert!(opened.items()[0].is(&opened.items()[2]));
    assert_eq!(opened.to_json(), "[[{},{}],[],[{},{}]]");
}

#[test]
fn a_template_that_is_copied_for_each_event_cannot_be_wide() {
    let events = |width: usize| {
        let template = Value::map((0..width).map(|at| (Text::from(at.to_string()), Value::Null)).collect());
        let payloads = List::from(vec![Value::Null]).view(|payload, _| payload.clone());
        unpack(&pack(&Value::array([Derived::Each { template, payloads, start: 0 }])))
    };
    assert!(events(3).is_ok());
    assert_eq!(*events(1000).unwrap_err().code(), "ERR_RECORDING_DAMAGED");
}

/// A journal with one long piece, and a model call for each of these changes to the system prompt.
fn journal(changes: impl Iterator<Item = String>) -> Value {
    let piece = format!(r#"{{"slot": "system-prompt", "source": "base", "text": "{}"}}"#, "x".repeat(1 << 18));
    let entry = |change| {
        format!(r#"{{"path": "", "iteration": 1, "kind": "model", "position": 0, "request": {{"system": {change}}}}}"#)
    };
    let entries = changes.map(entry).collect::<Vec<_>>().join(",");
    json(&format!(r#"{{"input": {{"message": "Hi"}}, "pieces": [{piece}], "entries": [{entries}]}}"#))
}

#[test]
fn a_journal_cannot_repeat_a_piece_into_a_vast_prompt() {
    let refusal = |journal| Recorded::read(&journal).err().unwrap().code().to_string();
    let at_once = [format!(r#"{{"keep": 0, "add": {:?}}}"#, [0; 100])].into_iter();
    assert_eq!(refusal(journal(at_once)), "ERR_RECORDING_DAMAGED");
    let by_steps = (0..100).map(|keep| format!(r#"{{"keep": {keep}, "add": [0]}}"#));
    assert_eq!(refusal(journal(by_steps)), "ERR_RECORDING_DAMAGED");
}

#[test]
fn a_journal_may_drop_a_piece_and_take_it_up_again_any_number_of_times() {
    let recorded = Recorded::read(&journal((0..100).map(|_| r#"{"keep": 0, "add": [0]}"#.into()))).unwrap();
    assert_eq!(context_at(&recorded, None).unwrap().pieces.len(), 1);
}

#[test]
fn a_process_that_only_ever_asks_stops_getting_replies() {
    let client = Client::new(definition(
        r#"{"name": "s", "clientName": "c", "clientVersion": "1", "transport": {"stdio": {"start": 0, "write": 1, "env": []}}}"#,
    ));
    let ping = format!("{{\"method\": \"ping\", \"id\": \"{}\"}}\n", "x".repeat(1 << 20));
    assert_eq!((0..18).filter(|_| !client.receive(ping.as_bytes()).is_empty()).count(), 16);
}
