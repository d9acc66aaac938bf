//! Two memories of an agent that write the same entries must agree on them, since they are stored once.

use std::rc::Rc;

use super::definition::{CorpusDefinition, MemoryDefinition};
use super::{EntryKind, Memory, namespace};
use crate::engine::Result;

pub fn check_sharing(memories: &[Rc<Memory>]) -> Result<()> {
    for (at, one) in memories.iter().enumerate() {
        for other in memories.iter().take(at).filter(|other| share_entries(&one.definition, &other.definition)) {
            if let Some(subject) = disagreement(one, other) {
                return Err(error!(
                    "ERR_INVALID_ARGUMENT",
                    "The memories '{}' and '{}' write the same entries to one store, but differ in {subject}. \
                     Make them agree, or give one a store or a `corpus` of its own.",
                    other.id(),
                    one.id()
                ));
            }
        }
    }
    Ok(())
}

fn share_entries(a: &MemoryDefinition, b: &MemoryDefinition) -> bool {
    a.store_number == b.store_number
        && match (&a.corpus, &b.corpus) {
            (None, None) => true,
            (Some(CorpusDefinition::Fixed(a)), Some(CorpusDefinition::Fixed(b))) => namespace(a) == namespace(b),
            (Some(CorpusDefinition::Chosen(a)), Some(CorpusDefinition::Chosen(b))) => a == b,
            _ => false,
        }
}

fn disagreement(one: &Memory, other: &Memory) -> Option<&'static str> {
    let (a, b) = (&one.definition, &other.definition);
    let both_write = |kind: &EntryKind| a.writes(*kind) && b.writes(*kind);
    let rules = |memory: &MemoryDefinition| memory.redact.as_ref().map(|redact| redact.rules.clone());
    let embedders = a.embedder().zip(b.embedder()).filter(|_| a.embedded_kind() == b.embedded_kind());
    let has_own_beats = |memory: &Memory| {
        let part = memory.definition.strategy.extract.as_ref();
        memory.extractor.is_some()
            || part.is_some_and(|part| part.min_confidence.is_some() || part.max_per_turn.is_some())
    };
    match () {
        _ if !EntryKind::ALL.iter().any(both_write) => None,
        _ if rules(a) != rules(b) => Some("`redact`"),
        _ if embedders.is_some_and(|(a, b)| a.stored_id() != b.stored_id()) => Some("their embedders"),
        _ if both_write(&EntryKind::Beat) && (has_own_beats(one) || has_own_beats(other)) => {
            Some("how they extract beats")
        }
        _ => None,
    }
}
