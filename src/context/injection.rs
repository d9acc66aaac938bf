//! An injection, as the user defined it and as a run uses it.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Body, Piece};
use crate::adapters::model::Message;
use crate::adapters::{Tool, ToolDefinition};
use crate::engine::{HostSlot, Text, Value};
use crate::events::payloads::{ContextSource, Role};

words! {
    /// Where a skill's body appears: in the system prompt, in the result of `read_skill`, or in both.
    SurfaceMode { Auto = "auto", SystemPrompt = "system-prompt", ToolOnly = "tool-only", Both = "both" }
}

choices! {
    #[cfg_attr(feature = "typescript", ts(rename = "TriggerDefinition"))]
    Trigger {
        Always,
        Rule(HostSlot),
        ToolName(Text),
        /// A `RegExp` for the name of a tool that has just returned.
        ToolPattern(HostSlot),
        LlmActivated,
        Unknown,
    }

    #[derive(Clone, Copy)]
    #[cfg_attr(feature = "typescript", ts(rename = "CachePolicyDefinition"))]
    CachePolicy {
        Cached,
        Never,
        /// Cached until this rule holds.
        Until(HostSlot),
    }
}

definitions! {
    MessageDefinition {
        role: Role,
        content: Text,
    }

    InjectionDefinition {
        id: Text,
        description: Option<Text>,
        flavor: ContextSource,
        trigger: Trigger,
        system_prompt: Text,
        templated: bool,
        messages: Vec<MessageDefinition>,
        tools: Vec<ToolDefinition>,
        surface_mode: SurfaceMode,
        /// A skill's tools are offered only while it is active.
        auto_activate: bool,
        cache: Option<CachePolicy>,
    }
}

pub struct Injection {
    pub definition: InjectionDefinition,
    /// Absent if it adds nothing to the system prompt.
    pub prompt: Option<Rc<Piece>>,
    pub tools: Vec<Rc<Piece>>,
    left_out: OnceCell<Vec<Rc<Piece>>>,
    shown: OnceCell<Value>,
}

impl Trigger {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Always => "always",
            Self::Rule(_) => "rule",
            Self::ToolName(_) | Self::ToolPattern(_) => "on-tool-return",
            Self::LlmActivated => "llm-activated",
            Self::Unknown => "unknown",
        }
    }

    pub fn reason(&self, is_active: bool) -> &'static str {
        match (self, is_active) {
            (Self::Rule(_), true) => "its rule holds",
            (Self::Rule(_), false) => "its rule does not hold",
            (Self::ToolName(_) | Self::ToolPattern(_), true) => "its tool has just returned",
            (Self::ToolName(_) | Self::ToolPattern(_), false) => "its tool has not just returned",
            (Self::LlmActivated, true) => "the model read this skill",
            (Self::LlmActivated, false) => "the model has not read this skill",
            (Self::Always | Self::Unknown, true) => "always on",
            (Self::Always | Self::Unknown, false) => "its trigger is of an unknown kind",
        }
    }
}

impl Injection {
    pub fn new(mut definition: InjectionDefinition) -> Rc<Self> {
        let tools = std::mem::take(&mut definition.tools);
        let (prompt, left_out, shown) = Default::default();
        let mut injection = Self { definition, prompt, tools: Vec::new(), left_out, shown };
        let text = injection.definition.system_prompt.clone();
        if !text.is_empty() && injection.definition.surface_mode != SurfaceMode::ToolOnly {
            injection.prompt = Some(injection.piece(text, Body::Prompt));
        }
        let as_piece = |tool| {
            let registered = Piece::tool(Tool::new(tool), false);
            match injection.gates_tools() {
                true => injection.piece(registered.text, registered.body),
                false => Rc::new(registered),
            }
        };
        injection.tools = tools.into_iter().map(as_piece).collect();
        Rc::new(injection)
    }

    pub fn id(&self) -> &Text {
        &self.definition.id
    }

    /// Whether the model can activate it with `read_skill`.
    pub fn is_readable(&self) -> bool {
        matches!(self.definition.trigger, Trigger::LlmActivated)
    }

    pub fn is_skill(&self) -> bool {
        self.definition.flavor == ContextSource::Skill
    }

    /// Whether its tools come and go with it. A skill's are otherwise offered from the start.
    pub fn gates_tools(&self) -> bool {
        !self.is_skill() || self.definition.auto_activate
    }

    pub fn cache_policy(&self) -> CachePolicy {
        let changes_often = self.definition.templated || self.definition.flavor == ContextSource::Instructions;
        self.definition.cache.unwrap_or(if changes_often { CachePolicy::Never } else { CachePolicy::Cached })
    }

    pub fn piece(&self, text: Text, body: Body) -> Rc<Piece> {
        let InjectionDefinition { id, description, flavor, trigger, .. } = &self.definition;
        let reason = description.as_ref().map_or(trigger.reason(true).into(), Value::from);
        let mut piece = Piece::new(*flavor, Some(id.clone()), text, reason, body);
        piece.trigger = Some(trigger.kind());
        Rc::new(piece)
    }

    /// What it would add, marked with why it does not.
    pub fn left_out(&self) -> &[Rc<Piece>] {
        self.left_out.get_or_init(|| {
            let messages = self.definition.messages.iter().map(|MessageDefinition { role, content }| {
                let message = Rc::new(Message::new(*role, content.clone(), None));
                self.piece(content.clone(), Body::Message { message, position: None })
            });
            let body = self.definition.system_prompt.clone().non_empty().map(|text| self.piece(text, Body::Prompt));
            let tools = self.tools.iter().filter(|_| self.gates_tools()).cloned();
            let reason = self.definition.trigger.reason(false);
            body.into_iter().chain(messages).chain(tools).map(|piece| piece.because(reason.into())).collect()
        })
    }
}

impl From<Rc<Injection>> for Value {
    fn from(injection: Rc<Injection>) -> Self {
        let show = || {
            let InjectionDefinition { id, description, flavor, system_prompt, .. } = &injection.definition;
            let inject = object! { "systemPrompt": system_prompt.clone().non_empty() };
            object! { "id": id.to_name(), "flavor": *flavor, "description": description.clone(), "inject": inject }
        };
        injection.shown.get_or_init(show).clone()
    }
}
