//! The typed events of a run, and their way to listeners and recorders.

mod catalog;
mod dispatcher;
mod emitter;
pub mod payloads;

#[cfg(feature = "typescript")]
pub use catalog::visit_payloads;
pub use catalog::{EventType, Payload};
pub use dispatcher::{Dispatcher, ListenerId};
pub use emitter::{
    Announcement, Emitter, Event, EventMeta, EventName, Origin, REDACTED, RunInfo, SHORTEST_SECRET, Sink, When,
};
