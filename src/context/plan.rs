//! Everything that may enter a runner's context, checked and prepared once, when it is built.

use std::rc::Rc;

use super::fixed_tools::FixedTools;
use super::skills::{self, READ_SKILL};
use super::{CachePolicy, Injection, InjectionDefinition, Piece, Pieces, Situation};
use super::{activation, check_template, delivery, slots};
use crate::adapters::model::Model;
use crate::adapters::{Env, Tool, ToolDefinition};
use crate::engine::{Action, HostSlot, IS_FULL_BUILD, Kind, List, Node, Result, Text, Value};
use crate::memory::Memory;
use rustc_hash::FxHashMap;

definitions! {
    #[derive(Default)]
    ContextDefinition {
        system_prompt: Text,
        system_cache: Option<CachePolicy>,
        injections: Vec<InjectionDefinition>,
        tools: Vec<ToolDefinition>,
        tool_provider: Option<ToolProviderDefinition>,
        budget: ContextBudget,
    }

    ToolProviderDefinition {
        id: Option<Text>,
        slot: HostSlot,
    }

    /// The size of each slot, in characters, above which `context.budget_pressure` fires. Nothing is
    /// cut, and 0 turns the check off.
    #[derive(Default)]
    ContextBudget {
        /// 4,000 by default.
        system_prompt: Option<f64>,
        /// 10,000 by default.
        messages: Option<f64>,
        /// 2,000 by default.
        tools: Option<f64>,
    }
}

impl ContextDefinition {
    pub fn states_cache_policy(&self) -> bool {
        self.system_cache.is_some() || self.injections.iter().any(|injection| injection.cache.is_some())
    }

    /// Whether the model could ever be offered a tool.
    pub fn has_tools(&self) -> bool {
        let brings_tools = |injection: &InjectionDefinition| {
            !injection.tools.is_empty() || injection.trigger.kind() == "llm-activated"
        };
        !self.tools.is_empty() || self.tool_provider.is_some() || self.injections.iter().any(brings_tools)
    }
}

pub struct Plan {
    pub base_prompt: Option<Rc<Piece>>,
    pub base_cache: CachePolicy,
    pub marks_cache: bool,
    pub injections: Vec<Rc<Injection>>,
    memories: Vec<Rc<Memory>>,
    pub rules: List<HostSlot>,
    /// The injections that `read_skill` can activate.
    pub skills: Vec<Rc<Injection>>,
    pub skill_catalog: Value,
    pub has_tools: bool,
    pub fixed: Rc<FixedTools>,
    pub fixed_by_name: FxHashMap<Text, Rc<Piece>>,
    pub tool_provider: Option<ToolProviderDefinition>,
    pub budget: ContextBudget,
    /// The system prompt and the tools are composed on the first iteration only.
    pub composes_once: bool,
}

impl Plan {
    pub fn new(
        definition: ContextDefinition,
        memories: &[Rc<Memory>],
        marks_cache: bool,
        composes_once: bool,
    ) -> Result<Rc<Self>> {
        let has_tools = definition.has_tools();
        let injections: Vec<_> = definition.injections.into_iter().map(Injection::new).collect();
        for injection in injections.iter().filter(|injection| injection.definition.templated) {
            check_template(injection.id(), &injection.definition.system_prompt)?;
        }
        let skills: Vec<_> = injections.iter().filter(|injection| injection.is_readable()).cloned().collect();
        let mut own: Vec<_> = definition.tools.into_iter().map(Tool::new).collect();
        check_names(&own, &injections, !skills.is_empty())?;
        own.extend((!skills.is_empty()).then(|| skills::read_skill_tool(&skills, &|_| true)));

        let ungated =
            injections.iter().filter(|injection| !injection.gates_tools()).flat_map(|skill| skill.tools.clone());
        let mut fixed_by_name = FxHashMap::default();
        let fixed_pieces: Pieces = (own.into_iter().map(|tool| Rc::new(Piece::tool(tool, false))).chain(ungated))
            .filter(|piece| {
                let name = piece.as_tool().map(|tool| tool.name().clone()).unwrap_or_default();
                Rc::ptr_eq(fixed_by_name.entry(name).or_insert_with(|| piece.clone()), piece)
            })
            .collect();
        Ok(Rc::new(Self {
            base_prompt: definition.system_prompt.non_empty().map(Piece::base_prompt),
            base_cache: definition.system_cache.unwrap_or(CachePolicy::Cached),
            marks_cache,
            memories: if IS_FULL_BUILD { memories.to_vec() } else { Vec::new() },
            rules: Situation::rules(&injections).into(),
            skill_catalog: skills::catalog(&skills),
            fixed: Rc::new(FixedTools::new(fixed_pieces)),
            tool_provider: definition.tool_provider,
            budget: definition.budget,
            composes_once,
            has_tools,
            injections,
            skills,
            fixed_by_name,
        }))
    }

