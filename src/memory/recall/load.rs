//! Reading from the store all that a recall may need, as one effect.

use std::cell::RefCell;

use super::summary::{BACKLOG, is_covered, summaries_of};
use crate::adapters::RunScope;
use crate::engine::{Error, FromValue, Result, Text, Value};
use crate::memory::definition::{EmbedderDefinition, TopKDefinition};
use crate::memory::entry::Entry;
use crate::memory::ports::Store;
use crate::memory::{EntryKind, Memory, namespace};

/// How many entries past a window are read, to show what just missed it.
const LOOK_BACK: usize = 4;
const MAX_SUMMARIES: usize = 16;
/// How many entries are looked at to learn why a search found nothing.
const PROBED_ENTRIES: usize = 10;

records! {
    #[derive(Clone, Default)]
    Loaded {
        now: f64,
        namespace: Text,
        /// Oldest first.
        listed: Vec<Entry> => "unknown",
        summaries: Vec<Entry> => "unknown",
        /// Best first.
        hits: Vec<Entry> => "unknown",
        is_corpus_empty: bool,
        embedded: Value,
    }
}

readable!(Loaded { now, namespace, listed, summaries, hits, is_corpus_empty, embedded });

/// What the reads of this run leave for its later reads and its write, by the id of the memory.
#[derive(Default)]
pub struct ReadNotes {
    /// When the first read was made. No write of this run is older.
    pub began_at: std::cell::OnceCell<f64>,
    questions: RefCell<Vec<(Text, Text, Value)>>,
}

impl ReadNotes {
    /// The vector of `text`, if the memory has embedded that as its question.
    pub fn vector_of(&self, memory: &Text, text: &Text) -> Option<Value> {
        let questions = self.questions.borrow();
        questions.iter().find(|(id, asked, _)| id == memory && asked == text).map(|(.., vector)| vector.clone())
    }
}

impl Memory {
    pub(super) async fn load(&self, scope: &RunScope, iteration: u32, question: &Text) -> Result<Loaded> {
        let definition = &self.definition;
        let (notes, top_k) = (scope.local::<ReadNotes>(), definition.strategy.top_k.as_ref());
        let read = async {
            let store = self.open(scope.env()).await?;
            let mut loaded =
                Loaded { now: store.env.now(), namespace: namespace(&store.who).into(), ..Loaded::default() };
            self.list(&store, &mut loaded).await?;
            if let Some(top_k) = top_k {
                self.search(&store, top_k, question, &notes, &mut loaded).await?;
            }
            self.redact_loaded(&store, &mut loaded).await?;
            Ok(loaded)
        };
        let windows = definition.listed_kinds().iter().map(|kind| definition.window_of(*kind));
        let asked = object! {
            "latest": Value::array(windows),
            "like": top_k.map(|_| question),
            "k": top_k.map(|top_k| top_k.k + top_k.reject_window),
        };
        let loaded = scope.effect(self.effect("memoryRead", iteration, 0, asked), read).await?;
        notes.began_at.get_or_init(|| loaded.now);
        Ok(loaded)
    }

    async fn list(&self, store: &Store<'_>, loaded: &mut Loaded) -> Result<()> {
        let summarize = self.definition.strategy.summarize.as_ref();
        if summarize.is_some() {
            loaded.summaries = entries(&store.latest(Some(EntryKind::Summary), MAX_SUMMARIES, &|_| false).await?);
        }
        for kind in self.definition.listed_kinds() {
            let size = summarize.map_or(0, |part| part.size);
            let summaries = summaries_of(*kind, &loaded.summaries);
            let awaits_summary = |oldest: Entry| !is_covered(&oldest, &summaries);
            let has_backlog = |read: &[Value]| {
                read.len() < size * BACKLOG && read.last().and_then(Entry::from_value).is_some_and(awaits_summary)
            };
            let page = self.definition.window_of(*kind).max(size) + LOOK_BACK;
            let read = store.latest(Some(*kind), page, &has_backlog).await?;
            loaded.listed.extend(entries(&read).into_iter().take(page.max(size * BACKLOG)));
        }
        loaded.listed.sort_by(Entry::by_age);
        Ok(())
    }

