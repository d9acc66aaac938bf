//! Recording runs, and turning them into the three parts that viewers read: events, snapshot and structure.

mod embeddings;
mod escapes;
mod follower;
mod hooks;
mod log;
mod mask;
pub mod pack;
mod recorder;
pub mod rows;
mod snapshot;
mod steps;
mod structure;
mod timeline;

pub use embeddings::summarize_embeddings;
pub use follower::Follower;
pub use hooks::{EmitEvent, Hook, Hooks, RunEvent, StageEvent};
pub use log::{RunLog, RunView};
pub use mask::{Mask, Patterns};
pub use recorder::{Recorder, RecorderDefinition, RecorderKind};
pub use snapshot::{Snapshot, SubflowResult};
pub use steps::{Commit, ExecutionNode};
pub use structure::{StructureNode, structure};
pub use timeline::Timeline;
