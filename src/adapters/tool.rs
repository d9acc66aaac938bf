//! A tool, as the core knows it.

use std::cell::OnceCell;
use std::rc::Rc;

use super::model::Encoded;
use crate::engine::{Derived, HostSlot, Text, Value};
use crate::events::payloads::{Capability, CredentialMode};

definitions! {
    #[derive(Clone, Default)]
    ToolDefinition {
        name: Text,
        description: Text,
        /// JSON Schema, as JSON text.
        input_schema: Text,
        /// The host's tool. Absent for one that the core runs itself.
        slot: Option<HostSlot>,
        /// The place of the runner that the tool stands for, which then runs as a subflow.
        runner: Option<usize>,
        /// The host validates the arguments, with the tool's Standard Schema.
        host_validates: bool,
        result_ceiling: Option<ResultCeiling>,
        /// A call counts as repeated even if its result differs.
        repeats_on_arguments: bool,
        /// A durable run may repeat a call that was interrupted.
        is_idempotent: bool,
        is_strict: bool,
        source: Option<Text>,
        capabilities: Option<Vec<Capability>>,
        needs: Option<CredentialNeed>,
        check_in: Option<CheckInDefinition>,
    }

    /// The credential that is fetched before a tool runs.
    #[derive(Clone)]
    CredentialNeed {
        /// The service's name.
        credential: Text,
        scopes: Option<Vec<Text>>,
        /// Whether the tool acts for the application or for the user.
        mode: Option<CredentialMode>,
    }

    /// The most that a tool may return, past which the model is asked to narrow its call.
    #[derive(Clone)]
    ResultCeiling {
        /// A longer result is replaced by a refusal.
        max_chars: usize,
        /// The arguments by which the model can ask for less.
        narrow_by: Option<Vec<Text>>,
    }
}

choices! {
    /// When a person must consent to a call.
    #[derive(Clone, Copy)]
    CheckInDefinition { Always, When(HostSlot) }
}

pub struct Tool {
    pub definition: ToolDefinition,
    pub encoded: Encoded,
    schema: OnceCell<Value>,
    is_detached: bool,
}

impl Tool {
    pub fn new(definition: ToolDefinition) -> Rc<Self> {
        Rc::new(Self { definition, encoded: Encoded::default(), schema: OnceCell::new(), is_detached: false })
    }

    /// A tool that is shown to the model as `definition` has it, whatever the host's object says by then.
    pub fn detached(definition: ToolDefinition) -> Rc<Self> {
        Rc::new(Self { definition, encoded: Encoded::default(), schema: OnceCell::new(), is_detached: true })
    }

    /// A tool that can be offered but not run, from `{name, description, inputSchema}`.
    pub fn from_schema(schema: &Value) -> Rc<Self> {
        Self::new(ToolDefinition {
            name: schema.get("name").text(),
            description: schema.get("description").text(),
            input_schema: schema.get("inputSchema").to_json().into(),
            is_strict: schema.get("strict").is_true(),
            ..ToolDefinition::default()
        })
    }

    pub fn name(&self) -> &Text {
        &self.definition.name
    }

    pub fn input_schema(&self) -> &Value {
        self.schema.get_or_init(|| Derived::Json(self.definition.input_schema.clone()).resolve())
    }

    /// `{name, description, inputSchema, strict?}`.
    pub fn schema(&self) -> Value {
        let ToolDefinition { name, description, input_schema, .. } = &self.definition;
        object! {
            "name": name.to_name(),
            "description": description,
            "inputSchema": Derived::Json(input_schema.clone()),
            "strict": self.strict(),
        }
    }

    /// The vendors' `strict`, which is left out unless it is on.
    pub fn strict(&self) -> Option<bool> {
        self.definition.is_strict.then_some(true)
    }

    /// [`Tool::schema`], as the host's own object where it has one.
    pub fn hosted_schema(&self) -> Value {
        match self.definition.slot.filter(|_| !self.is_detached) {
            Some(slot) => slot.into(),
            None => self.schema(),
        }
    }
}
