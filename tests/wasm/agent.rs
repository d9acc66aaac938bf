//! A recorded agent, from its definition to its unpacked recording.

use std::rc::Rc;

use agentfootprint_wasm::adapters::{Env, HostOp};
use agentfootprint_wasm::agent::RunContext;
use agentfootprint_wasm::bindings::live_bytes;
use agentfootprint_wasm::compose;
use agentfootprint_wasm::engine::{Cancel, Error, Execution, FromValue, Result, Value};
use agentfootprint_wasm::events::Emitter;
use agentfootprint_wasm::record::pack::unpack;
use agentfootprint_wasm::record::{Recorder, RunLog};
use futures_util::future::join;
use js_sys::Date;
use wasm_bindgen_test::wasm_bindgen_test;

use crate::host::ScriptedHost;

const AGENT: &str = r#"{"agent": {
    "id": "forecaster",
    "reactMode": "dynamic",
    "model": {
        "model": "scripted",
        "thinking": "builtIn",
        "provider": {"mock": {"name": "mock", "script": 1, "thinkingMs": [0, 0], "chunkDelayMs": [0, 0], "usage": "{}"}}
    },
    "context": {
        "systemPrompt": "You tell the weather.",
        "injections": [],
        "tools": [{
            "name": "get_weather",
            "description": "The weather in a city.",
            "inputSchema": "{\"type\": \"object\", \"required\": [\"city\"]}",
            "slot": 2
        }]
    }
}}"#;

const TOOL_TURN: [(HostOp, &str); 3] = [
    (HostOp::Complete, r#"{"toolCalls": [{"id": "call-1", "name": "get_weather", "args": {"city": "東京"}}]}"#),
    (HostOp::Execute, r#"{"celsius": 18}"#),
    (HostOp::Complete, r#""It is 18°C.""#),
];

struct Finished {
    outcome: Result<Value>,
    recording: Value,
    host: Rc<ScriptedHost>,
}

impl Finished {
    fn recorded(&self, event: &str, field: &str) -> String {
        let events = Value::parse(self.recording.get("events").to_json().as_bytes()).unwrap();
        let named = events.items().iter().filter(|each| each.get("type").text().ends_with(event));
        Value::array(named.map(|each| each.get("payload").get(field))).to_json()
    }
}

fn defined<T: FromValue>(json: &str) -> T {
    T::from_value(&Value::parse(json.as_bytes()).unwrap()).unwrap()
}

async fn run(script: &[(HostOp, &'static str)], cancel: Rc<Cancel>) -> Finished {
    let runner = compose::build(vec![defined(AGENT)]).unwrap();
    let log =
        RunLog::new(runner.new_run("run-1".into(), Date::now(), "Weather?".into(), RunContext::default()), Date::now);
    let recorder = Recorder::new(defined(r#"{"kind": "recording", "id": "boundary"}"#));
    recorder.watch(&log);

    let host = Rc::new(ScriptedHost::new(script));
    let sinks = vec![log.clone(), recorder.tap(&log).unwrap()];
    let events = Emitter { run: log.run.info.clone(), sinks, clock: Date::now };
    let env = Env { host: host.clone(), events, identity: None };
    let mut execution = Execution::new(env, log.run.trace.clone(), log.run.journal.clone(), cancel);
    execution.observers.push(log.clone());
    let execution = Rc::new(execution);
    let outcome = execution.run(&runner.chart, log.run.input.clone()).await;
    let outcome = outcome.map_err(|error| runner.fail(&log.run, &execution, error));
    log.end(outcome.clone());
    Finished { outcome, recording: unpack(&recorder.pack(&runner, None).unwrap()).unwrap(), host }
}

#[wasm_bindgen_test]
async fn the_tool_result_reaches_the_model_and_the_recording_holds_the_run() {
    let finished = run(&TOOL_TURN, Rc::default()).await;
    assert_eq!(finished.outcome.clone().unwrap(), "It is 18°C.".into());
    assert!(finished.host.operands.borrow()[2].to_json().contains("celsius"));
    assert_eq!(finished.recorded("stream.tool_start", "args"), r#"[{"city":"東京"}]"#);
    assert_eq!(finished.recorded("stream.tool_end", "result"), r#"[{"celsius":18}]"#);
    assert_eq!(finished.recorded("stream.token", "content"), r#"["It ","is ","18°C."]"#);
}

#[wasm_bindgen_test]
async fn a_tool_does_not_run_with_arguments_that_fail_its_schema() {
    let call = r#"{"toolCalls": [{"id": "call-1", "name": "get_weather", "args": {}}]}"#;
    let finished = run(&[(HostOp::Complete, call), (HostOp::Complete, r#""Where?""#)], Rc::default()).await;
    assert_eq!(finished.recorded("stream.tool_end", "error"), "[true]");
    assert_eq!(finished.outcome.unwrap(), "Where?".into());
}

#[wasm_bindgen_test]
async fn a_run_cancelled_while_the_model_thinks_asks_for_nothing_more() {
    let cancel = Rc::<Cancel>::default();
    let stop = async { cancel.trip(&Error::new("ERR_RUN_ABORTED".into(), "Stop".into())) };
    let (finished, ()) = join(run(&TOOL_TURN, cancel.clone()), stop).await;
    assert_eq!(finished.host.script.borrow().len(), 2);
    assert_eq!(finished.recorded("error.fatal", "error"), r#"["Stop"]"#);
    assert_eq!(*finished.outcome.unwrap_err().code(), "ERR_RUN_ABORTED");
}

#[wasm_bindgen_test]
async fn finished_runs_leave_no_memory_behind() {
    let mut live = Vec::with_capacity(2);
    // The first round fills the allocator's reserves.
    for _ in 0..2 {
        for _ in 0..200 {
            run(&TOOL_TURN, Rc::default()).await.outcome.unwrap();
        }
        live.push(live_bytes());
    }
    assert!(live[1] < live[0] + 4096, "{live:?}");
}
