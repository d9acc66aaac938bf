//! Finding out which generation of the protocol a server speaks, and opening a session with it.

use std::cell::RefCell;
use std::rc::Rc;

use super::request::Ask;
use super::{Client, Fault, FaultKind, Outcome, Transport, message};
use crate::adapters::Env;
use crate::engine::{Text, Value};

/// The revision that needs no handshake, because each request says who asks.
const STATELESS: &str = "2026-07-28";
/// The revisions that begin with `initialize`, newest first.
const WITH_HANDSHAKE: [&str; 5] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", "2024-10-07"];
const UNSUPPORTED_VERSION: f64 = -32022.0;
/// Some older servers never answer a method that they do not know.
const PROBE_TIMEOUT_MS: f64 = 3000.0;

#[derive(Default)]
pub struct Session {
    /// Absent until the server has answered `initialize`.
    pub version: Option<&'static str>,
    /// The `Mcp-Session-Id` that the server gave.
    pub id: RefCell<Option<Text>>,
}

impl Session {
    fn stateless() -> Rc<Self> {
        Rc::new(Self { version: Some(STATELESS), ..Self::default() })
    }

    pub fn is_stateless(&self) -> bool {
        self.version == Some(STATELESS)
    }
}

impl Client {
    pub(super) async fn session(&self, env: &Env) -> Outcome<Rc<Session>> {
        let failure_before = self.last_failure.borrow().clone();
        let _turn = self.connecting.take().await;
        if let Some(session) = self.session.borrow().clone() {
            return Ok(session);
        }
        // Those who waited for a handshake share its failure. With one each, their timeouts would add up.
        if let Some(failure) = self.last_failure.borrow().as_ref()
            && failure_before.is_none_or(|before| !Rc::ptr_eq(&before, failure))
        {
            return Err(Fault::clone(failure));
        }
        let session = Box::pin(self.connect(env)).await.inspect_err(|fault| {
            // A cause is kept by the task that met it.
            self.last_failure.replace(Some(Rc::new(fault.error.clone().caused_by(None).into())));
        })?;
        self.session.replace(Some(session.clone()));
        Ok(session)
    }

    /// Makes the next request open a new session, unless another request has done so already.
    pub(super) fn forget(&self, session: &Rc<Session>) {
        self.session.borrow_mut().take_if(|current| Rc::ptr_eq(current, session));
    }

    async fn connect(&self, env: &Env) -> Outcome<Rc<Session>> {
        match &self.transport {
            Transport::Hosted(_) => Ok(Rc::default()),
            Transport::Http(_) => self.negotiate(env).await,
            Transport::Stdio(stdio) => {
                stdio.start(env).await?;
                match self.negotiate(env).await {
                    // Some older servers exit unless `initialize` comes first.
                    Err(fault) if fault.is_loss() => {
                        stdio.start(env).await?;
                        self.initialize(env).await
                    }
                    outcome => outcome,
                }
            }
        }
    }

    async fn negotiate(&self, env: &Env) -> Outcome<Rc<Session>> {
        let session = Session::stateless();
        let probe = Ask::new("server/discover", Value::Absent);
        match self.send(env, &session, &probe, self.timeout_ms.min(PROBE_TIMEOUT_MS)).await {
            Ok(result) if offers_stateless(result.get("supportedVersions")) => Ok(session),
            Err(fault) if matches!(fault.status(), Some(401 | 403 | 429)) => Err(fault),
            // A browser also ends up here if an older server's CORS rules do not allow the newer headers.
            _ => self.initialize(env).await,
        }
    }

    async fn initialize(&self, env: &Env) -> Outcome<Rc<Session>> {
        let params = object! {
            "protocolVersion": WITH_HANDSHAKE[0],
            "capabilities": Value::map(Vec::new()),
            "clientInfo": &self.info,
        };
        let opening = Rc::default();
        let result = match self.send(env, &opening, &Ask::new("initialize", params), self.timeout_ms).await {
            // A newer server that was too slow for the probe.
            Err(Fault { kind: FaultKind::Refused { report, .. }, .. })
                if report.get("code").as_number() == Some(UNSUPPORTED_VERSION) =>
            {
                let supported = report.get("data").get("supported");
                return if offers_stateless(supported) {
                    Ok(Session::stateless())
                } else {
                    Err(unsupported(env, supported))
                };
            }
            outcome => outcome?,
        };
        let offered = result.get("protocolVersion");
        let version = WITH_HANDSHAKE.into_iter().find(|version| offered.as_str() == Some(version));
        let version = version.ok_or_else(|| unsupported(env, offered))?;
        let session = Rc::new(Session { version: Some(version), id: opening.id.take().into() });
        self.notify(env, &session, &message::notification("notifications/initialized", Value::Absent)).await;
        Ok(session)
    }

    /// `params` with what the session's generation wants on each request.
    pub(super) fn enveloped(&self, session: &Session, params: &Value, progress_token: Option<u32>) -> Value {
        let meta = match session.version {
            Some(STATELESS) => object! {
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientCapabilities": Value::map(Vec::new()),
                "io.modelcontextprotocol/clientInfo": &self.info,
                "progressToken": progress_token,
            },
            Some(_) if progress_token.is_some() => object! { "progressToken": progress_token },
            _ => return params.clone(),
        };
        params.with("_meta", meta)
    }
}

fn offers_stateless(versions: &Value) -> bool {
    versions.items().iter().any(|version| version.as_str() == Some(STATELESS))
}

fn unsupported(env: &Env, offered: &Value) -> Fault {
    let (offered, known) = (message::quoted(env, &offered.to_json()), WITH_HANDSHAKE.join(", "));
    error!("ERR_MCP", "The server speaks protocol version {offered}, and this client {STATELESS}, {known}.").into()
}
