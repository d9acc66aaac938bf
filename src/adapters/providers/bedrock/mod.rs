//! Amazon Bedrock's Converse API.

mod frames;
mod reply;
mod request;
mod signature;

use self::signature::AwsCredentials;
use super::anthropic::claude;
use super::remote::{Ask, Attachment, Codec, Reader, percent_encoded};
use crate::adapters::Env;
use crate::adapters::http::HttpRequest;
use crate::engine::{FromValue, HostSlot, Pending, Result, Text, Value};

const META_KEY: &str = "bedrock";

definitions! {
    /// Without credentials, the endpoint's key is a bearer token.
    #[derive(Clone)]
    BedrockFormat {
        region: Text,
        credentials: Option<AwsCredentials>,
        /// A function that gives credentials, called for each request.
        credentials_source: Option<HostSlot>,
    }
}

impl Codec for BedrockFormat {
    fn body(&self, ask: &Ask<'_>) -> Result<Vec<u8>> {
        request::body(ask)
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<reply::Blocks>::default()
    }

    fn check_attachment(&self, attachment: &Attachment) -> std::result::Result<(), &'static str> {
        let is_taken = (attachment.image_format().is_some() || attachment.is_pdf()) && attachment.is_bytes_or(&["s3"]);
        is_taken.then_some(()).ok_or("PNG, JPEG, GIF, WebP and PDF, as bytes or by s3 URL")
    }

    fn disputed_fields(&self) -> &'static [&'static str] {
        claude::DISPUTED_FIELDS
    }

    fn secrets(&self) -> Vec<Text> {
        self.credentials.iter().flat_map(AwsCredentials::secrets).collect()
    }

    fn address<'a>(
        &'a self,
        ask: &'a Ask<'a>,
        env: &'a Env,
        request: &'a mut HttpRequest,
    ) -> Option<Pending<'a, Vec<Text>>> {
        Some(Box::pin(async move {
            // A URL reads these as directions, however they are encoded.
            if matches!(&**ask.model, "." | "..") {
                return Err(ask.refuse("a `model` that is only dots"));
            }
            let action = if ask.streams { "converse-stream" } else { "converse" };
            request.url = ask.endpoint.url_to(&format!("/{}/{action}", percent_encoded(ask.model)), "");
            let Some(credentials) = self.credentials(env).await? else { return Ok(Vec::new()) };
            let secrets = credentials.secrets();
            secrets.iter().for_each(|secret| env.events.run.keep_secret(secret));
            signature::sign(request, &credentials, &self.region, env.now());
            Ok(secrets)
        }))
    }
}

impl BedrockFormat {
    async fn credentials(&self, env: &Env) -> Result<Option<AwsCredentials>> {
        let credentials = match self.credentials_source {
            Some(source) => {
                AwsCredentials::from_value(&env.host.callback("The credentials function", source, Value::Absent).await?)
            }
            None if self.credentials.is_none() => return Ok(None),
            None => self.credentials.clone(),
        };
        credentials.and_then(AwsCredentials::tidied).map(Some).ok_or_else(|| {
            error!(
                "ERR_INVALID_ARGUMENT",
                "[bedrock] `credentials` must give an `accessKeyId` and a `secretAccessKey`, of visible ASCII characters."
            )
        })
    }
}
