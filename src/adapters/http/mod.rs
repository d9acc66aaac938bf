//! The HTTP port, and what every HTTP provider does around it: timeouts, framing, errors and retries.

mod endpoint;
mod exchange;
mod failure;
mod retry;
mod template;

pub use endpoint::{Endpoint, EndpointDefinition};
pub use exchange::{Decoder, Framer, exchange};
pub use failure::Failure;
pub use retry::{LONGEST_OBEYED_HINT_MS, Retries, heed_headers, retry_reason};
pub use template::{Template, strip};

use super::HostCall;
use crate::engine::{HostSlot, Text};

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
