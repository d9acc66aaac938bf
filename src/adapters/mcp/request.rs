//! One request, on any transport: its id, its timeout, and its cancellation.

use std::cell::Cell;
use std::pin::{Pin, pin};
use std::rc::Rc;

use futures_util::future::{Either, join_all, select};

use super::handshake::Session;
use super::{Client, Fault, Outcome, Transport, message};
use crate::adapters::{Env, HostOp};
use crate::engine::{Text, Value};

/// How long to wait for the server to take a message that has no answer.
const COURTESY_MS: f64 = 2000.0;
const MAX_ROUNDS: u32 = 100;
const ROUND_PAUSE_MS: f64 = 100.0;

#[derive(Clone)]
pub struct Ask {
    pub method: &'static str,
    pub params: Value,
    /// The parts of `params` that the stateless generation repeats in HTTP headers.
    pub headers: Vec<(Text, Text)>,
}

impl Ask {
    pub fn new(method: &'static str, params: Value) -> Self {
        Self { method, params, headers: Vec::new() }
    }

    pub fn is_call(&self) -> bool {
        self.method == "tools/call"
    }
}

/// A request that waits for its response.
pub struct Exchange<'a> {
    pub env: &'a Env,
    pub session: &'a Session,
    pub ask: &'a Ask,
    pub id: u32,
    pub message: Value,
    /// From when the server's silence is counted.
    pub heard_ms: Cell<f64>,
}

impl Exchange<'_> {
    pub fn progress(&self, report: &Value) {
        self.heard_ms.set(self.env.now());
        let said = report.get("message").as_text().map(|said| self.env.events.run.scrub(said));
        self.env.host.ask(HostOp::Notify, &[Value::Null, report.with("message", said.into())]);
    }

    /// Ends once the server has been silent for `timeout_ms`.
    async fn silence(&self, timeout_ms: f64) -> Fault {
        let (mut heard_ms, mut left_ms) = (self.heard_ms.get(), timeout_ms);
        while left_ms > 0.0 {
            self.env.host.sleep(left_ms).await;
            if heard_ms == self.heard_ms.get() {
                break;
            }
            heard_ms = self.heard_ms.get();
            left_ms = heard_ms + timeout_ms - self.env.now();
        }
        let (method, timeout_ms) = (self.ask.method, timeout_ms as u32);
        error!("ERR_MCP_TIMEOUT", "The server did not answer {method} within {timeout_ms} ms, which is the `timeout`.")
            .into()
    }
}

/// Notes a request for cancellation, unless it was answered. A future that is dropped cannot send anything itself.
struct Unanswered<'a> {
    client: &'a Client,
    request: Option<(Rc<Session>, u32)>,
}

impl Drop for Unanswered<'_> {
    fn drop(&mut self) {
        self.client.abandoned.borrow_mut().extend(self.request.take());
    }
}

impl Client {
    /// The final result of a request, over as many rounds as the server asks for.
    pub(super) async fn request(&self, env: &Env, mut ask: Ask) -> Outcome {
        for round in 0..MAX_ROUNDS {
            let result = self.in_session(env, &ask).await?;
            match result.get("resultType").as_str() {
                None | Some("complete") => return Ok(result),
                Some("input_required") if result.get("inputRequests").entries().next().is_none() => {
                    ask.params = ask.params.with("requestState", result.get("requestState").clone());
                    env.host.sleep(if round == 0 { 0.0 } else { ROUND_PAUSE_MS }).await;
                }
                Some("input_required") => {
                    return Err(error!("ERR_MCP", "The server asks for input, which this client cannot give.").into());
                }
                Some(other) => {
                    let other = message::quoted(env, other);
                    return Err(error!("ERR_MCP", "The server gave a result of the unknown type '{other}'.").into());
                }
            }
        }
        Err(error!("ERR_MCP", "The server had no result after {MAX_ROUNDS} rounds.").into())
    }

    async fn in_session(&self, env: &Env, ask: &Ask) -> Outcome {
        let mut may_repeat = true;
        loop {
            let session = self.session(env).await?;
            let fault = match self.send(env, &session, ask, self.timeout_ms).await {
                Err(fault) => fault,
                answered => return answered,
            };
            let may_have_expired = session.id.borrow().is_some()
                && (fault.blames_session() || fault.status() == Some(400) && !fault.is_answer());
            if may_have_expired || fault.is_loss() && matches!(self.transport, Transport::Stdio(_)) {
                self.forget(&session);
            }
            let is_harmless = match ask.is_call() {
                // Any other failure may have come after the call took effect.
                true => may_have_expired && fault.blames_session() && !fault.is_answer(),
                false => may_have_expired || fault.is_loss(),
            };
            if !(std::mem::take(&mut may_repeat) && is_harmless) {
                return Err(fault);
            }
        }
    }

    pub(super) async fn send(&self, env: &Env, session: &Rc<Session>, ask: &Ask, timeout_ms: f64) -> Outcome {
        let id = self.last_id.get().wrapping_add(1);
        self.last_id.set(id);
        let message =
            message::request(id, ask.method, self.enveloped(session, &ask.params, ask.is_call().then_some(id)));
        let exchange = Exchange { env, session, ask, id, message, heard_ms: Cell::new(env.now()) };
        let needs_notice = ask.method.starts_with("tools/")
            && match self.transport {
                // In the stateless generation, closing the response is the notice.
                Transport::Http(_) => !session.is_stateless(),
                Transport::Stdio(_) => true,
                Transport::Hosted(_) => false,
            };
        let mut unanswered = Unanswered { client: self, request: needs_notice.then(|| (session.clone(), id)) };
        let response = match select(Box::pin(self.transmit(&exchange)), pin!(exchange.silence(timeout_ms))).await {
            Either::Left((response, _)) => response,
            Either::Right((fault, _)) => return Err(fault),
        };
        unanswered.request = None;
        message::outcome_of(env, &response?)
    }

    async fn transmit(&self, exchange: &Exchange<'_>) -> Outcome {
        match &self.transport {
            Transport::Http(http) => http.exchange(exchange).await,
            Transport::Stdio(stdio) => stdio.exchange(exchange).await,
            Transport::Hosted(slot) => {
                match exchange.env.host.call(HostOp::Call, &[(*slot).into(), exchange.message.clone()]).await {
                    Ok(answer) => Ok(object! { "result": answer.value()? }),
                    Err(thrown) => {
                        Err(error!("ERR_MCP", "{}", thrown.message).caused_by(thrown.as_cause(exchange.env)).into())
                    }
                }
            }
        }
    }

    /// Sends a message that has no answer. If that fails, so will the next request, which can say why.
    pub(super) async fn notify(&self, env: &Env, session: &Session, message: &Value) {
        match &self.transport {
            Transport::Http(http) => briefly(env, pin!(http.notify(env, session, message))).await,
            Transport::Stdio(stdio) => stdio.write(env, message),
            Transport::Hosted(_) => {}
        }
    }

    pub(super) async fn cancel_abandoned(&self, env: &Env) {
        let cancel = |(session, id): (Rc<Session>, u32)| async move {
            let params = object! { "requestId": id, "reason": "The client no longer waits for the answer." };
            self.notify(env, &session, &message::notification("notifications/cancelled", params)).await;
        };
        join_all(self.abandoned.take().into_iter().map(cancel)).await;
    }
}

pub async fn briefly(env: &Env, work: Pin<&mut (dyn Future<Output = ()> + '_)>) {
    select(work, pin!(env.host.sleep(COURTESY_MS))).await;
}
