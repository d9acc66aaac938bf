//! Giving a turn its number, and storing its entries exactly once.
//!
//! A turn is claimed by creating its first entry, which only one writer can do. Each entry names its writer, so a
//! run that crashed while it wrote, or that has two memories on one store, finds its own turn again.

use std::cell::RefCell;

use super::drafts::Draft;
use super::queue::wait_in_line;
use crate::adapters::RunScope;
use crate::engine::{Result, Text, Value};
use crate::memory::entry::text_of;
use crate::memory::ports::Store;
use crate::memory::recall::load::ReadNotes;
use crate::memory::{EntryKind, Memory, namespace};

/// How many of the latest entries are read for the highest turn.
const PEEKED_ENTRIES: usize = 4;
/// Past this many taken turns in a row, the store is at fault.
const MAX_CLAIMS: u32 = 10_000;

/// The turns that this run's memories have written: the store's number, the namespace and the turn.
#[derive(Default)]
struct OwnTurns(RefCell<Vec<(u32, Text, u32)>>);

/// A turn's entries, but for its number and its time.
struct Batch<'a> {
    store: &'a Store<'a>,
    drafts: &'a [Draft],
    /// One for each draft.
    vectors: Vec<Value>,
    embedding_model: Option<Text>,
    writer: &'a Text,
}

pub fn new_entry(id: &Text, value: &Value, at: f64, source: Value) -> Value {
    object! {
        "id": id,
        "value": value,
        "metadata": Value::Absent,
        "version": 1u32,
        "createdAt": at,
        "updatedAt": at,
        "lastAccessedAt": at,
        "accessCount": 0u32,
        "source": source,
        "embedding": Value::Absent,
        "embeddingModel": Value::Absent,
    }
}

fn turn_of(entry: &Value) -> u32 {
    entry.get("source").field("turn").unwrap_or(0)
}

fn updated_at(entry: &Value) -> f64 {
    entry.field("updatedAt").unwrap_or(0.0)
}

impl Memory {
    /// Gives `{namespace, turn, ids, embedded?}`. The turn is at least `least_turn`.
    pub(super) async fn store_turn(
        &self,
        scope: &RunScope,
        drafts: &[Draft],
        least_turn: u32,
        writer: &Text,
    ) -> Result<Value> {
        let store = self.open(scope.env()).await?;
        let (vectors, embedded) = self.vectors_of(scope, drafts).await?;
        let embedding_model = self.definition.embedder().map(|embedder| embedder.stored_id());
        let batch = Batch { store: &store, drafts, vectors, embedding_model, writer };
        let conversation = (self.definition.store_number, Text::from(namespace(&store.who)));
        let _in_line = wait_in_line(conversation.clone()).await;

        let is_continued = store.env.events.run.continued_from.get().is_some();
        let since = scope.local::<ReadNotes>().began_at.get().copied().filter(|_| is_continued);
        let latest = batch.latest(since).await?;
        let own_turns = scope.local::<OwnTurns>();
        let noted = own_turns.0.borrow().iter().find(|own| (own.0, own.1.clone()) == conversation).map(|own| own.2);
        let own = noted.or_else(|| latest.iter().find(|entry| batch.is_own(entry)).map(turn_of));
        let next = latest.iter().map(|entry| turn_of(entry).saturating_add(1)).fold(least_turn, u32::max);
        // A store orders by time, and turns can come quicker than the clock ticks.
        let at = latest.iter().map(|entry| updated_at(entry).floor() + 1.0).fold(store.env.now().floor(), f64::max);
        let turn = batch.put(own.unwrap_or(next), next, at).await?;
        let ids = Value::array(drafts.iter().map(|draft| draft.id(turn).to_name()));
        Ok(object! { "namespace": conversation.1, "turn": turn, "ids": ids, "embedded": embedded })
    }

    /// `stored` is what [`Self::store_turn`] gave, now or before the run was continued.
    pub(super) fn note_turn(&self, scope: &RunScope, stored: &Value) {
        let own = stored.field("turn").map(|turn| (self.definition.store_number, stored.get("namespace").text(), turn));
        scope.local::<OwnTurns>().0.borrow_mut().extend(own);
    }

