//! Agents and model calls as the host describes them.

use serde::Deserialize;

use super::Runner;
use crate::adapters::MemoryIdentity;
use crate::adapters::providers::ProviderDefinition;
use crate::context::ContextDefinition;
use crate::engine::{HostSlot, Result, Text};
use crate::events::payloads::ReactMode;

words! {
    /// What happens to a call whose arguments fail the tool's schema.
    ArgumentValidation {
        /// The model is told, and the tool does not run.
        Enforce = "enforce",
        /// An event fires, and the tool runs.
        Warn = "warn",
        Off = "off",
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ModelDefinition {
    pub provider: ProviderDefinition,
    pub model: Text,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u32>,
    pub record_system_prompt: bool,
    pub thinking_budget: Option<f64>,
    pub thinking: ThinkingDefinition,
}

/// How a reply's raw reasoning becomes thinking blocks.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum ThinkingDefinition {
    BuiltIn,
    Off,
    Handler(HostSlot),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct AgentDefinition {
    pub id: Text,
    pub model: ModelDefinition,
    pub context: ContextDefinition,
    pub react_mode: ReactMode,
    pub max_iterations: Option<f64>,
    pub wrap_up_at_max_iterations: Option<bool>,
    pub tool_arg_validation: Option<ArgumentValidation>,
    pub tool_concurrency: Option<u32>,
    pub max_tool_result_chars: Option<u32>,
    pub repeated_call_nudge: Option<bool>,
    pub configure: Option<HostSlot>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct LlmCallDefinition {
    pub id: Text,
    pub model: ModelDefinition,
    pub context: ContextDefinition,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum RunnerDefinition {
    Agent(AgentDefinition),
    LlmCall(LlmCallDefinition),
}

impl RunnerDefinition {
    pub fn build(self) -> Result<Runner> {
        match self {
            Self::Agent(agent) => agent.build(),
            Self::LlmCall(call) => call.build(),
        }
    }
}

/// What the caller says about one run.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct RunContext {
    pub trace_id: Option<Text>,
    pub correlation_id: Option<Text>,
    pub session_id: Option<Text>,
    pub identity: Option<MemoryIdentity>,
}
