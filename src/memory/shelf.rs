//! One identity's part of the store that lives in memory.

use std::collections::BTreeMap;
use std::ops::Bound;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{EntryKind, Label, VectorIndex};
use crate::engine::{Derived, Text, Value};

/// The numbers that every entry has.
#[derive(Clone, Copy)]
pub struct Stamps {
    pub version: f64,
    pub created_at: f64,
    pub updated_at: f64,
    pub last_accessed_at: f64,
    pub access_count: f64,
}

/// Where an entry stands in a listing: newest first, and equals in the order in which they came.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    age: i64,
    arrival: u32,
}

impl Place {
    pub fn new(updated_at: f64, arrival: u32) -> Self {
        // The bits of a float, made to sort as it does.
        let bits = (updated_at + 0.0).to_bits() as i64;
        Self { age: !(bits ^ (((bits >> 63) as u64) >> 1) as i64), arrival }
    }
}

struct Stored {
    stamps: Stamps,
    expires_at: f64,
    arrival: u32,
    /// The JSON of the other fields, but for the id and the vector.
    rest: Text,
}

#[derive(Default)]
pub struct Shelf {
    /// Boxed, so that the table stays small when it doubles.
    entries: FxHashMap<Text, Box<Stored>>,
    order: [BTreeMap<Place, Text>; EntryKind::ALL.len()],
    arrivals: u32,
    pub vectors: VectorIndex,
    pub signatures: FxHashSet<Text>,
    /// The sum and the count.
    pub feedback: FxHashMap<Text, (f64, u32)>,
}

impl Shelf {
    pub fn put(&mut self, label: Label, stamps: Stamps, rest: Text, (model, vector): (Option<&str>, &[f64])) {
        self.take_out(&label.id);
        self.arrivals = self.arrivals.wrapping_add(1);
        let (id, arrival) = (label.id.clone(), self.arrivals);
        if let Some(order) = self.order.get_mut(label.kind as usize) {
            order.insert(Place::new(stamps.updated_at, arrival), id.clone());
        }
        self.entries.insert(id, Box::new(Stored { stamps, expires_at: label.expires_at, arrival, rest }));
        self.vectors.put(label, model, vector);
    }

    pub fn remove(&mut self, id: &str) {
        self.take_out(id);
        self.feedback.remove(id);
    }

    fn take_out(&mut self, id: &str) -> Option<()> {
        let stored = self.entries.remove(id)?;
        self.order.get_mut(EntryKind::of(id) as usize)?.remove(&Place::new(stored.stamps.updated_at, stored.arrival));
        self.vectors.remove(id)
    }

    /// Notes that the entry was asked for.
    pub fn touch(&mut self, id: &str, now: f64) {
        if let Some(Stored { stamps, .. }) = self.entries.get_mut(id).map(Box::as_mut) {
            (stamps.access_count, stamps.last_accessed_at) = (stamps.access_count + 1.0, now);
        }
    }

    /// `{id, rest, ...stamps, arrival}`. An entry that has expired is removed on sight.
    pub fn get(&mut self, id: &str, now: f64) -> Option<Value> {
        let (id, stored) = self.entries.get_key_value(id)?;
        if stored.expires_at <= now {
            self.remove(&id.clone());
            return None;
        }
        let Stamps { version, created_at, updated_at, last_accessed_at, access_count } = stored.stamps;
        Some(object! {
            "id": id,
            "rest": Derived::Json(stored.rest.clone()),
            "version": version,
            "createdAt": created_at,
            "updatedAt": updated_at,
            "lastAccessedAt": last_accessed_at,
            "accessCount": access_count,
            "arrival": stored.arrival,
        })
    }

    /// The next `limit` entries, in the form of [`Self::get`].
    pub fn page(&mut self, kind: Option<EntryKind>, mut after: Option<Place>, limit: usize, now: f64) -> Vec<Value> {
        let mut page = Vec::new();
        while page.len() < limit {
            let range = (after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded);
            let orders = self.order.iter().zip(EntryKind::ALL).filter(|(_, of)| kind.is_none_or(|kind| kind == **of));
            let firsts = orders.filter_map(|(order, _)| order.range(range).next());
            let Some((place, id)) = firsts.min_by_key(|(place, _)| **place) else { break };
            after = Some(*place);
            page.extend(self.get(&id.clone(), now));
        }
        page
    }
}
