//! Delivering a run's events to JavaScript listeners.

use std::cell::RefCell;
use std::rc::Rc;

use wasm_bindgen::JsValue;

use super::host::Bridge;
use super::to_js::literal;
use crate::engine::{Derived, Value};
use crate::events::{Announcement, Dispatcher, Event, EventName, EventType, Sink, When};

pub struct Listeners {
    bridge: Rc<Bridge>,
    /// The runner's dispatcher, and the handle's if there is one.
    audiences: Vec<Rc<Dispatcher>>,
    /// Events of one stage in one millisecond share their `meta`.
    last_meta: RefCell<Option<(When, Rc<JsValue>)>>,
}

impl Listeners {
    pub fn new(bridge: Rc<Bridge>, audiences: Vec<Rc<Dispatcher>>) -> Self {
        Self { bridge, audiences, last_meta: RefCell::default() }
    }

    fn meta(&self, when: &When) -> Rc<JsValue> {
        match &mut *self.last_meta.borrow_mut() {
            Some((last, meta)) if last.is(when) => meta.clone(),
            last => {
                let meta = self.bridge.converter.borrow_mut().frozen(&when.meta().into());
                last.insert((when.clone(), Rc::new(meta))).1.clone()
            }
        }
    }

    /// The event becomes a JavaScript object only if a listener matches it.
    fn deliver(&self, name: &str, envelope: &dyn Fn() -> JsValue) {
        let mut built = None;
        for (dispatcher, audience) in self.audiences.iter().zip(0..) {
            dispatcher.dispatch(name, &mut |listener| self.bridge.js.fire(audience, listener, built.get_or_insert_with(envelope)));
        }
    }

    /// Tokens are most of all events, so theirs is built by an object literal.
    fn token_envelope(&self, event: &Event) -> Option<JsValue> {
        let (EventName::Known(EventType::StreamToken), Value::Record(_, fields)) = (&event.name, &event.payload) else { return None };
        let [Value::Number(iteration), Value::Number(index), Value::Derived(content)] = &**fields else { return None };
        let Derived::Span { of, bytes } = &**content else { return None };
        Some(self.bridge.js.token_envelope(*iteration, *index, of.text.borrow().get(bytes.clone())?, &self.meta(&event.when)))
    }
}

impl Sink for Listeners {
    fn wants(&self, kind: EventType) -> bool {
        self.audiences.iter().any(|dispatcher| dispatcher.wants(kind))
    }

    fn event(&self, event: &Event) {
        let name = event.name.text();
        self.deliver(&name, &|| {
            self.token_envelope(event).unwrap_or_else(|| {
                let (name, payload) = (self.bridge.convert(&(&name).into()), self.bridge.convert(&event.payload));
                self.bridge.js.envelope(&name, &payload, &self.meta(&event.when))
            })
        });
    }

    fn announce(&self, Announcement { payloads, when }: &Announcement) {
        let name = EventType::ContextInjected.word();
        let (converted, meta, js_name) = (self.bridge.converter.borrow_mut().mirror(payloads), self.meta(when), literal(name));
        for position in 0..payloads.len() as u32 {
            self.deliver(name, &|| self.bridge.js.envelope(js_name, &converted.get(position), &meta));
        }
    }
}
