//! What one run leaves behind. It holds nothing of the host, so it can be kept for as long as wanted.

use std::rc::Rc;

use super::conversation;
use super::keys::*;
use crate::adapters::MemoryIdentity;
use crate::context::keys::{ACTIVATED_IDS, HISTORY, ITERATION, USER_MESSAGE};
use crate::engine::{Journal, State, Trace, Value};
use crate::events::RunInfo;

pub struct Run {
    pub info: Rc<RunInfo>,
    pub input: Value,
    pub identity: Option<MemoryIdentity>,
    pub trace: Rc<Trace>,
    pub journal: Rc<Journal>,
}

/// The outermost runner's state, without the run's commits or journal.
pub struct RunState {
    info: Rc<RunInfo>,
    identity: Option<MemoryIdentity>,
    input: Value,
    state: Rc<State>,
}

impl Run {
    pub fn state(&self) -> RunState {
        RunState {
            info: self.info.clone(),
            identity: self.identity.clone(),
            input: self.input.clone(),
            state: self.trace.state.clone(),
        }
    }

    /// If the answer fails the output schema: what the error of `runTyped` is to carry.
    pub fn typed_failure(&self, now_ms: f64) -> Option<Value> {
        let retries_spent = self.trace.state.read(OUTPUT_UNMET).get("retriesSpent").if_some()?;
        Some(
            object! { "retriesSpent": retries_spent, "usage": self.usage(), "checkpoint": self.state().conversation(now_ms) },
        )
    }

    /// The tokens of the model calls that have finished.
    pub(super) fn usage(&self) -> Value {
        let entries = self.journal.entries();
        let replies = || {
            let calls = entries
                .iter()
                .filter(|entry| matches!(&*entry.key.kind, "model" | "summary" | "memorySummary" | "memoryExtract"));
            calls.filter_map(|entry| entry.outcome()?.as_ref().ok())
        };
        let total = |kind| {
            replies().filter_map(|reply| reply.get("usage").get(kind).as_number()).fold(0.0, |sum, tokens| sum + tokens)
        };
        object! { "input": total("input"), "output": total("output") }
    }
}

impl RunState {
    /// Why the agent stopped while its model still wanted tools, if it did.
    pub fn stopped_early(&self) -> Value {
        self.state.read(STOPPED_EARLY)
    }

    /// What the output schema has against the final answer, if anything.
    pub fn output_unmet(&self) -> Value {
        self.state.read(OUTPUT_UNMET)
    }

    /// An `AgentRunCheckpoint`, but for the agent's id. Absent before there is a conversation.
    pub fn conversation(&self, now_ms: f64) -> Value {
        let Some(so_far) = conversation::so_far(&self.state, &self.input) else { return Value::Absent };
        let checkpoint =
            self.info.scrub_value(&so_far).with("version", 1u32.into()).with("runId", self.info.id.to_name().into());
        checkpoint.with("checkpointedAt", now_ms.into()).with("identity", self.identity.clone().into())
    }

    /// The state that a pause shows to its caller.
    pub fn summary(&self) -> Value {
        let state = &self.state;
        let history = state.read(HISTORY);
        if history.is_empty() {
            return object! {};
        }
        self.info.scrub_value(&object! {
            "userMessage": state.read(USER_MESSAGE),
            "history": Value::array(history.iter()),
            "iteration": state.read(ITERATION),
            "activatedInjectionIds": Value::array(state.read(ACTIVATED_IDS).iter()),
            "totalInputTokens": state.read(TOTAL_INPUT_TOKENS),
            "totalOutputTokens": state.read(TOTAL_OUTPUT_TOKENS),
            "cumEstimatedUsd": state.read(ESTIMATED_USD),
        })
    }
}
