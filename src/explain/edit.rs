//! Taking a piece out of a request, or changing it, so that the request stays valid.

use std::rc::Rc;

use crate::adapters::model::Message;
use crate::adapters::{Tool, ToolDefinition};
use crate::context::{Body, Piece, Pieces, Prompt};
use crate::engine::{Text, Value};
use crate::events::payloads::Role;

/// Every call needs its result, so a result that is taken out leaves this.
const NO_RESULT: &str = "[no information]";

/// What stays of a piece that is taken out, if anything must.
pub fn removed(piece: &Piece) -> Option<Rc<Piece>> {
    let message = piece.as_message()?;
    match message.role {
        Role::Tool => Some(replaced(piece, NO_RESULT.into())),
        _ if message.tool_calls.is_empty() => None,
        _ => Some(replaced(piece, Text::default())),
    }
}

pub fn replaced(piece: &Piece, text: Text) -> Rc<Piece> {
    match &piece.body {
        Body::Prompt => piece.with_content(text, Body::Prompt),
        Body::Message { message, position } => {
            // Reasoning can repeat what was taken out. The provider would refuse it edited, if it is signed.
            let reasoning =
                if has_signed_reasoning(message) { message.thinking_blocks.clone() } else { blank_reasoning(message) };
            piece.with_content(
                text.clone(),
                Body::Message { message: message.with_content(text, reasoning), position: *position },
            )
        }
        Body::Tool { tool, is_from_provider } => {
            let label = [tool.name(), ": "].concat();
            let description = Text::copy(text.strip_prefix(&label).unwrap_or(&text));
            let text = [label.as_str(), &description].concat().into();
            piece.with_content(
                text,
                Body::Tool {
                    tool: Tool::detached(ToolDefinition { description, ..tool.definition.clone() }),
                    is_from_provider: *is_from_provider,
                },
            )
        }
    }
}

/// A message that a window removed, as plain text, since it comes back without its call or its results.
pub fn standing_alone(piece: &Rc<Piece>) -> Rc<Piece> {
    let Some(message) = piece.as_message().filter(|_| piece.is_evicted) else { return piece.clone() };
    let speaker = message.answers.as_ref().map_or(message.role.word(), |call| &call.name);
    let text = Text::from(format!("[earlier, from {speaker}] {}", piece.text));
    let message = Rc::new(Message::new(Role::User, text.clone(), None));
    piece.with_content(text, Body::Message { message, position: None })
}

pub fn has_signed_reasoning(message: &Message) -> bool {
    let is_signed = |block: &Value| {
        block.get("signature").is_some()
            || block.get("providerMeta").entries().any(|(_, meta)| meta.get("details").is_some())
    };
    message.thinking_blocks.items().iter().any(is_signed)
}

/// Some providers want the field back in a tool loop, even empty.
fn blank_reasoning(message: &Message) -> Value {
    let wanted_back = message.thinking_blocks.items().iter().filter(|block| block.get("providerMeta").is_some());
    let blanked: Vec<Value> = wanted_back.map(|block| block.with("content", Text::default().into())).collect();
    (!blanked.is_empty()).then_some(blanked).into()
}

/// Whether taking it out would change the request at all.
pub fn is_removable(piece: &Piece) -> bool {
    let has_plain_reasoning =
        |message: &Rc<Message>| message.thinking_blocks.is_some() && !has_signed_reasoning(message);
    !piece.text.is_empty() || piece.as_message().is_some_and(has_plain_reasoning)
}

/// The prompt in which each piece is what `change` makes of it.
pub fn edited(prompt: &Prompt, change: &mut dyn FnMut(Rc<Piece>) -> Option<Rc<Piece>>) -> Prompt {
    let mut edit = |pieces: &Pieces| pieces.replaced_by(pieces.iter().filter_map(&mut *change).collect(), Rc::ptr_eq);
    Prompt {
        system: edit(&prompt.system),
        messages: edit(&prompt.messages),
        tools: edit(&prompt.tools),
        ..prompt.clone()
    }
}