    #[inline(always)]
    pub(super) fn memories(&self) -> &[Rc<Memory>] {
        if IS_FULL_BUILD { &self.memories } else { &[] }
    }

    /// Refuses a message injection that could never be sent.
    pub fn check_messages(&self, model: &dyn Model) -> Result<()> {
        for injection in &self.injections {
            for message in &injection.definition.messages {
                let (id, role) = (injection.id(), message.role.word());
                if message.content.trim().is_empty() {
                    return Err(error!("ERR_INVALID_ARGUMENT", "The injection '{id}' has a blank message."));
                }
                if !model.carries(message.role) {
                    return Err(error!(
                        "ERR_INVALID_ARGUMENT",
                        "The injection '{id}' has a '{role}' message, which the provider '{}' does not list in \
                         `carriesInMessages`. Use another role, or the system-prompt slot.",
                        model.name()
                    ));
                }
            }
        }
        Ok(())
    }

    /// The stages of one iteration of an agent, up to the model call.
    pub fn nodes(self: &Rc<Self>) -> Vec<Node<Env>> {
        let evaluate = activation::action(self);
        let evaluate = Node::stage("evaluate", "Evaluate", "Decides which injections are active", evaluate);
        let mut nodes = vec![Node::inline("sf-injection-engine", "Injection Engine", vec![evaluate])];
        if self.injections.iter().any(|injection| !injection.definition.messages.is_empty()) {
            let deliver = Action::immediate(self, delivery::deliver);
            nodes.push(Node::stage("deliver", "Deliver", "Adds injected messages to the conversation", deliver));
        }
        let mut branches = self.slot_nodes_without_tools();
        branches.push(slots::tools_node(self));
        let fork = Kind::Fork { action: None, branches, limit: 1 };
        nodes.push(Node::fixed("context", "Context", "Composes the three slots of the request", fork));
        nodes
    }

    pub fn slot_nodes_without_tools(self: &Rc<Self>) -> Vec<Node<Env>> {
        vec![slots::system_node(self), slots::messages_node(self)]
    }
}

/// A name must mean one tool, or the model could be shown one and run another.
fn check_names(own: &[Rc<Tool>], injections: &[Rc<Injection>], has_read_skill: bool) -> Result<()> {
    let clash = |message: String| Err(error!("ERR_INVALID_ARGUMENT", "{message} Rename one of them."));
    let mut owners: FxHashMap<Text, (usize, Option<HostSlot>)> = FxHashMap::default();
    let skills: Vec<_> = injections.iter().filter(|injection| injection.is_skill()).collect();
    let skill_tools = skills
        .iter()
        .enumerate()
        .flat_map(|(at, skill)| skill.tools.iter().filter_map(move |piece| Some((at, piece.as_tool()?))));
    for (owner, tool) in own.iter().map(|tool| (usize::MAX, tool)).chain(skill_tools) {
        let (name, slot) = (tool.name(), tool.definition.slot);
        let describe =
            |owner: usize| skills.get(owner).map_or("the agent".into(), |skill| format!("the skill '{}'", skill.id()));
        if has_read_skill && *name == READ_SKILL {
            return clash(format!(
                "An agent with skills has its own '{READ_SKILL}' tool, and so does {}.",
                describe(owner)
            ));
        }
        match owners.insert(name.clone(), (owner, slot)) {
            Some((earlier, _)) if earlier == owner => {
                return clash(format!("Two tools of {} are named '{name}'.", describe(owner)));
            }
            Some((earlier, same)) if earlier == usize::MAX || same != slot => {
                return clash(format!(
                    "Both {} and {} have a tool named '{name}'.",
                    describe(earlier),
                    describe(owner)
                ));
            }
            _ => {}
        }
    }
    Ok(())
}
