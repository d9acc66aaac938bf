//! The composed context of one model call.

use std::cell::RefCell;
use std::rc::Rc;

use super::keys::*;
use super::{Piece, Pieces, piece};
use crate::adapters::RunScope;
use crate::adapters::model::{Message, Request};
use crate::engine::{Derived, IS_FULL_BUILD, Text, Value};

/// What could have been in the request and is not. It explains a call, but shapes none, so it is not state.
#[derive(Default)]
pub(super) struct LeftOut {
    pub injections: RefCell<Pieces>,
    pub tools: RefCell<Pieces>,
    /// By the id of the memory.
    pub memories: RefCell<Vec<(Text, Pieces)>>,
    /// The injections' and the memories' together, as they were last asked for.
    inactive: RefCell<Pieces>,
    evicted: RefCell<Pieces>,
}

impl LeftOut {
    fn inactive(&self) -> Pieces {
        let (injections, memories) = (self.injections.borrow(), self.memories.borrow());
        if !IS_FULL_BUILD || memories.is_empty() {
            return injections.clone();
        }
        let all = injections.iter().chain(memories.iter().flat_map(|(_, pieces)| pieces.iter())).collect();
        let now = self.inactive.borrow().replaced_by(all, Rc::ptr_eq);
        self.inactive.replace(now.clone());
        now
    }
}

/// Notes a message that a window has taken out of the conversation.
pub fn note_evicted(scope: &RunScope, message: Rc<Message>, reason: Value) {
    let left_out = scope.local::<LeftOut>();
    let mut evicted = left_out.evicted.borrow_mut();
    let mut piece = Rc::unwrap_or_clone(Piece::message(message, evicted.len()));
    (piece.reason, piece.is_evicted) = (reason, true);
    evicted.push(Rc::new(piece));
}

/// A model request as an ordered list of pieces.
#[derive(Clone, Default)]
pub struct Prompt {
    pub system: Pieces,
    pub messages: Pieces,
    pub tools: Pieces,
    pub inactive: Pieces,
    pub withheld: Pieces,
    pub evicted: Pieces,
    /// The ids of the stages that composed the system prompt and the tools.
    pub system_by: Value,
    pub tools_by: Value,
}

/// The system prompt's text, joined once for as long as its pieces stay the same.
#[derive(Default)]
struct Joined(RefCell<(Pieces, Text)>);

impl Prompt {
    /// What the slots hold now, both as pieces and as the context of a request.
    pub fn read(scope: &RunScope) -> (Self, Request) {
        let left_out = scope.local::<LeftOut>();
        let prompt = Self {
            system: scope.read(SYSTEM_PIECES),
            messages: scope.read(MESSAGE_PIECES),
            tools: scope.read(TOOL_PIECES),
            inactive: left_out.inactive(),
            withheld: left_out.tools.borrow().clone(),
            evicted: left_out.evicted.borrow().clone(),
            system_by: scope.writer_of(SYSTEM_PIECES).map(Derived::StageId).into(),
            tools_by: scope.writer_of(TOOL_PIECES).map(Derived::StageId).into(),
        };
        let joined = scope.local::<Joined>();
        if !joined.0.borrow().0.is(&prompt.system) {
            joined.0.replace((prompt.system.clone(), join(&prompt.system)));
        }
        let system_prompt = joined.0.borrow().1.clone();
        let request = Request {
            system_prompt,
            messages: scope.read(HISTORY),
            tools: scope.read(TOOL_SCHEMAS),
            cache_markers: scope.read(CACHE_MARKERS),
            ..Request::default()
        };
        (prompt, request)
    }

    /// The prompt of a model request as the journal holds it.
    pub fn from_request(request: &Value) -> Self {
        let [system, messages, tools, inactive, withheld, evicted] =
            ["system", "messages", "tools", "inactive", "withheld", "evicted"]
                .map(|list| request.field(list).unwrap_or_default());
        Self {
            system,
            messages,
            tools,
            inactive,
            withheld,
            evicted,
            system_by: request.get("systemBy").clone(),
            tools_by: request.get("toolsBy").clone(),
        }
    }

    /// The context of the request that these pieces make.
    pub fn to_context(&self) -> Request {
        Request {
            system_prompt: join(&self.system),
            messages: self.messages.iter().filter_map(|piece| piece.as_message().cloned()).collect(),
            tools: self.tools.iter().filter_map(|piece| piece.as_tool().cloned()).collect(),
            ..Request::default()
        }
    }

    /// A model request as the journal holds it.
    pub fn to_request(&self, settings: Value) -> Value {
        let list = |pieces: &Pieces| (!pieces.is_empty()).then(|| piece::announcements(pieces));
        object! {
            "settings": settings,
            "system": list(&self.system),
            "messages": list(&self.messages),
            "tools": list(&self.tools),
            "inactive": list(&self.inactive),
            "withheld": list(&self.withheld),
            "evicted": list(&self.evicted),
            "systemBy": &self.system_by,
            "toolsBy": &self.tools_by,
        }
    }
}

fn join(system: &Pieces) -> Text {
    match system.get(0) {
        Some(only) if system.len() == 1 => only.text.clone(),
        _ => system.iter().map(|piece| piece.text.clone()).collect::<Vec<_>>().join("\n\n").into(),
    }
}
