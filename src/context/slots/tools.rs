//! The tools slot: the agent's own tools, then the provider's, then those of active injections.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::discovery::Discovered;
use super::{report, write_pieces};
use crate::adapters::{Report, RunScope};
use crate::context::fixed_tools::FixedTools;
use crate::context::keys::*;
use crate::context::prompt::LeftOut;
use crate::context::{Body, Piece, Pieces, Plan};
use crate::engine::{Flow, Name, Result, Text, Value};
use crate::events::EventType;
use crate::events::payloads::{
    ContextSlot, ContextSource, ToolsActivated, ToolsDeactivated, ToolsOffered, ToolsShadowed, WithheldReason,
};

type ByName = FxHashMap<Text, Rc<Piece>>;

pub fn compose(plan: &Plan, scope: &RunScope) -> Result<Flow> {
    let iteration = scope.read(ITERATION);
    let is_wrapping_up = scope.read(WRAPPING_UP);
    let before = scope.read(TOOL_PIECES);
    // A permission checker may have narrowed them for this run.
    let fixed: Rc<FixedTools> = scope.held().unwrap_or_else(|| plan.fixed.clone());
    let pieces = match () {
        () if is_wrapping_up => Pieces::default(),
        () if plan.composes_once && iteration > 1 => before.clone(),
        () if plan.tool_provider.is_none() && plan.injections.is_empty() => fixed.pieces.clone(),
        () => choose(plan, &fixed.pieces, scope, iteration, &before),
    };
    if !before.is(&pieces) {
        replace(scope, &fixed, &before, &pieces);
    }
    report::slot(scope, plan, ContextSlot::Tools, iteration, &pieces);
    if plan.has_tools {
        scope.emit(|| offered(scope, &pieces, is_wrapping_up));
    }
    Ok(Flow::Next)
}

#[inline(never)]
fn replace(scope: &RunScope, fixed: &FixedTools, before: &Pieces, pieces: &Pieces) {
    let tools = match pieces.is(&fixed.pieces) {
        true => fixed.tools.clone(),
        false => pieces.iter().filter_map(|piece| piece.as_tool().cloned()).collect(),
    };
    write_pieces(scope, TOOL_PIECES, before, pieces);
    scope.write_value(TOOL_SCHEMAS.name.into(), tools.view(|tool, _| tool.schema()).into());
    if scope.read(WRAPPING_UP) {
        let withheld = before.iter().map(|piece| piece.because("the iterations are used up".into()));
        scope.local::<LeftOut>().tools.replace(withheld.collect());
    } else if scope.read(ITERATION) > 1 {
        report_changes(scope, before, pieces);
    }
}

fn name_of(piece: &Piece) -> Text {
    piece.as_tool().map(|tool| tool.name().clone()).unwrap_or_default()
}

fn by_name(pieces: &Pieces) -> ByName {
    pieces.iter().map(|piece| (name_of(&piece), piece)).collect()
}

/// Of two tools with one name, the first is offered.
#[inline(never)]
fn choose(plan: &Plan, fixed: &Pieces, scope: &RunScope, iteration: u32, before: &Pieces) -> Pieces {
    let mut candidates = Vec::new();
    if plan.tool_provider.is_some() {
        let discovered = scope.local::<RefCell<Discovered>>();
        let Discovered { listed, withheld, .. } = &*discovered.borrow();
        candidates.extend_from_slice(listed);
        let held = &scope.local::<LeftOut>().tools;
        let withheld = withheld.iter().map(|(piece, reason)| piece.because(explain(*reason).into()));
        let now = held.borrow().replaced_by(withheld.collect(), |a, b| a.text.is(&b.text) && a.reason.is(&b.reason));
        held.replace(now);
    }
    if !plan.injections.is_empty() {
        for injection in scope.read(ACTIVE).iter().filter(|injection| injection.gates_tools()) {
            candidates.extend_from_slice(&injection.tools);
        }
    }
    if candidates.is_empty() {
        return fixed.clone();
    }
    let mut added = ByName::default();
    candidates.retain(|piece| {
        let name = name_of(piece);
        let Some(first) = plan.fixed_by_name.get(&name).or(added.get(&name)) else {
            return added.insert(name, piece.clone()).is_none();
        };
        let slot_of = |piece: &Piece| piece.as_tool().map(|tool| tool.definition.slot);
        if slot_of(first) != slot_of(piece) {
            scope.emit(|| shadowed(first, plan, iteration));
        }
        false
    });
    before.replaced_by(fixed.iter().chain(candidates).collect(), Rc::ptr_eq)
}

