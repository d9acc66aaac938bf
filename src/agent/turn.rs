//! The stages that begin, steer and end an agent's turn.

use std::cell::Cell;
use std::rc::Rc;

use super::answer::{self, HoldsTokens};
use super::conversation;
use super::keys::*;
use super::middleware::review_message;
use super::model_call::is_nested;
use super::react::Agent;
use super::remembering::watch_steps;
use crate::adapters::model::{Message, Messages, as_sent};
use crate::adapters::{Report, RunScope};
use crate::context::end_skills;
use crate::context::keys::*;
use crate::engine::{Effect, Flow, HostSlot, List, Result, Text, Value, apart};
use crate::events::payloads::*;

const WRAP_UP_REQUEST: &str = "You can call no more tools in this turn. Give your best final answer from what you \
                               have so far, and say what is still unfinished.";

pub async fn seed(agent: Rc<Agent>, scope: RunScope) -> Result<Flow> {
    agent.plan.check_messages(&*agent.model.provider)?;
    agent.extras.output().map_or(Ok(()), |output| output.check_provider(&*agent.model.provider))?;
    agent.model.begin_run(&scope)?;
    if agent.extras.hooks(MiddlewareMoment::Output).is_some() {
        scope.set_local(Rc::new(HoldsTokens));
    }
    let (history, mut user_prompt) = (conversation::restore(&scope)?, scope.input().get("message").text());
    if let Some(hooks) = agent.extras.hooks(MiddlewareMoment::Input)
        && !conversation::is_retry(&scope)
    {
        let at = (MiddlewareMoment::Input, 0);
        let review = review_message(&scope, at, hooks, &user_prompt, as_sent(&history));
        user_prompt = apart(review).await?.map_or(user_prompt.clone(), |(replacement, _)| replacement);
    }
    conversation::open(&scope, history, user_prompt.clone());
    scope.write(MAX_ITERATIONS, agent.max_iterations);
    scope.write(RUN_IDENTITY, scope.env().run_identity());
    scope.write(TURN_START_MS, scope.env().now());
    scope.write(ACTIVATED_IDS, List::default());
    scope.write(ACTIVE, List::default());
    for slot in [SYSTEM_PIECES.name, TOOL_PIECES.name] {
        scope.write_value(slot.into(), List::<Value>::default().into());
    }
    if let Some(configure) = agent.configure {
        apart(apply_configuration(&agent, configure, &scope, &user_prompt)).await?;
    }
    if let Some(permissions) = agent.extras.permissions() {
        apart(permissions.hide_denied_skills(&agent.plan, &scope)).await?;
    }
    watch_steps(agent.extras.memories(), &scope);
    scope.emit(|| AgentTurnStart { turn_index: 0, user_prompt });
    if is_nested(scope.stage()) {
        end_turn_on_failure(&scope);
    }
    Ok(Flow::Next)
}

/// How far the turn has got, for reporting its end if it fails.
#[derive(Default)]
struct TurnSoFar {
    iterations: Cell<u32>,
    is_in_iteration: Cell<bool>,
    /// What fails after that, as a memory's write can, has nothing left to end.
    has_ended: Cell<bool>,
    tokens: Cell<(f64, f64)>,
}

fn end_turn_on_failure(scope: &RunScope) {
    let (so_far, stage, started_ms) = (scope.local::<TurnSoFar>(), scope.stage().clone(), scope.env().now());
    scope.on_failure(Box::new(move |env| {
        if so_far.has_ended.get() {
            return;
        }
        let (iteration_count, (total_input_tokens, total_output_tokens)) =
            (so_far.iterations.get(), so_far.tokens.get());
        if so_far.is_in_iteration.get() {
            env.events.emit(&stage, || AgentIterationEnd {
                turn_index: 0,
                iter_index: iteration_count,
                tool_call_count: 0,
                history: None,
            });
        }
        env.events.emit(&stage, || AgentTurnEnd {
            turn_index: 0,
            final_content: Text::default(),
            total_input_tokens,
            total_output_tokens,
            iteration_count,
            duration_ms: env.ms_since(started_ms),
            stopped_early: None,
            failed: Some(true),
        });
    }));
}

