//! Agents and model calls as the host describes them.

use super::cost::PricingDefinition;
use crate::adapters::MemoryIdentity;
use crate::adapters::providers::ProviderDefinition;
use crate::context::ContextDefinition;
use crate::engine::{HostSlot, Text, Value};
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

definitions! {
    ModelDefinition {
        provider: ProviderDefinition,
        model: Text,
        temperature: Option<f64>,
        max_tokens: Option<u32>,
        record_system_prompt: bool,
        thinking_budget: Option<f64>,
        thinking: ThinkingDefinition,
        pricing: Option<PricingDefinition>,
    }
}

choices! {
    /// How a reply's raw reasoning becomes thinking blocks.
    #[derive(Clone, Copy)]
    ThinkingDefinition {
        BuiltIn,
        Off,
        Handler(HostSlot),
    }
}

definitions! {
    AgentDefinition {
        id: Text,
        model: ModelDefinition,
        context: ContextDefinition,
        react_mode: ReactMode,
        max_iterations: Option<f64>,
        wrap_up_at_max_iterations: Option<bool>,
        tool_arg_validation: Option<ArgumentValidation>,
        tool_concurrency: Option<u32>,
        max_tool_result_chars: Option<u32>,
        repeated_call_nudge: Option<bool>,
        caches: bool,
        configure: Option<HostSlot>,
        /// An `ExtrasDefinition`.
        extras: Value,
    }

    LlmCallDefinition {
        id: Text,
        model: ModelDefinition,
        context: ContextDefinition,
    }
}

definitions! {
    /// What the caller says about one run.
    #[derive(Default)]
    RunContext {
        trace_id: Option<Text>,
        correlation_id: Option<Text>,
        session_id: Option<Text>,
        identity: Option<MemoryIdentity>,
        /// Of the user's message, with their data as base64.
        attachments: Option<Value>,
        /// The conversation that the run continues: `{history, folded?, isRetry?}`.
        earlier: Option<Value>,
    }
}
