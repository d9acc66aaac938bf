//! The ports through which a run reaches the outside, and the adapters behind them.

pub mod calendar;
pub mod embeddings;
mod env;
mod host;
pub mod http;
pub mod mcp;
pub mod model;
pub mod permission;
pub mod providers;
pub mod resilience;
pub mod schema;
mod tool;

pub use env::{Env, MemoryIdentity, Report, RunScope};
pub use host::{Answer, Host, HostCall, HostOp, OnNote, Thrown, parse_host_json};
pub use tool::{CheckInDefinition, CredentialNeed, ResultCeiling, Tool, ToolDefinition};
