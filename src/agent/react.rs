//! An agent's chart: compose the context, call the model, run its tools, and go round again.

use std::rc::Rc;

use super::tools::ToolRules;
use super::{AgentDefinition, ArgumentValidation, ModelCaller, Runner, tools, turn};
use crate::adapters::Env;
use crate::context::Plan;
use crate::engine::{Action, Chart, HostSlot, Kind, Node, Result, Text, Value};
use crate::events::payloads::{AgentRunConfigured, ModelChoice, ReactMode, Route};

const DEFAULT_MAX_ITERATIONS: u32 = 10;

/// The branches of the route stage, in the order in which the chart has them.
pub(super) const ROUTES: [Route; 3] = [Route::ToolCalls, Route::WrapUp, Route::Final];

pub(super) struct Agent {
    pub model: ModelCaller,
    pub plan: Rc<Plan>,
    pub max_iterations: u32,
    pub wraps_up: bool,
    pub tool_rules: ToolRules,
    pub configure: Option<HostSlot>,
}

impl AgentDefinition {
    pub fn build(self) -> Result<Runner> {
        let plan = Plan::new(self.context, self.react_mode == ReactMode::Classic)?;
        let whole_or_one = |count: f64| if count.fract() == 0.0 && count >= 1.0 { count as u32 } else { 1 };
        let agent = Rc::new(Agent {
            model: ModelCaller::new(self.model),
            max_iterations: self.max_iterations.map_or(DEFAULT_MAX_ITERATIONS, whole_or_one),
            wraps_up: self.wrap_up_at_max_iterations.unwrap_or(true) && plan.has_tools(),
            tool_rules: ToolRules {
                validation: self.tool_arg_validation.unwrap_or(ArgumentValidation::Enforce),
                concurrency: self.tool_concurrency.unwrap_or(1) as usize,
                max_result_chars: self.max_tool_result_chars.map(|chars| chars as usize),
                nudges_repeats: self.repeated_call_nudge.unwrap_or(true),
            },
            configure: self.configure,
            plan,
        });
        let configuration = AgentRunConfigured {
            agent_id: self.id.to_name(),
            llm: ModelChoice { provider: agent.model.provider.name().to_name(), model: agent.model.model.to_name() },
            react_mode: self.react_mode,
            memories: Vec::<Value>::new().into(),
            window: None,
        };
        let (chart, secrets) = (Rc::new(chart(&agent, self.react_mode)), agent.model.provider.secrets());
        Ok(Runner { kind: "Agent", id: self.id, chart, configuration: configuration.into(), secrets })
    }
}

fn chart(agent: &Rc<Agent>, mode: ReactMode) -> Chart<Env> {
    let mut iteration = agent.plan.nodes();
    iteration.push(Node::stage("call-llm", "CallLLM", "Calls the model", Action::awaited(agent, turn::call_model)));
    if mode == ReactMode::DynamicGrouped {
        iteration = vec![Node::inline("sf-llm-call", "LLM", iteration)];
    }
    let again: Text = iteration.first().map(|first| first.info.id.clone()).unwrap_or_default();

    let run_tools = Action::awaited(agent, tools::run_batch);
    let wrap_up = Action::immediate(agent, turn::wrap_up);
    let finish = Node::stage("prepare-final", "Answer", "Ends the turn", Action::immediate(agent, turn::finish));
    let branches = vec![
        Node::stage("tool-calls", "ToolCalls", "Runs the tools that the model asked for", run_tools)
            .then_back_to(again.clone()),
        Node::stage("wrap-up", "WrapUp", "Asks for a closing answer", wrap_up).then_back_to(again),
        Node::inline("final", "Final", vec![finish]),
    ];
    let route = Kind::Decider(Action::immediate(agent, turn::route), branches);

    let mut nodes = vec![Node::stage(
        "seed",
        "Initialize",
        "Agent: reasons and acts in a loop",
        Action::awaited(agent, turn::seed),
    )];
    nodes.extend(iteration);
    nodes.push(Node::fixed("sf-route", "Route", "Chooses between tools and the answer", route));
    Chart { nodes }
}
