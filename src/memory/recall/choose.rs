//! Which of the loaded entries are recalled. A window, a summary and a search each let some in; decay and then
//! the budget thin out what they let in.

use rustc_hash::FxHashMap;

use super::Ranking;
use super::load::Loaded;
use super::show::body_of;
use super::summary::{is_covered, summaries_of};
use crate::engine::{Text, utf16_len};
use crate::memory::EntryKind;
use crate::memory::definition::{BudgetDefinition, DecayDefinition, MemoryDefinition, TopKDefinition};
use crate::memory::entry::Entry;

const CONTEXT_TOKENS: f64 = 32_000.0;
const CHARS_PER_TOKEN: usize = 4;

pub struct Candidate<'a> {
    pub entry: &'a Entry,
    /// How it is shown. All that a retriever finds is a document.
    pub kind: EntryKind,
    pub body: Text,
    pub ranking: Option<Ranking>,
    /// A window or a summary let it in.
    pub is_recent: bool,
    pub omission: Option<Omission>,
}

#[derive(Clone, Copy)]
pub enum Omission {
    OutsideWindow(usize),
    Summarized,
    BelowThreshold(f64),
    OutsideTopK(usize),
    OverChars(usize),
    Faded { strength: f64, least: f64 },
    OverMaxEntries(usize),
    OverTokens(f64),
}

/// In the order of their claim on the budget: summaries, the newest, and then the best.
pub fn choose<'a>(memory: &MemoryDefinition, loaded: &'a Loaded) -> Vec<Candidate<'a>> {
    let strategy = &memory.strategy;
    let mut candidates = recent(memory, loaded);
    if let Some(top_k) = &strategy.top_k {
        add_hits(memory, top_k, &loaded.hits, &mut candidates);
    }
    if let Some(decay) = &strategy.decay {
        for candidate in admitted(&mut candidates) {
            let strength = strength(candidate.entry, decay, loaded.now);
            candidate.omission =
                (strength < decay.min_score).then_some(Omission::Faded { strength, least: decay.min_score });
        }
    }
    fit(&strategy.budget, &mut candidates);
    candidates
}

fn admitted<'a, 'b>(candidates: &'a mut [Candidate<'b>]) -> impl Iterator<Item = &'a mut Candidate<'b>> {
    candidates.iter_mut().filter(|candidate| candidate.omission.is_none())
}

fn candidate<'a>(memory: &MemoryDefinition, entry: &'a Entry, omission: Option<Omission>) -> Candidate<'a> {
    let kind = if memory.is_rag { EntryKind::Document } else { entry.kind() };
    let body = body_of(kind, entry, memory.projection);
    Candidate { entry, kind, body, ranking: None, is_recent: omission.is_none(), omission }
}

fn recent<'a>(memory: &MemoryDefinition, loaded: &'a Loaded) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::new();
    let unsummarized = memory.strategy.summarize.as_ref().map_or(0, |part| part.size);
    for kind in memory.listed_kinds() {
        let (summaries, window) = (summaries_of(*kind, &loaded.summaries), memory.window_of(*kind));
        candidates.extend(summaries.iter().rev().map(|summary| candidate(memory, summary, None)));
        for (age, entry) in loaded.listed.iter().rev().filter(|entry| entry.kind() == *kind).enumerate() {
            let omission = match age {
                _ if age < window => None,
                _ if is_covered(entry, &summaries) => Some(Omission::Summarized),
                _ if age < unsummarized => None,
                _ => Some(Omission::OutsideWindow(window.max(unsummarized))),
            };
            candidates.push(candidate(memory, entry, omission));
        }
    }
    candidates
}

fn add_hits<'a>(memory: &MemoryDefinition, top_k: &TopKDefinition, hits: &'a [Entry], all: &mut Vec<Candidate<'a>>) {
    let listed: FxHashMap<&str, usize> = all.iter().zip(0..).map(|(listed, at)| (&*listed.entry.id, at)).collect();
    let (mut taken, mut chars, mut superseded) = (0, 0, Vec::new());
    for (entry, rank) in hits.iter().zip(1..) {
        let (score, threshold) = (entry.score.unwrap_or(0.0), top_k.threshold);
        let ranking = Some(Ranking { score, rank, threshold });
        let place = listed.get(&*entry.id).copied();
        // What a window shows anyway takes none of the `k` places.
        if let Some(shown) = place.and_then(|at| all.get_mut(at)).filter(|listed| listed.is_recent) {
            shown.ranking = ranking;
            continue;
        }
        superseded.extend(place);
        let mut hit = Candidate { ranking, is_recent: false, ..candidate(memory, entry, None) };
        hit.omission = match threshold {
            Some(threshold) if score < threshold => Some(Omission::BelowThreshold(threshold)),
            _ if taken == top_k.k => Some(Omission::OutsideTopK(top_k.k)),
            _ => {
                (taken, chars) = (taken + 1, chars + utf16_len(&hit.body));
                top_k.max_chars.filter(|limit| chars > *limit).map(Omission::OverChars)
            }
        };
        all.push(hit);
    }
    superseded.sort_unstable();
    superseded.into_iter().rev().for_each(|at| drop(all.remove(at)));
}

fn strength(entry: &Entry, decay: &DecayDefinition, now: f64) -> f64 {
    let half_life_ms = entry.decay_policy.field("halfLifeMs").unwrap_or(decay.half_life_ms);
    let boost = entry.decay_policy.field::<f64>("accessBoost").map_or(1.0, |boost| boost.powf(entry.access_count));
    let age_ms = now - entry.last_accessed_at;
    boost * if age_ms > 0.0 { (-age_ms / half_life_ms).exp2() } else { 1.0 }
}

fn fit(budget: &BudgetDefinition, candidates: &mut [Candidate<'_>]) {
    let tokens = (CONTEXT_TOKENS - budget.reserve_tokens.unwrap_or(256.0)).max(0.0);
    let is_too_small = tokens < budget.minimum_tokens.unwrap_or(100.0);
    let (mut spent, mut taken) = (0.0, 0);
    for candidate in admitted(candidates) {
        let cost = utf16_len(&candidate.body).div_ceil(CHARS_PER_TOKEN) as f64;
        if budget.max_entries == Some(taken) {
            candidate.omission = Some(Omission::OverMaxEntries(taken));
        } else if is_too_small || spent + cost > tokens {
            candidate.omission = Some(Omission::OverTokens(tokens));
        } else {
            (spent, taken) = (spent + cost, taken + 1);
        }
    }
}
