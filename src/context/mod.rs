//! The injection engine. An injection is a trigger, a slot and some content; on every iteration the
//! triggers are evaluated and the three slots of the request are composed afresh.

mod activation;
mod delivery;
mod evaluate;
mod fixed_tools;
mod injection;
pub mod keys;
mod piece;
mod plan;
mod prompt;
mod recall;
pub mod skills;
mod slots;
mod template;

pub use activation::end_skills;
pub use evaluate::{Situation, evaluate};
pub use injection::{CachePolicy, Injection, InjectionDefinition, MessageDefinition, SurfaceMode, Trigger};
pub use piece::{Body, Piece, Pieces};
pub use plan::{ContextBudget, ContextDefinition, Plan, ToolProviderDefinition};
pub use prompt::{Prompt, note_evicted};
pub use recall::recall_node;
pub use template::check_template;
