//! An image or a document on a message.

use std::fmt;

use crate::adapters::model::Message;
use crate::engine::Text;

pub struct Attachment {
    pub media_type: Text,
    /// Base64.
    pub data: Option<Text>,
    pub url: Option<Text>,
}

impl Attachment {
    pub fn all_of(message: &Message) -> impl Iterator<Item = Self> {
        message.attachments.items().iter().map(|attachment| Self {
            media_type: attachment.get("mediaType").text(),
            data: attachment.get("data").as_text().cloned(),
            url: attachment.get("url").as_text().cloned(),
        })
    }

    pub fn is_pdf(&self) -> bool {
        self.media_type == "application/pdf"
    }

    /// The subtype, if it is one of the four kinds of image that every vendor reads.
    pub fn image_format(&self) -> Option<&'static str> {
        let subtype = self.media_type.strip_prefix("image/")?;
        ["png", "jpeg", "gif", "webp"].into_iter().find(|format| *format == subtype)
    }

    /// Whether it is bytes, or has a URL with one of these schemes.
    pub fn is_bytes_or(&self, schemes: &[&str]) -> bool {
        self.scheme().is_none_or(|scheme| schemes.iter().any(|known| known.eq_ignore_ascii_case(scheme)))
    }

    /// Its own URL, or its bytes as a `data:` URL.
    pub fn to_url(&self) -> Text {
        let inline =
            || ["data:", &self.media_type, ";base64,", self.data.as_deref().unwrap_or_default()].concat().into();
        self.url.clone().unwrap_or_else(inline)
    }

    fn scheme(&self) -> Option<&str> {
        self.url.as_ref()?.split(':').next()
    }
}

/// Leaves out the URL, which may be signed.
impl fmt::Display for Attachment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scheme() {
            Some(scheme) => write!(formatter, "{} by {scheme} URL", self.media_type),
            None => write!(formatter, "{} as bytes", self.media_type),
        }
    }
}
