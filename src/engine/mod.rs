//! Charts and their traversal, state with a commit log, and the journal of effects.
//!
//! The engine knows nothing of models or events. A chart is generic over an environment `E`,
//! which its stages use to reach everything else.

#[macro_use]
mod content;
#[macro_use]
mod error;

mod cancel;
mod chart;
mod effect;
mod journal;
mod observer;
mod reads;
mod scope;
mod state;
mod trace;
mod traversal;

pub use cancel::Cancel;
pub use chart::{Action, Chart, Flow, Isolation, Kind, Node, NodeInfo};
pub use content::{Derived, FromValue, List, Name, Seq, Shape, Text, Transcript, Value, utf16_len};
pub use error::{Error, HostSlot, Result};
pub use journal::{Effect, EffectKey, Entry, Journal, Source};
pub use observer::{Notice, Observer};
pub use scope::Scope;
pub use state::{Key, State};
pub use trace::{Change, Commit, Stage, Trace, Write};
pub use traversal::{Execution, concurrently};

/// A boxed future that stays on one thread, as everything in wasm does.
pub type Pending<'a, T> = futures_util::future::LocalBoxFuture<'a, Result<T>>;
