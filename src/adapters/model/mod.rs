//! The model port: what is asked of a provider, and what it answers.

mod aside;
mod message;
mod reply;
mod request;

pub use aside::{Aside, AsideDefinition};
pub use message::{Encoded, InjectedBy, LLMMessage, Message, Messages, ToolCall, ToolCallRecord, as_sent};
pub use reply::{LLMResponse, Reply, ThinkingBlock, read_usage, thinking_blocks};
pub use request::{CacheMarker, Request, Tools};

use super::Env;
use crate::engine::{Pending, Result, Text};
use crate::events::Origin;
use crate::events::payloads::Role;

/// The most text that one reply may hold. It stops an endless stream from exhausting memory.
pub const MAX_REPLY_BYTES: usize = 64 << 20;

pub enum Delta<'a> {
    Text(&'a str),
    Thinking(&'a str),
}

/// An error from it ends the call.
pub type OnDelta<'a> = &'a dyn Fn(Delta<'_>) -> Result<()>;

/// The circumstances of one model call.
pub struct Call<'a> {
    pub env: &'a Env,
    /// In whose name retries are reported.
    pub origin: Origin,
    /// Without it the reply is not streamed.
    pub on_delta: Option<OnDelta<'a>>,
    /// The deltas reach nobody, so another attempt repeats nothing.
    pub is_unheard: bool,
    /// Something further out tries again after a failure, so nothing further in may.
    pub is_retried_by_caller: bool,
}

pub trait Model {
    fn name(&self) -> &Text;

    /// Whether a message with this role can be sent within the conversation.
    fn carries(&self, _role: Role) -> bool {
        true
    }

    /// Whether it heeds a request's `forced_tool`.
    fn carries_forced_tool(&self) -> bool {
        false
    }

    /// Whether it heeds a request's `output_schema`.
    fn carries_output_schema(&self) -> bool {
        false
    }

    /// The key, if it is known before any call.
    fn secrets(&self) -> Vec<Text> {
        Vec::new()
    }

    fn call<'a>(&'a self, request: &'a Request, call: &'a Call<'a>) -> Pending<'a, Reply>;
}

pub fn check_reply_size(bytes: usize) -> Result<()> {
    if bytes > MAX_REPLY_BYTES {
        return Err(error!("ERR_LIMIT", "The model's reply is over the limit of {} MiB.", MAX_REPLY_BYTES >> 20));
    }
    Ok(())
}
