//! A nested, parallel runner that pauses in several ways, for checkpoints and journals to continue.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use agentfootprint_wasm::adapters::{HostOp, Thrown};
use agentfootprint_wasm::agent::{RunContext, Runner};
use agentfootprint_wasm::compose;
use agentfootprint_wasm::durable::{Continuation, Resumption, paused_outcome};
use agentfootprint_wasm::engine::{Cancel, Execution, FromValue, Result, Text, Value};
use xxhash_rust::xxh64::xxh64;

use super::host::{SimulatedHost, definition, now, thrown};

const TOOLS_BY_SLOT: [&str; 6] = ["act", "pay", "look", "question", "file", "clerk"];

pub fn runner() -> Rc<Runner> {
    thread_local! {
        static RUNNER: Rc<Runner> = compose::build(compose::read(&definition(include_str!("workflow.json"))).unwrap()).unwrap();
    }
    RUNNER.with(Rc::clone)
}

/// `lines` with a valid checksum before each that starts as a record, so that mutations get past it.
pub fn with_checksums(lines: &[u8]) -> String {
    let mut checksum = 0;
    let seal = |line: &str| {
        checksum = xxh64(line.as_bytes(), checksum);
        if line.starts_with('{') { format!("{checksum:016x} {line}") } else { line.to_owned() }
    };
    String::from_utf8_lossy(lines).lines().map(seal).collect::<Vec<_>>().join("\n")
}

/// What outlasts a run.
#[derive(Default)]
pub struct World {
    pub stored: RefCell<String>,
    /// How often a model or a tool was called.
    pub calls: Cell<usize>,
}

impl World {
    /// Runs the workflow, from a checkpoint, from the store's `key`, or from its start.
    pub fn run(self: &Rc<Self>, resumption: Option<Resumption>, key: Option<Text>) -> Result<Value> {
        let (world, runner, cancel) = (self.clone(), runner(), Rc::<Cancel>::default());
        let host = SimulatedHost::new(move |op, args| world.perform(op, args));
        let origin = resumption
            .as_ref()
            .map_or_else(|| definition(r#"{"input": {"message": "job"}}"#), |from| from.origin().clone());
        let context = origin.with("earlier", origin.get("input").get("earlier").clone());
        let context = context.with("attachments", origin.get("input").get("attachments").clone());
        let message = origin.get("input").get("message").text();
        let run = runner.new_run("run".into(), now(), message, RunContext::from_value(&context).unwrap_or_default());
        let continuation = Continuation::new(resumption, key, (host.clone(), now), &run, cancel.clone());
        let execution =
            Rc::new(Execution::new(host.env(run.info.clone()), run.trace.clone(), run.journal.clone(), cancel));
        match host.finish(continuation.execute(&runner, &run, &execution)) {
            Err(pause) if pause.is_pause() => {
                Ok(paused_outcome(&runner, &run, Some(&continuation), &execution.env.events))
            }
            outcome => outcome.map_err(|error| runner.fail(&run, &execution, error)),
        }
    }

    fn perform(&self, op: HostOp, args: &[Value]) -> std::result::Result<Value, Thrown> {
        self.calls.update(|calls| calls + usize::from(matches!(op, HostOp::Complete | HostOp::Execute)));
        match op {
            HostOp::ClaimRun => Ok(self.stored.borrow().clone().into()),
            HostOp::AppendToRun => {
                let mut stored = self.stored.borrow_mut();
                let separator = if stored.is_empty() { "" } else { "\n" };
                stored.extend([separator, &args[0].text()]);
                Ok(Value::Absent)
            }
            HostOp::Complete => complete(&Value::parse_own(&args[1].to_json()).unwrap_or_default()),
            HostOp::Execute if args[2].text() == "question" => {
                Err(Thrown { question: Some(r#"{"question": "Which?"}"#.into()), ..thrown("asks") })
            }
            _ => Ok("done".into()),
        }
    }
}

/// A model that calls each of its tools, and then answers. Without tools it fails.
fn complete(request: &Value) -> std::result::Result<Value, Thrown> {
    let call = |tool: &Value| {
        let name =
            tool.as_count().map_or(tool.get("name").clone(), |slot| TOOLS_BY_SLOT[slot as usize].into()).to_json();
        format!(r#"{{"id": {name}, "name": {name}, "args": {{"message": "job"}}}}"#)
    };
    let calls: Vec<_> = request.get("tools").items().iter().map(call).collect();
    if calls.is_empty() {
        return Err(thrown("down"));
    }
    let calls = if request.get("messages").items().len() == 1 { calls.join(",") } else { String::new() };
    Ok(definition(&format!(r#"{{"content": "said", "toolCalls": [{calls}], "usage": {{"input": 2, "output": 1}}}}"#)))
}
