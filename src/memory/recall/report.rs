//! The events of a recall.

use super::choose::{Candidate, Omission};
use super::load::Loaded;
use crate::adapters::{Report, RunScope};
use crate::engine::{Derived, Text, Value, utf16_len};
use crate::events::payloads::{MemoryAttached, MemoryDetached, MemoryRetrieved, RetrievalCandidate};
use crate::memory::definition::{MemoryDefinition, TopKDefinition};

/// Gives what a search found, as `memory.retrieved` has it.
pub fn report(
    memory: &MemoryDefinition,
    scope: &RunScope,
    question: &Text,
    loaded: &Loaded,
    candidates: &[Candidate<'_>],
) -> Value {
    let search = memory.strategy.top_k.as_ref().map(|top_k| retrieval(memory, top_k, question, loaded, candidates));
    search.as_ref().inspect(|search| scope.emit(|| (*search).clone()));
    for Candidate { entry, body, ranking, omission, .. } in candidates {
        match omission {
            Some(omission) => scope.emit(|| MemoryDetached { memory_id: entry.id.to_name(), reason: cause(*omission) }),
            None => scope.emit(|| MemoryAttached {
                memory_id: entry.id.to_name(),
                content_summary: Derived::Summary(body.clone()).into(),
                source: "store",
                score: ranking.map(|ranking| ranking.score),
                rank: ranking.map(|ranking| ranking.rank),
            }),
        }
    }
    search.into()
}

fn cause(omission: Omission) -> &'static str {
    match omission {
        Omission::Faded { .. } => "stale",
        Omission::BelowThreshold(_) | Omission::OutsideTopK(_) => "score_low",
        Omission::OverChars(_) | Omission::OverMaxEntries(_) | Omission::OverTokens(_) => "budget",
        Omission::OutsideWindow(_) | Omission::Summarized => "policy",
    }
}

fn rejection(omission: Omission) -> &'static str {
    match omission {
        Omission::BelowThreshold(_) | Omission::Faded { .. } => "below-threshold",
        Omission::OverChars(_) => "over-char-budget",
        Omission::OverTokens(_) => "over-budget",
        _ => "over-max-entries",
    }
}

fn retrieval(
    memory: &MemoryDefinition,
    top_k: &TopKDefinition,
    question: &Text,
    loaded: &Loaded,
    candidates: &[Candidate<'_>],
) -> MemoryRetrieved {
    let mut hits: Vec<_> = candidates.iter().filter_map(|hit| Some((hit.ranking?, hit))).collect();
    hits.sort_by_key(|(ranking, _)| ranking.rank);
    let admitted = || hits.iter().filter(|(_, hit)| hit.omission.is_none());
    let listed = hits.iter().map(|(ranking, hit)| RetrievalCandidate {
        id: hit.entry.id.to_name(),
        score: ranking.score,
        rank: ranking.rank,
        admitted: hit.omission.is_none(),
        reason: hit.omission.map(rejection),
    });
    MemoryRetrieved {
        strategy: "topK".into(),
        query_hash: Derived::Hash { label: Text::default(), text: question.clone() }.into(),
        k: top_k.k as u32,
        threshold: top_k.threshold,
        max_chars: top_k.max_chars,
        chars_used: top_k.max_chars.map(|_| admitted().map(|(_, hit)| utf16_len(&hit.body)).sum()),
        embedder_id: memory.embedder().and_then(|embedder| embedder.id.as_ref()).map(Text::to_name),
        dimensions: loaded.embedded.field("dimension"),
        considered_count: hits.len(),
        admitted_count: admitted().count(),
        rejected_count: hits.len() - admitted().count(),
        candidates: Some(listed.collect()),
        candidates_complete: hits.len() < top_k.k + top_k.reject_window,
        corpus_empty: loaded.is_corpus_empty,
        namespace: loaded.namespace.clone(),
    }
}
