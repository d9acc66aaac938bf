//! One request and its response, whether that comes whole or as a stream of events.

use std::pin::pin;

use futures_util::future::{Either, select};
use sse_core::{SseDecoder, SseEvent};

use super::retry::heed_headers;
use super::{Endpoint, Failure, HttpRequest, HttpResponse, MAX_ERROR_BYTES, event_decoder, redirect_advice};
use crate::adapters::model::{MAX_REPLY_BYTES, check_reply_size};
use crate::adapters::{Env, HostCall, HostOp, Thrown};
use crate::engine::{Text, Value};

const TAIL_BYTES: usize = 2048;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Gives meaning to the payloads of a successful response.
pub trait Decoder {
    /// Takes one event's data. Returns whether that was the last one that matters.
    fn event(&mut self, name: &str, data: &str) -> Result<bool, Failure>;

    /// Takes a body that is one JSON document.
    fn document(&mut self, body: &[u8]) -> Result<(), Failure>;

    /// Whether the server has said that the turn is over, so that a broken connection loses nothing.
    fn is_finished(&self) -> bool;

    /// The framing of a body that starts with this byte, if it is neither one JSON document nor server-sent events.
    fn framer(&self, _first: u8) -> Option<Box<dyn Framer>> {
        None
    }
}

/// Cuts a body into events. Both methods return whether the decoder has all that it needs.
pub trait Framer {
    fn feed(&mut self, bytes: &[u8], decoder: &mut dyn Decoder, endpoint: &Endpoint) -> Result<bool, Failure>;

    /// The body has ended, perhaps without the bytes that should end its last event.
    fn finish(&mut self, decoder: &mut dyn Decoder, endpoint: &Endpoint) -> Result<bool, Failure>;
}

/// Sends `request` and feeds the response to `decoder`.
pub async fn exchange(
    endpoint: &Endpoint,
    env: &Env,
    request: &HttpRequest,
    decoder: &mut dyn Decoder,
) -> Result<(), Failure> {
    let mut watch = Watchdog::new(endpoint, env);
    let response = watch.wait(env.host.post(request)).await?;
    let mut body = Body { response: response.map_err(|thrown| Failure::unreachable(endpoint, env, &thrown))?, watch };
    let status = body.response.status();
    if !(200..300).contains(&status) {
        return Err(body.refusal(status).await);
    }
    // Servers stream when they were not asked to, and the reverse, and mislabel both.
    let (mut start, mut bytes) = (Vec::new(), Vec::new());
    while start.len() <= BYTE_ORDER_MARK.len() && body.read(&mut bytes).await? {
        start.extend_from_slice(&bytes);
        start.drain(..start.len() - without_lead_in(&start).len());
    }
    let first = start.first().copied();
    let framer = first.and_then(|first| decoder.framer(first));
    match first {
        Some(b'{' | b'[') if framer.is_none() => {
            body.read_rest(&mut start, MAX_REPLY_BYTES).await?;
            check_reply_size(start.len())?;
            decoder.document(&start)
        }
        Some(b'<') => {
            let message = format!("{} answered with a web page. Check `baseURL`.", endpoint.shown_url());
            Err(Failure::new(endpoint, "ERR_PROVIDER", &message))
        }
        _ => match body.read_events(start, framer.unwrap_or_else(ServerSentEvents::boxed), decoder).await {
            Err(failure) if *failure.error.code() == "ERR_STREAM_CUT_OFF" && decoder.is_finished() => Ok(()),
            outcome => outcome,
        },
    }
}

fn without_lead_in(mut body: &[u8]) -> &[u8] {
    while let Some(rest) = body.trim_ascii_start().strip_prefix(BYTE_ORDER_MARK) {
        body = rest;
    }
    body.trim_ascii_start()
}

struct Body<'a> {
    response: Box<dyn HttpResponse>,
    watch: Watchdog<'a>,
}

