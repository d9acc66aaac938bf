//! The messages slot: one piece for each message of the conversation.

use std::cell::RefCell;

use super::{report, write_pieces};
use crate::adapters::RunScope;
use crate::adapters::model::Messages;
use crate::context::keys::{HISTORY, ITERATION, MESSAGE_PIECES};
use crate::context::{Piece, Pieces, Plan};
use crate::engine::{Flow, Result};
use crate::events::payloads::ContextSlot;

/// The conversation that the slot was last composed from.
#[derive(Default)]
struct Listed(RefCell<Messages>);

pub fn compose(plan: &Plan, scope: &RunScope) -> Result<Flow> {
    let before = scope.read(MESSAGE_PIECES);
    let history = scope.read(HISTORY);
    let listed = scope.local::<Listed>().0.replace(history.clone());
    // A window puts another conversation in the place of the one that was listed.
    let mut pieces = if history.prefix(listed.len()).is(&listed) { before.clone() } else { Pieces::default() };
    for message in history.iter_from(pieces.len()) {
        pieces.push(Piece::message(message, pieces.len()));
    }
    write_pieces(scope, MESSAGE_PIECES, &before, &pieces);
    report::slot(scope, plan, ContextSlot::Messages, scope.read(ITERATION), &pieces);
    Ok(Flow::Next)
}
