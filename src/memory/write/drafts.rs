//! The entries that a turn comes to, before they have a turn number.

use super::extraction::Extraction;
use crate::adapters::RunScope;
use crate::engine::{Result, Text, Value};
use crate::events::payloads::Role;
use crate::memory::{EntryKind, Memory, MemoryType};

const PREVIEW_CHARS: usize = 200;

pub struct Draft {
    pub kind: EntryKind,
    /// Among the turn's entries of its kind.
    position: usize,
    pub value: Value,
    pub metadata: Value,
    /// The positions of the turn's messages that it was drawn from.
    refs: &'static [u32],
}

impl Draft {
    pub fn id(&self, turn: u32) -> Text {
        Text::from(match self.kind {
            EntryKind::Fact => ["fact:", &self.value.get("key").text()].concat(),
            EntryKind::Beat => format!("beat-{turn}-{}", self.position),
            EntryKind::Run => format!("snap-{turn}"),
            _ => format!("msg-{turn}-{}", self.position),
        })
    }

    pub fn value_in(&self, turn: u32) -> Value {
        match self.refs {
            [] => self.value.clone(),
            refs => self.value.with("refs", Value::array(refs.iter().map(|at| format!("msg-{turn}-{at}")))),
        }
    }
}

impl Memory {
    /// `said` has the turn's `query` and `finalContent`, and its trail if it has one.
    pub(super) async fn draft(&self, scope: &RunScope, said: &Value) -> Result<Vec<Draft>> {
        let memory = &self.definition;
        let (question, answer) = (said.get("query").text(), said.get("finalContent").text());
        let Extraction { facts, beats } = self.extract(scope, &question, &answer).await?;
        // These types keep a turn whole, so their extractor says which turns are worth keeping.
        let is_filtered = memory.strategy.extract.is_some()
            && matches!(memory.memory_type, MemoryType::Episodic | MemoryType::Causal);
        if is_filtered && facts.is_empty() {
            return Ok(Vec::new());
        }
        let keys = || facts.iter().map(|fact| &*fact.key).collect::<Vec<_>>().join(", ");
        let metadata = Value::from(is_filtered.then(|| object! { "about": keys() }));
        let draft = |kind, position, value, refs| Draft { kind, position, value, metadata: metadata.clone(), refs };

        let mut drafts = Vec::new();
        for (position, (role, content)) in [(Role::User, question), (Role::Assistant, answer)].into_iter().enumerate() {
            if !content.trim().is_empty() {
                drafts.push(draft(EntryKind::Message, position, object! { "role": role, "content": content }, &[]));
            }
        }
        drafts.push(draft(EntryKind::Run, 0, with_previews(said), &[]));
        drafts
            .extend(beats.into_iter().zip(0..).map(|((beat, refs), at)| draft(EntryKind::Beat, at, beat.into(), refs)));
        drafts.extend(facts.into_iter().map(|fact| draft(EntryKind::Fact, 0, fact.into(), &[0])));
        drafts.retain(|draft| memory.writes(draft.kind));
        Ok(drafts)
    }
}

/// Cuts the results short only now, because a pattern may not know the start of a secret.
fn with_previews(run: &Value) -> Value {
    let previewed = |call: &Value| {
        let preview: String = call.get("result").text().chars().take(PREVIEW_CHARS).collect();
        object! { "name": call.get("name"), "args": call.get("args"), "resultPreview": preview, "errored": call.get("errored") }
    };
    run.with("toolCalls", Value::array(run.get("toolCalls").items().iter().map(previewed)))
}