fn explain(reason: WithheldReason) -> &'static str {
    match reason {
        WithheldReason::SkillInactive => "its skill is not active",
        _ => "a gate hides it",
    }
}

fn shadowed(winner: &Piece, plan: &Plan, iteration: u32) -> ToolsShadowed {
    let (from, id) = match (&winner.body, winner.source) {
        (Body::Tool { is_from_provider: true, .. }, _) => {
            ("provider", plan.tool_provider.as_ref().and_then(|provider| provider.id.clone()))
        }
        (_, ContextSource::Registry) => ("registry", None),
        (_, flavor) => (flavor.word(), winner.source_id.clone()),
    };
    let (tool_name, id) = (Name(name_of(winner)), id.map(Name));
    ToolsShadowed {
        tool_name,
        iteration,
        schema_from: from,
        schema_from_id: id.clone(),
        dispatch_to: from,
        dispatch_to_id: id,
    }
}

#[inline(never)]
fn report_changes(scope: &RunScope, before: &Pieces, now: &Pieces) {
    let events = &scope.env().events;
    if !events.wants(EventType::ToolsActivated) && !events.wants(EventType::ToolsDeactivated) {
        return;
    }
    let (had, has) = (by_name(before), by_name(now));
    let is_skills = |piece: &Piece| piece.source == ContextSource::Skill;
    for piece in before.iter().filter(|piece| !has.contains_key(&name_of(piece))) {
        let reason = if is_skills(&piece) { "skill_deactivated" } else { "permission_revoked" };
        scope.emit(|| ToolsDeactivated { tool_id: Name(name_of(&piece)), reason });
    }
    for piece in now.iter().filter(|piece| !had.contains_key(&name_of(piece))) {
        scope.emit(|| ToolsActivated {
            tool_id: Name(name_of(&piece)),
            reason: if is_skills(&piece) { "skill_activated" } else { "autoActivate" },
            source: piece.source_id.clone().filter(|_| piece.trigger.is_some()).map(Name),
        });
    }
}

fn offered(scope: &RunScope, pieces: &Pieces, is_wrapping_up: bool) -> ToolsOffered {
    let left_out = scope.local::<LeftOut>();
    let mut withheld: Vec<(Text, Value)> = Vec::new();
    let (inactive, hidden) = (left_out.injections.borrow().clone(), left_out.tools.borrow().clone());
    let mut candidates = inactive.iter().chain(hidden.iter()).filter(|piece| piece.as_tool().is_some()).peekable();
    if candidates.peek().is_some() {
        let mut named = by_name(pieces);
        for piece in candidates.filter(|piece| named.insert(name_of(piece), piece.clone()).is_none()) {
            let is_for_a_skill = piece.source == ContextSource::Skill
                || piece.reason.as_str() == Some(explain(WithheldReason::SkillInactive));
            let reason = match (is_wrapping_up, is_for_a_skill) {
                (true, _) => WithheldReason::CostGuard,
                (false, true) => WithheldReason::SkillInactive,
                (false, false) => WithheldReason::Gated,
            };
            withheld.push((name_of(&piece), reason.into()));
        }
    }
    ToolsOffered {
        available_ids: pieces.view(|piece, _| Name(name_of(piece)).into()).into(),
        withheld_ids: Value::array(withheld.iter().map(|(name, _)| name.to_name())),
        withheld_reasons: Value::map(withheld),
        reason: if is_wrapping_up { "a closing answer is asked for" } else { "composed for this iteration" },
    }
}
