//! What a run did before it stopped, by the keys of its effects.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::{LineType, key_of};
use crate::engine::{EffectKey, Error, Text, Value};
use crate::events::REDACTED;

/// What becomes of each kind of effect when its run is continued.
#[derive(Clone, Copy, PartialEq)]
pub enum Treatment {
    /// Its outcome is served only for the very same request, and the run must come to it again.
    Binding,
    /// It is served whatever the request now is.
    Served,
    /// It touches nothing. It is served for the same request, and otherwise worked out again at once.
    Computed,
    /// Its outcome is made of the host's objects, so it is always performed.
    Unstored,
}

pub fn treatment(kind: &str) -> Treatment {
    match kind {
        "tool" | "runner" | "stage" | "answer" | "approval" | "consent" => Treatment::Binding,
        "rules" | "cacheRules" | "price" | "budget" | "outputCheck" | "thinking" | "configure" | "clock"
        | "skillCatalog" => Treatment::Computed,
        "toolList" => Treatment::Unstored,
        _ => Treatment::Served,
    }
}

#[derive(Default)]
pub struct Known {
    /// The fingerprint of its request.
    pub request: Text,
    pub outcome: Option<Value>,
    /// How often it was begun.
    pub starts: u32,
    /// What the caller has now said to the pause at this effect.
    pub answer: Option<Value>,
}

#[derive(Default)]
pub struct Past {
    /// Each is taken out when the run comes to it.
    pub effects: FxHashMap<EffectKey, Known>,
    /// The subflows that failed for good, by path.
    pub failures: FxHashMap<Text, Error>,
    /// The paths and iterations in whose outcomes a secret was masked.
    pub masked: Vec<(Text, u32)>,
    pub visited: FxHashSet<Text>,
    pub output: Option<Value>,
}

impl Past {
    /// `None` if a record is not well formed.
    pub fn add(&mut self, record: &Value) -> Option<()> {
        self.masked
            .extend(record.field("path").zip(record.field("iteration")).filter(|_| record.get("masked").is_true()));
        match record.field("type")? {
            LineType::Run | LineType::Paused => {}
            LineType::Started => self.known(record)?.starts += 1,
            LineType::Outcome => self.known(record)?.outcome = Some(record.get("outcome").clone()),
            LineType::Failed => {
                self.failures
                    .insert(record.field("path")?, Error::new(record.field("code")?, record.field("message")?));
            }
            LineType::Finished => self.output = Some(record.get("output").clone()),
        }
        Some(())
    }

    pub fn known(&mut self, record: &Value) -> Option<&mut Known> {
        let known = self.effects.entry(key_of(record)?).or_default();
        known.request = record.get("request").text();
        Some(known)
    }

    /// Whether this call has lost a secret from its arguments by being stored.
    pub fn has_masked(&self, key: &EffectKey, request: &Value) -> bool {
        key.kind == "tool"
            && self.masked.contains(&(key.path.clone(), key.iteration))
            && request.to_json().contains(REDACTED)
    }

    /// The failure of the subflow with this path, or of one around it.
    pub fn failure_around(&self, path: &str) -> Option<Error> {
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        ends.filter_map(|end| self.failures.get(path.get(..end)?)).next().cloned()
    }

    /// Something that was done or asked, and that the run has now gone past without.
    pub fn skipped(&self) -> Option<&EffectKey> {
        let is_skipped = |key: &&EffectKey| {
            (key.kind == "model" || treatment(&key.kind) == Treatment::Binding)
                && self.visited.contains(&key.path)
                && self.failure_around(&key.path).is_none()
        };
        self.effects.keys().filter(is_skipped).min_by_key(|key| (key.iteration, key.kind == "model"))
    }
}
