//! A piece of a model request, which knows where it came from and why it is there.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::adapters::Tool;
use crate::adapters::model::Message;
use crate::engine::{Derived, List, Name, Text, Value, if_full_build, utf16_len};
use crate::events::payloads::{ContextInjected, ContextSlot, ContextSource, Role};
use crate::memory::Ranking;

pub type Pieces = List<Rc<Piece>>;

#[derive(Clone)]
pub struct Piece {
    pub source: ContextSource,
    /// The injection's id, the tool's name, or the id of the call that a result answers.
    pub source_id: Option<Text>,
    pub text: Text,
    /// Why it is in the request, or why it was left out.
    pub reason: Value,
    /// The kind of trigger, for a piece of an injection.
    pub trigger: Option<&'static str>,
    /// For a piece that a search found.
    pub ranking: Option<Rc<Ranking>>,
    pub body: Body,
    /// A window removed this message. Its position then counts the evicted ones.
    pub is_evicted: bool,
    chars: OnceCell<usize>,
    fingerprint: OnceCell<u64>,
}

#[derive(Clone)]
pub enum Body {
    Prompt,
    /// `position` is absent for a message that has not entered the conversation.
    Message {
        message: Rc<Message>,
        position: Option<usize>,
    },
    Tool {
        tool: Rc<Tool>,
        is_from_provider: bool,
    },
}

impl Piece {
    pub fn new(source: ContextSource, source_id: Option<Text>, text: Text, reason: Value, body: Body) -> Self {
        let (trigger, ranking, chars, fingerprint) = Default::default();
        Self { source, source_id, text, reason, trigger, ranking, body, is_evicted: false, chars, fingerprint }
    }

    pub fn base_prompt(text: Text) -> Rc<Self> {
        Rc::new(Self::new(ContextSource::Base, None, text, "the base prompt".into(), Body::Prompt))
    }

    pub fn message(message: Rc<Message>, position: usize) -> Rc<Self> {
        let (source, source_id, reason) = match (&message.injected_by, message.role) {
            (Some(by), _) => {
                let reason = by.reason.as_ref().map_or("delivered by an injection".into(), Value::from);
                (by.flavor, Some(by.injection_id.0.clone()), reason)
            }
            (None, Role::User) => (ContextSource::User, None, "a user message".into()),
            (None, Role::Assistant) => (ContextSource::Assistant, None, "an earlier reply".into()),
            (None, Role::System) => (ContextSource::Base, None, "a system message".into()),
            (None, Role::Tool) => (
                ContextSource::ToolResult,
                message.answers.as_ref().map(|call| call.id.clone()),
                "a tool result".into(),
            ),
        };
        let text = message.content.clone();
        Rc::new(Self::new(source, source_id, text, reason, Body::Message { message, position: Some(position) }))
    }

    pub fn tool(tool: Rc<Tool>, is_from_provider: bool) -> Self {
        let reason = if is_from_provider { "listed by the tool provider" } else { "registered on the agent" };
        let (name, text) = (tool.name().clone(), format!("{}: {}", tool.name(), tool.definition.description));
        Self::new(
            ContextSource::Registry,
            Some(name),
            text.into(),
            reason.into(),
            Body::Tool { tool, is_from_provider },
        )
    }

    /// The same content with another reason, as when it is left out.
    pub fn because(&self, reason: Value) -> Rc<Self> {
        Rc::new(Self { reason, fingerprint: OnceCell::new(), ..self.clone() })
    }

    /// Whether a piece of the system prompt can stand for another.
    pub(super) fn says_the_same(a: &Rc<Self>, b: &Rc<Self>) -> bool {
        Rc::ptr_eq(a, b) || (a.source_id == b.source_id && a.text == b.text && a.reason == b.reason)
    }

    pub fn slot(&self) -> ContextSlot {
        match self.body {
            Body::Prompt => ContextSlot::SystemPrompt,
            Body::Message { .. } => ContextSlot::Messages,
            Body::Tool { .. } => ContextSlot::Tools,
        }
    }

