//! The messages of a conversation.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use crate::engine::{Derived, List, Name, Stage, Text, Value, utf16_len};
use crate::events::payloads::{ContextSource, Role};

pub type Messages = List<Rc<Message>>;

pub struct Message {
    pub role: Role,
    pub content: Text,
    pub tool_calls: List<Rc<ToolCall>>,
    /// The call that a tool message answers.
    pub answers: Option<Rc<ToolCall>>,
    pub thinking_blocks: Value,
    /// A list of `{mediaType, data}`, where `data` is base64, or `{mediaType, url}`.
    pub attachments: Value,
    pub injected_by: Option<InjectedBy>,
    pub written_by: Option<Rc<Stage>>,
    pub encoded: Encoded,
    pub measured_chars: OnceCell<usize>,
}

#[derive(Clone, Default)]
pub struct ToolCall {
    pub id: Text,
    pub name: Text,
    /// Always an object.
    pub args: Value,
    pub args_json: Text,
    /// What the model sent, if that was not a JSON object.
    pub malformed_args: Option<Text>,
    pub provider_meta: Value,
}

records! {
    /// The injection that put a message into the conversation.
    #[derive(Clone)]
    InjectedBy { injection_id: Name, flavor: ContextSource, reason: Option<Text>, iteration: u32 }

    /// One message of a conversation.
    LLMMessage {
        role: Role,
        content: Text,
        tool_call_id: Option<Name>,
        tool_name: Option<Name>,
        tool_calls: Option<Value> => optional "ReadonlyArray<ToolCall>",
        thinking_blocks: Option<Value> => optional "ReadonlyArray<ThinkingBlock>",
        /// Images and PDFs, on a user message.
        attachments: Option<Value> => optional "ReadonlyArray<import('../providers/attachments.js').Attachment>",
        /// In the agent's history only, never in a request.
        injected_by: Option<InjectedBy>,
    }

    /// A model's request to run a tool.
    #[cfg_attr(feature = "typescript", ts(rename = "ToolCall"))]
    ToolCallRecord {
        id: Name,
        name: Name,
        args: Value => "Readonly<Record<string, unknown>>",
        /// What the model sent, if that was not a JSON object. Such a call is never run.
        malformed_args: Option<Text>,
        /// The provider's own data, which goes back to it unchanged.
        provider_meta: Option<Value> => optional "Readonly<Record<string, unknown>>",
    }
}

impl Message {
    pub fn new(role: Role, content: Text, written_by: Option<&Rc<Stage>>) -> Self {
        let (tool_calls, answers, thinking_blocks, attachments, injected_by, encoded, measured_chars) =
            Default::default();
        let written_by = written_by.cloned();
        Self {
            role,
            content,
            tool_calls,
            answers,
            thinking_blocks,
            attachments,
            injected_by,
            written_by,
            encoded,
            measured_chars,
        }
    }

    /// The same message with other content.
    pub fn with_content(&self, content: Text, thinking_blocks: Value) -> Rc<Self> {
        let (tool_calls, answers, injected_by) =
            (self.tool_calls.clone(), self.answers.clone(), self.injected_by.clone());
        Rc::new(Self {
            tool_calls,
            answers,
            thinking_blocks,
            attachments: self.attachments.clone(),
            injected_by,
            ..Self::new(self.role, content, self.written_by.as_ref())
        })
    }

    /// The length of the content, as JavaScript counts it.
    pub fn chars(&self) -> usize {
        *self.measured_chars.get_or_init(|| utf16_len(&self.content))
    }

    pub fn from_value(message: &Value) -> Option<Self> {
        let role = Role::from_word(message.get("role").as_str()?)?;
        let answers = (role == Role::Tool).then(|| {
            let (id, name) = (message.get("toolCallId").text(), message.get("toolName").text());
            Rc::new(ToolCall { id, name, ..ToolCall::default() })
        });
        Some(Self {
            tool_calls: ToolCall::list_from(message.get("toolCalls")),
            answers,
            thinking_blocks: message.get("thinkingBlocks").clone(),
            attachments: message.get("attachments").resolved(),
            ..Self::new(role, message.get("content").as_text()?.clone(), None)
        })
    }

