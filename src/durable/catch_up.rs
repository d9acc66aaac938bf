//! The phase in which a continued run repeats its past. Nothing new is done in it, and nothing is announced.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Wake, Waker};

use crate::adapters::Host;
use crate::engine::{Latch, Notice, Observer, Result, Value};
use crate::events::{Announcement, Event, EventType, Sink};

#[derive(Default)]
pub struct CatchUp {
    is_under_way: Cell<bool>,
    end: Latch,
}

impl CatchUp {
    pub fn is_under_way(&self) -> bool {
        self.is_under_way.get()
    }

    pub async fn wait_for_end(&self) {
        if self.is_under_way() {
            self.end.wait().await;
        }
    }

    /// Drives `run`. The phase ends, after `at_end`, once each branch is finished or waits for that end.
    pub async fn drive(
        &self,
        host: &dyn Host,
        mut run: Pin<&mut (dyn Future<Output = Result<Value>> + '_)>,
        at_end: &dyn Fn(),
    ) -> Result<Value> {
        self.is_under_way.set(true);
        let mut probe: Option<Arc<Probe>> = None;
        let outcome = poll_fn(|context| {
            let probe = probe.get_or_insert_with(|| Arc::new(Probe(AtomicBool::new(false), context.waker().clone())));
            probe.0.store(false, Ordering::Relaxed);
            let poll = run.as_mut().poll(&mut Context::from_waker(&probe.clone().into()));
            if self.is_under_way() && poll.is_pending() && !probe.0.load(Ordering::Relaxed) && !host.is_busy() {
                at_end();
                self.is_under_way.set(false);
                self.end.open();
            }
            poll
        })
        .await;
        self.is_under_way.set(false);
        outcome
    }
}

/// Notes whether the run woke itself, which means that it has more to do at once.
struct Probe(AtomicBool, Waker);

impl Wake for Probe {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
        self.1.wake_by_ref();
    }
}

/// A sink or an observer that hears nothing of the phase.
pub struct Muted<T: ?Sized>(pub Rc<CatchUp>, pub Rc<T>);

impl Sink for Muted<dyn Sink> {
    fn wants(&self, kind: EventType) -> bool {
        !self.0.is_under_way() && self.1.wants(kind)
    }

    fn event(&self, event: &Event) {
        if !self.0.is_under_way() {
            self.1.event(event);
        }
    }

    fn announce(&self, announcement: &Announcement) {
        self.1.announce(announcement);
    }
}

impl Observer for Muted<dyn Observer> {
    fn notice(&self, notice: &Notice) {
        if !self.0.is_under_way() || matches!(notice, Notice::RunStart { .. } | Notice::RunEnd { .. }) {
            self.1.notice(notice);
        }
    }

    fn wants_reads(&self) -> bool {
        self.1.wants_reads()
    }
}