async fn apply_configuration(agent: &Agent, configure: HostSlot, scope: &RunScope, message: &Text) -> Result<()> {
    let env = scope.env();
    let instructions = agent.plan.base_prompt.as_ref().map(|piece| piece.text.clone()).unwrap_or_default();
    let context = object! {
        "message": message,
        "identity": env.identity.clone(),
        "runId": &env.events.run.id,
        "defaults": object! { "model": &agent.model.model, "instructions": instructions },
    };
    let effect = Effect::new("configure", 0, 0, Value::Absent);
    let chosen = scope.effect(effect, env.host.callback("The configure function", configure, context)).await?;
    if chosen.is_some() && !chosen.is_object() {
        return Err(error!("ERR_CALLBACK", "The configure function gave {}, not an object.", chosen.type_name()));
    }
    for (key, value) in chosen.entries().filter(|(_, value)| value.is_some()) {
        match (&*key, value) {
            ("model", Value::Text(model)) => scope.write(MODEL, model.clone()),
            ("instructions", Value::Text(_)) => scope.write(INSTRUCTIONS, value.clone()),
            _ => {
                let expected = "It can give `model` and `instructions`, as strings";
                return Err(error!(
                    "ERR_CALLBACK",
                    "The configure function gave '{key}' as {}. {expected}.",
                    value.type_name()
                ));
            }
        }
    }
    Ok(())
}

pub async fn call_model(agent: Rc<Agent>, scope: RunScope) -> Result<Flow> {
    let iteration = scope.read(ITERATION);
    scope.emit(|| AgentIterationStart { turn_index: 0, iter_index: iteration });
    let so_far = scope.local::<TurnSoFar>();
    so_far.iterations.set(iteration);
    so_far.is_in_iteration.set(true);
    let mut slots = agent.model.read_slots(&scope);
    agent.extras.output().inspect(|output| output.shape(&mut slots.1));
    let mut called = agent.model.call(&scope, iteration, &mut slots, true).await?;
    agent.extras.window().inspect(|window| window.measure(&scope, &called.reply));
    if agent.extras.output().is_some() || agent.extras.hooks(MiddlewareMoment::Output).is_some() {
        apart(answer::review(&agent, &scope, &mut called)).await.inspect_err(|_| called.report(&scope))?;
    }
    agent.model.conclude(&scope, called).await?;
    so_far.tokens.set((scope.read(TOTAL_INPUT_TOKENS), scope.read(TOTAL_OUTPUT_TOKENS)));
    Ok(Flow::Next)
}

pub fn wrap_up(_: &Agent, scope: &RunScope) -> Result<Flow> {
    let mut history = scope.read(HISTORY);
    history.push(Rc::new(Message::new(Role::User, WRAP_UP_REQUEST.into(), Some(scope.stage()))));
    scope.write(WRAPPING_UP, true);
    next_iteration(scope, history, 0);
    Ok(Flow::Next)
}

pub fn next_iteration(scope: &RunScope, history: Messages, tool_call_count: usize) {
    let iter_index = scope.read(ITERATION);
    scope.write(HISTORY, history.clone());
    scope.write(ITERATION, iter_index.saturating_add(1));
    scope.local::<TurnSoFar>().is_in_iteration.set(false);
    scope.emit(|| AgentIterationEnd { turn_index: 0, iter_index, tool_call_count, history: Some(history.into()) });
}

pub fn finish(agent: &Agent, scope: &RunScope) -> Result<Flow> {
    let (iteration, answer) = (scope.read(ITERATION), scope.read(LATEST_CONTENT));
    let stopped_early = scope.read(STOPPED_EARLY).if_some();
    let stopped_early = stopped_early.map(|stopped| stopped.with("answerWasEmpty", answer.trim().is_empty().into()));
    scope.write(STOPPED_EARLY, stopped_early.clone().into());
    scope.write(FINAL_CONTENT, answer.clone());
    agent.extras.output().inspect(|output| output.report_if_unmet(scope));
    end_skills(&agent.plan, scope);
    scope.emit(|| AgentIterationEnd { turn_index: 0, iter_index: iteration, tool_call_count: 0, history: None });
    let (total_input_tokens, total_output_tokens) = (scope.read(TOTAL_INPUT_TOKENS), scope.read(TOTAL_OUTPUT_TOKENS));
    let started_ms = scope.read(TURN_START_MS);
    scope.emit(|| AgentTurnEnd {
        turn_index: 0,
        final_content: answer.clone(),
        total_input_tokens,
        total_output_tokens,
        iteration_count: iteration,
        duration_ms: scope.env().ms_since(started_ms),
        stopped_early,
        failed: None,
    });
    scope.local::<TurnSoFar>().has_ended.set(true);
    let is_written = agent.extras.memories().iter().any(|memory| !memory.definition.is_read_only);
    Ok(if is_written { Flow::Next } else { Flow::Finish(answer.into()) })
}
