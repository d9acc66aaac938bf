//! What follows a model's reply.

use super::keys::{HALTED_AT_USD, LATEST_TOOL_CALLS, STOPPED_EARLY};
use super::react::Agent;
use crate::adapters::{Report, RunScope};
use crate::context::keys::{ITERATION, WRAPPING_UP};
use crate::engine::{Flow, Result};
use crate::events::payloads::{AgentBudgetExhausted, AgentRouteDecided, CostLimitHit, Route, StopLimit, StoppedEarly};

/// The branches of the route stage, in the order in which the chart has them. The last is there only with a schema.
const BRANCHES: [Route; 4] = [Route::ToolCalls, Route::WrapUp, Route::Final, Route::OutputRetry];

pub struct Next {
    pub route: Route,
    rationale: &'static str,
    /// The limit that stops tool calls which the model asked for, and its value.
    stopped_by: Option<(StopLimit, f64)>,
}

fn spent_budget(scope: &RunScope) -> Option<f64> {
    scope.read(HALTED_AT_USD).as_number()
}

pub fn after_reply(agent: &Agent, scope: &RunScope, tool_calls: usize) -> Next {
    let next = |route, rationale, stopped_by| Next { route, rationale, stopped_by };
    let iteration = scope.read(ITERATION);
    if iteration > agent.max_iterations && scope.read(WRAPPING_UP) {
        return next(Route::Final, "this was the closing answer", None);
    }
    if tool_calls == 0 {
        return next(Route::Final, "the model asked for no tool", None);
    }
    if let Some(limit) = spent_budget(scope) {
        return next(Route::Final, "the cost budget is used up", Some((StopLimit::CostBudget, limit)));
    }
    let used_up = Some((StopLimit::MaxIterations, agent.max_iterations.into()));
    match (iteration < agent.max_iterations, agent.wraps_up) {
        (true, _) => next(Route::ToolCalls, "the model asked for tools", None),
        (false, true) => next(Route::WrapUp, "the iterations are used up, so a closing answer is asked for", used_up),
        (false, false) => next(Route::Final, "the iterations are used up", used_up),
    }
}

/// The route stage.
pub fn decide(agent: &Agent, scope: &RunScope) -> Result<Flow> {
    let (iteration, pending_tool_calls) = (scope.read(ITERATION), scope.read(LATEST_TOOL_CALLS).len());
    let Next { route: mut chosen, mut rationale, stopped_by } = after_reply(agent, scope, pending_tool_calls);
    if chosen == Route::Final
        && agent.extras.output().is_some_and(|output| output.wants_retry(scope))
        && stopped_by.is_none()
        && spent_budget(scope).is_none()
    {
        (chosen, rationale) = (Route::OutputRetry, "the answer fails the output schema");
    }
    scope.emit(|| AgentRouteDecided { turn_index: 0, iter_index: iteration, chosen, rationale: Some(rationale) });
    if let Some((reason, limit)) = stopped_by {
        if reason == StopLimit::MaxIterations {
            scope.emit(|| CostLimitHit { kind: "max_iterations", limit, actual: iteration.into(), action: "abort" });
        }
        let wrapped_up = (chosen == Route::WrapUp).then_some(true);
        let action = if wrapped_up.is_some() { "wrapped-up" } else { "cut-short" };
        scope.emit(|| AgentBudgetExhausted { reason, iteration, limit: Some(limit), pending_tool_calls, action });
        let stopped = StoppedEarly { reason, iteration, pending_tool_calls, answer_was_empty: true, wrapped_up };
        scope.write(STOPPED_EARLY, stopped.into());
    }
    Ok(Flow::Branch(BRANCHES.iter().position(|route| *route == chosen).unwrap_or_default()))
}
