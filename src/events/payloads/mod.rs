//! The payload of each event, by subject.

mod agent;
mod composition;
mod context;
mod memory;
mod reliability;
mod stream;
mod tools;
mod trust;

pub use agent::*;
pub use composition::*;
pub use context::*;
pub use memory::*;
pub use reliability::*;
pub use stream::*;
pub use tools::*;
pub use trust::*;
