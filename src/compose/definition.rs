//! A tree of runners as the host describes it: a list in which each names its children by their places.

use std::rc::Rc;

use super::conditional::ConditionalDefinition;
use super::custom::ChartDefinition;
use super::foreign::ForeignDefinition;
use super::parallel::ParallelDefinition;
use super::patterns::PatternDefinition;
use super::repeat::LoopDefinition;
use super::sequence::SequenceDefinition;
use super::swarm::SwarmDefinition;
use crate::agent::{AgentDefinition, Built, LlmCallDefinition, Runner};
use crate::engine::{FromValue, IS_FULL_BUILD, Result, Value, needs_full_build};

choices! {
    RunnerDefinition {
        Agent(AgentDefinition),
        LlmCall(LlmCallDefinition),
        Sequence(SequenceDefinition),
        Parallel(ParallelDefinition),
        Conditional(ConditionalDefinition),
        Loop(LoopDefinition),
        Pattern(PatternDefinition),
        Swarm(SwarmDefinition),
        Chart(ChartDefinition),
        Foreign(ForeignDefinition),
    }
}

/// Reads a list of runners. In `core.wasm`, the code that reads the other kinds cannot be reached.
pub fn read(described: &Value) -> Result<Vec<RunnerDefinition>> {
    let read_one = |runner: &Value| {
        let read = match (runner.get("agent"), runner.get("llmCall")) {
            _ if IS_FULL_BUILD => RunnerDefinition::from_value(runner),
            (Value::Absent, Value::Absent) => return Err(needs_full_build("A composition")),
            (Value::Absent, call) => FromValue::from_value(call).map(RunnerDefinition::LlmCall),
            (agent, _) => FromValue::from_value(agent).map(RunnerDefinition::Agent),
        };
        read.ok_or_else(|| error!("ERR_INVALID_ARGUMENT", "The definition was changed after it was checked."))
    };
    described.items().iter().map(read_one).collect()
}

/// Builds each runner once, however often it is used, and gives the last.
pub fn build(definitions: Vec<RunnerDefinition>) -> Result<Rc<Runner>> {
    let mut built = Built::default();
    let mut last = None;
    for definition in definitions {
        last = Some(built.add(match definition {
            RunnerDefinition::Agent(agent) => agent.build(&built),
            RunnerDefinition::LlmCall(call) => call.build(),
            _ if !IS_FULL_BUILD => Err(needs_full_build("A composition")),
            RunnerDefinition::Sequence(sequence) => sequence.build(&built),
            RunnerDefinition::Parallel(parallel) => parallel.build(&built),
            RunnerDefinition::Conditional(conditional) => conditional.build(&built),
            RunnerDefinition::Loop(repeat) => repeat.build(&built),
            RunnerDefinition::Pattern(pattern) => pattern.build(),
            RunnerDefinition::Swarm(swarm) => swarm.build(&built),
            RunnerDefinition::Chart(chart) => chart.build(&built),
            RunnerDefinition::Foreign(foreign) => Ok(foreign.build()),
        }?)?);
    }
    last.ok_or_else(|| error!("ERR_INVALID_ARGUMENT", "No runner was described."))
}
