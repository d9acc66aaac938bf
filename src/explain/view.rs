//! What a model saw in one call, and what it did not.

use std::rc::Rc;

use super::recorded::{Recorded, RecordedCall};
use crate::context::Piece;
use crate::engine::{Result, Text, Value};
use crate::events::REDACTED;
use crate::events::payloads::{ContextSlot, ContextSource, Role};

records! {
    /// A piece of a model's context.
    #[derive(Clone)]
    #[cfg_attr(feature = "typescript", ts(rename = "Piece"))]
    ContextPiece {
        /// `base`, `<source>:<injection id>`, `memory:<memory id>#<entry id>`, `message:<position>` or `tool:<name>`.
        id: Text,
        slot: ContextSlot,
        source: ContextSource,
        /// The injection's id, the tool's name, or the id of the call that a result answers.
        source_id: Option<Text>,
        text: Text,
        /// Why it was let in, or why it was left out.
        reason: Value => "string",
        trigger: Option<&'static str> => optional "'always' | 'rule' | 'on-tool-return' | 'llm-activated'",
        role: Option<Role>,
        /// For a tool result: the tool that gave it.
        tool_name: Option<Text>,
        /// The stage that put it there. For a piece that was left out, the model call's.
        runtime_stage_id: Text,
        /// Redaction changed it, so it is not quite what the model saw.
        masked: Option<bool>,
        /// From `backtrack`: the sentences of it that matter.
        sentences: Option<Vec<Sentence>>,
    }

    /// A part of a piece's text. `start` and `end` index it as JavaScript does.
    #[derive(Clone)]
    Sentence { text: Text, start: usize, end: usize }

    /// One model call of a recorded run.
    CallContext {
        call: usize,
        runtime_stage_id: Text,
        /// In the order of the request: system prompt, messages, tools.
        pieces: Vec<ContextPiece>,
        left_out: Vec<ContextPiece>,
        request: Value,
        /// Absent if the call failed or had not ended.
        reply: Option<Value> => optional "LLMResponse",
    }

    /// A model call in brief.
    CallSummary {
        call: usize,
        /// The steps and branches that lead to its agent. Empty at the top.
        path: Text,
        iteration: u32,
        model: Text,
        pieces: usize,
        reply: Option<Value> => optional "LLMResponse",
    }
}

pub fn is_masked(piece: &Piece) -> bool {
    let has_masked_call = || {
        piece
            .as_message()
            .is_some_and(|message| message.tool_calls.iter().any(|call| call.args_json.contains(REDACTED)))
    };
    piece.text.contains(REDACTED) || has_masked_call()
}

pub fn show(piece: &Piece, runtime_stage_id: Text) -> ContextPiece {
    let message = piece.as_message();
    ContextPiece {
        id: piece.id(),
        slot: piece.slot(),
        source: piece.source,
        source_id: piece.source_id.clone(),
        text: piece.text.clone(),
        reason: piece.reason.clone(),
        trigger: piece.trigger,
        role: message.map(|message| message.role),
        tool_name: message.and_then(|message| Some(message.answers.as_ref()?.name.clone())),
        runtime_stage_id,
        masked: is_masked(piece).then_some(true),
        sentences: None,
    }
}

impl Recorded {
    pub fn show(&self, piece: &Rc<Piece>, call: &RecordedCall) -> ContextPiece {
        show(piece, self.stage_of(piece, call))
    }

    pub fn masked_pieces(&self, call: &RecordedCall) -> Vec<ContextPiece> {
        call.pieces().iter().filter(|piece| is_masked(piece)).map(|piece| self.show(piece, call)).collect()
    }
}

pub fn context_at(recorded: &Recorded, number: Option<usize>) -> Result<CallContext> {
    let call = recorded.call(number)?;
    Ok(CallContext {
        call: call.number,
        runtime_stage_id: call.stage.clone(),
        pieces: call.pieces().iter().map(|piece| recorded.show(piece, call)).collect(),
        left_out: call.left_out().iter().map(|piece| show(piece, call.stage.clone())).collect(),
        request: call.request(&call.prompt).to_host(),
        reply: call.reply.clone().map(Value::from),
    })
}

pub fn calls(recorded: &Recorded) -> Value {
    Value::array(recorded.calls.iter().map(|call| CallSummary {
        call: call.number,
        path: call.key.path.clone(),
        iteration: call.key.iteration,
        model: call.settings.get("model").text(),
        pieces: call.prompt.system.len() + call.prompt.messages.len() + call.prompt.tools.len(),
        reply: call.reply.clone().map(Value::from),
    }))
}
