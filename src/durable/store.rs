//! Appending a run's journal to the store in which the host has claimed it.

use std::cell::{Cell, RefCell};
use std::future::ready;
use std::pin::pin;
use std::rc::Rc;

use futures_util::future::select;

use super::lines::Lines;
use crate::adapters::{Host, HostOp, Thrown};
use crate::engine::{Cancel, Error, Pending, Result, Text, Value};
use crate::events::RunInfo;

/// A store that hangs must not hold up an abort for longer than this.
const RELEASE_WAIT_MS: f64 = 2000.0;

/// The host hands a journal over as one text, so a longer one could be written but not read.
const MAX_BYTES: usize = 1 << 27;

pub struct Store {
    pub key: Text,
    host: Rc<dyn Host>,
    run: Rc<RunInfo>,
    cancel: Rc<Cancel>,
    lines: RefCell<Lines>,
    unsent: RefCell<Vec<Text>>,
    bytes: Cell<usize>,
    is_claimed: Cell<bool>,
}

impl Store {
    pub fn new(key: Text, host: Rc<dyn Host>, run: Rc<RunInfo>, cancel: Rc<Cancel>) -> Self {
        Self {
            key,
            host,
            run,
            cancel,
            lines: RefCell::default(),
            unsent: RefCell::default(),
            bytes: Cell::new(0),
            is_claimed: Cell::new(false),
        }
    }

    pub fn name(&self) -> String {
        format!("The stored run '{}'", self.key)
    }

    /// Claims the key, and gives its records.
    pub async fn claim(&self) -> Result<Vec<Value>> {
        let claim = async { self.host.call(HostOp::ClaimRun, &[]).await.map_err(failure) };
        let say_where = |error: Error| match error.is_stop() {
            true => error.clone().with_message(format!("{error} The run store had not answered yet.").into()),
            false => error,
        };
        let text = self.cancel.guard(pin!(claim)).await.map_err(say_where)?.text;
        self.is_claimed.set(true);
        self.bytes.set(text.len());
        if text.is_empty() { Ok(Vec::new()) } else { self.lines.borrow_mut().read(&text, &self.name()) }
    }

    /// Adds a record, to be sent with the next that is waited for.
    pub fn defer(&self, record: &Value) {
        self.unsent.borrow_mut().push(self.lines.borrow_mut().write(record, &self.run));
    }

    /// Sends a record at once, whether or not the result is awaited. A failure ends the whole run.
    pub fn append(&self, record: &Value) -> Pending<'static, ()> {
        self.defer(record);
        let lines = self.unsent.take().join("\n");
        self.bytes.update(|bytes| bytes.saturating_add(lines.len() + 1));
        if self.bytes.get() > MAX_BYTES {
            let error = error!("ERR_LIMIT", "{} would be over the limit of {} MiB.", self.name(), MAX_BYTES >> 20);
            self.cancel.trip(&error);
            return Box::pin(ready(Err(error)));
        }
        let (sent, cancel) = (self.host.call(HostOp::AppendToRun, &[lines.into()]), self.cancel.clone());
        Box::pin(async move { sent.await.map(drop).map_err(failure).inspect_err(|error| cancel.trip(error)) })
    }

    /// A release that fails costs only time, since the claim then lapses.
    pub async fn release(&self) {
        if self.is_claimed.get() {
            select(self.host.call(HostOp::ReleaseRun, &[]), pin!(self.host.sleep(RELEASE_WAIT_MS))).await;
        }
    }
}

fn failure(thrown: Thrown) -> Error {
    error!("ERR_STORE", "The run store failed: {}", thrown.detail).caused_by(thrown.slot)
}
