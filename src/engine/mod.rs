//! Charts and their traversal, state with a commit log, and the journal of effects.
//!
//! The engine knows nothing of models or events. A chart is generic over an environment `E`,
//! which its stages use to reach everything else.

#[macro_use]
mod content;
#[macro_use]
mod error;

mod build;
mod cancel;
mod chart;
mod effect;
mod journal;
mod latch;
mod observer;
mod reads;
mod scope;
mod state;
mod trace;
mod traversal;

pub use build::{IS_FULL_BUILD, if_full_build, needs_full_build, require_full_build};
pub use cancel::Cancel;
pub use chart::{Action, Chart, Flow, Isolation, Kind, Node, NodeInfo};
pub use content::{Derived, FromValue, List, Name, Seq, Shape, Text, Transcript, Value, utf16_len};
pub use error::{Error, HostSlot, Result};
pub use journal::{Effect, EffectKey, Entry, Journal, Source};
pub use latch::Latch;
pub use observer::{Notice, Observer};
pub use scope::Scope;
pub use state::{Key, State};
pub use trace::{Change, Commit, Stage, Trace, Write};
pub use traversal::{Execution, concurrently};

/// Boxes work that is seldom done. Its state then takes no room in the caller's future, and its code is
/// dropped from a build in which the call cannot be reached.
#[inline(always)]
pub fn apart<'a, T>(work: impl Future<Output = T> + 'a) -> futures_util::future::LocalBoxFuture<'a, T> {
    Box::pin(work)
}

/// A boxed future that stays on one thread, as everything in wasm does.
pub type Pending<'a, T> = futures_util::future::LocalBoxFuture<'a, Result<T>>;
