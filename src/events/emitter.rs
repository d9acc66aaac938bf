//! Turning what a stage reports into events, for those who want them.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::{EventType, Payload};
use crate::engine::{Name, Seq, Stage, Text, Value};

pub const REDACTED: &str = "[REDACTED]";

/// A shorter key, such as `ollama` or `test`, would match ordinary words.
pub const SHORTEST_SECRET: usize = 12;
/// The most recently used are kept.
const MAX_SECRETS: usize = 1024;

/// What all events of a run have in common.
#[derive(Default)]
pub struct RunInfo {
    pub id: Text,
    /// The id with which the run began, if this is a continuation of it.
    pub continued_from: OnceCell<Text>,
    pub started_ms: f64,
    /// `[Kind:id]` of the outermost runner.
    pub composition_path: Value,
    pub trace_id: Option<Text>,
    pub correlation_id: Option<Text>,
    pub session_id: Option<Text>,
    pub principal: Option<Text>,
    pub tenant: Option<Text>,
    /// The keys and credentials that passed through the run.
    pub secrets: RefCell<Vec<Text>>,
    /// Each text that the run cut short, with the whole. Redaction needs the whole to know a secret's start.
    pub cuts: RefCell<Vec<(Text, Text)>>,
}

impl RunInfo {
    /// Stands for whatever happens outside a run, and knows the keys of all runs. A tool or a provider
    /// of the user's may use another runner or provider, so every recording masks these.
    pub fn outside() -> Rc<Self> {
        thread_local!(static OUTSIDE: Rc<RunInfo> = Rc::default());
        OUTSIDE.with(Rc::clone)
    }

    pub fn first_id(&self) -> &Text {
        self.continued_from.get().unwrap_or(&self.id)
    }

    pub fn keep_secret(&self, secret: &Text) {
        self.note_secret(secret);
        Self::outside().note_secret(secret);
    }

    fn note_secret(&self, secret: &Text) {
        let mut secrets = self.secrets.borrow_mut();
        if secret.len() >= SHORTEST_SECRET && secrets.last() != Some(secret) {
            secrets.retain(|known| known != secret);
            let excess = (secrets.len() + 1).saturating_sub(MAX_SECRETS);
            secrets.drain(..excess);
            secrets.push(secret.clone());
        }
    }

    pub fn note_cut(&self, cut: Text, whole: Text) {
        // What stands for all runs lives for ever, and belongs to no recording in particular.
        if !self.id.is_empty() {
            self.cuts.borrow_mut().push((cut, whole));
        }
    }

    /// `text` without any secret of this run.
    pub fn scrub(&self, text: &str) -> Text {
        let mut text = text.to_owned();
        for secret in self.secrets.borrow().iter() {
            let quoted = Value::from(secret).to_json();
            for form in [quoted.get(1..quoted.len() - 1).unwrap_or(secret), secret] {
                if memchr::memmem::find(text.as_bytes(), form.as_bytes()).is_some() {
                    text = text.replace(form, REDACTED);
                }
            }
        }
        text.into()
    }

    /// The same for each text in `value`.
    pub fn scrub_value(&self, value: &Value) -> Value {
        if self.secrets.borrow().is_empty() {
            return value.clone();
        }
        match value.resolved() {
            Value::Text(text) => self.scrub(&text).into(),
            Value::Array(items) => Value::array(items.iter().map(|item| self.scrub_value(item))),
            object if object.is_object() => {
                Value::map(object.entries().map(|(key, field)| (key, self.scrub_value(field))).collect())
            }
            other => other,
        }
    }
}

#[derive(Clone)]
pub enum Origin {
    Stage(Rc<Stage>),
    /// Outside any stage. The text stands for the runtime stage id.
    Outside(&'static str),
}

impl Origin {
    pub const ROOT: Self = Self::Outside("__root__#0");

    pub fn runtime_id(&self) -> Name {
        match self {
            Self::Stage(stage) => stage.runtime_id().to_name(),
            Self::Outside(id) => (*id).into(),
        }
    }

