//! Where a fork leaves its recording, and what it changes in the context from there on.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{edited, removed, replaced};
use super::recorded::{Recorded, is_question};
use crate::context::{Piece, Pieces, Prompt};
use crate::engine::{EffectKey, Result, Text, Value};
use crate::events::REDACTED;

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
    last_conversation: RefCell<Conversation>,
    /// The places in the journal by the fingerprint of their request. Under `None` are those with a masked one.
    by_request: FxHashMap<Option<u64>, Vec<usize>>,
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
        let mut by_request = FxHashMap::<_, Vec<_>>::default();
        for (place, entry) in recorded.entries.iter().enumerate().filter(|(_, entry)| entry.key.kind != "model") {
            let is_masked = entry.request.to_json().contains(REDACTED);
            by_request.entry((!is_masked).then(|| entry.request.fingerprint())).or_default().push(place);
        }
        Ok(Self {
            by_request,
            call: call.number,
            key,
            place,
            edits,
            has_live_tools: definition.has_live_tools,
            live_paths: RefCell::default(),
            last_conversation: RefCell::default(),
        })
    }

    /// The places of the recorded effects whose request may be this one.
    pub fn places_like(&self, request: &Value) -> impl Iterator<Item = usize> {
        [Some(request.fingerprint()), None].into_iter().filter_map(|key| self.by_request.get(&key)).flatten().copied()
    }

    pub fn edit(&self, prompt: &Prompt) -> Prompt {
        let mut withheld: Vec<Rc<Piece>> = prompt.withheld.iter().collect();
        let others = Prompt { messages: Pieces::default(), ..prompt.clone() };
        let others = edited(&others, &mut |piece| self.edit_piece(piece, &mut withheld));

        let mut last = self.last_conversation.borrow_mut();
        if !prompt.messages.continues(&last.given) {
            *last = Conversation::default();
        }
        for piece in prompt.messages.iter_from(last.given.len()) {
            if let Some(kept) = self.edit_piece(piece, &mut last.taken_out) {
                last.edited.push(kept);
            }
        }
        last.given = prompt.messages.clone();
        withheld.extend(last.taken_out.iter().cloned());
        Prompt { messages: last.edited.clone(), withheld: withheld.into(), ..others }
    }

    fn edit_piece(&self, piece: Rc<Piece>, taken_out: &mut Vec<Rc<Piece>>) -> Option<Rc<Piece>> {
        match self.edits.get(&piece.id()) {
            None => Some(piece),
            Some(Some(text)) if !text.is_empty() => {
                Some(replaced(&piece, text.clone()).because("replaced in this fork".into()))
            }
            Some(_) => {
                taken_out.push(piece.because("taken out in this fork".into()));
                removed(&piece)
            }
        }
    }
}

/// A conversation mostly grows, so only what is new in it is edited.
#[derive(Default)]
struct Conversation {
    given: Pieces,
    edited: Pieces,
    taken_out: Vec<Rc<Piece>>,
}
