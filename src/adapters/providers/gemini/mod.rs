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
        let models_url = ask.endpoint.shown_url();
        let action = match ask.streams {
            true => ask.endpoint.url_to(":streamGenerateContent", "alt=sse"),
            false => ask.endpoint.url_to(":generateContent", ""),
        };
        let model_url = resource_url(models_url, ask.model).unwrap_or_else(|| {
            format!("{models_url}/{}", percent_encoded(ask.model.strip_prefix("models/").unwrap_or(ask.model)))
        });
        request.url = [&model_url, action.strip_prefix(models_url).unwrap_or_default()].concat().into();
        None
    }
}

/// The URL of a model that is named by its resource, as a tuned one is. That replaces the end of the usual path.
fn resource_url(models_url: &str, model: &str) -> Option<String> {
    let before_publisher = || models_url.strip_suffix("/publishers/google/models");
    let root = match model.split_once('/')?.0 {
        "tunedModels" => models_url.strip_suffix("/models")?,
        "publishers" => before_publisher()?,
        "projects" => before_publisher().map(|url| url.rsplit_once("/projects/").map_or(url, |(root, _)| root))?,
        _ => return None,
    };
    // A URL reads dots as directions, however they are encoded.
    let segments = model.split('/').map(|name| (!matches!(name, "." | "..")).then(|| percent_encoded(name)));
    Some(format!("{root}/{}", segments.collect::<Option<Vec<_>>>()?.join("/")))
}

fn model_name<'a>(ask: &Ask<'a>) -> &'a str {
    ask.model.rsplit('/').next().unwrap_or_default()
}
