//! An agent's chart: compose the context, call the model, run its tools, and go round again.

use std::rc::Rc;

use super::extras::Extras;
use super::tools::ToolRules;
use super::typed_output::OutputDefinition;
use super::window::Window;
use super::{
    AgentDefinition, ArgumentValidation, Built, ModelCaller, Runner, remembering, route, tools, turn, typed_output,
    window,
};
use crate::adapters::Env;
use crate::context::{ContextDefinition, Plan, recall_node};
use crate::engine::{Action, Chart, Flow, HostSlot, IS_FULL_BUILD, Isolation, Kind, Node, Result, Text, Value};
use crate::events::payloads::{AgentRunConfigured, ModelChoice, ReactMode};
use crate::memory::MemoryTiming;

const DEFAULT_MAX_ITERATIONS: u32 = 10;

pub(super) struct Agent {
    pub model: ModelCaller,
    pub plan: Rc<Plan>,
    pub max_iterations: u32,
    pub wraps_up: bool,
    pub tool_rules: ToolRules,
    pub configure: Option<HostSlot>,
    pub extras: Extras,
    /// The runners that are tools of this agent, each under the id `tool-<name>`.
    pub delegates: Rc<[Node<Env>]>,
}

impl AgentDefinition {
    pub fn build(mut self, built: &Built) -> Result<Runner> {
        let extras = Extras::new(&self.extras)?;
        if let Some(tool) = extras.output().and_then(OutputDefinition::answer_tool) {
            if self.context.has_tools() {
                return Err(error!(
                    "ERR_INVALID_ARGUMENT",
                    "With the output strategy 'tool-forced' the model can call no other tool or skill. Use 'instruct' or 'native'."
                ));
            }
            self.context.tools.push(tool);
        }
        let delegates = delegates(&self.context, built)?;
        let model = ModelCaller::new(self.model);
        // Anthropic caches only what is marked, and takes markers for every model.
        let marks_unasked = model.provider.name().contains("anthropic") && !model.provider.name().contains("bedrock");
        let marks_cache = self.caches && (marks_unasked || self.context.states_cache_policy());
        let plan = Plan::new(self.context, extras.memories(), marks_cache, self.react_mode == ReactMode::Classic)?;
        let whole_or_one = |count: f64| if count.fract() == 0.0 && count >= 1.0 { count as u32 } else { 1 };
        let agent = Rc::new(Agent {
            model,
            max_iterations: self.max_iterations.map_or(DEFAULT_MAX_ITERATIONS, whole_or_one),
            wraps_up: self.wrap_up_at_max_iterations.unwrap_or(true) && plan.has_tools,
            tool_rules: ToolRules {
                validation: self.tool_arg_validation.unwrap_or(ArgumentValidation::Enforce),
                concurrency: self.tool_concurrency.unwrap_or(1) as usize,
                max_result_chars: self.max_tool_result_chars.map(|chars| chars as usize),
                nudges_repeats: self.repeated_call_nudge.unwrap_or(true),
            },
            configure: self.configure,
            extras,
            plan,
            delegates,
        });
        let configuration = AgentRunConfigured {
            agent_id: self.id.to_name(),
            llm: ModelChoice { provider: agent.model.provider.name().to_name(), model: agent.model.model.to_name() },
            react_mode: self.react_mode,
            memories: Value::array(agent.extras.memories().iter().map(|memory| memory.definition.configuration())),
            window: agent.extras.window().map(|window| window.name.to_name()),
        };
        let mut secrets = agent.model.provider.secrets();
        secrets.extend(agent.extras.window().into_iter().flat_map(Window::secrets));
        secrets.extend(agent.extras.memories().iter().flat_map(|memory| memory.secrets()));
        let runner = Runner::new("Agent", self.id, Rc::new(chart(&agent, self.react_mode)));
        Ok(Runner { configuration: configuration.into(), secrets, ..runner })
    }
}

