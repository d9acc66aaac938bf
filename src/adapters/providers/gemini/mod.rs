//! Google's `generateContent`, on the Gemini API and on Vertex AI.

mod reply;
mod request;

use super::remote::{Ask, Attachment, Codec, Reader, percent_encoded};
use crate::adapters::Env;
use crate::adapters::http::HttpRequest;
use crate::engine::{Pending, Result, Text};

const META_KEY: &str = "gemini";

pub struct GeminiFormat;

impl Codec for GeminiFormat {
    fn body(&self, ask: &Ask<'_>) -> Result<Vec<u8>> {
        Ok(request::body(ask))
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<reply::Parts>::default()
    }

    fn check_attachment(&self, attachment: &Attachment) -> std::result::Result<(), &'static str> {
        attachment.is_bytes_or(&["http", "https", "gs"]).then_some(()).ok_or("bytes, and http(s) and gs URLs")
    }

    fn address<'a>(
        &'a self,
        ask: &'a Ask<'a>,
        _: &'a Env,
        request: &'a mut HttpRequest,
    ) -> Option<Pending<'a, Vec<Text>>> {
        let model = percent_encoded(model_name(ask));
        request.url = match ask.streams {
            true => ask.endpoint.url_to(&format!("/{model}:streamGenerateContent"), "alt=sse"),
            false => ask.endpoint.url_to(&format!("/{model}:generateContent"), ""),
        };
        None
    }
}

fn model_name<'a>(ask: &Ask<'a>) -> &'a str {
    ask.model.strip_prefix("models/").unwrap_or(ask.model)
}
