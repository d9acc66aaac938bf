//! The vectors of one identity, by the ids of their entries.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::cosine;
use super::packed::Probe;
use super::rows::Rows;
use crate::engine::{Text, Value};
use crate::memory::EntryKind;

/// What a search needs to know of a vector's entry.
pub struct Label {
    pub id: Text,
    pub kind: EntryKind,
    /// From 1 for hot to 3 for cold, or 0.
    pub tier: u8,
    pub expires_at: f64,
}

definitions! {
    #[cfg_attr(feature = "typescript", ts(rename = "VectorQuery"))]
    Query {
        k: usize,
        min_score: Option<f64>,
        tiers: Option<Vec<u32>>,
        kinds: Option<Vec<EntryKind>>,
        embedder_id: Option<Text>,
        /// Look for a vector that cannot be compared with the query, too.
        is_strict: bool,
        now: f64,
    }
}

records! {
    #[cfg_attr(feature = "typescript", ts(rename = "VectorsFound"))]
    Found {
        /// Best first, and equals by id.
        ids: Vec<Text>,
        scores: Vec<f64>,
        incomparable: Option<Value> => optional "{ id: string, dimensions: number, embeddingModel?: string }",
    }
}

/// The vectors of one embedder.
struct Space {
    dimensions: usize,
    model: Option<Text>,
    rows: Rows<Label>,
}

#[derive(Default)]
pub struct VectorIndex {
    spaces: Vec<Space>,
    /// The space and the row.
    places: FxHashMap<Text, (u32, u32)>,
}

impl Query {
    fn admits(&self, label: &Label) -> bool {
        label.expires_at > self.now
            && self.tiers.as_ref().is_none_or(|tiers| tiers.contains(&label.tier.into()))
            && self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&label.kind))
    }
}

/// A bound as a whole number of the same order, for a heap. Adding 4 makes any bound positive.
fn ordered(bound: f32) -> u64 {
    (f64::from(bound) + 4.0).max(0.0).to_bits()
}

impl VectorIndex {
    /// An empty vector only removes the id's earlier one.
    pub fn put(&mut self, label: Label, model: Option<&str>, vector: &[f64]) {
        self.remove(&label.id);
        if vector.is_empty() {
            return;
        }
        let is_own = |space: &Space| space.dimensions == vector.len() && space.model.as_deref() == model;
        let at = self.spaces.iter().position(is_own).unwrap_or_else(|| {
            let dimensions = vector.len();
            self.spaces.push(Space { dimensions, model: model.map(Text::copy), rows: Rows::new(dimensions) });
            self.spaces.len() - 1
        });
        let Some(Space { rows, .. }) = self.spaces.get_mut(at) else { return };
        self.places.insert(label.id.clone(), (at as u32, rows.len() as u32));
        rows.push(vector, label);
    }

    pub fn remove(&mut self, id: &str) -> Option<()> {
        let (space, row) = self.places.remove(id)?;
        let rows = &mut self.spaces.get_mut(space as usize)?.rows;
        rows.swap_remove(row as usize);
        self.places.insert(rows.label(row as usize)?.id.clone(), (space, row)).map(drop)
    }

    pub fn vector(&self, id: &str) -> Option<Vec<f64>> {
        let (space, row) = self.places.get(id)?;
        self.spaces.get(*space as usize)?.rows.vector(*row as usize)
    }

    /// The result is that of [`cosine`] with each [`Self::vector`].
    pub fn search(&self, vector: &[f64], query: &Query) -> Found {
        let (comparable, others): (Vec<_>, Vec<_>) = self.spaces.iter().partition(|space| {
            let models = space.model.as_ref().zip(query.embedder_id.as_ref());
            space.dimensions == vector.len() && models.is_none_or(|(stored, asked)| stored == asked)
        });
        let incomparable = others.iter().filter(|_| query.is_strict).find_map(|space| {
            let id = &space.rows.labels().find(|label| query.admits(label))?.id;
            Some(object! { "id": id, "dimensions": space.dimensions, "embeddingModel": space.model.clone() })
        });
        let least = query.min_score.unwrap_or(f64::NEG_INFINITY);
        let scored = contenders(&comparable, vector, query, least)
            .into_iter()
            .filter_map(|(space, row)| Some((cosine(vector, &space.rows.vector(row)?), &space.rows.label(row)?.id)));
        let mut hits: Vec<_> = scored.filter(|(score, _)| *score >= least).collect();
        hits.sort_unstable_by(|a, b| {
            (b.0 + 0.0).total_cmp(&(a.0 + 0.0)).then_with(|| a.1.encode_utf16().cmp(b.1.encode_utf16()))
        });
        let (scores, ids) = hits.into_iter().take(query.k).map(|(score, id)| (score, id.clone())).unzip();
        Found { ids, scores, incomparable }
    }
}

/// The rows that can be among the best: those whose upper bound reaches the `k`-th highest lower bound.
fn contenders<'a>(spaces: &[&'a Space], vector: &[f64], query: &Query, least: f64) -> Vec<(&'a Space, usize)> {
    if spaces.is_empty() || query.k == 0 {
        return Vec::new();
    }
    let (probe, mut floor) = (Probe::new(vector), (least as f32).next_down());
    let (mut highest_lows, mut contenders) = (BinaryHeap::new(), Vec::new());
    for space in spaces {
        space.rows.scan(&probe, floor, |row, label, (low, high)| {
            if query.admits(label) {
                contenders.push((high, *space, row));
                highest_lows.push(Reverse((ordered(low), low.to_bits())));
                if highest_lows.len() > query.k {
                    highest_lows.pop();
                }
                if let Some(Reverse((_, kth))) = highest_lows.peek().filter(|_| highest_lows.len() == query.k) {
                    floor = floor.max(f32::from_bits(*kth));
                }
            }
            floor
        });
    }
    contenders.into_iter().filter(|(high, ..)| *high >= floor).map(|(_, space, row)| (space, row)).collect()
}
