//! Telling a model that it is going round in circles.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh64::xxh64;

use super::Batch;
use super::output::Output;
use crate::adapters::Report;
use crate::adapters::model::ToolCall;
use crate::engine::{Derived, Text, Value};
use crate::events::payloads::ToolsRepeatedCall;

const SAME_RESULT: &str =
    "\n\n[identical call: you made this call before and got this result. Making it again will not change it.]";
const SAME_ARGUMENTS: &str = "\n\n[identical call: you made this call before, with these arguments.]";

/// How often each call was made in this turn, by fingerprint.
#[derive(Default)]
struct Occurrences(RefCell<FxHashMap<u64, u32>>);

impl Batch<'_> {
    /// Only the second occurrence gets the note: a model that goes on after it is polling on purpose.
    pub(super) fn note_if_repeated(&self, call: &ToolCall, on_arguments: bool, output: &mut Output) {
        let asked = xxh64(call.name.as_bytes(), call.args.fingerprint());
        let fingerprint = if on_arguments { asked } else { xxh64(output.shown().as_bytes(), asked) };
        let seen = self.scope.local::<Occurrences>();
        let occurrences = *seen.0.borrow_mut().entry(fingerprint).and_modify(|count| *count += 1).or_insert(1);
        if occurrences != 2 {
            return;
        }
        output.note = if on_arguments { SAME_ARGUMENTS } else { SAME_RESULT };
        let hash = |text: &Text| Value::from(Derived::Hash { label: Text::default(), text: text.clone() });
        self.scope.emit(|| ToolsRepeatedCall {
            tool_name: call.name.to_name(),
            tool_call_id: call.id.to_name(),
            iteration: self.iteration,
            occurrences,
            args_fingerprint: hash(&call.args_json),
            result_fingerprint: hash(&output.content),
            mode: on_arguments.then_some("arguments"),
        });
    }
}
