//! Explaining a run from its recording alone: what the model saw, what differs, and what caused an answer.

pub mod backtrack;
mod compare;
mod diff;
mod edit;
mod fork;
mod recorded;
mod rerun;
mod turns;
mod view;

pub use diff::{RunChange, RunDiff, diff_runs};
pub use fork::ForkDefinition;
pub use recorded::Recorded;
pub use rerun::{Divergence, Rerun};
pub use view::{CallContext, CallSummary, ContextPiece, Sentence, calls, context_at};
