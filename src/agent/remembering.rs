//! Writing an agent's finished turn to its memories.

use std::cell::RefCell;
use std::rc::Rc;

use super::keys::*;
use crate::adapters::model::ToolCall;
use crate::adapters::{Env, RunScope};
use crate::context::Trigger;
use crate::context::keys::{ACTIVE, HISTORY, ITERATION, USER_MESSAGE};
use crate::engine::{Action, Chart, Flow, Kind, Node, Result, Stage, Text, Value};
use crate::events::payloads::Role;
use crate::memory::{EntryKind, FinishedTurn, Memory, RunTrail};

/// The decisions and the tool calls of the run so far. A window may drop them from the conversation.
#[derive(Default)]
pub struct Steps {
    decisions: RefCell<Vec<Value>>,
    tool_calls: RefCell<Vec<Value>>,
}

impl Steps {
    /// Notes a batch of calls, each with what the model was told and whether it failed.
    pub fn note(&self, scope: &RunScope, calls: &[(&ToolCall, Text, bool)]) {
        let names = calls.iter().map(|(call, ..)| &*call.name).collect::<Vec<_>>().join(", ");
        self.note_route(scope, "tool-calls", format!("the model asked for {names}"));
        self.tool_calls.borrow_mut().extend(calls.iter().map(|(call, told, errored)| {
            object! { "name": call.name.to_name(), "args": call.stored_args().resolved(), "result": told, "errored": *errored }
        }));
    }

    /// Notes the injections that a trigger let in for the latest model call, and then where that call led.
    fn note_route(&self, scope: &RunScope, chosen: &'static str, rule: String) {
        let mut decisions = self.decisions.borrow_mut();
        for injection in scope.read(ACTIVE).iter() {
            let trigger = &injection.definition.trigger;
            let (chosen, rule) = (injection.id().to_name(), trigger.reason(true));
            let decision = object! { "stageId": "sf-injection-engine", "chosen": chosen, "rule": rule };
            if !matches!(trigger, Trigger::Always) && !decisions.contains(&decision) {
                decisions.push(decision);
            }
        }
        decisions.push(object! { "stageId": "sf-route", "chosen": chosen, "rule": rule });
    }
}

/// Begins to note the run's steps if a memory keeps them.
pub fn watch_steps(memories: &[Rc<Memory>], scope: &RunScope) {
    if memories.iter().any(|memory| memory.definition.writes(EntryKind::Run)) {
        scope.local::<Steps>();
    }
}

/// The stages that follow the answer. There are none if no memory is written.
pub fn write_nodes(memories: &[Rc<Memory>]) -> Vec<Node<Env>> {
    let node = |memory: &Rc<Memory>| {
        let stage =
            Node::stage("remember", "Remember", "Stores what the turn came to", Action::awaited(memory, remember));
        let (id, name) = (["sf-memory-write-", memory.id()].concat(), ["Write memory: ", memory.id()].concat());
        Node::new(id.into(), name.into(), None, Kind::Subflow(Rc::new(Chart { nodes: vec![stage] }), None))
    };
    let mut nodes: Vec<_> = memories.iter().filter(|memory| !memory.definition.is_read_only).map(node).collect();
    if !nodes.is_empty() {
        let finish = Action::Immediate(Box::new(|scope: &RunScope| Ok(Flow::Finish(scope.read(FINAL_CONTENT).into()))));
        nodes.push(Node::stage("break-final", "Finish", "Gives the answer", finish));
    }
    nodes
}

async fn remember(memory: Rc<Memory>, scope: RunScope) -> Result<Flow> {
    let history = scope.read(HISTORY);
    // The loop adds user messages of its own, such as the request to wrap up.
    let is_users = |stage: &Rc<Stage>| stage.node.id == "seed";
    let asked = history
        .iter()
        .filter(|message| message.role == Role::User && message.written_by.as_ref().is_some_and(is_users));
    let turn = FinishedTurn {
        number: asked.count().max(1) as u32,
        question: scope.read(USER_MESSAGE),
        answer: scope.read(FINAL_CONTENT),
        trail: scope
            .held::<Steps>()
            .filter(|_| memory.definition.writes(EntryKind::Run))
            .map(|steps| trail(&steps, &scope)),
    };
    memory.remember(&scope, turn).await.map(|()| Flow::Next)
}

fn trail(steps: &Steps, scope: &RunScope) -> RunTrail {
    let whole = Steps { decisions: steps.decisions.clone(), tool_calls: steps.tool_calls.clone() };
    let why = if scope.read(STOPPED_EARLY).is_some() { "the run reached a limit" } else { "the model answered" };
    whole.note_route(scope, "final", why.into());
    RunTrail {
        iterations: scope.read(ITERATION),
        decisions: whole.decisions.take(),
        tool_calls: whole.tool_calls.take(),
        duration_ms: scope.env().ms_since(scope.read(TURN_START_MS)),
        token_usage: object! { "input": scope.read(TOTAL_INPUT_TOKENS), "output": scope.read(TOTAL_OUTPUT_TOKENS) },
    }
}
