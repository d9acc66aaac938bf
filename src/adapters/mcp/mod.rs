//! A client for the tools of a Model Context Protocol server, in both generations of the protocol.
//!
//! The client outlives tasks: each operation is a task of its own, and they share the session.

mod handshake;
mod headers;
mod http;
mod message;
mod request;
mod stdio;
mod tools;
mod turns;

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::rc::Rc;

use self::handshake::Session;
use self::http::{Http, McpHttpDefinition};
use self::stdio::{McpStdioDefinition, Stdio};
use self::tools::McpCall;
pub use self::tools::McpListing;
use self::turns::Turns;
use super::Env;
use crate::engine::{Cancel, Error, HostSlot, Result, Text, Value};

/// The most that one message from a server, or its whole list of tools, may hold.
const MAX_MESSAGE_BYTES: usize = 64 << 20;

definitions! {
    McpDefinition {
        name: Text,
        client_name: Text,
        client_version: Text,
        timeout_ms: Option<f64>,
        transport: McpTransportDefinition,
    }
}

choices! {
    McpTransportDefinition {
        Http(McpHttpDefinition),
        Stdio(McpStdioDefinition),
        /// A function that takes a request and gives its result.
        Hosted(HostSlot),
    }

    McpOperation {
        Connect,
        List,
        Call(McpCall),
        /// Tells the server of the requests whose answers are no longer wanted.
        Cancel,
        Close,
    }
}

enum Transport {
    Http(Box<Http>),
    Stdio(Stdio),
    Hosted(HostSlot),
}

pub struct Client {
    name: Text,
    info: Value,
    timeout_ms: f64,
    transport: Transport,
    secrets: Vec<Text>,
    session: RefCell<Option<Rc<Session>>>,
    /// Operations that find no session wait for one handshake.
    connecting: Turns,
    last_failure: RefCell<Option<Rc<Fault>>>,
    last_id: Cell<u32>,
    abandoned: RefCell<Vec<(Rc<Session>, u32)>>,
    closed: Cancel,
}

impl Client {
    pub fn new(definition: McpDefinition) -> Self {
        let McpDefinition { name, client_name, client_version, timeout_ms, transport } = definition;
        let (secrets, transport) = match transport {
            McpTransportDefinition::Http(http) => {
                let http = Http::new(name.clone(), http);
                (http.secrets(), Transport::Http(Box::new(http)))
            }
            McpTransportDefinition::Stdio(stdio) => (stdio.secrets(), Transport::Stdio(Stdio::new(stdio))),
            McpTransportDefinition::Hosted(slot) => (Vec::new(), Transport::Hosted(slot)),
        };
        let (session, connecting, last_failure, last_id, abandoned, closed) = Default::default();
        let info = object! { "name": client_name, "version": client_version };
        let timeout_ms = timeout_ms.unwrap_or(60_000.0);
        Self {
            name,
            info,
            timeout_ms,
            transport,
            secrets,
            session,
            connecting,
            last_failure,
            last_id,
            abandoned,
            closed,
        }
    }

    pub async fn perform(&self, env: &Env, operation: McpOperation) -> Result<Value> {
        self.secrets.iter().for_each(|secret| env.events.run.keep_secret(secret));
        let outcome = match operation {
            McpOperation::Connect => {
                let connect = async { self.session(env).await.map(|_| Value::Absent).map_err(|fault| fault.error) };
                self.closed.guard(pin!(connect)).await
            }
            McpOperation::List => self.closed.guard(pin!(self.list_tools(env))).await,
            McpOperation::Call(call) => self.closed.guard(pin!(self.call_tool(env, call))).await,
            McpOperation::Cancel => {
                self.cancel_abandoned(env).await;
                Ok(Value::Absent)
            }
            McpOperation::Close => {
                self.close(env).await;
                Ok(Value::Absent)
            }
        };
        outcome.map_err(|error| {
            let message = env.events.run.scrub(&format!("[{}] {error}", self.name));
            error.with_message(message)
        })
    }

    async fn close(&self, env: &Env) {
        self.closed.trip(&error!("ERR_MCP_CLOSED", "The MCP client is closed."));
        if let (Some(session), Transport::Http(http)) = (self.session.take(), &self.transport) {
            request::briefly(env, pin!(http.end(env, &session))).await;
        }
    }

    /// Takes what the server's process wrote, and gives what to write back.
    pub fn receive(&self, bytes: &[u8]) -> String {
        match &self.transport {
            Transport::Stdio(stdio) => stdio.receive(bytes),
            _ => String::new(),
        }
    }

    /// The server's process has ended. The next operation starts another.
    pub fn disconnect(&self, reason: &str) {
        if let Transport::Stdio(stdio) = &self.transport {
            self.session.take();
            stdio.disconnect(reason);
        }
    }
}

/// Why a request has no result.
#[derive(Clone)]
struct Fault {
    error: Error,
    kind: FaultKind,
}

#[derive(Clone)]
enum FaultKind {
    /// The server answered with this JSON-RPC error, if any, and over HTTP with this status.
    Refused {
        status: Option<u32>,
        report: Value,
        /// It bears the request's id, so the request was read, and may have taken effect.
        is_answer: bool,
        names_session: bool,
    },
    /// The process or the connection ended, perhaps after the request took effect.
    Lost,
    Other,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { error, kind: FaultKind::Other }
    }
}

impl Fault {
    fn lost(error: Error) -> Self {
        Self { error, kind: FaultKind::Lost }
    }

    fn is_answer(&self) -> bool {
        matches!(self.kind, FaultKind::Refused { is_answer: true, .. })
    }

    /// The protocol asks for 404 when a session has ended, and many servers say 400.
    fn blames_session(&self) -> bool {
        matches!(
            self.kind,
            FaultKind::Refused { status: Some(404), .. }
                | FaultKind::Refused { status: Some(400), names_session: true, .. }
        )
    }

    fn too_large() -> Self {
        error!("ERR_LIMIT", "The server's answer is over the limit of {} MiB.", MAX_MESSAGE_BYTES >> 20).into()
    }

    fn status(&self) -> Option<u32> {
        match self.kind {
            FaultKind::Refused { status, .. } => status,
            _ => None,
        }
    }

    fn is_loss(&self) -> bool {
        matches!(self.kind, FaultKind::Lost)
    }
}

type Outcome<T = Value> = std::result::Result<T, Fault>;
