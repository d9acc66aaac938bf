//! AWS's binary event stream.

use crc::{CRC_32_ISO_HDLC, Crc, Table};

use crate::adapters::http::{Decoder, Endpoint, Failure, Framer};
use crate::adapters::model::check_reply_size;
use crate::engine::{Text, Value};

/// The length of the frame, the length of its headers, and the checksum of those two.
const PRELUDE_BYTES: usize = 12;
const CHECKSUM_BYTES: usize = 4;

pub struct Frames {
    /// Its 16 KB of tables are worked out here, to keep them out of the download.
    crc: Box<Crc<u32, Table<16>>>,
    /// The start of a frame that is still to end.
    partial: Vec<u8>,
    /// Nearly every frame has the headers of the one before.
    last_headers: Vec<u8>,
    kind: Kind,
}

#[derive(Default)]
struct Kind {
    name: Text,
    is_failure: bool,
    message: Option<Text>,
}

impl Framer for Frames {
    fn feed(&mut self, bytes: &[u8], decoder: &mut dyn Decoder, endpoint: &Endpoint) -> Result<bool, Failure> {
        let damaged = || Failure::new(endpoint, "ERR_MALFORMED_REPLY", "A frame of the event stream is damaged.");
        let mut buffer = std::mem::take(&mut self.partial);
        buffer.extend_from_slice(bytes);
        let mut rest = &*buffer;
        while let Some(prelude) = rest.first_chunk::<PRELUDE_BYTES>() {
            let (lengths, _) = self.checked(prelude).ok_or_else(damaged)?.as_chunks::<4>();
            let [total, headers] = lengths else { return Err(damaged()) };
            let [total, headers] = [total, headers].map(|length| u32::from_be_bytes(*length) as usize);
            check_reply_size(total)?;
            let Some((frame, after)) = rest.split_at_checked(total) else { break };
            let content = self.checked(frame).and_then(|frame| frame.get(PRELUDE_BYTES..)?.split_at_checked(headers));
            let (headers, payload) = content.ok_or_else(damaged)?;
            if !is_same(headers, &self.last_headers) {
                (self.kind, self.last_headers) = (read_headers(headers).ok_or_else(damaged)?, headers.to_vec());
            }
            if self.take(str::from_utf8(payload).map_err(|_| damaged())?, decoder)? {
                return Ok(true);
            }
            rest = after;
        }
        buffer.drain(..buffer.len() - rest.len());
        self.partial = buffer;
        Ok(false)
    }

    fn finish(&mut self, _: &mut dyn Decoder, endpoint: &Endpoint) -> Result<bool, Failure> {
        if self.partial.is_empty() {
            Ok(false)
        } else {
            Err(Failure::cut_off(endpoint, "the stream ended inside a frame"))
        }
    }
}

impl Frames {
    pub fn new() -> Self {
        let crc = Box::new(Crc::<u32, Table<16>>::new(std::hint::black_box(&CRC_32_ISO_HDLC)));
        Self { crc, partial: Vec::new(), last_headers: Vec::new(), kind: Kind::default() }
    }

    /// `bytes` without the checksum that ends them, if that is right.
    fn checked<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let (content, checksum) = bytes.split_last_chunk::<CHECKSUM_BYTES>()?;
        (self.crc.checksum(content) == u32::from_be_bytes(*checksum)).then_some(content)
    }

    fn take(&self, payload: &str, decoder: &mut dyn Decoder) -> Result<bool, Failure> {
        let Kind { name, is_failure, message } = &self.kind;
        if !is_failure {
            return decoder.event(name, payload);
        }
        let said = Value::parse(payload.as_bytes()).unwrap_or_default();
        let message =
            [said.get("message"), said.get("Message")].into_iter().find_map(Value::as_text).or(message.as_ref());
        decoder.event("error", &object! { "code": name, "message": message.unwrap_or(name) }.to_json())
    }
}

fn is_same(a: &[u8], b: &[u8]) -> bool {
    crate::adapters::http::strip(a, b).is_some_and(<[u8]>::is_empty)
}

fn read_headers(mut bytes: &[u8]) -> Option<Kind> {
    let mut kind = Kind::default();
    while let Some((name_length, rest)) = bytes.split_first() {
        let (name, rest) = rest.split_at_checked(usize::from(*name_length))?;
        let (value_type, rest) = rest.split_first()?;
        let (length, rest) = match value_type {
            0 | 1 => (0, rest),
            2..=5 => (1 << (value_type - 2), rest),
            6 | 7 => rest.split_first_chunk().map(|(length, rest)| (usize::from(u16::from_be_bytes(*length)), rest))?,
            8 => (8, rest),
            9 => (16, rest),
            _ => return None,
        };
        let (value, rest) = rest.split_at_checked(length)?;
        let text = || Text::copy(&String::from_utf8_lossy(value));
        match name {
            b":event-type" | b":exception-type" | b":error-code" => kind.name = text(),
            b":message-type" => kind.is_failure = value != b"event",
            b":error-message" => kind.message = Some(text()),
            _ => {}
        }
        bytes = rest;
    }
    Some(kind)
}