impl Body<'_> {
    async fn read(&mut self, buffer: &mut Vec<u8>) -> Result<bool, Failure> {
        let Watchdog { endpoint, env, .. } = self.watch;
        self.watch.wait(self.response.read(buffer)).await?.map_err(|thrown| {
            Failure::cut_off(endpoint, &format!("the connection broke ({})", thrown.detail)).caused_by(env, &thrown)
        })
    }

    /// Stops early once `body` is longer than `limit`.
    async fn read_rest(&mut self, body: &mut Vec<u8>, limit: usize) -> Result<(), Failure> {
        let mut bytes = Vec::new();
        while body.len() <= limit && self.read(&mut bytes).await? {
            body.extend_from_slice(&bytes);
        }
        Ok(())
    }

    async fn read_events(
        &mut self,
        mut bytes: Vec<u8>,
        mut framer: Box<dyn Framer>,
        decoder: &mut dyn Decoder,
    ) -> Result<(), Failure> {
        let endpoint = self.watch.endpoint;
        while !framer.feed(&bytes, decoder, endpoint)? {
            if !self.read(&mut bytes).await? {
                return match framer.finish(decoder, endpoint) {
                    Err(failure) if *failure.error.code() == "ERR_MALFORMED_REPLY" => {
                        Err(Failure::cut_off(endpoint, "the stream ended inside an event"))
                    }
                    outcome => outcome.map(drop),
                };
            }
        }
        self.response.release();
        Ok(())
    }

    async fn refusal(&mut self, status: u32) -> Failure {
        let Watchdog { endpoint, env, .. } = self.watch;
        if let Some(message) = redirect_advice(&*self.response, endpoint, "baseURL") {
            return Failure::new(endpoint, "ERR_PROVIDER", &message);
        }
        let mut bytes = Vec::new();
        // The status is the news. If the body breaks off, what arrived of it will do.
        let _ = self.read_rest(&mut bytes, MAX_ERROR_BYTES).await;
        let report = Value::parse(&bytes).unwrap_or_else(|_| Text::copy(&String::from_utf8_lossy(&bytes)).into());
        // AWS names its error in a header.
        let named = self.response.header("x-amzn-errortype").filter(|_| report.is_object());
        let code = named.as_deref().and_then(|name| name.split(':').next()).map(Text::copy);
        let report = code.map_or(report.clone(), |code| report.with("code", code.into()));
        heed_headers(Failure::reported(endpoint, env, Some(status), &report), &*self.response, env)
    }
}

struct ServerSentEvents {
    events: SseDecoder,
    /// The last bytes of the body.
    tail: Vec<u8>,
}

impl Framer for ServerSentEvents {
    fn feed(&mut self, bytes: &[u8], decoder: &mut dyn Decoder, _: &Endpoint) -> Result<bool, Failure> {
        self.tail.extend_from_slice(bytes.get(bytes.len().saturating_sub(TAIL_BYTES)..).unwrap_or_default());
        if self.tail.len() > 2 * TAIL_BYTES {
            self.tail.drain(..self.tail.len() - TAIL_BYTES);
        }
        Ok(self.take(bytes, decoder)? && self.take_error_field(decoder)?)
    }

    fn finish(&mut self, decoder: &mut dyn Decoder, _: &Endpoint) -> Result<bool, Failure> {
        self.take(b"\n\n", decoder)?;
        self.take_error_field(decoder)
    }
}

impl ServerSentEvents {
    fn boxed() -> Box<dyn Framer> {
        Box::new(Self { events: event_decoder(MAX_REPLY_BYTES), tail: Vec::new() })
    }

    fn take(&mut self, mut bytes: &[u8], decoder: &mut dyn Decoder) -> Result<bool, Failure> {
        while let Some(event) = self.events.next(&mut bytes) {
            match event {
                Ok(SseEvent::Message(message)) => {
                    let data = message.data.trim_ascii();
                    if !data.is_empty() && decoder.event(&message.event, data)? {
                        return Ok(true);
                    }
                }
                Ok(SseEvent::Retry(_)) => {}
                Err(_) => check_reply_size(usize::MAX)?,
            }
        }
        Ok(false)
    }

    /// Older llama.cpp ends a failed stream with an `error:` field, which the standard says to ignore.
    fn take_error_field(&self, decoder: &mut dyn Decoder) -> Result<bool, Failure> {
        let mut lines = self.tail.rsplit(|byte| matches!(byte, b'\n' | b'\r'));
        let error = lines.find_map(|line| line.strip_prefix(b"error:"));
        error.map_or(Ok(true), |error| decoder.event("error", String::from_utf8_lossy(error).trim()))
    }
}

/// Fails a wait once the server has been silent for too long. One timer serves all the reads.
struct Watchdog<'a> {
    endpoint: &'a Endpoint,
    env: &'a Env,
    timer: HostCall<'static>,
}

impl<'a> Watchdog<'a> {
    fn new(endpoint: &'a Endpoint, env: &'a Env) -> Self {
        Self { endpoint, env, timer: env.host.call(HostOp::Sleep, &[endpoint.timeout_ms().into()]) }
    }

    async fn wait<T>(&mut self, work: HostCall<'_, T>) -> Result<Result<T, Thrown>, Failure> {
        let (started_ms, timeout_ms) = (self.env.now(), self.endpoint.timeout_ms());
        let mut work = pin!(work);
        loop {
            if let Either::Left((outcome, _)) = select(&mut work, &mut self.timer).await {
                return Ok(outcome);
            }
            let left_ms = timeout_ms - self.env.ms_since(started_ms);
            self.timer = self.env.host.call(HostOp::Sleep, &[left_ms.max(1.0).into()]);
            if left_ms <= 0.0 {
                let url = self.endpoint.shown_url();
                let message = format!("{url} sent nothing for {} ms, which is the `timeout`.", timeout_ms as u32);
                return Err(Failure::new(self.endpoint, "ERR_PROVIDER_TIMEOUT", &message).transient());
            }
        }
    }
}
