//! The `TrustBoundaries` row: who allowed or refused what, without any content.

use std::collections::VecDeque;

use super::RecorderRow;
use crate::engine::{Name, Stage, Text, Value, utf16_len};
use crate::events::payloads::{Capability, CredentialMode, MiddlewareMoment, MiddlewareVerdict, Verdict};
use crate::events::{Event, EventName, EventType, Origin};
use crate::record::RunLog;
use crate::record::snapshot::engine_run_id;

const MAX_STRING_CHARS: usize = 512;
const MAX_DRILL_DEPTH: usize = 32;
const MAX_FACT_BYTES: usize = 8192;

definitions! {
    TrustDefinition {
        id: Text,
        max_facts: usize,
        capture_id: Text,
    }
}

records! {
    /// What became of the trust events. `observed` is the sum of the others.
    #[derive(Clone, Copy, Default)]
    TrustCounters { observed: f64, retained: usize, evicted: f64, invalid: f64, oversized: f64, pending: usize }

    /// The data of the `TrustBoundaries` row.
    TrustData {
        capture_id: Name,
        facts: Value => "ReadonlyArray<{ seq: number, eventType: string, runId: string, runtimeStageId: string, wallClockMs: number } & Readonly<Record<string, unknown>>>",
        counters: TrustCounters,
        first_observed_seq: Value => "number | null",
        last_observed_seq: Value => "number | null",
        first_retained_seq: Value => "number | null",
        last_retained_seq: Value => "number | null",
    }
}

/// What a field must be.
#[derive(Clone, Copy)]
enum Rule {
    Id,
    Count,
    Time,
    Flag,
    Word(fn(&str) -> bool),
}

/// A key that ends in `?` is optional.
type Fields = &'static [(&'static str, Rule)];

const META: Fields = &[("runId", Rule::Id), ("runtimeStageId", Rule::Id), ("wallClockMs", Rule::Time)];
const ANY_FACT: Fields = &[("toolCallId?", Rule::Id), ("iteration?", Rule::Count)];

fn fields_of(kind: EventType) -> Option<Fields> {
    use Rule::*;
    Some(match kind {
        EventType::MiddlewareDecision => &[
            ("middleware", Id),
            ("moment", Word(|word| MiddlewareMoment::from_word(word).is_some())),
            ("outcome", Word(|word| MiddlewareVerdict::from_word(word).is_some())),
            ("changed", Flag),
            ("iteration", Count),
        ],
        EventType::PermissionCheck => &[
            ("capability", Word(|word| Capability::from_word(word).is_some())),
            ("result", Word(|word| Verdict::from_word(word).is_some())),
            ("target?", Id),
            ("policyRuleId?", Id),
        ],
        EventType::PermissionHalt => &[("target", Id), ("iteration", Count), ("checkerId?", Id)],
        EventType::CredentialRequested => {
            &[("service", Id), ("mode?", Word(|word| CredentialMode::from_word(word).is_some()))]
        }
        EventType::CredentialAcquired => &[("service", Id), ("kind", Id)],
        EventType::CredentialAuthorizationRequired => &[("service", Id)],
        EventType::CredentialFailed => &[("service", Id), ("errorClass?", Id)],
        _ => return None,
    })
}

pub struct TrustFacts {
    definition: TrustDefinition,
    facts: VecDeque<Value>,
    counters: TrustCounters,
}

impl TrustFacts {
    pub fn new(definition: TrustDefinition) -> Self {
        Self { definition, facts: VecDeque::new(), counters: TrustCounters::default() }
    }

    pub fn reset(&mut self, capture_id: Text) {
        self.definition.capture_id = capture_id;
        (self.facts, self.counters) = Default::default();
    }

    pub fn observe_event(&mut self, event: &Event, log: Option<&RunLog>) {
        if let EventName::Known(kind) = event.name
            && fields_of(kind).is_some()
        {
            let position = match (&event.when.origin, log) {
                (Origin::Stage(stage), Some(log)) => source_position(stage, log),
                _ => Value::Absent,
            };
            self.observe(kind, &event.payload.resolved(), &event.when.meta().into(), position);
        }
    }

