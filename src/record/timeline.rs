//! The newest events, within a cap.
//!
//! A `context.injected` whose payload equals another that is retained is a repeat, and takes no
//! slot. So the retained events are the longest end of the stream that has at most `cap` distinct
//! events and `10 * cap` in all.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh64::xxh64;

use crate::context::{Piece, Pieces};
use crate::engine::{Derived, List, Name, Seq, Value};
use crate::events::{Announcement, Event, EventName, EventType, RunInfo, When};

const DEFAULT_CAP: usize = 10_000;
const REPEATS_PER_SLOT: usize = 10;

pub enum Item {
    Event(Event),
    Announcement(Announcement),
}

impl Item {
    fn len(&self) -> usize {
        match self {
            Self::Event(_) => 1,
            Self::Announcement(announcement) => announcement.payloads.len(),
        }
    }

    fn when(&self) -> &When {
        match self {
            Self::Event(Event { when, .. }) | Self::Announcement(Announcement { when, .. }) => when,
        }
    }
}

/// Pushing only sheds what is certainly out. The exact window is worked out when someone asks.
pub struct Timeline {
    cap: usize,
    items: VecDeque<Item>,
    plain_events: usize,
    held_events: usize,
    fired_events: f64,
    retained: Cell<Option<usize>>,
}

impl Timeline {
    /// A cap that is not a positive, finite number means the default.
    pub fn new(cap: Option<f64>) -> Self {
        let cap = cap.filter(|cap| cap.is_finite() && *cap > 0.0).map_or(DEFAULT_CAP, |cap| (cap as usize).max(1));
        Self {
            cap,
            items: VecDeque::new(),
            plain_events: 0,
            held_events: 0,
            fired_events: 0.0,
            retained: Cell::new(None),
        }
    }

    pub fn push(&mut self, item: Item) {
        self.retained.set(None);
        self.fired_events += item.len() as f64;
        self.held_events += item.len();
        self.plain_events += usize::from(matches!(item, Item::Event(_)));
        self.items.push_back(item);
        while let Some(oldest) = self.items.front()
            && (self.plain_events > self.cap || self.held_events - oldest.len() >= self.total_cap())
        {
            self.held_events -= oldest.len();
            self.plain_events -= usize::from(matches!(oldest, Item::Event(_)));
            self.items.pop_front();
        }
    }

    fn total_cap(&self) -> usize {
        self.cap.saturating_mul(REPEATS_PER_SLOT)
    }

    pub fn event_count(&self) -> usize {
        let count = self.retained.get().unwrap_or_else(|| self.measure_window().min(self.total_cap()));
        self.retained.set(Some(count));
        count
    }

    pub fn dropped_events(&self) -> f64 {
        self.fired_events - self.event_count() as f64
    }

    /// Counts back from the newest event until the slots are used up.
    fn measure_window(&self) -> usize {
        if self.held_events <= self.cap {
            return self.held_events;
        }
        let (mut events, mut slots) = (0, self.cap);
        let mut seen = FxHashSet::default();
        // Lists share their starts, so the part of a list that a later version covered is all repeats.
        let mut covered = FxHashMap::<(usize, usize), usize>::default();
        for item in self.items.iter().rev() {
            let Item::Announcement(Announcement { payloads, .. }) = item else {
                let Some(left) = slots.checked_sub(1) else { return events };
                (events, slots) = (events + 1, left);
                continue;
            };
            let covered = covered.entry(payloads.lineage()).or_default();
            for position in (*covered..payloads.len()).rev() {
                if seen.insert(identity(payloads, position)) {
                    let Some(left) = slots.checked_sub(1) else { return events + payloads.len() - 1 - position };
                    slots = left;
                }
            }
            *covered = payloads.len().max(*covered);
            events += payloads.len();
        }
        events
    }

    /// The run of each held event, once for each stretch of events.
    pub fn runs(&self) -> Vec<Rc<RunInfo>> {
        let mut runs: Vec<Rc<RunInfo>> = Vec::new();
        for run in self.items.iter().map(|item| &item.when().run) {
            if !runs.last().is_some_and(|last| Rc::ptr_eq(last, run)) {
                runs.push(run.clone());
            }
        }
        runs
    }

    pub fn to_value(&self) -> Value {
        let mut to_skip = self.held_events - self.event_count();
        let mut payloads = SharedPayloads::default();
        let mut last_meta: Option<(&When, Value)> = None;
        let mut events = Vec::with_capacity(self.items.len());
        for item in &self.items {
            if let Some(left) = to_skip.checked_sub(item.len()) {
                to_skip = left;
                continue;
            }
            let when = item.when();
            let meta =
                last_meta.take().filter(|(last, _)| last.is(when)).map_or_else(|| when.meta().into(), |(_, meta)| meta);
            let envelope = |name: &EventName, payload: Value| object! { "type": Name(name.text()), "payload": payload, "meta": &meta };
            events.push(match item {
                // Each one would repeat the whole conversation.
                Item::Event(Event {
                    name: name @ EventName::Known(EventType::AgentIterationEnd),
                    payload: payload @ Value::Record(..),
                    ..
                }) => envelope(name, payload.with("history", Value::Absent)),
                Item::Event(event) => envelope(&event.name, event.payload.clone()),
                Item::Announcement(announcement) => Value::from(Derived::Each {
                    template: envelope(&EventName::Known(EventType::ContextInjected), Value::Absent),
                    payloads: payloads.share(&announcement.payloads),
                    start: std::mem::take(&mut to_skip),
                }),
            });
            last_meta = Some((when, meta));
        }
        events.into()
    }
}

/// Equal for equal payloads.
fn identity(payloads: &Seq, position: usize) -> u64 {
    let piece: Option<Rc<Piece>> = payloads.list().and_then(|pieces: Pieces| pieces.get(position));
    let (_, view) = payloads.lineage();
    piece.map_or(0, |piece| {
        let place = if piece.as_tool().is_some() { position } else { 0 };
        xxh64(&((view as u64) << 32 ^ place as u64).to_le_bytes(), piece.fingerprint())
    })
}

/// Makes equal payloads one object, in whichever list they are announced.
#[derive(Default)]
struct SharedPayloads {
    lists: FxHashMap<(usize, usize), List<Value>>,
    by_identity: FxHashMap<u64, Value>,
}

impl SharedPayloads {
    fn share(&mut self, payloads: &Seq) -> Seq {
        let list = self.lists.entry(payloads.lineage()).or_default();
        for position in list.len()..payloads.len() {
            let render = || payloads.iter_from(position).next().unwrap_or_default();
            list.push(self.by_identity.entry(identity(payloads, position)).or_insert_with(render).clone());
        }
        list.prefix(payloads.len()).view(|payload, _| payload.clone())
    }
}
