//! The stage that runs a reply's tool calls. Whatever goes wrong with a call, the model is told
//! and the run goes on.

mod arguments;
mod call;
mod credential;
mod execute;
mod hooks;
mod output;
mod people;
mod permission;
mod repeats;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

pub use self::credential::CredentialsDefinition;
pub use self::output::Output;
use super::ArgumentValidation;
use super::conversation::result_of;
use super::keys::{LATEST_CONTENT, LATEST_TOOL_CALLS, THINKING_BLOCKS};
use super::react::Agent;
use super::remembering::Steps;
use super::turn::next_iteration;
use crate::adapters::model::{Message, Messages, ToolCall};
use crate::adapters::permission::PermissionDecision;
use crate::adapters::{RunScope, Tool};
use crate::context::keys::{HISTORY, ITERATION, LAST_TOOL_RESULT, TOOL_RESULTS, TOOL_SCHEMAS};
use crate::engine::{Effect, Error, Flow, Latch, List, Pending, Result, Text, Value, concurrently, if_full_build};
use crate::events::payloads::Role;

pub struct ToolRules {
    pub validation: ArgumentValidation,
    pub concurrency: usize,
    pub max_result_chars: Option<usize>,
    pub nudges_repeats: bool,
}

/// The calls of one reply.
struct Batch<'a> {
    agent: &'a Agent,
    scope: &'a RunScope,
    iteration: u32,
    slots: Vec<Slot>,
    /// The conversation, with the reply and the first `answered` results.
    history: RefCell<Messages>,
    answered: Cell<usize>,
}

/// One call of a batch.
struct Slot {
    call: Rc<ToolCall>,
    position: u32,
    /// Only a tool of the request that this reply answers can run.
    tool: Option<Rc<Tool>>,
    /// For a permission checker.
    earlier_calls: List<Value>,
    /// The decision that halts the run once this call has ended, and what it was about.
    halt: Cell<Option<Box<(PermissionDecision, Text)>>>,
    /// What to tell the model if the arguments, which were valid before the run stopped, are not any more.
    stale: Cell<Option<Text>>,
    /// Opens when the checker has answered.
    judged: Latch,
    has_begun: Cell<bool>,
    output: OnceCell<Output>,
}

pub async fn run_batch(agent: Rc<Agent>, scope: RunScope) -> Result<Flow> {
    let batch = &Batch::new(&agent, &scope);
    let mut jobs = batch.slots.iter().map(|slot| -> Pending<'_, ()> { Box::pin(batch.run(slot)) });
    match concurrently(&mut jobs, agent.tool_rules.concurrency, &|_| {}).await {
        Ok(()) => Ok(batch.finish()),
        Err(error) => Err(batch.break_off(error)),
    }
}

impl<'a> Batch<'a> {
    #[inline(never)]
    fn new(agent: &'a Agent, scope: &'a RunScope) -> Self {
        let (tool_calls, iteration, offered) =
            (scope.read(LATEST_TOOL_CALLS), scope.read(ITERATION), scope.read(TOOL_SCHEMAS));
        let mut history = scope.read(HISTORY);
        let asked = Message::new(Role::Assistant, scope.read(LATEST_CONTENT), Some(scope.stage()));
        history.push(Rc::new(Message {
            tool_calls: tool_calls.clone(),
            thinking_blocks: scope.read(THINKING_BLOCKS),
            ..asked
        }));
        let (history, slots) = (RefCell::new(history), Vec::with_capacity(tool_calls.len()));
        let mut batch = Self { agent, scope, iteration, slots, history, answered: Cell::new(0) };
        for (call, position) in tool_calls.iter().zip(0..) {
            let tool = offered.iter().find(|tool| *tool.name() == call.name);
            let earlier_calls =
                if agent.extras.permissions().is_some() { batch.join_sequence(&call) } else { List::default() };
            let (halt, stale, judged, has_begun, output) = Default::default();
            batch.slots.push(Slot { call, position, tool, earlier_calls, halt, stale, judged, has_begun, output });
        }
        batch
    }

    /// An effect whose outcome holds only for this tool with these arguments.
    #[inline(never)]
    fn effect(&self, kind: &'static str, slot: &Slot, call: &ToolCall) -> Effect {
        Effect::new(
            kind,
            self.iteration,
            slot.position,
            object! { "name": call.name.to_name(), "args": call.stored_args() },
        )
    }

    /// Adds to the conversation each result whose turn has come.
    fn answer_in_order(&self) {
        while let Some(slot) = self.slots.get(self.answered.get())
            && let Some(output) = slot.output.get()
        {
            self.history.borrow_mut().push(result_of(&slot.call, output.told(), self.scope));
            self.answered.update(|answered| answered + 1);
        }
    }

    #[inline(never)]
    fn finish(&self) -> Flow {
        let result = |Slot { call, output, .. }: &Slot| {
            let (name, id, output) = (call.name.to_name(), call.id.to_name(), output.get()?);
            Some(object! { "toolName": name, "result": output.shown(), "toolCallId": id, "status": output.status })
        };
        let results: Vec<Value> = self.slots.iter().filter_map(result).collect();
        if let Some(last) = results.last() {
            self.scope
                .write(LAST_TOOL_RESULT, object! { "toolName": last.get("toolName"), "result": last.get("result") });
        }
        self.scope.write(TOOL_RESULTS, Value::from(results));
        if let Some(steps) = if_full_build(self.scope.held::<Steps>()) {
            let ended = self.slots.iter().filter_map(|slot| Some((&*slot.call, slot.output.get()?)));
            steps.note(
                self.scope,
                &ended.map(|(call, output)| (call, output.told(), output.is_error)).collect::<Vec<_>>(),
            );
        }
        next_iteration(self.scope, self.history.take(), self.slots.len());
        Flow::Next
    }

    /// Gives each open call a result, so that the conversation can be continued as it stands.
    #[cold]
    fn close_open_calls(&self, is_paused: bool) {
        for slot in &self.slots {
            slot.output.get_or_init(|| {
                Output::text(Text::from(match (slot.has_begun.get(), is_paused) {
                    (false, _) => "[not run: the run ended first]",
                    (true, true) => "[no result: the call was waiting for a person, who did not answer]",
                    (true, false) => {
                        "[no result: the run ended during this call, which may or may not have taken effect]"
                    }
                }))
            });
        }
        self.answer_in_order();
    }

    #[cold]
    fn break_off(&self, error: Error) -> Error {
        self.close_open_calls(error.is_pause());
        self.scope.write(HISTORY, self.history.take());
        error
    }
}
