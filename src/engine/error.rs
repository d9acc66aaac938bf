//! The one error type. The host turns it into the error class that its code names.

use std::fmt;
use std::rc::Rc;

use super::{FromValue, Text, Value};

const PAUSED: &str = "ERR_PAUSED";

pub type Result<T> = std::result::Result<T, Error>;

/// An opaque handle to a value that belongs to the host, such as a callback or a thrown error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct HostSlot(pub u32);

impl From<HostSlot> for Value {
    fn from(slot: HostSlot) -> Self {
        slot.0.into()
    }
}

impl FromValue for HostSlot {
    fn from_value(value: &Value) -> Option<Self> {
        value.as_count().map(Self)
    }
}

#[derive(Clone)]
pub struct Error(Rc<Failure>);

#[derive(Clone)]
struct Failure {
    code: Text,
    message: Text,
    fields: Value,
    cause: Option<HostSlot>,
}

/// Builds an [`Error`] from a code and a format string.
macro_rules! error {
    ($code:expr, $($message:tt)*) => {
        $crate::engine::Error::formatted($code, format_args!($($message)*))
    };
}

impl Error {
    pub fn new(code: Text, message: Text) -> Self {
        Self(Rc::new(Failure { code, message, fields: Value::Absent, cause: None }))
    }

    pub fn formatted(code: &'static str, message: fmt::Arguments<'_>) -> Self {
        Self::new(code.into(), fmt::format(message).into())
    }

    /// Adds properties to the error that the caller gets.
    pub fn with_fields(mut self, fields: Value) -> Self {
        Rc::make_mut(&mut self.0).fields = fields;
        self
    }

    pub fn with_message(mut self, message: Text) -> Self {
        Rc::make_mut(&mut self.0).message = message;
        self
    }

    /// Names the host's own error as the cause.
    pub fn caused_by(mut self, cause: Option<HostSlot>) -> Self {
        Rc::make_mut(&mut self.0).cause = cause;
        self
    }

    /// Whether the run was stopped from outside, and did not fail by itself.
    pub fn is_stop(&self) -> bool {
        matches!(&**self.code(), "ERR_RUN_ABORTED" | "ERR_RUN_TIMEOUT")
    }

    /// Unwinds a part of the run that has to wait for an answer from outside. `question` says what is asked.
    pub fn pause(question: Value) -> Self {
        Self::new(PAUSED.into(), "The run is paused, and waits for an answer.".into()).with_fields(question)
    }

    pub fn is_pause(&self) -> bool {
        *self.code() == PAUSED
    }

    /// Adds one property to those that the error has.
    pub fn with_field(self, key: &'static str, value: Value) -> Self {
        let fields = self.fields().with(key, value);
        self.with_fields(fields)
    }

    pub fn code(&self) -> &Text {
        &self.0.code
    }

    pub fn message(&self) -> &Text {
        &self.0.message
    }

    pub fn fields(&self) -> &Value {
        &self.0.fields
    }

    pub fn cause(&self) -> Option<HostSlot> {
        self.0.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.message())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.code(), self.message())
    }
}