fn chart(agent: &Rc<Agent>, mode: ReactMode) -> Chart<Env> {
    let recall_nodes = |timing| {
        let memories = agent.extras.memories().iter();
        memories.filter(move |memory| memory.definition.timing == timing).map(recall_node)
    };
    let mut iteration = agent.plan.nodes();
    iteration.push(Node::stage("call-llm", "CallLLM", "Calls the model", Action::awaited(agent, turn::call_model)));
    if mode == ReactMode::DynamicGrouped {
        iteration = vec![Node::inline("sf-llm-call", "LLM", iteration)];
    }
    if agent.extras.window().is_some() {
        let compact = Action::awaited(agent, window::compact);
        iteration.insert(0, Node::stage("compact", "Compact", "Keeps the conversation within its window", compact));
    }
    if IS_FULL_BUILD {
        iteration = recall_nodes(MemoryTiming::EveryIteration).chain(iteration).collect();
    }
    let again: Text = iteration.first().map(|first| first.info.id.clone()).unwrap_or_default();

    let run_tools = Action::awaited(agent, tools::run_batch);
    let run_tools = if agent.delegates.is_empty() {
        Kind::Stage(run_tools)
    } else {
        Kind::Caller(run_tools, agent.delegates.clone())
    };
    let wrap_up = Action::immediate(agent, turn::wrap_up);
    let mut finish =
        vec![Node::stage("prepare-final", "Answer", "Ends the turn", Action::immediate(agent, turn::finish))];
    if IS_FULL_BUILD {
        finish.extend(remembering::write_nodes(agent.extras.memories()));
    }
    let mut branches = vec![
        Node::fixed("tool-calls", "ToolCalls", "Runs the tools that the model asked for", run_tools)
            .then_back_to(again.clone()),
        Node::stage("wrap-up", "WrapUp", "Asks for a closing answer", wrap_up).then_back_to(again.clone()),
        Node::inline("final", "Final", finish),
    ];
    if agent.extras.output().is_some() {
        let retry = Action::immediate(agent, typed_output::retry);
        branches.push(
            Node::stage("output-retry", "OutputRetry", "Asks for an answer that fits the schema", retry)
                .then_back_to(again),
        );
    }
    let route = Kind::Decider(Action::immediate(agent, route::decide), branches);

    let mut nodes = vec![Node::stage(
        "seed",
        "Initialize",
        "Agent: reasons and acts in a loop",
        Action::awaited(agent, turn::seed),
    )];
    if IS_FULL_BUILD {
        nodes.extend(recall_nodes(MemoryTiming::TurnStart));
    }
    nodes.extend(iteration);
    nodes.push(Node::fixed("sf-route", "Route", "Chooses between tools and the answer", route));
    Chart { nodes }
}

fn delegates(context: &ContextDefinition, built: &Built) -> Result<Rc<[Node<Env>]>> {
    let mut delegates: Vec<Node<Env>> = Vec::new();
    for tool in context.tools.iter().chain(context.injections.iter().flat_map(|injection| &injection.tools)) {
        let Some(runner) = tool.runner else { continue };
        let (id, chart) = (Text::from(["tool-", &tool.name].concat()), built.get(runner)?.chart.clone());
        match delegates.iter().find(|known| known.info.id == id).map(|known| &known.kind) {
            Some(Kind::Subflow(known, _)) if Rc::ptr_eq(known, &chart) => continue,
            Some(_) => {
                return Err(error!(
                    "ERR_INVALID_ARGUMENT",
                    "Two runners are tools under the name '{}'. Rename one of them.", tool.name
                ));
            }
            None => {}
        }
        // The stage that calls it supplies the input and takes the output.
        let isolation = Isolation {
            input: Action::Immediate(Box::new(|_| Ok(Flow::Next))),
            output: Rc::new(|_, _| Ok(Flow::Next)),
        };
        delegates.push(Node::new(id, tool.name.clone(), None, Kind::Subflow(chart, Some(isolation))));
    }
    Ok(delegates.into())
}
