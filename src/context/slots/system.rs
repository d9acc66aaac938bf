//! The system-prompt slot: the base prompt, then each active injection in the order of registration, and then
//! what memories recall.

use std::rc::Rc;

use super::{report, write_pieces};
use crate::adapters::RunScope;
use crate::adapters::model::CacheMarker;
use crate::context::activation::ask_rules;
use crate::context::keys::*;
use crate::context::recall::recalled;
use crate::context::{Body, CachePolicy, Injection, Piece, Plan, template};
use crate::engine::{Flow, Result, Value, utf16_len};
use crate::events::payloads::ContextSlot;

pub fn compose(plan: &Plan, scope: &RunScope) -> Result<Flow> {
    let iteration = scope.read(ITERATION);
    let before = scope.read(SYSTEM_PIECES);
    let mut pieces = before.clone();
    if iteration <= 1 || !(plan.composes_once || (plan.injections.is_empty() && plan.memories().is_empty())) {
        let base = match scope.read(INSTRUCTIONS).as_text() {
            Some(instructions) => instructions.clone().non_empty().map(Piece::base_prompt),
            None => plan.base_prompt.clone(),
        };
        let active = scope.read(ACTIVE);
        let injected = active.iter().filter_map(|injection| prompt_of(&injection, scope, iteration));
        let mut all: Vec<_> = base.into_iter().chain(injected).collect();
        plan.memories().iter().for_each(|memory| all.extend(recalled(memory, scope).iter()));
        pieces = before.replaced_by(all, Piece::says_the_same);
        write_pieces(scope, SYSTEM_PIECES, &before, &pieces);
    }
    report::slot(scope, plan, ContextSlot::SystemPrompt, iteration, &pieces);
    Ok(Flow::Next)
}

fn prompt_of(injection: &Injection, scope: &RunScope, iteration: u32) -> Option<Rc<Piece>> {
    let prompt = injection.prompt.clone()?;
    if !injection.definition.templated {
        return Some(prompt);
    }
    Some(injection.piece(template::render(&prompt.text, iteration, scope.read(MAX_ITERATIONS)).into(), Body::Prompt))
}

/// A cache serves prefixes, so the marker goes before the first piece that may not be cached.
pub async fn mark_cache(plan: Rc<Plan>, scope: RunScope) -> Result<Flow> {
    let policy_of = |piece: Rc<Piece>| {
        let injection = plan.injections.iter().find(|injection| Some(injection.id()) == piece.source_id.as_ref());
        // What is neither an injection nor the base prompt was recalled, and differs from turn to turn.
        let otherwise = if piece.source_id.is_none() { plan.base_cache } else { CachePolicy::Never };
        injection.map_or(otherwise, |injection| injection.cache_policy())
    };
    let pieces = scope.read(SYSTEM_PIECES);
    let policies: Vec<_> =
        pieces.iter().map(policy_of).take_while(|policy| !matches!(policy, CachePolicy::Never)).collect();
    let rules =
        policies.iter().filter_map(|policy| if let CachePolicy::Until(rule) = policy { Some(*rule) } else { None });
    let verdicts = ask_rules(&scope, "cacheRules", rules.collect()).await?;
    let mut has_expired = verdicts.get("holds").as_str().unwrap_or_default().bytes().map(|verdict| verdict != b'0');
    let is_cached = |policy: &&CachePolicy| matches!(policy, CachePolicy::Cached) || has_expired.next() == Some(false);
    let marker = policies.iter().take_while(is_cached).count().checked_sub(1).map(|boundary_index| {
        let cached = pieces.iter().take(boundary_index + 1).map(|piece| utf16_len(&piece.text) + "\n\n".len());
        let boundary_chars = (boundary_index + 1 < pieces.len()).then(|| cached.sum::<usize>() - "\n\n".len());
        vec![CacheMarker {
            field: "system",
            boundary_index,
            boundary_chars,
            ttl: "short",
            reason: "the stable start of the prompt",
        }]
    });
    let markers = Value::from(marker);
    if markers != scope.read(CACHE_MARKERS) {
        scope.write(CACHE_MARKERS, markers);
    }
    Ok(Flow::Next)
}
