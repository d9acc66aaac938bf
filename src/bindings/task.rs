//! Driving a future from JavaScript.
//!
//! A task is polled only inside a call from `js/`, which can then catch a trap. Under the executor
//! of wasm-bindgen-futures a trap would be an uncaught exception, and end the process.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use rustc_hash::FxHashMap;
use wasm_bindgen::prelude::*;

use super::clock::{self, now};
use super::fault;
use super::host::{Bridge, JsHost, Settlement, TaskHost};
use super::run::Attachments;
use crate::adapters::{Env, MemoryIdentity};
use crate::engine::{Cancel, Error, HostSlot, Pending, Text, Value};
use crate::events::{Emitter, RunInfo, Sink};

thread_local! {
    static TASKS: RefCell<FxHashMap<u32, Rc<Task>>> = RefCell::default();
}

pub struct Task {
    id: u32,
    pub bridge: Rc<Bridge>,
    pub cancel: Rc<Cancel>,
    pub info: Rc<RunInfo>,
    /// For a run: who is watching it.
    pub attachments: Option<Rc<Attachments>>,
    /// Goes to the host with the outcome, whichever that is.
    pub extra: RefCell<Value>,
    /// Taken out while it is polled.
    work: RefCell<Option<Pending<'static, Value>>>,
    waker: Waker,
    is_woken: Cell<bool>,
    /// A poll is under way or about to be, so a wake-up needs no call to the host.
    is_attended: Cell<bool>,
}

impl Task {
    pub fn new(id: u32, host: TaskHost, info: Rc<RunInfo>, attachments: Option<Rc<Attachments>>) -> Rc<Self> {
        let (cancel, extra, work, is_woken, is_attended) = Default::default();
        let (bridge, waker) = (Bridge::new(host), Arc::new(WakeTask(id)).into());
        Rc::new(Self { id, bridge, cancel, info, attachments, extra, work, waker, is_woken, is_attended })
    }

    pub fn find(id: u32) -> Option<Rc<Self>> {
        TASKS.with_borrow(|tasks| tasks.get(&id).cloned())
    }

    /// Nothing runs until the host polls.
    pub fn begin(self: &Rc<Self>, work: Pending<'static, Value>) {
        self.work.replace(Some(work));
        TASKS.with_borrow_mut(|tasks| tasks.insert(self.id, self.clone()));
    }

    pub fn env(&self, sinks: Vec<Rc<dyn Sink>>, identity: Option<MemoryIdentity>) -> Env {
        let events = Emitter { run: self.info.clone(), sinks, clock: now };
        Env { host: Rc::new(JsHost(self.bridge.clone())), events, identity }
    }

    /// Does `prepare`, and then polls if that woke the task.
    fn attend(&self, prepare: &dyn Fn()) {
        clock::expire();
        if self.is_attended.replace(true) {
            return prepare();
        }
        prepare();
        while self.is_woken.take() {
            let Some(mut work) = self.work.take() else { break };
            let Poll::Ready(outcome) = work.as_mut().poll(&mut Context::from_waker(&self.waker)) else {
                self.work.replace(Some(work));
                continue;
            };
            drop(work);
            TASKS.with_borrow_mut(|tasks| tasks.remove(&self.id));
            let is_success = outcome.is_ok();
            let outcome = outcome.unwrap_or_else(|error| fault(&error));
            self.bridge.send(&outcome, &[self.extra.take()], &|words| self.bridge.js.finish(is_success, words));
        }
        self.is_attended.set(false);
    }
}

struct WakeTask(u32);

impl Wake for WakeTask {
    fn wake(self: Arc<Self>) {
        if let Some(task) = Task::find(self.0)
            && !task.is_woken.replace(true)
            && !task.is_attended.get()
        {
            task.bridge.js.wake();
        }
    }
}

#[wasm_bindgen]
pub fn poll(task: u32) {
    Task::find(task).inspect(|task| task.attend(&|| task.is_woken.set(true)));
}

/// Ends the host operation `ticket`.
#[wasm_bindgen]
pub fn settle(task: u32, ticket: u32, how: Settlement, text: &str) {
    Task::find(task).inspect(|task| task.attend(&|| task.bridge.settle(ticket, how, text)));
}

/// Reports from the host operation `ticket`, which goes on.
#[wasm_bindgen]
pub fn note(task: u32, ticket: u32, how: Settlement, text: &str) {
    clock::expire();
    Task::find(task).inspect(|task| task.bridge.note(ticket, how, text));
}

/// The task ends at its next poll, and never inside this call.
#[wasm_bindgen]
pub fn abort(task: u32, code: &str, message: &str, cause: u32) {
    let reason = Error::new(Text::copy(code), Text::copy(message)).caused_by(Some(HostSlot(cause)));
    Task::find(task).inspect(|task| task.cancel.trip(&reason));
}
