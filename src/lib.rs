//! The core of agentfootprint-wasm. Each module uses only those declared before it.

#[macro_use]
pub mod engine;

pub mod events;

pub mod adapters;

pub mod memory;

pub mod context;

pub mod agent;

pub mod compose;

pub mod durable;

pub mod record;

pub mod explain;

#[cfg(target_arch = "wasm32")]
pub mod bindings;
