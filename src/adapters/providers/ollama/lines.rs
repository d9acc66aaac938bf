//! A body with one JSON object on each line.

use crate::adapters::http::{Decoder, Endpoint, Failure, Framer};
use crate::adapters::model::check_reply_size;

#[derive(Default)]
pub struct Lines {
    /// The start of a line that is still to end.
    partial: Vec<u8>,
    /// A proxy has spread one object over many lines.
    is_indented: bool,
}

impl Framer for Lines {
    fn feed(&mut self, mut bytes: &[u8], decoder: &mut dyn Decoder, _: &Endpoint) -> Result<bool, Failure> {
        while let Some(end) = memchr::memchr(b'\n', bytes).filter(|_| !self.is_indented) {
            let (mut line, rest) = bytes.split_at(end + 1);
            bytes = rest;
            if !self.partial.is_empty() {
                self.partial.extend_from_slice(line);
                line = &self.partial;
            }
            self.is_indented = line.trim_ascii() == b"{";
            if !self.is_indented && take(line, decoder)? {
                return Ok(true);
            }
            self.partial.clear();
            self.partial.extend(self.is_indented.then_some(b'{'));
        }
        self.partial.extend_from_slice(bytes);
        check_reply_size(self.partial.len())?;
        Ok(false)
    }

    fn finish(&mut self, decoder: &mut dyn Decoder, _: &Endpoint) -> Result<bool, Failure> {
        take(&self.partial, decoder)
    }
}

fn take(line: &[u8], decoder: &mut dyn Decoder) -> Result<bool, Failure> {
    match str::from_utf8(line.trim_ascii()) {
        Ok("") => Ok(false),
        Ok(line) => decoder.event("message", line),
        Err(_) => decoder.event("message", &String::from_utf8_lossy(line)),
    }
}