    async fn search(
        &self,
        store: &Store<'_>,
        top_k: &TopKDefinition,
        question: &Text,
        notes: &ReadNotes,
        loaded: &mut Loaded,
    ) -> Result<()> {
        let text = self.redacted(store.env, question.into()).await?.text();
        if text.trim().is_empty() {
            return Ok(());
        }
        let mut vector = notes.vector_of(self.id(), &text).unwrap_or_else(Value::empty_array);
        let (embedder, kinds) = (top_k.embedder.as_ref(), self.definition.searched_kinds());
        if let Some(embedder) = embedder.filter(|_| vector.items().is_empty()) {
            let mut embedded = self.embed(store.env, embedder, vec![text.clone()]).await?;
            (vector, loaded.embedded) = (embedded.vectors.pop().unwrap_or_default(), embedded.report);
            notes.questions.borrow_mut().push((self.id().clone(), text.clone(), vector.clone()));
        }
        let (k, dimensions) = (top_k.k + top_k.reject_window, vector.items().len());
        let options = object! {
            "k": k,
            "text": text,
            "kinds": kinds.clone().filter(|_| embedder.is_some()),
            "embedderId": embedder.and_then(|embedder| embedder.id.as_ref()),
            "strict": embedder.map(|embedder| !embedder.is_id_chosen),
        };
        let found = store.call("search", vec![vector, options]).await?;
        let mismatch = |other: &Value| embedder.and_then(|embedder| self.mismatch(embedder, dimensions, other));
        mismatch(found.get("incomparable")).map_or(Ok(()), Err)?;

        let is_searched = |id: &str| kinds.as_ref().is_none_or(|kinds| kinds.contains(&EntryKind::of(id)));
        loaded.hits = entries(found.items());
        loaded.hits.retain(|hit| hit.score.is_some() && (embedder.is_none() || is_searched(&hit.id)));
        loaded.hits.sort_by(|a, b| b.score.unwrap_or(0.0).total_cmp(&a.score.unwrap_or(0.0)));
        loaded.hits.truncate(k);
        if loaded.hits.is_empty() && embedder.is_some() {
            let mut latest = store.latest(None, PROBED_ENTRIES, &|_| false).await?;
            latest.retain(|entry| is_searched(&entry.get("id").text()));
            latest.iter().find_map(mismatch).map_or(Ok(()), Err)?;
            loaded.is_corpus_empty = latest.is_empty();
        }
        Ok(())
    }

    /// The error, if `other` has a vector that cannot be compared with the question's.
    fn mismatch(&self, embedder: &EmbedderDefinition, dimensions: usize, other: &Value) -> Option<Error> {
        let (stored_dimensions, stored_by): (usize, Option<Text>) =
            (other.field("dimensions")?, other.field("embeddingModel"));
        let is_other_model = embedder.id.as_ref().zip(stored_by.as_ref()).is_some_and(|(own, other)| own != other);
        (is_other_model || stored_dimensions != dimensions).then(|| {
            error!(
                "ERR_EMBEDDER_MISMATCH",
                "The memory '{}' embeds with '{}' in {dimensions} dimensions, but its entry '{}' was embedded with \
                 '{}' in {stored_dimensions}. Go back to that embedder, or index the entries again.",
                self.id(),
                embedder.stored_id(),
                other.get("id").text(),
                stored_by.unwrap_or("an unnamed embedder".into()),
            )
        })
    }

    /// What others wrote to the store was not redacted on its way in.
    async fn redact_loaded(&self, store: &Store<'_>, loaded: &mut Loaded) -> Result<()> {
        if self.definition.redact.is_none() {
            return Ok(());
        }
        let mut all: Vec<_> = loaded.listed.iter_mut().chain(&mut loaded.hits).chain(&mut loaded.summaries).collect();
        let contents = all.iter().map(|entry| object! { "value": &entry.value, "metadata": &entry.metadata });
        let redacted = self.redacted(store.env, Value::array(contents)).await?;
        for (entry, redacted) in all.iter_mut().zip(redacted.items()) {
            // A summary's metadata is ids, which say what it covers.
            if entry.kind() != EntryKind::Summary {
                entry.metadata = redacted.get("metadata").clone();
            }
            entry.value = redacted.get("value").clone();
        }
        Ok(())
    }
}

fn entries(stored: &[Value]) -> Vec<Entry> {
    stored.iter().filter_map(Entry::from_value).collect()
}
