//! A provider that the user wrote.

use crate::adapters::model::{Call, Delta, Model, OnDelta, Reply, Request};
use crate::adapters::resilience::reports;
use crate::adapters::{Answer, Host, HostCall, HostOp, Thrown};
use crate::engine::{Error, HostSlot, Pending, Result, Text, Value, apart};
use crate::events::payloads::Role;

definitions! {
    HostedDefinition {
        name: Text,
        slot: HostSlot,
        streams: bool,
        carries_in_messages: Vec<Role>,
        carries_forced_tool: bool,
        carries_output_schema: bool,
    }
}

/// Starts an operation during which the provider may call its hooks.
type Start<'a> = &'a dyn Fn(HostOp, &[Value]) -> HostCall<'static>;

impl Model for HostedDefinition {
    fn name(&self) -> &Text {
        &self.name
    }

    fn carries(&self, role: Role) -> bool {
        self.carries_in_messages.contains(&role)
    }

    fn carries_forced_tool(&self) -> bool {
        self.carries_forced_tool
    }

    fn carries_output_schema(&self) -> bool {
        self.carries_output_schema
    }

    fn call<'a>(&'a self, request: &'a Request, call: &'a Call<'a>) -> Pending<'a, Reply> {
        Box::pin(async move {
            let host = &*call.env.host;
            let mut args = [self.slot.into(), request.to_host()];
            let on_report = (!cfg!(feature = "agents-only")).then(|| reports::listener(call));
            if call.is_retried_by_caller && on_report.is_some() {
                args[1] = args[1].with("retriedByCaller", true.into());
            }
            let start: Start<'_> = &|op, args| host.start(op, args, on_report.clone());
            let mut response = Value::Absent;
            if let Some(on_delta) = call.on_delta.filter(|_| self.streams) {
                response = apart(self.stream(call, start, &args, on_delta)).await?;
            }
            if !response.is_some() {
                response = answer_of(&self.name, call, start(HostOp::Complete, &args)).await?.value()?;
            }
            read_response(&self.name, &response, host)
        })
    }
}

impl HostedDefinition {
    /// Reads up to the first `done` chunk, and gives its response if it has one.
    async fn stream(&self, call: &Call<'_>, start: Start<'_>, args: &[Value], on_delta: OnDelta<'_>) -> Result<Value> {
        let host = &*call.env.host;
        let slot = answer_of(&self.name, call, start(HostOp::OpenStream, args)).await?.slot;
        let mut stream = OpenStream { host, slot, is_abandoned: true };
        loop {
            // The host hands over a chunk that is only text as that text.
            let chunk = answer_of(&self.name, call, start(HostOp::NextChunk, &[slot.into()])).await?.value()?;
            if let Some(text) = chunk.as_text() {
                on_delta(Delta::Text(text))?;
                continue;
            }
            if chunk.is_absent() || chunk.get("done").is_true() {
                stream.is_abandoned = false;
                return Ok(chunk.get("response").clone());
            }
            let content = chunk.get("content");
            let Some(text) = content.as_text() else {
                return Err(malformed(
                    &self.name,
                    &format!("a chunk's `content` is {}, not a string", content.type_name()),
                ));
            };
            on_delta(Delta::Thinking(&chunk.get("thinkingDelta").text()))?;
            on_delta(Delta::Text(text))?;
        }
    }
}

/// Ends the host's iterator however the call ends, so that its `finally` blocks run.
struct OpenStream<'a> {
    host: &'a dyn Host,
    slot: HostSlot,
    is_abandoned: bool,
}

impl Drop for OpenStream<'_> {
    fn drop(&mut self) {
        self.host.ask(HostOp::CloseStream, &[self.slot.into(), self.is_abandoned.into()]);
    }
}

/// Waits for a provider's code. What it throws becomes the cause of a provider error.
pub(super) async fn answer_of(provider: &Text, call: &Call<'_>, pending: HostCall<'static>) -> Result<Answer> {
    pending.await.map_err(|thrown| failure(provider, call, thrown))
}

#[cold]
#[inline(never)]
fn failure(provider: &Text, call: &Call<'_>, thrown: Thrown) -> Error {
    let message = call.env.scrub_thrown(&thrown.message);
    // One of our own providers may be wrapped inside, and has named itself already.
    let error = match message.starts_with('[') {
        true => Error::new("ERR_PROVIDER".into(), message),
        false => error!("ERR_PROVIDER", "[{provider}] {message}"),
    };
    error
        .with_fields(object! { "provider": provider.to_name(), "status": thrown.status })
        .caused_by(thrown.as_cause(call.env))
}

pub(super) fn read_response(provider: &Text, response: &Value, host: &dyn Host) -> Result<Reply> {
    let reply = Reply::from_response(response).map_err(|fault| malformed(provider, &fault))?;
    if reply.tool_calls.iter().any(|call| call.name.is_empty()) {
        return Err(malformed(provider, "one of its response's `toolCalls` has no `name`"));
    }
    Ok(reply.with_distinct_call_ids(host))
}

fn malformed(provider: &Text, fault: &str) -> Error {
    error!("ERR_PROVIDER_CONTRACT", "[{provider}] The provider broke its contract: {fault}.")
        .with_fields(object! { "provider": provider.to_name() })
}