    pub fn subflow_path(&self) -> Vec<Value> {
        match self {
            Self::Stage(stage) => stage.subflow_path(),
            Self::Outside(_) => Vec::new(),
        }
    }
}

records! {
    /// When and where an event happened.
    EventMeta {
        wall_clock_ms: f64,
        run_offset_ms: f64,
        /// `[subflow/…]stage#n`. It joins an event to the commit log and to the boundaries.
        runtime_stage_id: Name,
        subflow_path: Value => "ReadonlyArray<string>",
        composition_path: Value => "ReadonlyArray<string>",
        run_id: Name,
        trace_id: Option<Name>,
        correlation_id: Option<Name>,
        session_id: Option<Name>,
        principal: Option<Text>,
        tenant: Option<Text>,
    }
}

/// The place and time of an event.
#[derive(Clone)]
pub struct When {
    pub run: Rc<RunInfo>,
    pub origin: Origin,
    pub at_ms: f64,
}

impl When {
    pub fn meta(&self) -> EventMeta {
        let name = |text: &Option<Text>| text.as_ref().map(Text::to_name);
        EventMeta {
            wall_clock_ms: self.at_ms,
            run_offset_ms: (self.at_ms - self.run.started_ms).max(0.0),
            runtime_stage_id: self.origin.runtime_id(),
            subflow_path: self.origin.subflow_path().into(),
            composition_path: self.run.composition_path.clone(),
            run_id: self.run.id.to_name(),
            trace_id: name(&self.run.trace_id),
            correlation_id: name(&self.run.correlation_id),
            session_id: name(&self.run.session_id),
            principal: self.run.principal.clone(),
            tenant: self.run.tenant.clone(),
        }
    }

    /// Whether both have the same [`EventMeta`].
    pub fn is(&self, other: &Self) -> bool {
        let same_origin = match (&self.origin, &other.origin) {
            (Origin::Stage(a), Origin::Stage(b)) => Rc::ptr_eq(a, b),
            (Origin::Outside(a), Origin::Outside(b)) => a == b && Rc::ptr_eq(&self.run, &other.run),
            _ => false,
        };
        same_origin && self.at_ms == other.at_ms
    }
}

#[derive(Clone)]
pub enum EventName {
    Known(EventType),
    Custom(Text),
}

impl EventName {
    pub fn parse(name: &str) -> Self {
        EventType::from_word(name).map_or_else(|| Self::Custom(Text::copy(name)), Self::Known)
    }

    pub fn text(&self) -> Text {
        match self {
            Self::Known(kind) => kind.word().into(),
            Self::Custom(name) => name.clone(),
        }
    }
}

#[derive(Clone)]
pub struct Event {
    pub name: EventName,
    pub payload: Value,
    pub when: When,
}

/// A `context.injected` event for each payload. Every piece is announced on every iteration, so
/// keeping them as one shared list is what stops a long run from costing its length squared.
#[derive(Clone)]
pub struct Announcement {
    pub payloads: Seq,
    pub when: When,
}

/// Something that takes events: the host's listeners, or a recorder.
pub trait Sink {
    fn wants(&self, kind: EventType) -> bool;
    fn event(&self, event: &Event);
    fn announce(&self, announcement: &Announcement);
}

pub struct Emitter {
    pub run: Rc<RunInfo>,
    pub sinks: Vec<Rc<dyn Sink>>,
    pub clock: fn() -> f64,
}

impl Emitter {
    #[inline(never)]
    pub fn wants(&self, kind: EventType) -> bool {
        self.sinks.iter().any(|sink| sink.wants(kind))
    }

    /// `payload` runs only if someone wants the event.
    #[inline]
    pub fn emit<P: Payload>(&self, stage: &Rc<Stage>, payload: impl FnOnce() -> P) {
        if self.wants(P::TYPE) {
            self.emit_wanted(stage, payload);
        }
    }

    /// Kept out of line, so that the engine's compiler spends no time on events that nobody wants.
    #[inline(never)]
    fn emit_wanted<P: Payload>(&self, stage: &Rc<Stage>, payload: impl FnOnce() -> P) {
        self.send(Origin::Stage(stage.clone()), EventName::Known(P::TYPE), payload().into());
    }

    pub fn emit_outside<P: Payload>(&self, origin: Origin, payload: impl FnOnce() -> P) {
        if self.wants(P::TYPE) {
            self.send(origin, EventName::Known(P::TYPE), payload().into());
        }
    }

    #[inline(never)]
    pub fn send(&self, origin: Origin, name: EventName, payload: Value) {
        let event = Event { name, payload, when: self.now(origin) };
        for sink in &self.sinks {
            if !matches!(event.name, EventName::Known(kind) if !sink.wants(kind)) {
                sink.event(&event);
            }
        }
    }

    pub fn announce(&self, stage: &Rc<Stage>, payloads: Seq) {
        if payloads.is_empty() {
            return;
        }
        let announcement = Announcement { payloads, when: self.now(Origin::Stage(stage.clone())) };
        for sink in self.sinks.iter().filter(|sink| sink.wants(EventType::ContextInjected)) {
            sink.announce(&announcement);
        }
    }

    fn now(&self, origin: Origin) -> When {
        When { run: self.run.clone(), origin, at_ms: (self.clock)() }
    }
}
