//! The stage that evaluates triggers, and reports what became active.

use std::rc::Rc;

use super::evaluate::Evaluation;
use super::keys::*;
use super::prompt::LeftOut;
use super::{Injection, Piece, Plan, Situation, evaluate};
use crate::adapters::model::as_sent;
use crate::adapters::{Env, Report, RunScope};
use crate::engine::{Action, Effect, Flow, HostSlot, List, Result, Text, Value};
use crate::events::payloads::{ContextEvaluated, SkillActivated, SkillDeactivated};

type Injections = List<Rc<Injection>>;

/// The stage. It waits only if the host has rules to check.
pub fn action(plan: &Rc<Plan>) -> Action<Env> {
    if plan.rules.is_empty() {
        return Action::immediate(plan, |plan, scope| Ok(evaluate_triggers(plan, scope, Value::Absent)));
    }
    Action::awaited(plan, |plan, scope| async move {
        let verdicts = ask_rules(&scope, "rules", plan.rules.clone()).await?;
        Ok(evaluate_triggers(&plan, &scope, verdicts))
    })
}

#[inline(never)]
fn activate(plan: &Plan, scope: &RunScope, verdicts: Value) -> (Evaluation, Injections) {
    let (activated_ids, tool_results) = (scope.read(ACTIVATED_IDS), scope.read(TOOL_RESULTS));
    let situation = Situation { activated_ids, tool_results, knows_budget: true, verdicts };
    let evaluation = evaluate(&plan.injections, &situation, &*scope.env().host);
    let with = |wanted: bool| plan.injections.iter().zip(&evaluation.is_active).filter(move |(_, is)| **is == wanted);
    let before = scope.read(ACTIVE);
    let active = before.replaced_by(with(true).map(|(injection, _)| injection.clone()).collect(), Rc::ptr_eq);
    scope.write(ACTIVE, active.clone());
    let left_out = with(false).flat_map(|(injection, _)| pieces_left_out(injection, &evaluation));
    let held = &scope.local::<LeftOut>().injections;
    let now = held.borrow().replaced_by(left_out.collect(), Rc::ptr_eq);
    held.replace(now);
    report_skills(scope, &before, &active);
    (evaluation, active)
}

fn evaluate_triggers(plan: &Plan, scope: &RunScope, verdicts: Value) -> Flow {
    let iteration = scope.read(ITERATION);
    let (evaluation, active) =
        if plan.injections.is_empty() { Default::default() } else { activate(plan, scope, verdicts) };
    scope.emit(|| ContextEvaluated {
        iteration,
        active_count: active.len(),
        skipped_count: evaluation.skipped.len(),
        evaluated_total: plan.injections.len(),
        active_ids: active.view(|injection, _| injection.id().to_name().into()).into(),
        skipped_details: evaluation.skipped,
        trigger_kind_counts: trigger_kind_counts(&active),
        skill_catalog: plan.skill_catalog.clone(),
    });
    Flow::Next
}

/// Has the host run `rules` against the agent's present state.
pub(super) async fn ask_rules(scope: &RunScope, kind: &'static str, rules: List<HostSlot>) -> Result<Value> {
    if rules.is_empty() {
        return Ok(Value::Absent);
    }
    let (iteration, max_iterations) = (scope.read(ITERATION), scope.read(MAX_ITERATIONS));
    let context = object! {
        "iteration": iteration,
        "userMessage": scope.read(USER_MESSAGE),
        "history": as_sent(&scope.read(HISTORY)),
        "activatedInjectionIds": scope.read(ACTIVATED_IDS),
        "lastToolResult": scope.read(LAST_TOOL_RESULT),
        "toolResults": scope.read(TOOL_RESULTS),
        "maxIterations": max_iterations,
        "iterationsRemaining": max_iterations.saturating_sub(iteration),
    };
    let effect = Effect::new(kind, iteration, 0, rules.len().into());
    scope.effect(effect, Situation::check_rules(&*scope.env().host, rules.into(), context)).await
}

fn pieces_left_out<'a>(injection: &'a Injection, evaluation: &'a Evaluation) -> impl Iterator<Item = Rc<Piece>> + 'a {
    let skipped = evaluation.skipped.iter().find(|skipped| skipped.id.0 == *injection.id());
    let error = skipped.and_then(|skipped| skipped.error.as_ref());
    injection.left_out().iter().map(move |piece| match error {
        Some(error) => piece.because(format!("its rule threw: {error}").into()),
        None => piece.clone(),
    })
}

fn trigger_kind_counts(active: &Injections) -> Value {
    let mut counts: Vec<(Text, Value)> = Vec::new();
    for kind in active.iter().map(|injection| injection.definition.trigger.kind()) {
        match counts.iter_mut().find(|(counted, _)| *counted == kind) {
            Some((_, Value::Number(count))) => *count += 1.0,
            _ => counts.push((kind.into(), 1.0.into())),
        }
    }
    Value::map(counts)
}

fn report_skills(scope: &RunScope, before: &Injections, now: &Injections) {
    if before.is(now) {
        return;
    }
    let skills_only_in = |list: &Injections, other: &Injections| -> Vec<Rc<Injection>> {
        list.iter().filter(|skill| skill.is_skill() && !other.iter().any(|held| Rc::ptr_eq(&held, skill))).collect()
    };
    for skill in skills_only_in(before, now) {
        scope.emit(|| SkillDeactivated { skill_id: skill.id().to_name(), reason: "trigger_ended" });
    }
    for skill in skills_only_in(now, before) {
        scope.emit(|| SkillActivated {
            skill_id: skill.id().to_name(),
            reason: if skill.is_readable() { "read_skill_result" } else { "autoActivate" },
            injected_tools: Some(
                skill.tools.iter().filter_map(|piece| Some(piece.as_tool()?.name().to_name())).collect(),
            ),
            injected_system_prompt_chars: Some(skill.prompt.as_ref().map_or(0, |piece| piece.chars())),
        });
    }
}

/// Skills last until the end of the run.
pub fn end_skills(plan: &Plan, scope: &RunScope) {
    if plan.injections.iter().any(|injection| injection.is_skill()) {
        for skill in scope.read(ACTIVE).iter().filter(|injection| injection.is_skill()) {
            scope.emit(|| SkillDeactivated { skill_id: skill.id().to_name(), reason: "run_ended" });
        }
    }
}
