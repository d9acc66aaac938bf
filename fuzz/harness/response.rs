//! An HTTP response, written as a line of words and then its body.

use std::future::ready;

use agentfootprint_wasm::adapters::HostCall;
use agentfootprint_wasm::adapters::http::HttpResponse;

use super::host::thrown;

/// The first line of `input`, and the rest.
pub fn split_head(input: &[u8]) -> (String, &[u8]) {
    let mut parts = input.splitn(2, |byte| *byte == b'\n');
    (String::from_utf8_lossy(parts.next().unwrap_or_default()).into(), parts.next().unwrap_or_default())
}

pub struct Response {
    /// A number is the status, `name=value` is a header, and `breaks` makes the connection break after the body.
    head: String,
    body: Vec<u8>,
    chunk_bytes: usize,
    sent: usize,
}

impl Response {
    pub fn new(head: &str, body: &[u8], chunk_bytes: usize) -> Self {
        Self { head: head.into(), body: body.into(), chunk_bytes, sent: 0 }
    }
}

impl HttpResponse for Response {
    fn status(&self) -> u32 {
        self.head.split(' ').find_map(|word| word.parse().ok()).unwrap_or(200)
    }

    fn header(&self, name: &str) -> Option<String> {
        self.head.split(' ').find_map(|word| word.strip_prefix(name)?.strip_prefix('=')).map(str::to_owned)
    }

    fn read<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> HostCall<'a, bool> {
        *buffer = self.body[self.sent..].chunks(self.chunk_bytes).next().unwrap_or_default().into();
        self.sent += buffer.len();
        let breaks = buffer.is_empty() && self.head.split(' ').any(|word| word == "breaks");
        Box::pin(ready(if breaks { Err(thrown("reset")) } else { Ok(!buffer.is_empty()) }))
    }

    fn release(&mut self) {}
}
