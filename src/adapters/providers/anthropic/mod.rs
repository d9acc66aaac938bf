//! Anthropic's Messages API.

pub mod claude;
mod reply;
mod request;

use super::remote::{Ask, Attachment, Codec, Reader};
use crate::engine::Result;

const META_KEY: &str = "anthropic";

definitions! {
    #[derive(Clone)]
    AnthropicFormat {
        parallel_tool_calls: Option<bool>,
        /// Whether the version of the API has `temperature`.
        takes_temperature: bool,
    }
}

impl Codec for AnthropicFormat {
    fn body(&self, ask: &Ask<'_>) -> Result<Vec<u8>> {
        if ask.request.temperature.is_some() && !self.takes_temperature {
            return Err(ask.refuse("`temperature` under this `apiVersion`"));
        }
        Ok(request::body(ask, self.parallel_tool_calls == Some(false)))
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<reply::Blocks>::default()
    }

    fn check_attachment(&self, attachment: &Attachment) -> std::result::Result<(), &'static str> {
        let is_known = attachment.image_format().is_some() || attachment.is_pdf();
        let is_taken = is_known && attachment.is_bytes_or(&["http", "https"]);
        is_taken.then_some(()).ok_or("PNG, JPEG, GIF, WebP and PDF, as bytes or by http(s) URL")
    }

    fn disputed_fields(&self) -> &'static [&'static str] {
        claude::DISPUTED_FIELDS
    }
}
