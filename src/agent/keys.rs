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
