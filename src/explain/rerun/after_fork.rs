//! What a fork takes from the recording once it has left it.

use std::future::ready;
use std::rc::Rc;

use super::Rerun;
use super::divergence::name_of;
use crate::engine::{EffectKey, Pending, Result, Value};
use crate::explain::fork::Fork;
use crate::explain::recorded::RecordedEntry;

impl Rerun {
    /// What the memory gave for this request in that iteration, or else in the last one before it.
    pub(super) fn recalled(&self, key: &EffectKey, request: &Value) -> Option<Result<Value>> {
        let is_same = |entry: &&RecordedEntry| {
            entry.key == EffectKey { iteration: entry.key.iteration.min(key.iteration), ..key.clone() }
                && self.comparer.borrow().is_same_value(&entry.request, request)
        };
        self.recorded.entries.iter().rev().filter(is_same).find_map(|entry| entry.outcome.clone().filter(Result::is_ok))
    }

    /// After the fork, a tool answers from any recorded call with the same arguments, each in its turn.
    pub(super) fn serve_forked_tool(
        self: Rc<Self>,
        fork: &Fork,
        key: &EffectKey,
        request: &Value,
    ) -> Option<Pending<'static, Value>> {
        let is_same = |(_, entry): &(usize, &RecordedEntry)| {
            entry.key.kind == key.kind
                && matches!(entry.outcome, Some(Ok(_)))
                && self.comparer.borrow().is_same_value(&entry.request, request)
        };
        let rank = |(place, entry): &(usize, &RecordedEntry)| {
            let was_used = self.is_used.borrow().get(*place) == Some(&true);
            (entry.key.path != key.path, was_used, if was_used { usize::MAX - place } else { *place })
        };
        let alike = fork.places_like(request).filter_map(|place| Some((place, self.recorded.entries.get(place)?)));
        if let Some((place, entry)) = alike.filter(is_same).min_by_key(rank) {
            self.mark_used(place);
            return Some(Box::pin(ready(entry.outcome.clone()?)));
        }
        if fork.has_live_tools {
            return None;
        }
        let error = error!(
            "ERR_UNRECORDED_TOOL_CALL",
            "The fork stopped at the {}, which the recording does not have with these arguments. With tools: 'live', such a call runs for real.",
            name_of(key, request)
        );
        let error = error.with_fields(object! { "toolName": request.get("name"), "args": request.get("args") });
        Some(Box::pin(ready(Err(self.halt.borrow_mut().get_or_insert(error).clone()))))
    }
}
