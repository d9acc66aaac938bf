//! Asking the user's tool provider which tools there are on this iteration.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::adapters::{HostOp, Report, RunScope, Thrown, Tool, ToolDefinition};
use crate::context::keys::*;
use crate::context::{Piece, Plan, ToolProviderDefinition};
use crate::engine::{Effect, Error, Flow, FromValue, List, Name, Result, Value};
use crate::events::payloads::{ToolsDiscoveryCompleted, ToolsDiscoveryFailed, ToolsDiscoveryStarted, WithheldReason};

/// The provider's latest answer.
#[derive(Default)]
pub struct Discovered {
    pub listed: Vec<Rc<Piece>>,
    pub withheld: Vec<(Rc<Piece>, WithheldReason)>,
    /// Each of the host's tools is described once, and known by its slot after that.
    by_slot: FxHashMap<usize, Rc<Piece>>,
}

pub async fn discover(plan: Rc<Plan>, scope: RunScope) -> Result<Flow> {
    let iteration = scope.read(ITERATION);
    let is_settled = scope.read(WRAPPING_UP) || (plan.composes_once && iteration > 1);
    let Some(provider) = plan.tool_provider.as_ref().filter(|_| !is_settled) else { return Ok(Flow::Next) };
    let (env, provider_id) = (scope.env(), provider.id.clone().map(Name));
    scope.emit(|| ToolsDiscoveryStarted { provider_id: provider_id.clone(), iteration });
    let started_ms = env.now();
    let effect = Effect::new("toolList", iteration, 0, Value::Absent);
    let listing = scope.effect(effect, list(provider, &scope, iteration)).await;
    let duration_ms = env.ms_since(started_ms);
    match listing {
        Ok(names) => {
            scope.emit(|| ToolsDiscoveryCompleted { provider_id, iteration, duration_ms, tool_count: names.len() });
            Ok(Flow::Next)
        }
        Err(error) => {
            scope.emit(|| ToolsDiscoveryFailed {
                provider_id,
                iteration,
                duration_ms,
                error: error.fields().get("thrown").as_text().unwrap_or(error.message()).clone(),
                error_name: error.fields().get("thrownName").as_text().unwrap_or(error.code()).to_name(),
            });
            Err(error.with_fields(Value::Absent))
        }
    }
}

/// Fills in [`Discovered`], and gives the names of the listed tools.
async fn list(provider: &ToolProviderDefinition, scope: &RunScope, iteration: u32) -> Result<List<Name>> {
    let host = &*scope.env().host;
    let active_skills = scope.read(ACTIVE).iter().filter(|injection| injection.is_skill()).collect::<Vec<_>>();
    let context = object! {
        "iteration": iteration,
        "activeSkillId": scope.read(LAST_READ_SKILL),
        "activeSkillIds": Value::array(active_skills.iter().map(|skill| skill.id())),
        "identity": scope.read(RUN_IDENTITY),
    };
    let listing = host.call(HostOp::ListTools, &[provider.slot.into(), context]).await.map_err(failed)?.value()?;
    let (listed, withheld) = (listing.get("listed").items(), listing.get("withheld").items());

    let discovered = scope.local::<RefCell<Discovered>>();
    let slot_of = |slot: &Value| slot.as_count().unwrap_or_default() as usize;
    let slots = listed.iter().chain(withheld.iter().map(|entry| entry.get("slot")));
    let unknown: Vec<&Value> = slots.filter(|slot| !discovered.borrow().by_slot.contains_key(&slot_of(slot))).collect();
    if !unknown.is_empty() {
        let described = host.call(HostOp::DescribeTools, &[unknown.into()]).await.map_err(failed)?;
        for definition in described.value()?.items().iter().filter_map(ToolDefinition::from_value) {
            let slot = definition.slot.map_or(0, |slot| slot.0 as usize);
            discovered.borrow_mut().by_slot.insert(slot, Rc::new(Piece::tool(Tool::detached(definition), true)));
        }
    }

    let Discovered { listed: now_listed, withheld: now_withheld, by_slot } = &mut *discovered.borrow_mut();
    let piece = |slot: &Value| by_slot.get(&slot_of(slot)).cloned();
    *now_listed = listed.iter().filter_map(piece).collect();
    let with_reason =
        |entry: &Value| Some((piece(entry.get("slot"))?, WithheldReason::from_word(entry.get("reason").as_str()?)?));
    *now_withheld = withheld.iter().filter_map(with_reason).collect();
    Ok(now_listed.iter().filter_map(|piece| piece.source_id.clone().map(Name)).collect())
}

fn failed(thrown: Thrown) -> Error {
    thrown.blame("The tool provider").with_fields(object! { "thrown": thrown.message, "thrownName": thrown.name })
}
