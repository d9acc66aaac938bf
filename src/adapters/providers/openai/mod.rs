//! OpenAI's Chat Completions, and the many servers that speak it.

mod calls;
mod reply;
mod request;

use std::cell::Cell;

use self::reply::Turn;
use self::request::Dialect;
use crate::adapters::http::{Endpoint, EndpointDefinition, Failure, Retries, exchange};
use crate::adapters::model::{Call, Model, Reply, Request};
use crate::engine::{Derived, Pending, Text, Value};

/// The key under which this format keeps its own data in a `providerMeta`.
const META_KEY: &str = "openaiChat";

definitions! {
    #[derive(Default)]
    OpenAiDefinition {
        endpoint: EndpointDefinition,
        default_model: Option<Text>,
        default_max_tokens: Option<u32>,
        reasoning: Option<bool>,
        /// More fields for the request body, as JSON text.
        extra_body: Option<Text>,
    }
}

pub struct OpenAiChat {
    endpoint: Endpoint,
    default_model: Text,
    default_max_tokens: Option<u32>,
    reasoning: Option<bool>,
    extra_body: Value,
    dialect: Cell<Dialect>,
}

impl OpenAiChat {
    pub fn new(definition: OpenAiDefinition) -> Self {
        let endpoint =
            Endpoint::new("openai".into(), "https://api.openai.com/v1", "/chat/completions", definition.endpoint);
        Self {
            dialect: Cell::new(Dialect { has_stream_options: true, has_max_completion_tokens: endpoint.is_default() }),
            endpoint,
            default_model: definition.default_model.unwrap_or("gpt-4o-mini".into()),
            default_max_tokens: definition.default_max_tokens,
            reasoning: definition.reasoning,
            extra_body: definition.extra_body.map(|json| Derived::Json(json).resolve()).unwrap_or_default(),
        }
    }

    async fn attempt(&self, request: &Request, call: &Call<'_>, dialect: Dialect) -> Result<Reply, Failure> {
        let key = self.endpoint.key(call.env).await?;
        if key.is_none() && self.endpoint.is_default() && !self.endpoint.has_header("authorization") {
            let message = "No API key. Pass `apiKey` or set OPENAI_API_KEY; for a local server, pass `baseURL`.";
            return Err(Failure::new(&self.endpoint, "ERR_PROVIDER", message));
        }
        let authorization = key.map(|key| ("authorization".into(), format!("Bearer {key}").into()));
        let body = self.body(request, call.on_delta.is_some(), dialect);
        let http_request = self.endpoint.request(authorization.into_iter().collect(), body)?;
        let mut turn = Turn::new(&self.endpoint, call);
        match exchange(&self.endpoint, call.env, &http_request, &mut turn).await {
            Ok(()) => turn.finish(),
            Err(mut failure) => {
                // Groq refuses a bad call that its own model made. Another sample may be good.
                failure.is_transient |= failure.error.fields().get("vendorCode").as_str() == Some("tool_use_failed");
                failure.is_transient &= !turn.has_delivered();
                Err(failure)
            }
        }
    }
}

impl Model for OpenAiChat {
    fn name(&self) -> &Text {
        &self.endpoint.provider
    }

    fn secrets(&self) -> Vec<Text> {
        self.endpoint.secrets()
    }

    fn carries_forced_tool(&self) -> bool {
        self.endpoint.is_default()
    }

    fn carries_output_schema(&self) -> bool {
        self.endpoint.is_default()
    }

    fn call<'a>(&'a self, request: &'a Request, call: &'a Call<'a>) -> Pending<'a, Reply> {
        Box::pin(async move {
            let mut retries = Retries::new(&self.endpoint, call);
            let mut dialect = self.dialect.get();
            loop {
                match self.attempt(request, call, dialect).await {
                    Ok(reply) => {
                        self.dialect.set(dialect);
                        retries.succeeded();
                        return Ok(reply);
                    }
                    Err(failure) => match dialect.learn_from(&failure) {
                        Some(learnt) => dialect = learnt,
                        None => retries.after(failure).await?,
                    },
                }
            }
        })
    }
}
