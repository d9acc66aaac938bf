//! What a run did before it stopped, by the keys of its effects.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::{LineType, key_of};
use crate::engine::{EffectKey, Error, Result, Text, Value};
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

/// Whether its line waits for the next that the run waits for. If the run fails first, as it does on a bad
/// answer of the user's function or on a denial, the next attempt then asks again.
pub fn is_stored_late(kind: &str) -> bool {
    treatment(kind) == Treatment::Computed || matches!(kind, "callback" | "logic" | "input" | "output")
}

/// The paths of the subflows around this one, and its own.
pub fn with_outer(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').filter_map(|(end, _)| path.get(..end)).chain([path])
}

#[derive(Default)]
pub struct Known {
    /// The fingerprint of its request.
    pub request: Text,
    pub outcome: Option<Result<Value>>,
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
            LineType::Outcome => {
                let failure = record.field("failure").map(|message| Error::new("ERR_CALLBACK".into(), message));
                self.known(record)?.outcome = Some(failure.map_or(Ok(record.get("outcome").clone()), Err));
            }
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

    /// Whether what the effect works on has lost a secret by being stored.
    pub fn has_masked(&self, key: &EffectKey, request: &Value) -> bool {
        let shows_mask = || !self.masked.is_empty() && request.to_json().contains(REDACTED);
        match &*key.kind {
            "stage" => self.masked.iter().any(|(path, _)| *path == key.path),
            "runner" => shows_mask(),
            _ => self.masked.contains(&(key.path.clone(), key.iteration)) && shows_mask(),
        }
    }

    /// The failure of the subflow with this path, or of one around it.
    pub fn failure_around(&self, path: &str) -> Option<Error> {
        with_outer(path).find_map(|around| self.failures.get(around)).cloned()
    }

    /// Something that was done or asked, and that the run has now gone past without. Until the run has its
    /// answer, a subflow that it has not come to may be waiting for its turn.
    pub fn skipped(&self, has_answer: bool) -> Option<&EffectKey> {
        let is_skipped = |key: &&EffectKey| {
            (key.kind == "model" || treatment(&key.kind) == Treatment::Binding)
                && (has_answer || self.visited.contains(&key.path))
                && self.failure_around(&key.path).is_none()
        };
        self.effects.keys().filter(is_skipped).min_by_key(|key| (key.iteration, key.kind == "model"))
    }
}
