//! A host with a simulated clock and network.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::future::{poll_fn, ready};
use std::pin::pin;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use agentfootprint_wasm::adapters::http::{HttpRequest, HttpResponse};
use agentfootprint_wasm::adapters::{Answer, Env, Host, HostCall, HostOp, OnNote, Thrown};
use agentfootprint_wasm::engine::{FromValue, HostSlot, Value};
use agentfootprint_wasm::events::{Emitter, RunInfo};

use super::response::Response;

thread_local!(static NOW_MS: Cell<f64> = const { Cell::new(0.0) });

pub fn now() -> f64 {
    NOW_MS.get()
}

pub fn definition<T: FromValue>(json: &str) -> T {
    T::from_value(&Value::parse(json.as_bytes()).unwrap()).unwrap()
}

pub fn thrown(message: &'static str) -> Thrown {
    let (name, message, detail) = ("Error".into(), message.into(), message.into());
    Thrown { name, message, detail, status: None, question: None, slot: None }
}

type Perform = dyn Fn(HostOp, &[Value]) -> Result<Value, Thrown>;

pub struct SimulatedHost {
    perform: Box<Perform>,
    responses: RefCell<VecDeque<Response>>,
    timers: RefCell<Vec<Weak<Timer>>>,
}

struct Timer {
    due_ms: f64,
    waker: Cell<Option<Waker>>,
}

impl SimulatedHost {
    /// `perform` answers every operation but a sleep, at once.
    pub fn new(perform: impl Fn(HostOp, &[Value]) -> Result<Value, Thrown> + 'static) -> Rc<Self> {
        NOW_MS.set(0.0);
        Rc::new(Self { perform: Box::new(perform), responses: RefCell::default(), timers: RefCell::default() })
    }

    /// Each request gets the next of these, and fails when none is left.
    pub fn serving(responses: impl IntoIterator<Item = Response>) -> Rc<Self> {
        let host = Self::new(|_, _| Ok(Value::Absent));
        host.responses.borrow_mut().extend(responses);
        host
    }

    pub fn env(self: &Rc<Self>, run: Rc<RunInfo>) -> Env {
        Env { host: self.clone(), events: Emitter { run, sinks: Vec::new(), clock: now }, identity: None }
    }

    pub fn finish<T>(&self, work: impl Future<Output = T>) -> T {
        self.finish_with(work, || false)
    }

    /// Whenever `work` waits, `act` may do something and say so. Otherwise time passes until the next timer.
    pub fn finish_with<T>(&self, work: impl Future<Output = T>, mut act: impl FnMut() -> bool) -> T {
        let (mut work, woken) = (pin!(work), Arc::new(Woken::default()));
        loop {
            if let Poll::Ready(outcome) = work.as_mut().poll(&mut Context::from_waker(&woken.clone().into())) {
                return outcome;
            }
            while !woken.0.swap(false, Ordering::Relaxed) {
                if !act() {
                    self.fire_next_timer();
                }
            }
        }
    }

    fn fire_next_timer(&self) {
        let mut timers = self.timers.borrow_mut();
        let set = timers.iter().filter_map(Weak::upgrade);
        let next = set.min_by(|a, b| a.due_ms.total_cmp(&b.due_ms)).expect("the work waits for nothing, for ever");
        timers.retain(|timer| timer.upgrade().is_some_and(|timer| !Rc::ptr_eq(&timer, &next)));
        NOW_MS.set(next.due_ms.max(now()));
        next.waker.take().into_iter().for_each(Waker::wake);
    }

    fn sleep(&self, ms: f64) -> impl Future<Output = ()> + use<> {
        let timer = Rc::new(Timer { due_ms: now() + ms, waker: Cell::new(None) });
        self.timers.borrow_mut().push(Rc::downgrade(&timer));
        poll_fn(move |context| {
            timer.waker.set(Some(context.waker().clone()));
            if now() >= timer.due_ms { Poll::Ready(()) } else { Poll::Pending }
        })
    }
}

impl Host for SimulatedHost {
    fn start(&self, op: HostOp, args: &[Value], _: Option<OnNote>) -> HostCall<'static> {
        if op != HostOp::Sleep {
            return Box::pin(ready((self.perform)(op, args).map(answer)));
        }
        let sleep = self.sleep(args[0].as_number().unwrap());
        Box::pin(async move {
            sleep.await;
            Ok(answer(Value::Absent))
        })
    }

    fn post<'a>(&'a self, _: &'a HttpRequest) -> HostCall<'a, Box<dyn HttpResponse>> {
        let response = self.responses.borrow_mut().pop_front().ok_or_else(|| thrown("the server is gone"));
        Box::pin(ready(response.map(|response| Box::new(response) as _)))
    }

    fn is_busy(&self) -> bool {
        false
    }

    fn random(&self) -> f64 {
        0.5
    }
}

fn answer(value: Value) -> Answer {
    let text = if value.is_absent() || value.as_text().is_some() { value.text() } else { value.to_json().into() };
    Answer { text, is_json: value.as_text().is_none(), slot: HostSlot(0) }
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}
