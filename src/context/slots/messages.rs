//! The messages slot: one piece for each message of the conversation.

use super::{report, write_pieces};
use crate::adapters::RunScope;
use crate::context::keys::{HISTORY, ITERATION, MESSAGE_PIECES};
use crate::context::{Piece, Plan};
use crate::engine::{Flow, Result};
use crate::events::payloads::ContextSlot;

pub fn compose(plan: &Plan, scope: &RunScope) -> Result<Flow> {
    let before = scope.read(MESSAGE_PIECES);
    let mut pieces = before.clone();
    for message in scope.read(HISTORY).iter_from(before.len()) {
        pieces.push(Piece::message(message, pieces.len()));
    }
    write_pieces(scope, MESSAGE_PIECES, &before, &pieces);
    report::slot(scope, plan, ContextSlot::Messages, scope.read(ITERATION), &pieces);
    Ok(Flow::Next)
}
