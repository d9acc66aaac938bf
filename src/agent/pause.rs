//! Waiting for an answer from outside the run.

use crate::engine::{Error, Value};

words! {
    /// What a paused run waits for.
    PauseKind {
        /// A tool called `askHuman`. The answer becomes its result.
        AskHuman = "askHuman",
        /// Middleware gave `ask`. The answer is a decision.
        Ask = "ask",
        /// The tool has `checkIn`. The answer is a decision.
        CheckIn = "checkIn",
        /// A credential needs the user's authorization. It is fetched again on resuming.
        Authorization = "authorization",
        /// A durable run stopped while this was in flight, so nobody knows whether it took effect.
        Interrupted = "interrupted",
    }
}

impl PauseKind {
    /// `data` is the pause's `pauseData`.
    pub fn pause(self, data: Value) -> Error {
        Error::pause(object! { "kind": self, "pauseData": data })
    }
}
