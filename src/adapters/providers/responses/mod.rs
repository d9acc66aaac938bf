//! OpenAI's Responses API. Nothing is stored with the vendor: each request carries the whole conversation.

mod reply;
mod request;

use super::chat::is_reasoning_model;
use super::remote::{Ask, Attachment, Codec, Reader};
use crate::engine::Result;

const META_KEY: &str = "openaiResponses";

const LACKS_ENCRYPTED_REASONING: u8 = 0;
const LACKS_SUMMARIES: u8 = 1;
const REFUSES_STRICT_OUTPUT: u8 = 2;

definitions! {
    #[derive(Clone)]
    ResponsesFormat { reasoning: Option<bool> }
}

impl Codec for ResponsesFormat {
    fn body(&self, ask: &Ask<'_>) -> Result<Vec<u8>> {
        if ask.stop().is_some() {
            return Err(ask.refuse("`stop`"));
        }
        Ok(request::body(ask, is_reasoning_model(self.reasoning, ask)))
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<reply::Items>::default()
    }

    fn check_attachment(&self, attachment: &Attachment) -> std::result::Result<(), &'static str> {
        let is_known = attachment.image_format().is_some() || attachment.is_pdf();
        let is_taken = is_known && attachment.is_bytes_or(&["http", "https"]);
        is_taken.then_some(()).ok_or("PNG, JPEG, GIF, WebP and PDF, as bytes or by http(s) URL")
    }

    fn disputed_fields(&self) -> &'static [&'static str] {
        &["include", "reasoning.summary", "schema for response_format"]
    }
}
