//! Permission decisions, and the policy that makes them from lists of names.

use rustc_hash::FxHashSet;

use crate::engine::{FromValue, Name, Text, Value};
use crate::events::payloads::{Capability, Verdict};

records! {
    /// A permission checker's answer.
    #[derive(Clone)]
    PermissionDecision {
        /// `gate_open` allows. `halt` ends the run.
        result: Verdict,
        policy_rule_id: Option<Name>,
        /// Why. On a denial the model is told this, unless there is `tellLLM`.
        rationale: Option<Text>,
        /// The reason of a `PolicyHaltError`.
        reason: Option<Text>,
        /// What the model gets in place of the tool's result.
        tell_llm as "tellLLM": Option<Text>,
        gate_id: Option<Name>,
    }
}

impl PermissionDecision {
    pub fn new(result: Verdict, rationale: Option<Text>) -> Self {
        Self { result, rationale, policy_rule_id: None, reason: None, tell_llm: None, gate_id: None }
    }

    pub fn allows(&self) -> bool {
        matches!(self.result, Verdict::Allow | Verdict::GateOpen)
    }
}

impl FromValue for PermissionDecision {
    fn from_value(decision: &Value) -> Option<Self> {
        let text = |key| decision.get(key).text().non_empty();
        Some(Self {
            policy_rule_id: text("policyRuleId").map(Name),
            reason: text("reason"),
            tell_llm: text("tellLLM"),
            gate_id: text("gateId").map(Name),
            ..Self::new(decision.field("result")?, text("rationale"))
        })
    }
}

definitions! {
    /// What one role may use. A list that is absent restricts nothing.
    PolicyDefinition { role: Text, tools: Vec<Text>, capabilities: Option<Vec<Text>>, skills: Option<Vec<Text>> }
}

pub struct Policy {
    role: Text,
    tools: FxHashSet<Text>,
    capabilities: Option<Vec<Text>>,
    skills: Option<Vec<Text>>,
}

impl Policy {
    pub fn new(PolicyDefinition { role, tools, capabilities, skills }: PolicyDefinition) -> Self {
        Self { role, tools: tools.into_iter().collect(), capabilities, skills }
    }

    /// `target` is a tool's name, or `skill:<id>`.
    pub fn decide(&self, capability: Capability, target: &str) -> PermissionDecision {
        let lists = |list: &Option<Vec<Text>>, name: &str| list.as_ref().map(|list| list.iter().any(|on| *on == name));
        let (rule, refused) = match capability {
            Capability::SkillRead => match lists(&self.skills, target.strip_prefix("skill:").unwrap_or(target)) {
                None => ("skills.unruled", None),
                Some(true) => ("skills", None),
                Some(false) => ("skills.miss", Some(target)),
            },
            _ if !self.tools.contains(target) => ("allowlist.miss", Some(target)),
            Capability::ToolCall => ("allowlist", None),
            _ if lists(&self.capabilities, capability.word()) == Some(false) => {
                ("capabilities.miss", Some(capability.word()))
            }
            _ => ("allowlist", None),
        };
        let rationale = refused.map(|what| format!("the role '{}' may not use '{what}'", self.role).into());
        let result = if refused.is_some() { Verdict::Deny } else { Verdict::Allow };
        let policy_rule_id = Some(Name([&*self.role, ".", rule].concat().into()));
        PermissionDecision { policy_rule_id, ..PermissionDecision::new(result, rationale) }
    }
}
