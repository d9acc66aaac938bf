//! Values to JavaScript. What repeats is converted once and then handed over again.

use std::cell::RefCell;

use js_sys::{Array, JSON, Object};
use rustc_hash::FxHashMap;
use wasm_bindgen::prelude::*;

use super::host::TaskHost;
use crate::engine::{Derived, Seq, Text, Value};

/// A shorter text is cheaper to convert again than to remember.
const REMEMBERED_TEXT_BYTES: usize = 48;

#[wasm_bindgen]
extern "C" {
    type Fields;

    #[wasm_bindgen(method, indexing_setter)]
    fn set(this: &Fields, key: &JsValue, value: &JsValue);

    #[wasm_bindgen(method, indexing_setter)]
    fn set_number(this: &Fields, key: &JsValue, value: f64);

    #[wasm_bindgen(js_namespace = Object, js_name = freeze)]
    fn freeze(value: &JsValue);
}

thread_local! {
    static LITERALS: RefCell<FxHashMap<(usize, usize), &'static JsValue>> = RefCell::default();
}

/// The JavaScript string of one of the program's own literals.
pub fn literal(text: &'static str) -> &'static JsValue {
    LITERALS.with_borrow_mut(|literals| {
        *literals.entry((text.as_ptr().addr(), text.len())).or_insert_with(|| Box::leak(Box::new(text.into())))
    })
}

#[derive(Default)]
pub struct Converter {
    /// Present while a task runs. Its lists are then shared between listeners and providers, so their items are frozen.
    host: Option<TaskHost>,
    is_freezing: bool,
    /// By address. Holding the value stops another from taking that address.
    known: FxHashMap<usize, (Value, JsValue)>,
    lists: FxHashMap<(usize, usize), Mirror>,
}

struct Mirror {
    longest: Seq,
    items: Array,
    last_version: Option<(usize, JsValue)>,
}

impl Converter {
    pub fn for_export() -> Self {
        Self::default()
    }

    pub fn for_task(host: TaskHost) -> Self {
        Self { host: Some(host), ..Self::default() }
    }

    pub fn convert(&mut self, value: &Value) -> JsValue {
        let address = match value {
            Value::Text(Text::Shared(text)) | Value::Name(Text::Shared(text)) => {
                (self.host.is_none() || text.len() >= REMEMBERED_TEXT_BYTES).then(|| text.as_ptr().addr())
            }
            _ if self.host.is_none() => value.shared_address(),
            _ => None,
        };
        let Some(address) = address else { return self.convert_anew(value) };
        if let Some((_, converted)) = self.known.get(&address) {
            return converted.clone();
        }
        let converted = self.convert_anew(value);
        self.known.insert(address, (value.clone(), converted.clone()));
        converted
    }

    pub fn frozen(&mut self, value: &Value) -> JsValue {
        let was_freezing = std::mem::replace(&mut self.is_freezing, self.host.is_some());
        let converted = self.convert(value);
        self.is_freezing = was_freezing;
        converted
    }

    fn convert_anew(&mut self, value: &Value) -> JsValue {
        let container: JsValue = match value {
            Value::Absent => return JsValue::UNDEFINED,
            Value::Null => return JsValue::NULL,
            Value::Bool(flag) => return (*flag).into(),
            Value::Number(number) => return (*number).into(),
            Value::Text(Text::Static(text)) | Value::Name(Text::Static(text)) => return literal(text).clone(),
            Value::Text(text) | Value::Name(text) => return JsValue::from_str(text),
            Value::Derived(derived) => return self.derived(derived),
            Value::Seq(list) => self.list(list),
            Value::Array(items) => self.array(items).into(),
            Value::Record(..) | Value::Map(_) => self.object(value).into(),
        };
        if self.is_freezing {
            freeze(&container);
        }
        container
    }

    fn derived(&mut self, derived: &Derived) -> JsValue {
        match (derived, &self.host) {
            (Derived::Hosted { slot, .. }, Some(host)) => host.kept(slot.0),
            (Derived::Json(json), host) => match JSON::parse(json) {
                Ok(parsed) => {
                    host.iter().filter(|_| self.is_freezing).for_each(|host| host.freeze_deeply(&parsed));
                    parsed
                }
                Err(_) => JsValue::from_str(json),
            },
            // The result is new, so there is no use in remembering it.
            _ => self.convert_anew(&derived.resolve()),
        }
    }

    fn array(&mut self, items: &[Value]) -> Array {
        let array = Array::new();
        for item in items {
            if let Value::Derived(derived) = item
                && let Derived::Each { template, payloads, start } = &**derived
            {
                let (template, payload_key) = (template.with("payload", Value::Null), literal("payload"));
                let (template, payloads) = (self.object(&template), self.mirror(payloads).slice(*start as u32, payloads.len() as u32));
                for payload in payloads {
                    let event = Object::assign(&Object::new(), template.unchecked_ref::<Object>());
                    event.unchecked_ref::<Fields>().set(payload_key, &payload);
                    array.push(&event);
                }
            } else {
                array.push(&self.convert(item));
            }
        }
        array
    }

    fn object(&mut self, object: &Value) -> Fields {
        let fields: Fields = Object::new().unchecked_into();
        for (key, value) in object.entries() {
            let converted;
            let key = match &key {
                Text::Static(key) => literal(key),
                _ if key == "__proto__" => {
                    define(&fields, literal("__proto__"), &self.convert(value));
                    continue;
                }
                _ => {
                    converted = self.convert(&key.into());
                    &converted
                }
            };
            match value {
                Value::Number(number) => fields.set_number(key, *number),
                Value::Text(Text::Static(text)) | Value::Name(Text::Static(text)) => fields.set(key, literal(text)),
                _ => fields.set(key, &self.convert(value)),
            }
        }
        fields
    }

    fn list(&mut self, list: &Seq) -> JsValue {
        if list.is_empty() {
            return Array::new().into();
        }
        let items = self.mirror(list);
        let slice = || JsValue::from(items.slice(0, list.len() as u32));
        match self.lists.get_mut(&list.lineage()).filter(|_| self.host.is_none()) {
            Some(Mirror { last_version: Some((length, version)), .. }) if *length == list.len() => version.clone(),
            Some(mirror) => mirror.last_version.insert((list.len(), slice())).1.clone(),
            None => slice(),
        }
    }

    /// An array that starts with the items of `list`. Only those not seen before are converted.
    pub fn mirror(&mut self, list: &Seq) -> Array {
        let (items, converted) = match self.lists.get(&list.lineage()) {
            Some(mirror) => (mirror.items.clone(), mirror.longest.len()),
            None => (Array::new(), 0),
        };
        if converted < list.len() {
            self.lists.insert(list.lineage(), Mirror { longest: list.clone(), items: items.clone(), last_version: None });
            for item in list.iter_from(converted) {
                items.push(&self.frozen(&item));
            }
        }
        items
    }
}

/// Assigning to `__proto__` would set the prototype instead.
fn define(object: &Fields, key: &JsValue, value: &JsValue) {
    let descriptor: Fields = Object::new().unchecked_into();
    descriptor.set(literal("value"), value);
    ["writable", "enumerable", "configurable"].into_iter().for_each(|flag| descriptor.set(literal(flag), &JsValue::TRUE));
    Object::define_property(object.unchecked_ref::<Object>(), key, descriptor.unchecked_ref::<Object>());
}