    pub fn observe(&mut self, kind: EventType, payload: &Value, meta: &Value, position: Value) {
        let Some(fields) = fields_of(kind) else { return };
        self.counters.observed += 1.0;
        let mut fact = vec![("seq".into(), self.counters.observed.into()), ("eventType".into(), kind.into())];
        if ![(META, meta), (fields, payload), (ANY_FACT, payload)]
            .iter()
            .all(|(fields, source)| copy(fields, source, &mut fact))
        {
            self.counters.invalid += 1.0;
            return;
        }
        let is_too_deep = position.get("drillPath").items().len() > MAX_DRILL_DEPTH;
        let is_too_long =
            fact.iter().filter_map(|(_, value)| value.as_str()).any(|text| utf16_len(text) > MAX_STRING_CHARS);
        fact.push(("sourcePosition".into(), position));
        let fact = Value::map(fact);
        if is_too_deep || is_too_long || fact.to_json().len() > MAX_FACT_BYTES {
            self.counters.oversized += 1.0;
            return;
        }
        self.facts.push_back(fact);
        if self.facts.len() > self.definition.max_facts {
            self.facts.pop_front();
            self.counters.evicted += 1.0;
        }
    }

    pub fn counters(&self) -> TrustCounters {
        TrustCounters { retained: self.facts.len(), ..self.counters }
    }

    pub fn row(&self) -> Value {
        let observed = self.counters.observed;
        let bound = |seq: f64| if observed > 0.0 { seq.into() } else { Value::Null };
        let seq = |fact: Option<&Value>| fact.map_or(Value::Null, |fact| fact.get("seq").clone());
        let data = TrustData {
            capture_id: self.definition.capture_id.to_name(),
            facts: Value::array(&self.facts),
            counters: self.counters(),
            first_observed_seq: bound(1.0),
            last_observed_seq: bound(observed),
            first_retained_seq: seq(self.facts.front()),
            last_retained_seq: seq(self.facts.back()),
        };
        RecorderRow {
            id: self.definition.id.to_name(),
            name: "TrustBoundaries".into(),
            description: Some("Decisions of middleware, permission checkers and credential providers".into()),
            preferred_operation: None,
            meta: Some(object! { "version": 1u32 }),
            data: data.into(),
        }
        .into()
    }
}

/// Returns whether every field is as it must be.
fn copy(fields: Fields, source: &Value, fact: &mut Vec<(Text, Value)>) -> bool {
    fields.iter().all(|(declared, rule)| {
        let key = declared.trim_end_matches('?');
        let value = source.get(key);
        if (value.is_absent() && key != *declared) || fact.iter().any(|(copied, _)| *copied == key) {
            return true;
        }
        let (is_valid, copied) = match (rule, value) {
            (Rule::Id, _) => (!value.text().is_empty(), value.clone()),
            (Rule::Word(is_known), _) => (is_known(&value.text()), value.text().to_name().into()),
            (Rule::Count, Value::Number(count)) => (*count >= 0.0 && count.fract() == 0.0, value.clone()),
            (Rule::Time, Value::Number(_)) | (Rule::Flag, Value::Bool(_)) => (true, value.clone()),
            _ => (false, Value::Absent),
        };
        fact.push((key.into(), copied));
        is_valid
    })
}

/// The log in which `stage` will commit, and the last commit made there so far.
fn source_position(stage: &Stage, log: &RunLog) -> Value {
    let mounts = std::iter::successors(stage.mount.as_deref(), |mount| mount.mount.as_deref());
    let mut drill_path: Vec<Name> = mounts.map(|mount| mount.runtime_id().to_name()).collect();
    drill_path.reverse();
    let committed = stage.mount.as_ref().map_or(log.run.trace.root_commits(), |mount| mount.inner_commits.get());
    let run_id = engine_run_id(&log.run.info.id);
    object! { "engineRunId": run_id.clone(), "logRunId": run_id, "drillPath": drill_path, "committedThroughIdx": f64::from(committed) - 1.0 }
}