    /// The message as a provider gets it.
    pub fn as_sent(&self) -> LLMMessage {
        LLMMessage {
            role: self.role,
            content: self.content.clone(),
            tool_call_id: self.answers.as_ref().map(|call| call.id.to_name()),
            tool_name: self.answers.as_ref().map(|call| call.name.to_name()),
            tool_calls: (!self.tool_calls.is_empty()).then(|| Value::array(self.tool_calls.iter())),
            thinking_blocks: self.thinking_blocks.if_some(),
            attachments: (!self.attachments.items().is_empty()).then(|| self.attachments.clone()),
            injected_by: None,
        }
    }
}

/// The messages as providers and rules get them. All callers share this view, so the host converts each message once.
#[inline(never)]
pub fn as_sent(messages: &Messages) -> Value {
    messages.view(|message, _| message.as_sent().into()).into()
}

impl From<Rc<Message>> for Value {
    fn from(message: Rc<Message>) -> Self {
        LLMMessage { injected_by: message.injected_by.clone(), ..message.as_sent() }.into()
    }
}

impl ToolCall {
    /// `args` is an object, JSON text, or nothing at all.
    pub fn new(id: Text, name: Text, args: &Value, provider_meta: Value) -> Self {
        let none = Self { id, name, args: object! {}, args_json: "{}".into(), malformed_args: None, provider_meta };
        let json = match args {
            Value::Absent | Value::Null => return none,
            Value::Text(json) if json.trim().is_empty() => return none,
            Value::Text(json) => json.clone(),
            other if other.is_object() => {
                return Self { args: other.clone(), args_json: other.to_json().into(), ..none };
            }
            other => other.to_json().into(),
        };
        match Value::parse(json.as_bytes()) {
            Ok(Value::Null) => none,
            Ok(args) if args.is_object() => Self { args, args_json: json, ..none },
            // Some models encode the arguments twice.
            Ok(Value::Text(inner)) if inner.starts_with('{') => {
                Self::new(none.id, none.name, &inner.into(), none.provider_meta)
            }
            _ => Self { malformed_args: Some(json), ..none },
        }
    }

    pub fn list_from(calls: &Value) -> List<Rc<Self>> {
        let read = |call: &Value| {
            let args = call.get("malformedArgs").if_some().unwrap_or_else(|| call.get("args").clone());
            Rc::new(Self::new(call.get("id").text(), call.get("name").text(), &args, call.get("providerMeta").clone()))
        };
        calls.resolved().items().iter().map(read).collect()
    }

    /// The arguments in the form in which they are stored: once, as their JSON text.
    pub fn stored_args(&self) -> Value {
        Derived::Json(self.args_json.clone()).into()
    }
}

impl From<Rc<ToolCall>> for Value {
    fn from(call: Rc<ToolCall>) -> Self {
        ToolCallRecord {
            id: call.id.to_name(),
            name: call.name.to_name(),
            args: call.stored_args(),
            malformed_args: call.malformed_args.clone(),
            provider_meta: call.provider_meta.if_some(),
        }
        .into()
    }
}

/// A message or a tool in a wire format. It is encoded once, however many requests repeat it.
#[derive(Default)]
pub struct Encoded(RefCell<(&'static str, Vec<u8>)>);

impl Encoded {
    pub fn write(&self, format: &'static str, out: &mut Vec<u8>, encode: &dyn Fn() -> Value) {
        let mut held = self.0.borrow_mut();
        if held.0 != format {
            let start = out.len();
            encode().write_json(out);
            *held = (format, out.get(start..).unwrap_or_default().to_vec());
        } else {
            out.extend_from_slice(&held.1);
        }
    }
}
