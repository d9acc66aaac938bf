//! OpenAI's embeddings API, and every server that speaks it.

use super::Env;
use super::http::{Decoder, Endpoint, EndpointDefinition, Failure, Retries, exchange};
use super::model::Call;
use crate::engine::{Result, Text, Value};
use crate::events::Origin;

definitions! {
    EmbeddingsRequest {
        endpoint: EndpointDefinition,
        vendor_url: Text,
        model: Text,
        dimensions: Option<u32>,
        texts: Vec<Text>,
    }
}

/// The vectors, in the order of the texts.
pub async fn embed(env: &Env, request: EmbeddingsRequest) -> Result<Value> {
    let EmbeddingsRequest { endpoint, vendor_url, model, dimensions, texts } = request;
    let (endpoint, count) = (Endpoint::new("openai".into(), &vendor_url, "/embeddings", endpoint), texts.len());
    let body = object! { "model": model, "input": texts, "dimensions": dimensions, "encoding_format": "float" };
    let call = Call { env, origin: Origin::ROOT, on_delta: None, is_unheard: true, is_retried_by_caller: false };
    let mut retries = Retries::new(endpoint.max_retries().saturating_add(1), &call);
    loop {
        match attempt(&endpoint, env, &body, count).await {
            Ok(vectors) => return Ok(vectors),
            Err(failure) => retries.after(failure).await?,
        }
    }
}

async fn attempt(endpoint: &Endpoint, env: &Env, body: &Value, count: usize) -> std::result::Result<Value, Failure> {
    let key = endpoint.key(env).await?;
    if endpoint.is_default() && key.is_none() && !endpoint.has_header("authorization") {
        let advice = "No API key. Pass `apiKey` or set OPENAI_API_KEY; for a local server, pass `baseURL`.";
        return Err(Failure::new(endpoint, "ERR_PROVIDER", advice));
    }
    let headers = key.iter().map(|key| ("authorization".into(), ["Bearer ", key].concat().into())).collect();
    let mut reply = Document(Value::Absent);
    exchange(endpoint, env, &endpoint.request(headers, body.to_json().into_bytes())?, &mut reply).await?;
    if reply.0.get("error").is_some() {
        return Err(Failure::reported(endpoint, env, None, &reply.0));
    }
    let mut vectors = vec![Value::Absent; count];
    for (item, at) in reply.0.get("data").items().iter().zip(0..) {
        if let Some(vector) = vectors.get_mut(item.field("index").unwrap_or(at)) {
            *vector = item.get("embedding").clone();
        }
    }
    let is_vector = |items: &[Value]| !items.is_empty() && items.iter().all(|item| item.as_number().is_some());
    if !vectors.iter().all(|vector| is_vector(vector.items())) {
        let message = format!("{} did not answer with a vector for each of {count} texts.", endpoint.shown_url());
        return Err(Failure::new(endpoint, "ERR_MALFORMED_REPLY", &message));
    }
    Ok(vectors.into())
}

/// A body that is one JSON document. Any other is left absent.
struct Document(Value);

impl Decoder for Document {
    fn event(&mut self, _: &str, _: &str) -> std::result::Result<bool, Failure> {
        Ok(true)
    }

    fn document(&mut self, body: &[u8]) -> std::result::Result<(), Failure> {
        self.0 = Value::parse(body).unwrap_or_default();
        Ok(())
    }

    fn is_finished(&self) -> bool {
        false
    }
}
