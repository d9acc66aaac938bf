//! The tools that every request of a run offers.

use std::rc::Rc;

use super::skills::{READ_SKILL, read_skill_tool};
use super::{Injection, Piece, Pieces};
use crate::adapters::model::Tools;
use crate::engine::Text;

pub struct FixedTools {
    pub pieces: Pieces,
    pub tools: Tools,
}

impl FixedTools {
    pub fn new(pieces: Pieces) -> Self {
        Self { tools: pieces.iter().filter_map(|piece| piece.as_tool().cloned()).collect(), pieces }
    }

    /// The same tools, with a `read_skill` that describes only some of the skills.
    pub fn listing_only(&self, skills: &[Rc<Injection>], is_listed: &dyn Fn(&Text) -> bool) -> Self {
        let narrowed = |piece: Rc<Piece>| match piece.as_tool() {
            Some(tool) if *tool.name() == READ_SKILL => Rc::new(Piece::tool(read_skill_tool(skills, is_listed), false)),
            _ => piece,
        };
        Self::new(self.pieces.iter().map(narrowed).collect())
    }
}
