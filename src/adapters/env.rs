//! What every stage of a run can reach.

use std::rc::Rc;

use super::Host;
use crate::engine::{Scope, Text, Value};
use crate::events::{Emitter, Payload, RunInfo};

pub type RunScope = Scope<Env>;

pub struct Env {
    pub host: Rc<dyn Host>,
    pub events: Emitter,
    /// Only if the caller gave one.
    pub identity: Option<MemoryIdentity>,
}

records! {
    /// Whose conversation a run belongs to.
    #[derive(Clone, Default)]
    MemoryIdentity { tenant: Option<Text>, principal: Option<Text>, conversation_id: Text }
}

readable!(MemoryIdentity { tenant, principal, conversation_id });

impl Env {
    pub fn now(&self) -> f64 {
        (self.events.clock)()
    }

    /// Never negative, even if the clock was set back.
    pub fn ms_since(&self, start: f64) -> f64 {
        (self.now() - start).max(0.0)
    }

    /// The caller's identity, or else one that names the session or the run.
    pub fn run_identity(&self) -> Value {
        let run = &self.events.run;
        let conversation_id =
            run.session_id.as_ref().filter(|session| !session.is_empty()).unwrap_or(run.first_id()).clone();
        self.identity.clone().unwrap_or(MemoryIdentity { conversation_id, ..MemoryIdentity::default() }).into()
    }

    /// Also masks the keys of other calls, since a user's provider may wrap one of ours unseen.
    pub fn scrub_thrown(&self, text: &str) -> Text {
        RunInfo::outside().scrub(&self.events.run.scrub(text))
    }
}

/// Lets a stage emit events in its own name.
pub trait Report {
    fn emit<P: Payload>(&self, payload: impl FnOnce() -> P);
}

impl Report for RunScope {
    #[inline]
    fn emit<P: Payload>(&self, payload: impl FnOnce() -> P) {
        self.env().events.emit(self.stage(), payload);
    }
}
