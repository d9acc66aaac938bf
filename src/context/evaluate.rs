//! Deciding which injections are active.

use std::rc::Rc;

use super::{Injection, Trigger, template};
use crate::adapters::{Host, HostOp};
use crate::engine::{HostSlot, List, Result, Text, Value};
use crate::events::payloads::SkippedInjection;

/// What triggers are evaluated against.
pub struct Situation {
    pub activated_ids: List<Text>,
    /// The latest batch of tool results.
    pub tool_results: Value,
    pub knows_budget: bool,
    /// The answer of [`check_rules`] for the injections' rules.
    pub verdicts: Value,
}

#[derive(Default)]
pub struct Evaluation {
    /// One for each injection.
    pub is_active: Vec<bool>,
    pub skipped: Vec<SkippedInjection>,
}

impl Situation {
    /// The rules among `injections`, in order.
    pub fn rules(injections: &[Rc<Injection>]) -> Vec<HostSlot> {
        let rule = |injection: &Rc<Injection>| match injection.definition.trigger {
            Trigger::Rule(slot) => Some(slot),
            _ => None,
        };
        injections.iter().filter_map(rule).collect()
    }

    /// Runs all the rules in one call to the host. Gives `{holds, errors}`: a `1`, `0` or `!` for
    /// each rule, and the message of each that threw.
    pub async fn check_rules(host: &dyn Host, rules: Value, context: Value) -> Result<Value> {
        host.call(HostOp::CheckRules, &[rules, context]).await.map_err(|thrown| thrown.blame("A rule"))?.value()
    }
}

pub fn evaluate(injections: &[Rc<Injection>], situation: &Situation, host: &dyn Host) -> Evaluation {
    let mut holds = situation.verdicts.get("holds").as_str().unwrap_or_default().bytes();
    let mut errors = situation.verdicts.get("errors").items().iter();
    let returned = || situation.tool_results.items().iter().map(|result| result.get("toolName"));
    let mut evaluation = Evaluation::default();
    for injection in injections {
        let definition = &injection.definition;
        let mut skip = |reason, error: Option<&Value>| {
            evaluation.skipped.push(SkippedInjection {
                id: definition.id.to_name(),
                reason,
                error: error.map(Value::text),
            });
            false
        };
        let is_triggered = match &definition.trigger {
            Trigger::Always => true,
            Trigger::Rule(_) => match holds.next() {
                Some(b'!') => skip("predicate-threw", errors.next()),
                verdict => verdict == Some(b'1'),
            },
            Trigger::ToolName(name) => returned().any(|tool| tool.as_text() == Some(name)),
            Trigger::ToolPattern(pattern) => {
                returned().any(|tool| host.ask(HostOp::Matches, &[(*pattern).into(), tool.clone()]).is_true())
            }
            Trigger::LlmActivated => situation.activated_ids.iter().any(|id| id == definition.id),
            Trigger::Unknown => skip("unknown-trigger-kind", None),
        };
        let lacks_fact =
            || definition.templated && !situation.knows_budget && template::needs_budget(&definition.system_prompt);
        let is_active = is_triggered && (!lacks_fact() || skip("unknown-fact", None));
        evaluation.is_active.push(is_active);
    }
    evaluation
}
