//! The host port, served by a JavaScript `Task`.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use js_sys::Promise;
use rustc_hash::FxHashMap;
use wasm_bindgen::prelude::*;

use super::tape::Tape;
use super::{clock, fetch};
use crate::adapters::http::{HttpRequest, HttpResponse};
use crate::adapters::{Answer, Host, HostCall, HostOp, OnNote, Thrown};
use crate::engine::{HostSlot, Text, Value};

/// Tickets double as the slots of kept values, so they start above the host's own slots.
const FIRST_TICKET: u32 = 1 << 24;

// None of these throws: each catches whatever the user's code does.
#[wasm_bindgen]
extern "C" {
    pub type TaskHost;

    #[wasm_bindgen(method)]
    fn perform(this: &TaskHost, ticket: u32, op_and_operands: &[u32]);

    #[wasm_bindgen(method)]
    pub fn abandon(this: &TaskHost, ticket: u32);

    #[wasm_bindgen(method)]
    pub fn wake(this: &TaskHost);

    /// The run's last stage is done, and its log is still open for the rows of the user's recorders.
    #[wasm_bindgen(method)]
    pub fn conclude(this: &TaskHost);

    #[wasm_bindgen(method)]
    pub fn finish(this: &TaskHost, is_success: bool, outcome_and_extra: &[u32]);

    /// Keeps a thrown value under `ticket`, and describes it as JSON.
    #[wasm_bindgen(method, js_name = keepThrown)]
    pub fn keep_thrown(this: &TaskHost, ticket: u32, thrown: &JsValue) -> String;

    #[wasm_bindgen(method)]
    pub fn fetch(this: &TaskHost, ticket: u32, own: Option<u32>, url: &str, init: &web_sys::RequestInit) -> Promise;

    /// The promise, except that it never settles once the instance is lost.
    #[wasm_bindgen(method)]
    pub fn shield(this: &TaskHost, promise: &Promise) -> Promise;

    #[wasm_bindgen(method)]
    pub fn drain(this: &TaskHost, ticket: u32, reader: &web_sys::ReadableStreamDefaultReader);

    /// Makes the event that `fire` delivers, from its type, its payload, and its `meta` if that has changed.
    #[wasm_bindgen(method)]
    pub fn present(this: &TaskHost, event: &[u32]);

    #[wasm_bindgen(method)]
    pub fn fire(this: &TaskHost, audience: u32, listener: u32);
}

#[wasm_bindgen]
#[derive(Clone, Copy, PartialEq)]
pub enum Settlement {
    Text,
    Json,
    /// The text is the JSON description of what was thrown.
    Thrown,
}

pub struct Bridge {
    pub js: TaskHost,
    pub tape: RefCell<Tape>,
    next_ticket: Cell<u32>,
    calls: RefCell<FxHashMap<u32, OpenCall>>,
}

#[derive(Default)]
struct OpenCall {
    outcome: Option<Result<Answer, Thrown>>,
    waker: Option<Waker>,
    on_note: Option<OnNote>,
}

impl Bridge {
    pub fn new(js: TaskHost) -> Rc<Self> {
        Rc::new(Self { js, tape: RefCell::default(), next_ticket: Cell::new(FIRST_TICKET), calls: RefCell::default() })
    }

    pub fn ticket(&self) -> u32 {
        self.next_ticket.replace(self.next_ticket.get().wrapping_add(1).max(FIRST_TICKET))
    }

    /// The host reads the words before it runs anything else, so the tape is free for calls back in.
    pub fn send(&self, first: &Value, rest: &[Value], deliver: &dyn Fn(&[u32])) {
        let words = {
            let mut tape = self.tape.borrow_mut();
            tape.rewind().value(first);
            rest.iter().for_each(|value| tape.value(value));
            std::mem::take(&mut tape.words)
        };
        deliver(&words);
        clock::expire();
        self.tape.borrow_mut().words = words;
    }

    pub fn settle(&self, ticket: u32, how: Settlement, text: &str) {
        let waker = self.calls.borrow_mut().get_mut(&ticket).and_then(|call| {
            call.outcome = Some(match how {
                Settlement::Thrown => Err(thrown(ticket, text)),
                _ => Ok(answer(ticket, how, text)),
            });
            call.waker.take()
        });
        waker.into_iter().for_each(Waker::wake);
    }

    pub fn note(&self, ticket: u32, how: Settlement, text: &str) {
        let on_note = self.calls.borrow().get(&ticket).and_then(|call| call.on_note.clone());
        on_note.inspect(|on_note| on_note(answer(ticket, how, text)));
    }
}

fn answer(ticket: u32, how: Settlement, text: &str) -> Answer {
    Answer { text: Text::copy(text), is_json: how == Settlement::Json, slot: HostSlot(ticket) }
}

pub fn thrown(ticket: u32, description: &str) -> Thrown {
    Thrown::from_description(&Value::parse(description.as_bytes()).unwrap_or_default(), Some(HostSlot(ticket)))
}

pub struct JsHost(pub Rc<Bridge>);

impl Host for JsHost {
    fn start(&self, op: HostOp, args: &[Value], on_note: Option<OnNote>) -> HostCall<'static> {
        let bridge = self.0.clone();
        let ticket = bridge.ticket();
        bridge.calls.borrow_mut().insert(ticket, OpenCall { on_note, ..OpenCall::default() });
        bridge.send(&op.into(), args, &|words| bridge.js.perform(ticket, words));
        Box::pin(Ticket { bridge, ticket })
    }

    fn post<'a>(&'a self, request: &'a HttpRequest) -> HostCall<'a, Box<dyn HttpResponse>> {
        Box::pin(fetch::post(self.0.clone(), request))
    }

    fn is_busy(&self) -> bool {
        !self.0.calls.borrow().is_empty()
    }

    fn random(&self) -> f64 {
        js_sys::Math::random()
    }
}

struct Ticket {
    bridge: Rc<Bridge>,
    ticket: u32,
}

impl Future for Ticket {
    type Output = Result<Answer, Thrown>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut calls = self.bridge.calls.borrow_mut();
        let Some(call) = calls.get_mut(&self.ticket) else { return Poll::Pending };
        let Some(outcome) = call.outcome.take() else {
            call.waker = Some(context.waker().clone());
            return Poll::Pending;
        };
        calls.remove(&self.ticket);
        Poll::Ready(outcome)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let unanswered = self.bridge.calls.borrow_mut().remove(&self.ticket);
        if unanswered.is_some() {
            self.bridge.js.abandon(self.ticket);
        }
    }
}
