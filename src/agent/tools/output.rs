//! What a tool call gave, and the limits on its size.

use crate::adapters::{Answer, ResultCeiling, Thrown};
use crate::engine::{Derived, FromValue, HostSlot, Text, Value, utf16_len};
use crate::events::RunInfo;

/// The name under which the host reports a value that `JSON.stringify` refused.
const UNSERIALIZABLE: &str = "UnserializableValue";

#[derive(Clone, Default)]
pub struct Output {
    /// The result as text.
    pub content: Text,
    /// `content` is the JSON of the result, not the result itself.
    pub is_json: bool,
    pub is_error: bool,
    pub status: Option<&'static str>,
    /// Follows the content in what the model is told.
    pub note: &'static str,
    /// What the model is told in place of a result that middleware denied.
    pub withheld: Option<Text>,
    /// The tool has no result, and asks a person this.
    pub question: Option<Value>,
    /// Where the host keeps the very value that the tool returned.
    pub(super) slot: Option<HostSlot>,
}

impl Output {
    pub fn text(content: Text) -> Self {
        Self { content, ..Self::default() }
    }

    pub fn error(content: Text) -> Self {
        Self { is_error: true, ..Self::text(content) }
    }

    #[cold]
    pub fn unknown(tool: &str) -> Self {
        Self::error(format!("Unknown tool: {tool}").into())
    }

    pub fn of_value(result: &Value) -> Self {
        result
            .as_text()
            .cloned()
            .map_or_else(|| Self { is_json: true, ..Self::text(result.to_json().into()) }, Self::text)
    }

    /// The same, for use after the host may have let go of the value.
    pub fn detached(self) -> Self {
        Self { slot: None, ..self }
    }

    #[inline(never)]
    pub fn of(returned: Result<Answer, Thrown>) -> Self {
        match returned {
            Ok(Answer { text, is_json: false, .. }) => Self::text(text),
            Ok(Answer { text, slot, .. }) if text.is_empty() => {
                Self { slot: Some(slot), ..Self::text("[no result]".into()) }
            }
            Ok(Answer { text, slot, .. }) => Self { is_json: true, slot: Some(slot), ..Self::text(text) },
            Err(Thrown { question: Some(json), .. }) => {
                Self { question: Some(Derived::Json(json).resolve()), ..Self::default() }
            }
            Err(thrown) if thrown.name == UNSERIALIZABLE => {
                Self::text(format!("[unusable result: {}]", thrown.message).into())
            }
            Err(thrown) => Self::error(thrown.message.non_empty().unwrap_or(thrown.name)),
        }
    }

    /// The result as the model may see it.
    pub fn shown(&self) -> &Text {
        self.withheld.as_ref().unwrap_or(&self.content)
    }

    /// The content of the tool message.
    pub fn told(&self) -> Text {
        if self.note.is_empty() { self.shown().clone() } else { [&**self.shown(), self.note].concat().into() }
    }

    /// The result as a value, for `stream.tool_end`.
    pub fn result(&self) -> Value {
        let stand_in = if self.is_json { Derived::Json(self.content.clone()).into() } else { (&self.content).into() };
        match self.slot {
            Some(slot) => Derived::Hosted { slot, stand_in }.into(),
            None => stand_in,
        }
    }

    /// The size in characters, if it is over `limit`.
    pub fn size_over(&self, limit: usize) -> Option<usize> {
        (self.withheld.is_none() && self.content.len() > limit)
            .then(|| utf16_len(&self.content))
            .filter(|size| *size > limit)
    }

    /// A refusal in place of the result. It holds none of the data, so the model cannot mistake a part for the whole.
    #[inline(never)]
    pub fn refused(size: usize, ceiling: &ResultCeiling) -> Self {
        let by = ceiling.narrow_by.as_ref().map_or(String::new(), |keys| format!(" by {}", keys.join(", ")));
        let limit = ceiling.max_chars;
        let refusal = format!(
            "The result has {size} characters and the limit is {limit}, so none of it is shown. Narrow the call{by}."
        );
        Self { status: Some("invalid"), ..Self::text(refusal.into()) }
    }

    /// `{truncated, reason, head?}`, with as much of the head as lets the JSON fit in `limit`.
    #[inline(never)]
    pub fn truncated(&self, size: usize, limit: usize, run: &RunInfo) -> Self {
        let reason = Text::from(format!("{size} characters, over the limit of {limit}"));
        let wrap = |head: Option<Text>| object! { "truncated": true, "reason": &reason, "head": head }.to_json();
        let mut room = limit.saturating_sub(wrap(Some(Text::default())).len());
        let fits = |char: &char| {
            let cost = match char {
                '"' | '\\' | '\n' | '\r' | '\t' | '\u{8}' | '\u{c}' => 2,
                ..'\u{20}' => 6,
                other => other.len_utf16(),
            };
            room.checked_sub(cost).map(|left| room = left).is_some()
        };
        let head = Text::from(self.content.chars().take_while(fits).collect::<String>());
        run.note_cut(head.clone(), self.content.clone());
        Self { is_json: true, is_error: self.is_error, ..Self::text(wrap(head.non_empty()).into()) }
    }
}

/// As the journal holds it.
impl From<Output> for Value {
    fn from(output: Output) -> Self {
        object! { "content": output.content, "json": output.is_json.then_some(true), "error": output.is_error.then_some(true), "question": output.question }
    }
}

impl FromValue for Output {
    fn from_value(journalled: &Value) -> Option<Self> {
        let (is_json, is_error) = (journalled.get("json").is_true(), journalled.get("error").is_true());
        Some(Self {
            is_json,
            is_error,
            question: journalled.get("question").if_some(),
            ..Self::text(journalled.field("content")?)
        })
    }
}
