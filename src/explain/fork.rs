//! Where a fork leaves its recording, and what it changes in the context from there on.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{edited, removed, replaced};
use super::recorded::{Recorded, is_question};
use crate::context::{Piece, Prompt};
use crate::engine::{EffectKey, Result, Text};

definitions! {
    ForkDefinition { call: Option<usize>, without: Vec<Text>, replace: Vec<(Text, Text)>, has_live_tools: bool }
}

pub(super) struct Fork {
    pub call: usize,
    pub key: EffectKey,
    pub place: usize,
    /// The new text of each piece by id, or `None` to take it out.
    pub edits: FxHashMap<Text, Option<Text>>,
    pub has_live_tools: bool,
    /// The paths on which a model was asked afresh, after which their recorded calls mean nothing.
    pub live_paths: RefCell<FxHashSet<Text>>,
}

impl Fork {
    pub fn new(recorded: &Recorded, definition: ForkDefinition) -> Result<Self> {
        let call = recorded.call(definition.call)?;
        let pieces = call.pieces();
        let mut edits = FxHashMap::default();
        let removals = definition.without.into_iter().map(|id| (id, None));
        for (id, text) in removals.chain(definition.replace.into_iter().map(|(id, text)| (id, Some(text)))) {
            let number = call.number;
            // An injection's own id will do, where only one piece has it.
            let mut from_source = pieces.iter().filter(|piece| piece.source_id.as_ref() == Some(&id));
            let by_source = from_source.next().filter(|_| from_source.next().is_none());
            let piece = pieces.iter().find(|piece| piece.id() == id).or(by_source).ok_or_else(|| {
                error!(
                    "ERR_INVALID_ARGUMENT",
                    "Call {number} has no piece '{id}'. contextAt(recording, {number}) lists its pieces and their ids."
                )
            })?;
            if text.is_none() && is_question(piece) && piece.id() == "message:0" {
                return Err(error!(
                    "ERR_INVALID_ARGUMENT",
                    "'{id}' is the user's question. It can be replaced, but not taken out."
                ));
            }
            if edits.insert(piece.id(), text).is_some() {
                return Err(error!(
                    "ERR_INVALID_ARGUMENT",
                    "The piece '{id}' is named twice in `without` and `replace`."
                ));
            }
        }
        let (key, place) = (call.key.clone(), recorded.entry(&call.key).map_or(0, |(place, _)| place));
        Ok(Self {
            call: call.number,
            key,
            place,
            edits,
            has_live_tools: definition.has_live_tools,
            live_paths: RefCell::default(),
        })
    }

    pub fn edit(&self, prompt: &Prompt) -> Prompt {
        let mut withheld: Vec<Rc<Piece>> = prompt.withheld.iter().collect();
        let prompt = edited(prompt, &mut |piece| match self.edits.get(&piece.id()) {
            None => Some(piece),
            Some(Some(text)) if !text.is_empty() => {
                Some(replaced(&piece, text.clone()).because("replaced in this fork".into()))
            }
            Some(_) => {
                withheld.push(piece.because("taken out in this fork".into()));
                removed(&piece)
            }
        });
        Prompt { withheld: withheld.into(), ..prompt }
    }
}
