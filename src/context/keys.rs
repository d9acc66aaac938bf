//! The state that the injection engine reads and writes.

use std::rc::Rc;

use super::Injection;
use crate::adapters::model::Messages;
use crate::engine::{Key, List, Text, Value};

pub const USER_MESSAGE: Key<Text> = Key::new("userMessage");
pub const HISTORY: Key<Messages> = Key::new("history");
pub const ITERATION: Key<u32> = Key::new("iteration");
pub const MAX_ITERATIONS: Key<u32> = Key::new("maxIterations");
pub const RUN_IDENTITY: Key<Value> = Key::new("runIdentity");
/// Replaces the base prompt for this run.
pub const INSTRUCTIONS: Key<Value> = Key::new("instructions");
/// The next call is for a closing answer, and gets no tools.
pub const WRAPPING_UP: Key<bool> = Key::new("wrappingUp");

/// The latest batch, as `{toolName, result, toolCallId, status?}`.
pub const TOOL_RESULTS: Key<Value> = Key::new("toolResults");
pub const LAST_TOOL_RESULT: Key<Value> = Key::new("lastToolResult");
pub const ACTIVATED_IDS: Key<List<Text>> = Key::new("activatedInjectionIds");
pub const LAST_READ_SKILL: Key<Value> = Key::new("activeSkillId");
pub const ACTIVE: Key<List<Rc<Injection>>> = Key::new("activeInjections");

pub const SYSTEM_PIECES: Key<super::Pieces> = Key::new("systemPromptInjections");
pub const MESSAGE_PIECES: Key<super::Pieces> = Key::new("messagesInjections");
pub const TOOL_PIECES: Key<super::Pieces> = Key::new("toolsInjections");
pub const TOOL_SCHEMAS: Key<crate::adapters::model::Tools> = Key::new("dynamicToolSchemas");
pub const CACHE_MARKERS: Key<Value> = Key::new("cacheMarkers");
