//! Runs that outlive their process: checkpoints of paused runs, and runs whose journal goes to a store.
//!
//! Both continue a run in one way. The chart is walked again from its start with the stored outcomes
//! served and its events muted, until every branch has reached something that was not done yet.

mod answers;
mod catch_up;
mod checkpoint;
mod continuation;
mod lines;
mod past;
mod store;

pub use answers::ResumeDefinition;
pub use checkpoint::{Resumption, paused_outcome};
pub use continuation::Continuation;
