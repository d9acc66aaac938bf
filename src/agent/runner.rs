//! A chart with a name, and one run of it.

use std::rc::Rc;

use super::RunContext;
use super::keys::STOPPED_EARLY;
use crate::adapters::{Env, MemoryIdentity};
use crate::engine::{Cancel, Chart, Error, Execution, Journal, Name, Observer, Result, Text, Trace, Value};
use crate::events::payloads::ErrorFatal;
use crate::events::{EventName, EventType, Origin, RunInfo};

pub struct Runner {
    /// `Agent`, `LLMCall`, and so on.
    pub kind: &'static str,
    pub id: Text,
    pub chart: Rc<Chart<Env>>,
    /// The payload of `agent.run_configured`, for a runner that has one.
    pub configuration: Value,
    /// The keys that are known before any run.
    pub secrets: Vec<Text>,
}

/// What a run leaves behind. It holds nothing of the host, so it can be kept for as long as wanted.
pub struct Run {
    pub info: Rc<RunInfo>,
    pub input: Value,
    pub identity: Option<MemoryIdentity>,
    pub trace: Rc<Trace>,
    pub journal: Rc<Journal>,
}

impl Run {
    /// The tokens of the model calls that have finished.
    fn usage(&self) -> Value {
        let entries = self.journal.entries();
        let replies = || {
            entries.iter().filter(|entry| entry.key.kind == "model").filter_map(|entry| entry.outcome()?.as_ref().ok())
        };
        let total = |kind| {
            replies().filter_map(|reply| reply.get("usage").get(kind).as_number()).fold(0.0, |sum, tokens| sum + tokens)
        };
        object! { "input": total("input"), "output": total("output") }
    }

    /// Why the outermost agent stopped while its model still wanted tools, if it did.
    pub fn stopped_early(&self) -> Value {
        self.trace.state.read(STOPPED_EARLY)
    }
}

impl Runner {
    pub fn new_run(&self, id: Text, started_ms: f64, message: Text, context: RunContext) -> Run {
        let RunContext { trace_id, correlation_id, session_id, identity } = context;
        let MemoryIdentity { principal, tenant, .. } = identity.clone().unwrap_or_default();
        let composition_path = vec![Name([self.kind, ":", &self.id].concat().into())].into();
        let info = RunInfo {
            id,
            started_ms,
            composition_path,
            trace_id,
            correlation_id,
            session_id,
            principal,
            tenant,
            ..RunInfo::default()
        };
        let (info, input) = (Rc::new(info), object! { "message": message });
        self.secrets.iter().for_each(|secret| info.keep_secret(secret));
        Run { info, input, identity, trace: Rc::default(), journal: Rc::default() }
    }

    pub async fn execute(
        &self,
        run: &Run,
        env: Env,
        cancel: Rc<Cancel>,
        observers: Vec<Rc<dyn Observer>>,
    ) -> Result<Value> {
        let mut execution = Execution::new(env, run.trace.clone(), run.journal.clone(), cancel);
        execution.observers = observers;
        let execution = Rc::new(execution);
        let events = &execution.env.events;
        if self.configuration.is_some() && events.wants(EventType::AgentRunConfigured) {
            let name = EventName::Known(EventType::AgentRunConfigured);
            events.send(Origin::Outside("run-configured#0"), name, self.configuration.clone());
        }
        let with_usage = |error: Error| match error.is_stop() {
            true => error.clone().with_fields(error.fields().with("usage", run.usage())),
            false => error,
        };
        execution.run(&self.chart, run.input.clone()).await.map_err(with_usage).inspect_err(|error| {
            events.emit_outside(Origin::ROOT, || ErrorFatal {
                error: error.message().clone(),
                stage: execution.failed_stage().map_or("__root__".into(), |stage| Text::copy(stage.path()).to_name()),
                scope: "run",
            });
        })
    }
}
