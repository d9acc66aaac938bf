//! A checkpoint, resumed. The first line is its version and the caller's answers, and the rest is its journal.

use std::rc::Rc;

use agentfootprint_wasm::durable::{ResumeDefinition, Resumption};
use agentfootprint_wasm::engine::{FromValue, Result, Text, Value};

use super::response::split_head;
use super::workflow::{World, runner, with_checksums};

/// Gives the answer, or the next pause, whose checkpoint must not count as damaged.
pub fn check(input: &[u8]) -> Result<Value> {
    let (head, lines) = split_head(input);
    let resumption = read(&Value::parse(head.as_bytes()).unwrap_or_default(), with_checksums(lines))?;
    let outcome = Rc::<World>::default().run(Some(resumption), None)?;
    let next = outcome.get("checkpoint");
    if matches!(outcome, Value::Record(..)) && next.is_some() {
        let lines: Vec<Text> = next.get("journal").items().iter().map(Value::text).collect();
        let given = next.with("pauseData", next.get("pauseData").to_json().into());
        if let Err(error) = read(&given, lines.join("\n")) {
            assert_ne!(*error.code(), "ERR_JOURNAL_DAMAGED", "{error}");
        }
    }
    Ok(outcome)
}

fn read(given: &Value, journal: String) -> Result<Resumption> {
    let pause_data = given.get("pauseData").as_text().into();
    let answers = given.get("answers").if_some().into();
    let described = given.with("journal", journal.into()).with("pauseData", pause_data).with("answers", answers);
    Resumption::read(&runner(), &ResumeDefinition::from_value(&described).unwrap(), None)
}
