//! A model behind HTTP. This is all that the vendors have in common; a [`Codec`] adds a wire format.

mod attachment;
mod body;
mod calls;
mod codec;
mod echo;
mod history;
mod reading;
mod strict;
mod turn;

use std::cell::Cell;

pub use self::attachment::Attachment;
pub use self::body::{Body, Turns};
pub use self::calls::Fragment;
pub use self::codec::{Ask, Codec, Quirks, Reader, effort, object_schema, percent_encoded};
pub use self::history::{Entry, Part, plain_id, visible};
use self::reading::Reading;
pub use self::strict::{strict_output, tool_parameters};
pub use self::turn::{Channel, Ending, Turn};
use crate::adapters::http::{Endpoint, EndpointDefinition, Failure, Retries, exchange};
use crate::adapters::model::{Call, Model, Reply, Request};
use crate::engine::{Derived, Pending, Text, Value, needs_full_build};
use crate::events::payloads::Role;

definitions! {
    RemoteDefinition {
        name: Text,
        format: super::WireFormat,
        endpoint: EndpointDefinition,
        /// Stands in for the endpoint's base URL.
        vendor_url: Text,
        path: Text,
        /// In `authorization`, the key goes as a bearer token.
        key_header: Text,
        /// How to supply a key, if one is needed.
        key_advice: Option<Text>,
        default_model: Text,
        /// The user named that model.
        is_model_chosen: bool,
        default_max_tokens: Option<u32>,
        /// More fields for the request body, as JSON text.
        extra_body: Text,
        carries_system_messages: bool,
        carries_forced_tool: bool,
        carries_output_schema: bool,
    }
}

pub struct Remote {
    definition: RemoteDefinition,
    endpoint: Endpoint,
    /// Absent if this build leaves the format out.
    codec: Option<Box<dyn Codec>>,
    extra_body: Value,
    quirks: Cell<Quirks>,
}

impl Remote {
    pub fn new(mut definition: RemoteDefinition) -> Self {
        let endpoint = std::mem::take(&mut definition.endpoint);
        Self {
            endpoint: Endpoint::new(definition.name.clone(), &definition.vendor_url, &definition.path, endpoint),
            codec: definition.format.codec(),
            extra_body: Derived::Json(definition.extra_body.clone()).resolve(),
            quirks: Cell::default(),
            definition,
        }
    }

    fn ask<'a>(&'a self, request: &'a Request, call: &Call<'_>) -> Ask<'a> {
        let RemoteDefinition { name, default_model, default_max_tokens, .. } = &self.definition;
        // `anthropic` stands for the default model of `browser-anthropic` too.
        let means_default = ["", name].into_iter().chain(name.split('-')).any(|word| request.model == word);
        Ask {
            request,
            endpoint: &self.endpoint,
            model: if means_default { default_model } else { &request.model },
            max_tokens: request.max_tokens.or(*default_max_tokens),
            streams: call.on_delta.is_some(),
            extra_body: &self.extra_body,
            quirks: self.quirks.get(),
        }
    }

    /// Refuses what the format has no place for, since leaving it out would change the question.
    fn check(&self, codec: &dyn Codec, ask: &Ask<'_>) -> crate::engine::Result<()> {
        for message in ask.request.messages.iter() {
            if !self.carries(message.role) {
                return Err(ask.refuse("a `system` message within `messages`. Use `systemPrompt`"));
            }
            for attachment in Attachment::all_of(&message) {
                if message.role != Role::User {
                    return Err(ask.refuse("attachments on any but a user message"));
                }
                if let Err(taken) = codec.check_attachment(&attachment) {
                    return Err(ask.refuse(&format!("{attachment}. It takes {taken}")));
                }
            }
        }
        Ok(())
    }

    async fn attempt(&self, codec: &dyn Codec, ask: &Ask<'_>, call: &Call<'_>) -> Result<Reply, Failure> {
        let Self { endpoint, definition: RemoteDefinition { key_header, key_advice, .. }, .. } = self;
        let body = codec.body(ask)?;
        let key = endpoint.key(call.env).await?;
        if let Some(advice) = key_advice
            && key.is_none()
            && !endpoint.has_header("authorization")
            && !endpoint.has_header(key_header)
        {
            return Err(Failure::new(endpoint, "ERR_PROVIDER", &["No API key. ", advice].concat()));
        }
        let scheme = if *key_header == "authorization" { "Bearer " } else { "" };
        let headers = key.iter().map(|key| (key_header.clone(), [scheme, key].concat().into())).collect();
        let mut request = endpoint.request(headers, body)?;
        let mut secrets = endpoint.secrets();
        secrets.extend(key);
        if let Some(addressing) = codec.address(ask, call.env, &mut request) {
            secrets.extend(addressing.await?);
        }
        let mut reading = Reading::new(Turn::new(endpoint, call, secrets), codec.reader());
        let outcome = exchange(endpoint, call.env, &request, &mut reading).await;
        reading.finish(outcome)
    }
}

impl Model for Remote {
    fn name(&self) -> &Text {
        &self.definition.name
    }

    fn carries(&self, role: Role) -> bool {
        role != Role::System || self.definition.carries_system_messages
    }

    fn carries_forced_tool(&self) -> bool {
        self.definition.carries_forced_tool
    }

    fn carries_output_schema(&self) -> bool {
        self.definition.carries_output_schema
    }

    fn secrets(&self) -> Vec<Text> {
        let mut secrets = self.endpoint.secrets();
        secrets.extend(self.codec.as_ref().map(|codec| codec.secrets()).unwrap_or_default());
        secrets
    }

    fn call<'a>(&'a self, request: &'a Request, call: &'a Call<'a>) -> Pending<'a, Reply> {
        Box::pin(async move {
            let Some(codec) = self.codec.as_deref() else {
                return Err(needs_full_build(&format!("The provider '{}'", self.name())));
            };
            let mut ask = self.ask(request, call);
            self.check(codec, &ask)?;
            let mut retries = Retries::new(self.endpoint.max_retries().saturating_add(1), call);
            loop {
                match self.attempt(codec, &ask, call).await {
                    Ok(reply) => {
                        self.quirks.set(ask.quirks);
                        retries.succeeded();
                        return Ok(reply);
                    }
                    Err(failure) => match ask.quirks.learn(codec.disputed_fields(), &failure) {
                        Some(learnt) => ask.quirks = learnt,
                        None => retries.after(failure).await?,
                    },
                }
            }
        })
    }
}
