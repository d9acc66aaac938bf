//! The conversation that a turn starts from, and the one that it leaves.

use std::rc::Rc;

use super::keys::{FINAL_CONTENT, FOLDED};
use crate::adapters::RunScope;
use crate::adapters::model::{InjectedBy, Message, Messages, ToolCall};
use crate::context::keys::{HISTORY, ITERATION, USER_MESSAGE};
use crate::engine::{FromValue, Name, Result, State, Text, Value};
use crate::events::payloads::Role;

const UNANSWERED: &str = "[no result: the conversation was saved before this call ended]";

/// Writes the conversation that the run's input continues, and gives it.
pub fn restore(scope: &RunScope) -> Result<Messages> {
    let earlier = scope.input().get("earlier");
    if !earlier.is_some() {
        return Ok(Messages::default());
    }
    let history = read_history(earlier.get("history").items(), scope)?;
    scope.write(HISTORY, history.clone());
    if !earlier.get("folded").items().is_empty() {
        scope.write(FOLDED, earlier.get("folded").items().iter().cloned().collect());
    }
    Ok(history)
}

/// Whether the run asks again for an answer to the conversation as it stands.
pub fn is_retry(scope: &RunScope) -> bool {
    scope.input().get("earlier").get("isRetry").is_true()
}

/// Begins the first iteration, with `message` at the end of `history`.
pub fn open(scope: &RunScope, mut history: Messages, message: Text) {
    scope.write(USER_MESSAGE, message.clone());
    if !is_retry(scope) {
        let attachments = scope.input().get("attachments").clone();
        history.push(Rc::new(Message { attachments, ..Message::new(Role::User, message, Some(scope.stage())) }));
    }
    scope.write(HISTORY, history);
    scope.write(ITERATION, 1);
}

pub fn result_of(call: &Rc<ToolCall>, content: Text, scope: &RunScope) -> Rc<Message> {
    Rc::new(Message { answers: Some(call.clone()), ..Message::new(Role::Tool, content, Some(scope.stage())) })
}

/// Vendors refuse a call without its result, so one that lacks it gets a note.
fn read_history(stored: &[Value], scope: &RunScope) -> Result<Messages> {
    let mut history = Messages::default();
    let mut open_calls: Vec<Rc<ToolCall>> = Vec::new();
    let close = |history: &mut Messages, open_calls: &[Rc<ToolCall>]| {
        open_calls.iter().for_each(|call| history.push(result_of(call, UNANSWERED.into(), scope)));
    };
    for (at, stored) in stored.iter().enumerate() {
        let malformed = |what: &str| error!("ERR_INVALID_ARGUMENT", "In the conversation, history[{at}] {what}.");
        let mut message =
            Message::from_value(stored).ok_or_else(|| malformed("needs a known `role` and a string `content`"))?;
        if let Some(answered) = &mut message.answers {
            let place = open_calls.iter().position(|call| call.id == answered.id);
            *answered = open_calls.remove(place.ok_or_else(|| malformed("is the result of no open tool call"))?);
        } else {
            close(&mut history, &open_calls);
            open_calls = message.tool_calls.iter().collect();
        }
        let (injected_by, written_by) = (injected_by(stored.get("injectedBy")), Some(scope.stage().clone()));
        history.push(Rc::new(Message { injected_by, written_by, ..message }));
    }
    close(&mut history, &open_calls);
    Ok(history)
}

fn injected_by(by: &Value) -> Option<InjectedBy> {
    Some(InjectedBy {
        injection_id: Name(by.field("injectionId")?),
        flavor: by.field("flavor")?,
        reason: Text::from_value(by.get("reason")),
        iteration: by.field("iteration")?,
    })
}

/// The part of an `AgentRunCheckpoint` that comes from the agent's state. `None` before there is a message.
pub fn so_far(state: &State, input: &Value) -> Option<Value> {
    let history = state.read(HISTORY);
    if history.is_empty() {
        let earlier = input.get("earlier").if_some()?;
        let message = input.get("message").if_some().filter(|_| earlier.get("isRetry").is_true());
        let began_with = object! { "message": message.unwrap_or("".into()) };
        return Some(
            earlier
                .with("isRetry", Value::Absent)
                .with("lastCompletedIteration", 0u32.into())
                .with("originalInput", began_with),
        );
    }
    let (answer, folded) = (state.read(FINAL_CONTENT).non_empty(), state.read(FOLDED));
    let completed = state.read(ITERATION).saturating_sub(u32::from(answer.is_none()));
    let answer = answer.map(|answer| Rc::new(Message::new(Role::Assistant, answer, None)));
    Some(object! {
        "history": Value::array(history.iter().chain(answer)),
        "lastCompletedIteration": completed,
        "originalInput": object! { "message": state.read(USER_MESSAGE) },
        "folded": (!folded.is_empty()).then(|| Value::array(folded.iter())),
    })
}
