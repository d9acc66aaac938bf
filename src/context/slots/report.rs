//! The events that describe a composed slot.

use std::cell::RefCell;

use crate::adapters::{Report, RunScope};
use crate::context::{Pieces, Plan, piece};
use crate::engine::Value;
use crate::events::EventType;
use crate::events::payloads::{ContextBudgetPressure, ContextSlot, ContextSlotComposed, ContextSource, SlotBudget};

pub fn slot(scope: &RunScope, plan: &Plan, slot: ContextSlot, iteration: u32, pieces: &Pieces) {
    let events = &scope.env().events;
    if events.wants(EventType::ContextInjected) {
        announce(scope, slot, pieces);
    }
    if events.wants(EventType::ContextSlotComposed) || events.wants(EventType::ContextBudgetPressure) {
        measure(scope, plan, slot, iteration, pieces);
    }
}

#[inline(never)]
fn measure(scope: &RunScope, plan: &Plan, slot: ContextSlot, iteration: u32, pieces: &Pieces) {
    let (cap, ordering_strategy) = match slot {
        ContextSlot::SystemPrompt => (plan.budget.system_prompt.unwrap_or(4_000.0), None),
        ContextSlot::Messages => (plan.budget.messages.unwrap_or(10_000.0), Some("history-order")),
        ContextSlot::Tools => {
            let order =
                if plan.tool_provider.is_some() { "registry+provider+injections" } else { "registry+injections" };
            (plan.budget.tools.unwrap_or(2_000.0), Some(order))
        }
    };
    let tallies = scope.local::<[RefCell<Tally>; 3]>();
    let (used, source_breakdown) =
        tallies.get(slot as usize).map(|tally| tally.borrow_mut().of(pieces)).unwrap_or_default();
    let overflow_by = used as f64 - cap;
    scope.emit(|| ContextSlotComposed {
        slot,
        iteration,
        budget: SlotBudget { cap, used, headroom_chars: (-overflow_by).max(0.0) },
        source_breakdown,
        ordering_strategy,
        dropped_count: 0,
        dropped_summaries: Vec::new(),
    });
    if cap > 0.0 && overflow_by > 0.0 {
        let projected = used as f64;
        scope.emit(|| ContextBudgetPressure { slot, cap, projected, overflow_by, unit: "chars", plan_action: "none" });
    }
}

#[inline(never)]
fn announce(scope: &RunScope, slot: ContextSlot, pieces: &Pieces) {
    let announce = |payloads| scope.env().events.announce(scope.stage(), payloads);
    if slot != ContextSlot::Messages {
        return announce(piece::announcements(pieces));
    }
    let earlier = pieces.prefix(pieces.len().saturating_sub(1));
    announce(earlier.view(|piece, position| piece.announcement(position, Some("earlier"))));
    announce(Pieces::from_iter(pieces.last()).view(|piece, position| piece.announcement(position, Some("latest"))));
}

/// The size of a slot by source. Only pieces that are new since the last time are counted.
#[derive(Default)]
struct Tally {
    counted: Pieces,
    sizes: Vec<(ContextSource, usize, usize)>,
    breakdown: Value,
}

impl Tally {
    fn of(&mut self, pieces: &Pieces) -> (usize, Value) {
        if self.breakdown.is_absent() || !self.counted.is(pieces) {
            if !pieces.continues(&self.counted) {
                *self = Self::default();
            }
            for piece in pieces.iter_from(self.counted.len()) {
                match self.sizes.iter_mut().find(|(source, ..)| *source == piece.source) {
                    Some((_, chars, count)) => (*chars, *count) = (*chars + piece.chars(), *count + 1),
                    None => self.sizes.push((piece.source, piece.chars(), 1)),
                }
            }
            let entry = |(source, chars, count): &(ContextSource, usize, usize)| {
                (source.word().into(), object! { "chars": *chars, "count": *count })
            };
            self.breakdown = Value::map(self.sizes.iter().map(entry).collect());
            self.counted = pieces.clone();
        }
        (self.sizes.iter().map(|(_, chars, _)| chars).sum(), self.breakdown.clone())
    }
}
