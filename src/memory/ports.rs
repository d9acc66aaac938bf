//! A memory's store, embedder and redaction, all of which the host holds.

use super::definition::{CorpusDefinition, EmbedderDefinition};
use super::{EntryKind, Memory};
use crate::adapters::{Env, HostOp, MemoryIdentity, Report, RunScope, Thrown};
use crate::engine::{Error, FromValue, Name, Result, Text, Value};
use crate::events::RunInfo;
use crate::events::payloads::EmbeddingGenerated;

const LONGEST_PAGE: usize = 1000;

/// One identity's part of a memory's store.
pub struct Store<'a> {
    memory: &'a Memory,
    pub env: &'a Env,
    pub who: MemoryIdentity,
}

/// Vectors, and what `embedding.generated` says of them.
pub struct Embedded {
    pub vectors: Vec<Value>,
    pub report: Value,
}

impl Memory {
    pub(super) async fn open<'a>(&'a self, env: &'a Env) -> Result<Store<'a>> {
        let who = match &self.definition.corpus {
            None => env.run_identity(),
            Some(CorpusDefinition::Fixed(who)) => who.clone().into(),
            Some(CorpusDefinition::Chosen(choose)) => {
                let role = format!("The corpus function of '{}'", self.id());
                env.host.callback(&role, *choose, env.run_identity()).await?
            }
        };
        let who = MemoryIdentity::from_value(&who)
            .ok_or_else(|| error!("ERR_CALLBACK", "The corpus of '{}' has no `conversationId`.", self.id()))?;
        Ok(Store { memory: self, env, who })
    }

    /// `value` without what the memory's patterns match, and without any key that the library has handled.
    pub(super) async fn redacted(&self, env: &Env, value: Value) -> Result<Value> {
        let value = RunInfo::outside().scrub_value(&env.events.run.scrub_value(&value));
        match self.definition.redact {
            Some(redact) => env.host.callback("A memory's redaction", redact, value).await,
            None => Ok(value),
        }
    }

    pub(super) async fn embed(&self, env: &Env, embedder: &EmbedderDefinition, texts: Vec<Text>) -> Result<Embedded> {
        let started_ms = env.now();
        let answer = env.host.call(HostOp::Consult, &[embedder.slot.into(), object! { "texts": texts }]).await;
        let vectors = answer.map_err(|thrown| self.failure(env, "ERR_EMBEDDER", "embedder", &thrown))?.value()?;
        let vectors = vectors.items().to_vec();
        let dimension = vectors.first().map_or(0, |vector| vector.items().len());
        let report = object! { "dimension": dimension, "count": vectors.len(), "durationMs": env.ms_since(started_ms) };
        Ok(Embedded { vectors, report })
    }

    /// `report` is that of an [`Embedded`], from the journal.
    pub(super) fn report_embedding(&self, scope: &RunScope, input_kind: &'static str, report: &Value) {
        let Some(embedder) = self.definition.embedder().filter(|_| report.is_some()) else { return };
        scope.emit(|| EmbeddingGenerated {
            model: Name(embedder.stored_id()),
            provider: "custom".into(),
            input_kind,
            dimension: report.field("dimension").unwrap_or(0),
            count: report.field("count").unwrap_or(0),
            duration_ms: report.field("durationMs").unwrap_or(0.0),
            tokens_spent: None,
        });
    }

    fn failure(&self, env: &Env, code: &'static str, part: &str, thrown: &Thrown) -> Error {
        let message = env.scrub_thrown(&thrown.detail);
        error!(code, "The {part} of the memory '{}' failed: {message}", self.id()).caused_by(thrown.as_cause(env))
    }
}

impl EmbedderDefinition {
    /// The `embeddingModel` of what it embeds.
    pub fn stored_id(&self) -> Text {
        self.id.clone().unwrap_or("default-embedder".into())
    }
}

impl Store<'_> {
    /// In what comes back, an entry has `dimensions` in place of its vector.
    pub async fn call(&self, method: &'static str, args: Vec<Value>) -> Result<Value> {
        let call = object! { "method": method, "who": self.who.clone(), "args": args };
        match self.env.host.call(HostOp::Call, &[self.memory.definition.store.into(), call]).await {
            Ok(answer) => answer.value(),
            Err(thrown) => Err(self.memory.failure(self.env, "ERR_STORE", "store", &thrown)),
        }
    }

    /// The latest entries, newest first: at least `page` if there are so many, and more while `wants_more`.
    pub async fn latest(
        &self,
        kind: Option<EntryKind>,
        page: usize,
        wants_more: &dyn Fn(&[Value]) -> bool,
    ) -> Result<Vec<Value>> {
        let (mut entries, mut cursor, mut limit) = (Vec::new(), Value::Absent, page.min(LONGEST_PAGE));
        loop {
            let listed = self.call("list", vec![object! { "limit": limit, "kind": kind, "cursor": &cursor }]).await?;
            // A store may ignore `kind`.
            let is_wanted = |entry: &&Value| kind.is_none_or(|kind| EntryKind::of(&entry.get("id").text()) == kind);
            entries.extend(listed.get("entries").items().iter().filter(is_wanted).cloned());
            let next = listed.get("cursor");
            if !next.is_some() || (entries.len() >= page && !wants_more(&entries)) {
                return Ok(entries);
            }
            if *next == cursor {
                let id = self.memory.id();
                return Err(error!("ERR_STORE", "The store of the memory '{id}' gave the same `cursor` twice."));
            }
            (cursor, limit) = (next.clone(), (limit * 2).min(LONGEST_PAGE));
        }
    }
}
