//! The parts of memory that work outside a run: the store in memory, the vector index, and embedding.

use std::cell::RefCell;
use std::pin::pin;

use rustc_hash::FxHashMap;
use wasm_bindgen::prelude::*;

use super::definition;
use super::host::TaskHost;
use super::task::Task;
use crate::adapters::{MemoryIdentity, embeddings};
use crate::engine::{Text, Value};
use crate::events::RunInfo;
use crate::memory::{self, EntryKind, Label, Place, Shelf, Stamps, VectorIndex};

#[wasm_bindgen(js_name = identityNamespace)]
pub fn identity_namespace(tenant: &str, principal: &str, conversation: &str) -> String {
    let [tenant, principal, conversation_id] = [tenant, principal, conversation].map(Text::copy);
    memory::namespace(&MemoryIdentity { tenant: Some(tenant), principal: Some(principal), conversation_id })
}

#[wasm_bindgen(js_name = entryKind)]
pub fn entry_kind(id: &str) -> String {
    EntryKind::of(id).word().into()
}

#[wasm_bindgen]
pub fn cosine(a: &[f64], b: &[f64]) -> f64 {
    memory::cosine(a, b)
}

#[wasm_bindgen]
pub fn passages(document: &str, max_chars: usize, overlap: usize) -> JsValue {
    Value::from(memory::passages(document, max_chars, overlap)).into()
}

/// Makes the task `id` a request for embeddings.
#[wasm_bindgen]
pub fn embed(id: u32, host: TaskHost, request: &str) -> Result<(), JsValue> {
    let (request, task) = (definition(request)?, Task::new(id, host, RunInfo::outside(), None));
    let (env, cancel) = (task.env(Vec::new(), None), task.cancel.clone());
    task.begin(Box::pin(async move { cancel.guard(pin!(embeddings::embed(&env, request))).await }));
    Ok(())
}

fn label(id: &str, tier: u8, expires_at: f64) -> Label {
    Label { id: Text::copy(id), kind: EntryKind::of(id), tier, expires_at }
}

/// The vectors of one identity in a store that keeps its entries elsewhere.
#[wasm_bindgen]
#[derive(Default)]
pub struct IndexCore(RefCell<VectorIndex>);

#[wasm_bindgen]
impl IndexCore {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn put(&self, id: &str, tier: u8, expires_at: f64, model: Option<String>, vector: &[f64]) {
        self.0.borrow_mut().put(label(id, tier, expires_at), model.as_deref(), vector);
    }

    pub fn remove(&self, id: &str) {
        self.0.borrow_mut().remove(id);
    }

    pub fn search(&self, vector: &[f64], query: &str) -> Result<JsValue, JsValue> {
        let found = self.0.borrow().search(vector, &definition(query)?);
        Ok(Value::from(found).into())
    }
}

/// All that an `InMemoryStore` holds, by namespace.
#[wasm_bindgen]
#[derive(Default)]
pub struct ShelvesCore(RefCell<FxHashMap<Text, Box<Shelf>>>);

impl ShelvesCore {
    fn with<T>(&self, namespace: &str, work: impl FnOnce(&mut Shelf) -> Option<T>) -> Option<T> {
        work(self.0.borrow_mut().get_mut(namespace)?)
    }

    fn fill(&self, namespace: &str, work: impl FnOnce(&mut Shelf)) {
        work(self.0.borrow_mut().entry(Text::copy(namespace)).or_default());
    }
}

#[wasm_bindgen]
impl ShelvesCore {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// `numbers` are the stamps in their order, the time of expiry and the tier.
    pub fn put(&self, namespace: &str, id: &str, rest: &str, numbers: &[f64], model: Option<String>, vector: &[f64]) {
        let &[version, created_at, updated_at, last_accessed_at, access_count, expires_at, tier] = numbers else {
            return;
        };
        let stamps = Stamps { version, created_at, updated_at, last_accessed_at, access_count };
        let label = label(id, tier as u8, expires_at);
        self.fill(namespace, |shelf| shelf.put(label, stamps, Text::copy(rest), (model.as_deref(), vector)));
    }

    pub fn get(&self, namespace: &str, id: &str, now: f64) -> JsValue {
        Value::from(self.with(namespace, |shelf| shelf.get(id, now))).into()
    }

    pub fn touch(&self, namespace: &str, id: &str, now: f64) {
        self.with(namespace, |shelf| Some(shelf).map(|shelf| shelf.touch(id, now)));
    }

    pub fn vector(&self, namespace: &str, id: &str) -> Option<Vec<f64>> {
        self.with(namespace, |shelf| shelf.vectors.vector(id))
    }

    /// `after` is empty, or the `updatedAt` and the `arrival` of the last entry of the previous page.
    pub fn page(&self, namespace: &str, kind: &str, after: &[f64], limit: usize, now: f64) -> JsValue {
        let after =
            after.first().zip(after.last()).map(|(updated_at, arrival)| Place::new(*updated_at, *arrival as u32));
        let page = self.with(namespace, |shelf| Some(shelf.page(EntryKind::from_word(kind), after, limit, now)));
        Value::from(page.unwrap_or_default()).into()
    }

    pub fn search(&self, namespace: &str, vector: &[f64], query: &str) -> Result<JsValue, JsValue> {
        let query = definition(query)?;
        let found = self.with(namespace, |shelf| Some(shelf.vectors.search(vector, &query)));
        Ok(Value::from(found.unwrap_or_else(|| VectorIndex::default().search(vector, &query))).into())
    }

    pub fn remove(&self, namespace: &str, id: &str) {
        self.with(namespace, |shelf| Some(shelf).map(|shelf| shelf.remove(id)));
    }

    #[wasm_bindgen(js_name = hasSignature)]
    pub fn has_signature(&self, namespace: &str, signature: &str) -> bool {
        self.with(namespace, |shelf| shelf.signatures.get(signature).map(drop)).is_some()
    }

    #[wasm_bindgen(js_name = addSignature)]
    pub fn add_signature(&self, namespace: &str, signature: &str) {
        self.fill(namespace, |shelf| drop(shelf.signatures.replace(Text::copy(signature))));
    }

    #[wasm_bindgen(js_name = addFeedback)]
    pub fn add_feedback(&self, namespace: &str, id: &str, usefulness: f64) {
        self.fill(namespace, |shelf| {
            let (sum, count) = shelf.feedback.entry(Text::copy(id)).or_default();
            (*sum, *count) = (*sum + usefulness, count.saturating_add(1));
        });
    }

    pub fn feedback(&self, namespace: &str, id: &str) -> JsValue {
        let tally = self.with(namespace, |shelf| shelf.feedback.get(id).copied());
        Value::from(tally.map(|(sum, count)| object! { "sum": sum, "count": count })).into()
    }

    pub fn forget(&self, namespace: &str) {
        self.0.borrow_mut().remove(namespace);
    }
}
