//! Asking the permission checker about a tool call.

use std::cell::RefCell;

use super::output::Output;
use super::{Batch, Slot};
use crate::adapters::Report;
use crate::adapters::model::{ToolCall, as_sent};
use crate::adapters::permission::PermissionDecision;
use crate::agent::permissions::{Permissions, skill_target};
use crate::engine::{Effect, FromValue, List, Result, Text, Value, if_full_build};
use crate::events::payloads::{Capability, PermissionCheck, PermissionHalt, Verdict};

/// `{name, args, iteration}` of each call so far. A window does not shorten it.
#[derive(Default)]
struct Sequence(RefCell<Option<List<Value>>>);

impl Batch<'_> {
    /// Adds the call to the sequence, and gives those before it. Calls of an earlier run have iteration 0.
    pub(super) fn join_sequence(&self, call: &ToolCall) -> List<Value> {
        let entry = |call: &ToolCall, iteration: u32| {
            object! { "name": call.name.to_name(), "args": call.stored_args(), "iteration": iteration }
        };
        let of_earlier_runs = || {
            let history = self.scope.input().get("earlier").get("history").items().iter();
            let calls =
                history.flat_map(|message| ToolCall::list_from(message.get("toolCalls")).iter().collect::<Vec<_>>());
            calls.map(|call| entry(&call, 0)).collect()
        };
        let sequence = self.scope.local::<Sequence>();
        let mut sequence = sequence.0.borrow_mut();
        let sequence = sequence.get_or_insert_with(of_earlier_runs);
        let before = sequence.clone();
        sequence.push(entry(call, self.iteration));
        before
    }

    /// Asks about the call, and about each capability that its tool declares and the checker governs.
    pub(super) async fn permit_call(&self, permissions: &Permissions, slot: &Slot) -> Result<Option<Output>> {
        let declared = slot.tool.iter().flat_map(|tool| tool.definition.capabilities.iter().flatten().copied());
        let mut asked = vec![Capability::ToolCall];
        asked.extend(declared.filter(|capability| permissions.governs.contains(capability)));
        // Even calls that run at once are judged in order, since a halt skips all that follow it.
        if let Some(previous) = (slot.position as usize).checked_sub(1).and_then(|at| self.slots.get(at)) {
            previous.judged.wait().await;
        }
        let refusal = self.permit(permissions, slot, "permission", &asked, &slot.call.name).await;
        slot.judged.open();
        refusal
    }

    pub(super) async fn permit_skill(
        &self,
        permissions: &Permissions,
        slot: &Slot,
        id: &str,
    ) -> Result<Option<Output>> {
        if !permissions.governs.contains(&Capability::SkillRead) {
            return Ok(None);
        }
        self.permit(permissions, slot, "skillPermission", &[Capability::SkillRead], &skill_target(id)).await
    }

    /// Gives what the model is told, if the call may not run.
    async fn permit(
        &self,
        permissions: &Permissions,
        slot: &Slot,
        kind: &'static str,
        asked: &[Capability],
        target: &Text,
    ) -> Result<Option<Output>> {
        let (scope, iteration) = (self.scope, self.iteration);
        let circumstances = || {
            let (args, history) = (slot.call.stored_args(), as_sent(&self.history.borrow()));
            object! { "context": args, "history": history, "iteration": iteration, "sequence": slot.earlier_calls.clone() }
        };
        let ask_each = async {
            let mut decisions = Vec::new();
            for capability in asked {
                decisions.push(permissions.ask(scope, *capability, target, &circumstances).await);
                if !decisions.last().is_some_and(PermissionDecision::allows) {
                    break;
                }
            }
            Ok(Value::from(decisions))
        };
        let effect = Effect::new(kind, iteration, slot.position, object! { "name": target.to_name() });
        let decisions = scope.effect(effect, ask_each).await?;
        let capabilities = asked.iter().copied().chain(std::iter::repeat(Capability::ToolCall));
        for (decision, capability) in decisions.items().iter().zip(capabilities) {
            let decision =
                PermissionDecision::from_value(decision).unwrap_or(PermissionDecision::new(Verdict::Deny, None));
            scope.emit(|| {
                let PermissionDecision { result, policy_rule_id, rationale, reason, .. } = decision.clone();
                let (actor, target) = ("agent".into(), Some(target.to_name()));
                PermissionCheck { capability, actor, target, result, policy_rule_id, rationale, reason }
            });
            if decision.allows() {
                continue;
            }
            let usual = match (decision.result, decision.rationale.as_deref()) {
                (Verdict::Halt, _) => "[permission denied: this action is not available]".into(),
                (_, rationale) => format!("[permission denied: {}]", rationale.unwrap_or("policy")).into(),
            };
            let told = decision.tell_llm.clone().unwrap_or(usual);
            slot.halt.replace((decision.result == Verdict::Halt).then(|| Box::new((decision, target.clone()))));
            return Ok(Some(Output::text(told)));
        }
        Ok(None)
    }

    /// Ends the whole run, if the checker said so about this call.
    pub(super) fn halt_if_told(&self, slot: &Slot) -> Result<()> {
        let Some((decision, target)) = if_full_build(slot.halt.take()).map(|halt| *halt) else { return Ok(()) };
        let PermissionDecision { reason, rationale, tell_llm, .. } = decision;
        let reason = reason.or(rationale).unwrap_or("policy-halt".into());
        let checker_id = self.agent.extras.permissions().map(|permissions| permissions.name.to_name());
        self.scope.emit(|| PermissionHalt {
            target: target.to_name(),
            reason: reason.clone(),
            tell_llm: tell_llm.clone(),
            iteration: self.iteration,
            sequence_length: slot.earlier_calls.len(),
            checker_id: checker_id.clone(),
        });
        self.close_open_calls(false);
        let (name, args) = (slot.call.name.to_name(), slot.call.stored_args());
        let error = error!("ERR_POLICY_HALT", "The permission checker halted the run at '{target}': {reason}");
        Err(self.scope.end_run(error.with_fields(object! {
            "reason": reason,
            "tellLLM": tell_llm,
            "sequence": Value::array(slot.earlier_calls.iter()),
            "iteration": self.iteration,
            "history": Value::array(self.history.borrow().iter()),
            "proposed": object! { "name": name, "args": args },
            "checkerId": checker_id,
        })))
    }
}
