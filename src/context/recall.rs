//! What memories recall enters the system prompt as pieces, after the injections.

use std::rc::Rc;

use super::keys::{ITERATION, USER_MESSAGE};
use super::prompt::LeftOut;
use super::{Body, Piece, Pieces, piece};
use crate::adapters::{Env, RunScope};
use crate::engine::{Action, Chart, Flow, FromValue, Kind, Node, Result, Text};
use crate::events::payloads::ContextSource;
use crate::memory::{Block, Memory};

pub fn recall_node(memory: &Rc<Memory>) -> Node<Env> {
    let stage =
        Node::stage("recall", "Recall", "Chooses what to recall from the store", Action::awaited(memory, recall));
    let (id, name) = (["sf-memory-read-", memory.id()].concat(), ["Read memory: ", memory.id()].concat());
    let subflow = Kind::Subflow(Rc::new(Chart { nodes: vec![stage] }), None);
    Node::new(id.into(), name.into(), memory.definition.description.clone(), subflow)
}

fn key_of(memory: &Memory) -> Text {
    ["memoryInjection_", memory.id()].concat().into()
}

/// What `memory` recalled when it was last read.
pub(super) fn recalled(memory: &Memory, scope: &RunScope) -> Pieces {
    Pieces::from_value(&scope.read_value(key_of(memory))).unwrap_or_default()
}

async fn recall(memory: Rc<Memory>, scope: RunScope) -> Result<Flow> {
    let recollection = memory.recall(&scope, scope.read(ITERATION), &scope.read(USER_MESSAGE)).await?;
    let source = if memory.definition.is_rag { ContextSource::Rag } else { ContextSource::Memory };
    let as_pieces = |blocks: Vec<Block>| -> Vec<_> {
        let piece = |Block { id, text, reason, ranking }| {
            let mut piece = Piece::new(source, Some(id), text, reason.into(), Body::Prompt);
            piece.ranking = ranking.map(Rc::new);
            Rc::new(piece)
        };
        blocks.into_iter().map(piece).collect()
    };
    let before = recalled(&memory, &scope);
    let shown = before.replaced_by(as_pieces(recollection.shown), Piece::says_the_same);
    if !shown.is(&before) || shown.is_empty() {
        scope.write_value(key_of(&memory), piece::announcements(&shown).into());
    }
    if recollection.evidence.is_some() {
        scope.write_value(["retrievalEvidence_", memory.id()].concat().into(), recollection.evidence);
    }
    let left_out = scope.local::<LeftOut>();
    let mut by_memory = left_out.memories.borrow_mut();
    match by_memory.iter_mut().find(|(id, _)| id == memory.id()) {
        Some((_, pieces)) => *pieces = pieces.replaced_by(as_pieces(recollection.left_out), Piece::says_the_same),
        None => by_memory.push((memory.id().clone(), as_pieces(recollection.left_out).into())),
    }
    Ok(Flow::Next)
}
