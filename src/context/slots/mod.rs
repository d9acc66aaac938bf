//! The stages that compose the three slots.

mod discovery;
mod messages;
mod report;
mod system;
mod tools;

use std::rc::Rc;

use super::{Pieces, Plan, piece};
use crate::adapters::{Env, RunScope};
use crate::engine::{Action, Key, Node};

pub fn system_node(plan: &Rc<Plan>) -> Node<Env> {
    let compose = Action::immediate(plan, system::compose);
    let mut nodes = vec![Node::stage("compose", "Compose", "Joins the base prompt and the active injections", compose)];
    if plan.marks_cache {
        let mark = Action::awaited(plan, system::mark_cache);
        nodes.push(Node::stage("mark-cache", "Mark Cache", "Finds how much of the prompt may be cached", mark));
    }
    Node::inline("sf-system-prompt", "System Prompt", nodes)
}

pub fn messages_node(plan: &Rc<Plan>) -> Node<Env> {
    let compose =
        Node::stage("compose", "Compose", "Lists the conversation", Action::immediate(plan, messages::compose));
    Node::inline("sf-messages", "Messages", vec![compose])
}

pub fn tools_node(plan: &Rc<Plan>) -> Node<Env> {
    let discover = plan.tool_provider.as_ref().map(|_| {
        Node::stage(
            "discover",
            "Discover",
            "Asks the tool provider for its tools",
            Action::awaited(plan, discovery::discover),
        )
    });
    let compose =
        Node::stage("compose", "Compose", "Chooses the tools to offer", Action::immediate(plan, tools::compose));
    Node::inline("sf-tools", "Tools", discover.into_iter().chain([compose]).collect())
}

/// Writes a slot, unless it is as it was.
fn write_pieces(scope: &RunScope, key: Key<Pieces>, before: &Pieces, now: &Pieces) {
    if !before.is(now) {
        scope.write_value(key.name.into(), piece::announcements(now).into());
    }
}