    /// Names the piece within a request, and in the same way in every run.
    pub fn id(&self) -> Text {
        let source_id = self.source_id.as_deref().unwrap_or_default();
        match &self.body {
            Body::Prompt if self.source == ContextSource::Base => "base".into(),
            Body::Prompt if self.trigger.is_none() && source_id.starts_with("memory:") => Text::copy(source_id),
            Body::Prompt => [self.source.word(), ":", source_id].concat().into(),
            Body::Message { position: Some(position), .. } if self.is_evicted => format!("evicted:{position}").into(),
            Body::Message { position: Some(position), .. } => format!("message:{position}").into(),
            Body::Message { position: None, .. } => ["message:", source_id].concat().into(),
            Body::Tool { tool, .. } => ["tool:", tool.name()].concat().into(),
        }
    }

    /// The same piece with other content.
    pub fn with_content(&self, text: Text, body: Body) -> Rc<Self> {
        Rc::new(Self {
            trigger: self.trigger,
            ..Self::new(self.source, self.source_id.clone(), text, self.reason.clone(), body)
        })
    }

    pub fn as_message(&self) -> Option<&Rc<Message>> {
        match &self.body {
            Body::Message { message, .. } => Some(message),
            _ => None,
        }
    }

    pub fn as_tool(&self) -> Option<&Rc<Tool>> {
        match &self.body {
            Body::Tool { tool, .. } => Some(tool),
            _ => None,
        }
    }

    pub fn chars(&self) -> usize {
        *self.chars.get_or_init(|| utf16_len(&self.text))
    }

    /// Equal for pieces that would be announced alike.
    pub fn fingerprint(&self) -> u64 {
        *self.fingerprint.get_or_init(|| {
            let (label, _) = self.hashed();
            Value::from(vec![label.into(), (&self.text).into(), self.source_id.clone().into(), self.reason.clone()])
                .fingerprint()
        })
    }

    /// `position` is a tool's place in its list.
    pub fn announcement(&self, position: usize, as_recency: Option<&'static str>) -> Value {
        let (as_role, position) = match &self.body {
            Body::Prompt => (None, None),
            Body::Message { message, position } => (Some(message.role), *position),
            Body::Tool { .. } => (None, Some(position)),
        };
        let ((label, text), ranking) = (self.hashed(), if_full_build(self.ranking.as_deref()));
        ContextInjected {
            slot: self.slot(),
            source: self.source,
            source_id: self.source_id.clone().map(Name),
            content_summary: Derived::Summary(self.text.clone()).into(),
            content_hash: Derived::Hash { label: label.into(), text }.into(),
            raw_content: Some(self.text.clone()),
            reason: self.reason.clone(),
            as_role,
            as_recency,
            position,
            retrieval_score: ranking.map(|ranking| ranking.score),
            rank_position: ranking.map(|ranking| ranking.rank),
            threshold: ranking.and_then(|ranking| ranking.threshold),
        }
        .into()
    }

    /// What `contentHash` is the hash of: a label, and then a text.
    fn hashed(&self) -> (String, Text) {
        let (flavor, id) = (self.source.word(), self.source_id.as_deref().unwrap_or_default());
        match &self.body {
            Body::Prompt if self.source == ContextSource::Base => ("sp:".into(), self.text.clone()),
            Body::Prompt => (format!("sp:{flavor}:{id}:"), self.text.clone()),
            Body::Message { message, position } => {
                (format!("{}:{}:", message.role.word(), position.unwrap_or_default()), self.text.clone())
            }
            Body::Tool { is_from_provider: true, .. } => (format!("tool:provider:{id}"), Text::default()),
            Body::Tool { tool, .. } if self.source == ContextSource::Registry => {
                (format!("tool:{id}:"), tool.definition.description.clone())
            }
            Body::Tool { tool, .. } => (format!("tool:{flavor}:{id}:{}", tool.name()), Text::default()),
        }
    }
}

/// In state, a slot shows as the announcements of its pieces.
#[inline(never)]
pub(super) fn announcements(pieces: &Pieces) -> crate::engine::Seq {
    pieces.view(|piece, position| piece.announcement(position, None))
}
