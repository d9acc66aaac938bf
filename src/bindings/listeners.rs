//! Delivering a run's events to JavaScript listeners.

use std::cell::RefCell;
use std::rc::Rc;

use super::clock;
use super::host::Bridge;
use super::tape::Tape;
use crate::engine::Text;
use crate::events::{Announcement, Dispatcher, Event, EventType, Sink, When};

pub struct Listeners {
    bridge: Rc<Bridge>,
    /// The runner's dispatcher, and the handle's if there is one.
    audiences: Vec<Rc<Dispatcher>>,
    /// Events of one stage in one millisecond share their `meta`, so it is sent only when it changes.
    last_sent: RefCell<Option<When>>,
}

impl Listeners {
    pub fn new(bridge: Rc<Bridge>, audiences: Vec<Rc<Dispatcher>>) -> Self {
        Self { bridge, audiences, last_sent: RefCell::default() }
    }

    /// The event becomes a JavaScript object only if a listener matches it.
    fn deliver(&self, name: &Text, when: &When, write_payload: &dyn Fn(&mut Tape)) {
        let mut is_presented = false;
        for (dispatcher, audience) in self.audiences.iter().zip(0..) {
            dispatcher.dispatch(name, &mut |listener| {
                if !std::mem::replace(&mut is_presented, true) {
                    self.present(name, when, write_payload);
                }
                self.bridge.js.fire(audience, listener);
                clock::expire();
            });
        }
    }

    fn present(&self, name: &Text, when: &When, write_payload: &dyn Fn(&mut Tape)) {
        let mut tape = self.bridge.tape.borrow_mut();
        tape.rewind().text(name);
        write_payload(&mut tape);
        let mut last_sent = self.last_sent.borrow_mut();
        if !last_sent.as_ref().is_some_and(|last| last.is(when)) {
            tape.frozen(&last_sent.insert(when.clone()).meta().into());
        }
        self.bridge.js.present(&tape.words);
    }
}

impl Sink for Listeners {
    fn wants(&self, kind: EventType) -> bool {
        self.audiences.iter().any(|dispatcher| dispatcher.wants(kind))
    }

    fn event(&self, event: &Event) {
        self.deliver(&event.name.text(), &event.when, &|tape| tape.value(&event.payload));
    }

    fn announce(&self, Announcement { payloads, when }: &Announcement) {
        let name = EventType::ContextInjected.word().into();
        for position in 0..payloads.len() {
            self.deliver(&name, when, &|tape| tape.item(payloads, position));
        }
    }
}
