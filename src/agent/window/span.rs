//! Choosing the messages that a window removes. A call and its results always stay or go together.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::adapters::model::Message;
use crate::engine::Text;
use crate::events::payloads::Role;

pub struct Protection<'a> {
    pub recent_turns: usize,
    /// How many older turns stay because they hold a tool's latest result.
    pub latest_results: usize,
    /// The user's request.
    pub request: Option<&'a Rc<Message>>,
    pub is_notice: fn(&Message) -> bool,
    /// The first message and the length of each stretch whose summary was no shorter.
    pub incompressible: &'a [(Rc<Message>, usize)],
}

/// A turn is a message with the tool results that follow it.
struct Turn<'a> {
    start: usize,
    messages: &'a [Rc<Message>],
    is_protected: bool,
}

/// The oldest stretch of turns that may go, unless it is nothing but an earlier notice.
pub fn oldest_removable(history: &[Rc<Message>], protection: &Protection<'_>) -> Option<Range<usize>> {
    let mut turns: Vec<Turn<'_>> = Vec::new();
    for messages in history.chunk_by(|_, next| next.role == Role::Tool) {
        let start = turns.last().map_or(0, |last| last.start + last.messages.len());
        let is_kept = |message: &Rc<Message>| {
            message.role == Role::System || protection.request.is_some_and(|request| Rc::ptr_eq(request, message))
        };
        turns.push(Turn { start, messages, is_protected: messages.first().is_some_and(is_kept) });
    }
    let (mut answered, mut spare) = (FxHashSet::<Text>::default(), protection.latest_results);
    for (age, turn) in turns.iter_mut().rev().enumerate() {
        let tools_before = answered.len();
        answered.extend(turn.messages.iter().filter_map(|message| Some(message.answers.as_ref()?.name.clone())));
        if age < protection.recent_turns {
            turn.is_protected = true;
        } else if answered.len() > tools_before && spare > 0 {
            (turn.is_protected, spare) = (true, spare - 1);
        }
    }
    let has_content = |turn: &Turn<'_>| turn.messages.iter().any(|message| !(protection.is_notice)(message));
    let range_of = |stretch: &[Turn<'_>]| {
        Some(stretch.first()?.start..stretch.last().map(|last| last.start + last.messages.len())?)
    };
    let was_tried = |range: &Range<usize>| {
        let is_first = |first| history.get(range.start).is_some_and(|message| Rc::ptr_eq(message, first));
        protection.incompressible.iter().any(|(first, length)| is_first(first) && *length == range.len())
    };
    let stretches = turns.split(|turn| turn.is_protected).filter(|stretch| stretch.iter().any(has_content));
    stretches.filter_map(range_of).find(|range| !was_tried(range))
}
