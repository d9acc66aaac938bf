//! The stage that puts injected messages into the conversation, where they then stay.

use std::cell::RefCell;
use std::rc::Rc;

use super::keys::{ACTIVE, HISTORY, ITERATION};
use super::{MessageDefinition, Plan};
use crate::adapters::RunScope;
use crate::adapters::model::{InjectedBy, Message, Messages};
use crate::engine::{Flow, Result};
use crate::events::payloads::Role;

/// The injected messages among those that were scanned.
#[derive(Default)]
struct Delivered {
    scanned: Messages,
    messages: Vec<Rc<Message>>,
}

pub fn deliver(_: &Plan, scope: &RunScope) -> Result<Flow> {
    let mut history = scope.read(HISTORY);
    let iteration = scope.read(ITERATION);
    let active = scope.read(ACTIVE);
    let delivered = scope.local::<RefCell<Delivered>>();
    for injection in active.iter() {
        let definition = &injection.definition;
        for MessageDefinition { role, content } in &definition.messages {
            let mut delivered = delivered.borrow_mut();
            if !history.prefix(delivered.scanned.len()).is(&delivered.scanned) {
                *delivered = Delivered::default();
            }
            let scanned = std::mem::replace(&mut delivered.scanned, history.clone()).len();
            delivered.messages.extend(history.iter_from(scanned).filter(|message| message.injected_by.is_some()));
            let is_this = |message: &Rc<Message>| {
                let is_own = message.injected_by.as_ref().is_some_and(|by| by.injection_id.0 == definition.id);
                is_own && message.role == *role && message.content == *content
            };
            if delivered.messages.iter().any(is_this) || !may_follow(history.last(), *role) {
                continue;
            }
            let injected_by = Some(InjectedBy {
                injection_id: definition.id.to_name(),
                flavor: definition.flavor,
                reason: definition.description.clone(),
                iteration,
            });
            history.push(Rc::new(Message { injected_by, ..Message::new(*role, content.clone(), Some(scope.stage())) }));
        }
    }
    scope.write(HISTORY, history);
    Ok(Flow::Next)
}

/// Vendors refuse two turns in a row from one side, and anything between a call and its result.
fn may_follow(last: Option<Rc<Message>>, role: Role) -> bool {
    last.is_none_or(|last| {
        let side = if last.role == Role::Tool { Role::User } else { last.role };
        last.tool_calls.is_empty() && side != role
    })
}
