//! OpenAI's Chat Completions, and the many servers that speak it.

mod reply;
mod request;

pub use self::request::{encode_tool, push_tools};
use super::remote::{Ask, Attachment, Codec, Reader};
use crate::engine::Result;

const META_KEY: &str = "openaiChat";

const LACKS_STREAM_OPTIONS: u8 = 0;
const WANTS_MAX_COMPLETION_TOKENS: u8 = 1;
const REFUSES_STRICT_OUTPUT: u8 = 2;

definitions! {
    #[derive(Clone)]
    ChatFormat { reasoning: Option<bool> }
}

impl Codec for ChatFormat {
    fn body(&self, ask: &Ask<'_>) -> Result<Vec<u8>> {
        Ok(request::body(ask, is_reasoning_model(self.reasoning, ask)))
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<reply::Chunks>::default()
    }

    fn check_attachment(&self, attachment: &Attachment) -> std::result::Result<(), &'static str> {
        let is_image = attachment.image_format().is_some() && attachment.is_bytes_or(&["http", "https"]);
        let is_taken = is_image || (attachment.is_pdf() && attachment.is_bytes_or(&[]));
        is_taken.then_some(()).ok_or("PNG, JPEG, GIF and WebP as bytes or by http(s) URL, and PDF as bytes")
    }

    fn disputed_fields(&self) -> &'static [&'static str] {
        &["stream_options", "max_completion_tokens", "schema for response_format"]
    }
}

/// Such a model takes the `developer` role, and no temperature.
pub fn is_reasoning_model(stated: Option<bool>, ask: &Ask<'_>) -> bool {
    stated.unwrap_or(matches!(ask.model.as_bytes(), [b'o', b'0'..=b'9', ..]))
}
