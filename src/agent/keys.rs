//! The state of an agent, beyond what the injection engine keeps.

use std::rc::Rc;

use crate::adapters::model::ToolCall;
use crate::engine::{Key, List, Text, Value};

/// Replaces the agent's model for this run.
pub const MODEL: Key<Text> = Key::new("model");
pub const TURN_START_MS: Key<f64> = Key::new("turnStartMs");
pub const TOTAL_INPUT_TOKENS: Key<f64> = Key::new("totalInputTokens");
pub const TOTAL_OUTPUT_TOKENS: Key<f64> = Key::new("totalOutputTokens");
pub const LATEST_CONTENT: Key<Text> = Key::new("llmLatestContent");
pub const LATEST_TOOL_CALLS: Key<List<Rc<ToolCall>>> = Key::new("llmLatestToolCalls");
pub const THINKING_BLOCKS: Key<Value> = Key::new("thinkingBlocks");
pub const STOPPED_EARLY: Key<Value> = Key::new("stoppedEarly");
pub const FINAL_CONTENT: Key<Text> = Key::new("finalContent");
pub const ESTIMATED_USD: Key<f64> = Key::new("cumEstimatedUsd");
/// The limit of a cost budget that has halted the agent.
pub const HALTED_AT_USD: Key<Value> = Key::new("haltedAtUsd");
/// The size of the latest request, for a window. Absent if the provider reported no usage.
pub const LATEST_INPUT_TOKENS: Key<Value> = Key::new("llmLatestInputTokens");
/// The spans that a window has summarized.
pub const FOLDED: Key<List<Value>> = Key::new("folded");
/// What the output schema has against the latest answer.
pub const OUTPUT_ISSUE: Key<Value> = Key::new("outputIssue");
pub const OUTPUT_RETRIES: Key<u32> = Key::new("outputRetries");
pub const OUTPUT_UNMET: Key<Value> = Key::new("outputContractUnmet");
