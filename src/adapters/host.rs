//! The port to the program that embeds the core: its callbacks, timers and network.

use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

use super::http::{HttpRequest, HttpResponse};
use crate::engine::{Derived, Error, HostSlot, Result, Text, Value};

words! {
    /// What the core can ask of its host.
    HostOp {
        Call = "call",
        Consult = "consult",
        Credential = "credential",
        ClaimRun = "claimRun",
        AppendToRun = "appendToRun",
        ReleaseRun = "releaseRun",
        Complete = "complete",
        OpenStream = "openStream",
        NextChunk = "nextChunk",
        CloseStream = "closeStream",
        Execute = "execute",
        Validate = "validate",
        ListTools = "listTools",
        DescribeTools = "describeTools",
        CheckRules = "checkRules",
        Echo = "echo",
        Matches = "matches",
        ParseDate = "parseDate",
        Sleep = "sleep",
        Yield = "yield",
        Notify = "notify",
        RunStage = "runStage",
        RunForeign = "runForeign",
    }
}

/// What a host operation returned.
pub struct Answer {
    /// A string, or the JSON of any other value. Empty JSON stands for `undefined`.
    pub text: Text,
    pub is_json: bool,
    /// Where the host keeps the value itself, for the operations that keep it.
    pub slot: HostSlot,
}

impl Answer {
    pub fn value(&self) -> Result<Value> {
        match self.is_json {
            false => Ok((&self.text).into()),
            true if self.text.is_empty() => Ok(Value::Absent),
            true => parse_host_json(&self.text),
        }
    }

    /// The host's own value while the run lasts, and `stand_in` after that.
    pub fn hosted(&self, stand_in: Value) -> Value {
        Derived::Hosted { slot: self.slot, stand_in }.into()
    }
}

/// The host writes valid JSON, so only its depth can be at fault.
pub fn parse_host_json(json: &str) -> Result<Value> {
    Value::parse(json.as_bytes())
        .map_err(|cause| error!("ERR_LIMIT", "A value is nested more than 128 levels deep ({cause})."))
}

/// What a host operation threw.
#[derive(Clone)]
pub struct Thrown {
    pub name: Text,
    pub message: Text,
    /// The message followed by those of its causes.
    pub detail: Text,
    pub status: Option<u32>,
    /// The JSON of what a tool passed to `askHuman`, if that is what threw.
    pub question: Option<Text>,
    pub slot: Option<HostSlot>,
}

impl Thrown {
    pub fn from_description(description: &Value, slot: Option<HostSlot>) -> Self {
        let text = |key| description.get(key).text();
        let question = description.get("question").as_text().cloned();
        let status = description.get("status").as_count();
        Self { name: text("name"), message: text("message"), detail: text("detail"), status, question, slot }
    }

    /// The thrown value, unless it quotes a key: it is the user's object, which cannot be masked.
    #[inline(never)]
    pub fn as_cause(&self, env: &super::Env) -> Option<HostSlot> {
        self.slot.filter(|_| env.scrub_thrown(&self.detail) == self.detail)
    }

    /// The error for a user's callback that threw. What it threw is the cause.
    pub fn blame(&self, callback: &str) -> Error {
        error!("ERR_CALLBACK", "{callback} threw: {}", self.message).caused_by(self.slot)
    }
}

pub type HostCall<'a, T = Answer> = LocalBoxFuture<'a, std::result::Result<T, Thrown>>;

/// Takes what an operation reports before it ends, such as a tool's progress.
pub type OnNote = Rc<dyn Fn(Answer)>;

pub trait Host {
    /// Starts the operation at once. Dropping the future aborts it.
    fn start(&self, op: HostOp, args: &[Value], on_note: Option<OnNote>) -> HostCall<'static>;

    /// Sends the request. Dropping the future or the response closes the connection.
    fn post<'a>(&'a self, request: &'a HttpRequest) -> HostCall<'a, Box<dyn HttpResponse>>;

    /// Whether an operation has been started and not answered.
    fn is_busy(&self) -> bool;

    /// Uniform in `[0, 1)`.
    fn random(&self) -> f64;
}

impl dyn Host + '_ {
    pub fn call(&self, op: HostOp, args: &[Value]) -> HostCall<'static> {
        self.start(op, args, None)
    }

    /// For the operations that never wait. Gives [`Value::Absent`] if it throws.
    pub fn ask(&self, op: HostOp, args: &[Value]) -> Value {
        let answer = self.call(op, args).now_or_never().and_then(|answer| answer.ok());
        answer.and_then(|answer| answer.value().ok()).unwrap_or_default()
    }

    /// Calls one of the user's functions, which `role` names if it throws.
    pub async fn callback(&self, role: &str, slot: HostSlot, argument: Value) -> Result<Value> {
        self.call(HostOp::Call, &[slot.into(), argument]).await.map_err(|thrown| thrown.blame(role))?.value()
    }

    pub async fn sleep(&self, ms: f64) {
        if ms > 0.0 {
            // A timer cannot throw.
            let _ = self.call(HostOp::Sleep, &[ms.into()]).await;
        }
    }
}