    async fn vectors_of(&self, scope: &RunScope, drafts: &[Draft]) -> Result<(Vec<Value>, Value)> {
        let (mut vectors, mut wanted) = (vec![Value::Absent; drafts.len()], Vec::new());
        let Some(embedder) = self.definition.embedder() else { return Ok((vectors, Value::Absent)) };
        for (draft, vector) in drafts.iter().zip(&mut vectors) {
            if self.definition.embedded_kind() == Some(draft.kind) {
                let text = text_of(draft.kind, &draft.value);
                match scope.local::<ReadNotes>().vector_of(self.id(), &text) {
                    Some(known) => *vector = known,
                    None if text.trim().is_empty() => {}
                    None => wanted.push((text, vector)),
                }
            }
        }
        if wanted.is_empty() {
            return Ok((vectors, Value::Absent));
        }
        let embedded = self.embed(scope.env(), embedder, wanted.iter().map(|(text, _)| text.clone()).collect()).await?;
        wanted.into_iter().zip(embedded.vectors).for_each(|((_, place), vector)| *place = vector);
        Ok((vectors, embedded.report))
    }
}

impl Batch<'_> {
    fn is_own(&self, entry: &Value) -> bool {
        entry.get("source").get("messageId").as_text() == Some(self.writer)
    }

    /// The latest entries, with the latest of this batch's kind and all that were written `since` among them.
    async fn latest(&self, since: Option<f64>) -> Result<Vec<Value>> {
        let reaches_on =
            |read: &[Value]| read.last().zip(since).is_some_and(|(last, since)| updated_at(last) >= since.floor());
        let mut latest = self.store.latest(None, PEEKED_ENTRIES, &reaches_on).await?;
        let kind = self.drafts.first().map(|draft| draft.kind);
        if latest.len() >= PEEKED_ENTRIES
            && !latest.iter().any(|entry| Some(EntryKind::of(&entry.get("id").text())) == kind)
        {
            latest.extend(self.store.latest(kind, 1, &|_| false).await?);
        }
        Ok(latest)
    }

    fn entries(&self, turn: u32, at: f64) -> Vec<Value> {
        let source = object! { "turn": turn, "identity": self.store.who.clone(), "messageId": self.writer };
        let entry = |((draft, vector), later_ms): ((&Draft, &Value), u32)| {
            new_entry(&draft.id(turn), &draft.value_in(turn), at + f64::from(later_ms), source.clone())
                .with("metadata", draft.metadata.clone())
                .with("embedding", vector.clone())
                .with("embeddingModel", self.embedding_model.as_ref().filter(|_| vector.is_some()).into())
        };
        self.drafts.iter().zip(&self.vectors).zip(0..).map(entry).collect()
    }

    /// Stores the batch as the turn `first`, or else as the first free one from `next` on, and gives which.
    async fn put(&self, first: u32, next: u32, at: f64) -> Result<u32> {
        let others = (next..=u32::MAX).filter(|turn| *turn != first).take(MAX_CLAIMS as usize);
        for turn in std::iter::once(first).chain(others) {
            let mut entries = self.entries(turn, at);
            let mut is_partly_stored = false;
            if let Some(claim) =
                entries.first().filter(|_| self.drafts.iter().any(|draft| draft.kind != EntryKind::Fact))
            {
                if self.store.call("putIfVersion", vec![claim.clone(), 0u32.into()]).await?.get("applied").is_true() {
                    entries.remove(0);
                } else if self.is_own(&self.store.call("get", vec![claim.get("id").clone()]).await?) {
                    is_partly_stored = true;
                } else {
                    continue;
                }
            }
            return self.put_rest(entries, is_partly_stored).await.map(|()| turn);
        }
        Err(error!("ERR_STORE", "The store's putIfVersion refused {MAX_CLAIMS} new entries in a row."))
    }

    async fn put_rest(&self, entries: Vec<Value>, is_partly_stored: bool) -> Result<()> {
        let mut missing = Vec::new();
        for entry in entries {
            let may_exist = is_partly_stored || EntryKind::of(&entry.get("id").text()) == EntryKind::Fact;
            let stored =
                if may_exist { self.store.call("get", vec![entry.get("id").clone()]).await? } else { Value::Absent };
            let adds_vector = entry.get("embedding").is_some() && !stored.get("dimensions").is_some();
            match stored.field::<f64>("version") {
                None => missing.push(entry),
                Some(_) if self.is_own(&stored) && !adds_vector => {}
                Some(version) => {
                    missing.push(
                        entry
                            .with("version", (version + 1.0).into())
                            .with("createdAt", stored.get("createdAt").clone()),
                    );
                }
            }
        }
        match missing.is_empty() {
            true => Ok(()),
            false => self.store.call("putMany", vec![missing.into()]).await.map(drop),
        }
    }
}
