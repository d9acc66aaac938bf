//! The HTTP port, and what every HTTP provider does around it: timeouts, framing, errors and retries.

mod endpoint;
mod exchange;
mod failure;
mod retry;
mod template;

use std::num::NonZeroUsize;

use sse_core::SseDecoder;

pub use endpoint::{Endpoint, EndpointDefinition};
pub use exchange::{Decoder, Framer, exchange};
pub use failure::Failure;
pub use retry::{LONGEST_OBEYED_HINT_MS, Retries, heed_headers};
pub use template::{Template, strip};

use super::HostCall;
use crate::engine::{HostSlot, Text};

pub const MAX_ERROR_BYTES: usize = 1 << 20;

pub struct HttpRequest {
    /// Only `POST` sends the body.
    pub method: &'static str,
    pub url: Text,
    pub headers: Vec<(Text, Text)>,
    pub body: Vec<u8>,
    /// The caller's own `fetch`.
    pub fetch: Option<HostSlot>,
}

pub trait HttpResponse {
    fn status(&self) -> u32;

    fn header(&self, name: &str) -> Option<String>;

    /// Replaces the contents of `buffer` with the next bytes of the body. Gives `false` at its end.
    fn read<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> HostCall<'a, bool>;

    /// The rest of the body is of no interest, but the connection may serve another request.
    fn release(&mut self);
}

pub fn event_decoder(max_bytes: usize) -> SseDecoder {
    SseDecoder::with_limit(NonZeroUsize::new(max_bytes).unwrap_or(NonZeroUsize::MAX))
}

/// What to tell the user, if `response` is a redirect. `option` is the one that holds the address.
pub fn redirect_advice(response: &dyn HttpResponse, endpoint: &Endpoint, option: &str) -> Option<String> {
    // A browser reports a redirect that it did not follow as status 0.
    matches!(response.status(), 0 | 300..400).then(|| {
        let location = response.header("location").unwrap_or_else(|| "another address".into());
        format!(
            "{} redirects to {}. Redirects are not followed, so that the key goes nowhere else; set `{option}` to it.",
            endpoint.shown_url(),
            location.split('?').next().unwrap_or_default(),
        )
    })
}
