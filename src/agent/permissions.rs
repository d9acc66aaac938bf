//! Asking whether an agent may do something. A checker that fails denies.

use std::rc::Rc;

use crate::adapters::model::as_sent;
use crate::adapters::permission::{PermissionDecision, Policy, PolicyDefinition};
use crate::adapters::{HostOp, RunScope};
use crate::context::Plan;
use crate::context::keys::HISTORY;
use crate::engine::{Effect, FromValue, HostSlot, Result, Text, Value};
use crate::events::payloads::{Capability, Verdict};

definitions! {
    PermissionDefinition {
        name: Text,
        /// What it is asked about beside `tool_call`.
        governs: Vec<Capability>,
        checker: CheckerDefinition,
    }
}

choices! {
    CheckerDefinition { Policy(PolicyDefinition), Hosted(HostSlot) }
}

pub struct Permissions {
    pub name: Text,
    pub governs: Vec<Capability>,
    checker: Checker,
}

enum Checker {
    Policy(Policy),
    Hosted(HostSlot),
}

impl Permissions {
    pub fn new(PermissionDefinition { name, governs, checker }: PermissionDefinition) -> Self {
        let checker = match checker {
            CheckerDefinition::Policy(policy) => Checker::Policy(Policy::new(policy)),
            CheckerDefinition::Hosted(slot) => Checker::Hosted(slot),
        };
        Self { name, governs, checker }
    }

    /// `circumstances` gives the rest of the request, which only a checker of the user's needs.
    pub async fn ask(
        &self,
        scope: &RunScope,
        capability: Capability,
        target: &Text,
        circumstances: &dyn Fn() -> Value,
    ) -> PermissionDecision {
        let slot = match &self.checker {
            Checker::Policy(policy) => return policy.decide(capability, target),
            Checker::Hosted(slot) => *slot,
        };
        let more = circumstances();
        let request = object! {
            "capability": capability,
            "actor": "agent",
            "target": target,
            "context": more.get("context"),
            "history": more.get("history"),
            "iteration": more.get("iteration"),
            "sequence": more.get("sequence"),
            "identity": scope.env().identity.clone(),
        };
        let fault = match scope.env().host.call(HostOp::Consult, &[slot.into(), request]).await {
            Ok(said) => match PermissionDecision::from_value(&said.value().unwrap_or_default()) {
                Some(decision) => return decision,
                None => "the checker gave no `result` of allow, deny, halt or gate_open".into(),
            },
            Err(thrown) => format!("the checker threw: {}", thrown.message).into(),
        };
        let tell_llm = Some("[permission denied: the check could not be made]".into());
        PermissionDecision { tell_llm, ..PermissionDecision::new(Verdict::Deny, Some(fault)) }
    }

    /// Keeps the skills that this run may not read out of what the model is told about `read_skill`.
    pub async fn hide_denied_skills(&self, plan: &Plan, scope: &RunScope) -> Result<()> {
        if plan.skills.is_empty() || !self.governs.contains(&Capability::SkillRead) {
            return Ok(());
        }
        let circumstances = || object! { "history": as_sent(&scope.read(HISTORY)), "iteration": 0u32 };
        let find_denied = async {
            let mut denied = Vec::new();
            for skill in &plan.skills {
                if !self.ask(scope, Capability::SkillRead, &skill_target(skill.id()), &circumstances).await.allows() {
                    denied.push(skill.id().to_name());
                }
            }
            Ok(Value::from(denied))
        };
        let denied = scope.effect(Effect::new("skillCatalog", 0, 0, Value::Absent), find_denied).await?;
        let is_listed = |id: &Text| !denied.items().iter().any(|denied| denied.as_text() == Some(id));
        if !denied.items().is_empty() {
            scope.set_local(Rc::new(plan.fixed.listing_only(&plan.skills, &is_listed)));
        }
        Ok(())
    }
}

pub fn skill_target(id: &str) -> Text {
    ["skill:", id].concat().into()
}
