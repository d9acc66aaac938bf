//! A chart with a name, and how a run of it begins and fails.

use std::rc::Rc;

use super::{Run, RunContext};
use crate::adapters::{Env, MemoryIdentity};
use crate::engine::{Chart, Error, Execution, Name, Text, Value};
use crate::events::payloads::ErrorFatal;
use crate::events::{Emitter, EventName, EventType, Origin, RunInfo};

pub struct Runner {
    /// `Agent`, `LLMCall`, and so on.
    pub kind: &'static str,
    pub id: Text,
    pub chart: Rc<Chart<Env>>,
    /// The payload of `agent.run_configured`, for a runner that has one.
    pub configuration: Value,
    /// The keys that are known before any run.
    pub secrets: Vec<Text>,
    /// A hash of its kind and id and those of the runners in it. Stored journals hold it, so it must not change.
    pub tree: u64,
}

impl Runner {
    pub fn new(kind: &'static str, id: Text, chart: Rc<Chart<Env>>) -> Self {
        Self { kind, id, chart, configuration: Value::Absent, secrets: Vec::new(), tree: 0 }
    }

    pub fn new_run(&self, id: Text, started_ms: f64, message: Text, context: RunContext) -> Run {
        let RunContext { trace_id, correlation_id, session_id, identity, attachments, earlier } = context;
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
        let (info, input) =
            (Rc::new(info), object! { "message": message, "attachments": attachments, "earlier": earlier });
        self.secrets.iter().for_each(|secret| info.keep_secret(secret));
        Run { info, input, identity, trace: Rc::default(), journal: Rc::default() }
    }

    pub fn announce(&self, events: &Emitter) {
        if self.configuration.is_some() && events.wants(EventType::AgentRunConfigured) {
            let name = EventName::Known(EventType::AgentRunConfigured);
            events.send(Origin::Outside("run-configured#0"), name, self.configuration.clone());
        }
    }

    /// Reports the failure, and gives it with the usage and the conversation so far.
    pub fn fail(&self, run: &Run, execution: &Execution<Env>, error: Error) -> Error {
        let (events, failed) = (&execution.env.events, execution.failed_stage());
        let stage = failed.as_ref().map_or("__root__".into(), |stage| Text::copy(stage.path()).to_name());
        if !matches!(&**error.code(), "ERR_POLICY_HALT" | "ERR_MESSAGE_DENIED") {
            events.emit_outside(Origin::ROOT, || ErrorFatal {
                error: error.message().clone(),
                stage: stage.clone(),
                scope: "run",
            });
        }
        let conversation = run.state().conversation(execution.env.now()).if_some().filter(|_| self.kind == "Agent");
        let checkpoint = conversation.map(|conversation| {
            let phase = match failed.as_ref().map(|stage| &*stage.node.id) {
                Some("call-llm") => "llm",
                Some("tool-calls") => "tool",
                Some(_) => "iteration",
                None => "unknown",
            };
            let iteration = conversation.field("lastCompletedIteration").unwrap_or(0u32) + 1;
            conversation.with("failurePoint", object! { "iteration": iteration, "phase": phase, "stage": stage })
        });
        let fields = run.info.scrub_value(error.fields());
        error.with_fields(fields).with_field("usage", run.usage()).with_field("checkpoint", checkpoint.into())
    }
}
