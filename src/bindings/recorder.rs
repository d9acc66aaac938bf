//! Recorders, and opening what they stored.

use std::ops::Range;
use std::rc::Rc;

use js_sys::{Function, Uint8Array, Uint32Array};
use wasm_bindgen::prelude::*;

use super::clock;
use super::runner::RunnerCore;
use super::{definition, parse};
use crate::engine::{Derived, Text, Value, require_full_build};
use crate::events::{Event, EventName, EventType, Origin, RunInfo, When};
use crate::record::rows::with_only_journal;
use crate::record::rows::{JOURNAL_VERSION, aggregates};
use crate::record::{self, Patterns, Recorder, pack};

#[wasm_bindgen]
pub struct RecorderCore(pub(super) Rc<Recorder>);

/// `find`, where given, is the host's search for the `redact` expressions.
#[wasm_bindgen]
impl RecorderCore {
    #[wasm_bindgen(constructor)]
    pub fn new(described: &str) -> Result<RecorderCore, JsValue> {
        Ok(Self(Recorder::new(definition(described)?)))
    }

    pub fn discard(&self) {
        self.0.discard();
    }

    pub fn stop(&self) {
        self.0.follower.pin();
    }

    #[wasm_bindgen(js_name = eventCount)]
    pub fn event_count(&self) -> usize {
        self.0.timeline.borrow().event_count()
    }

    #[wasm_bindgen(js_name = droppedEvents)]
    pub fn dropped_events(&self) -> f64 {
        self.0.timeline.borrow().dropped_events()
    }

    pub fn pack(&self, runner: &RunnerCore, find: Option<Function>) -> Result<Uint8Array, JsValue> {
        Ok(self.0.pack(&runner.runner, patterns(find))?[..].into())
    }

    pub fn recording(&self, runner: &RunnerCore, find: Option<Function>) -> Result<JsValue, JsValue> {
        open(&self.0.pack(&runner.runner, patterns(find))?)
    }

    pub fn row(&self, find: Option<Function>) -> Result<JsValue, JsValue> {
        open(&self.0.pack_row(patterns(find))?)
    }

    pub fn aggregates(&self) -> Result<JsValue, JsValue> {
        open(&self.0.pack_part(None, &aggregates)?)
    }

    /// Takes an event that the user emitted.
    pub fn emitted(&self, name: &str, payload: &str) -> Result<(), JsValue> {
        parse(payload)?;
        let at_ms = clock::read();
        let composition_path = Value::empty_array();
        let run =
            Rc::new(RunInfo { id: "consumer-scope".into(), started_ms: at_ms, composition_path, ..RunInfo::default() });
        let when = When { run, origin: Origin::Outside("consumer-emit#0"), at_ms };
        self.0.take_emitted(&Event {
            name: EventName::parse(name),
            payload: Derived::Json(Text::copy(payload)).into(),
            when,
        });
        Ok(())
    }

    #[wasm_bindgen(js_name = trustRow)]
    pub fn trust_row(&self, find: Option<Function>) -> Result<JsValue, JsValue> {
        open(&self.0.pack_trust(patterns(find))?)
    }

    #[wasm_bindgen(js_name = trustCounters)]
    pub fn trust_counters(&self) -> JsValue {
        Value::from(self.0.trust.as_ref().map(|trust| trust.borrow().counters())).into()
    }

    #[wasm_bindgen(js_name = resetTrust)]
    pub fn reset_trust(&self, capture_id: &str) {
        self.0.trust.iter().for_each(|trust| trust.borrow_mut().reset(Text::copy(capture_id)));
    }

    /// Takes `{payload, meta}` of an event from a source that the user chose.
    #[wasm_bindgen(js_name = observeTrust)]
    pub fn observe_trust(&self, name: &str, event: &str) {
        if let (Some(trust), Some(kind)) = (&self.0.trust, EventType::from_word(name)) {
            let event = parse(event).unwrap_or_default();
            trust.borrow_mut().observe(kind, event.get("payload"), event.get("meta"), Value::Absent);
        }
    }
}

pub(super) fn patterns(find: Option<Function>) -> Option<Patterns> {
    let find = find?;
    Some(Rc::new(move |text| match find.call1(&JsValue::UNDEFINED, &text.into()) {
        Ok(found) if found.is_undefined() => Vec::new(),
        Ok(found) => byte_ranges(text, &found.unchecked_into::<Uint32Array>().to_vec()),
        // If the search failed, nothing shows the text to be safe.
        Err(_) => std::iter::once(0..text.len()).collect(),
    }))
}

/// Pairs of UTF-16 offsets as byte ranges, widened to whole characters.
fn byte_ranges(text: &str, offsets: &[u32]) -> Vec<Range<usize>> {
    let units =
        text.char_indices().flat_map(|(at, char)| std::iter::repeat_n(at..at + char.len_utf8(), char.len_utf16()));
    let units: Vec<Range<usize>> = if text.is_ascii() { Vec::new() } else { units.collect() };
    let bytes_of = |unit: usize| units.get(unit).cloned().unwrap_or(unit..unit + 1);
    let (pairs, _) = offsets.as_chunks();
    pairs
        .iter()
        .map(|[start, end]| bytes_of(*start as usize).start..bytes_of(end.saturating_sub(1) as usize).end)
        .collect()
}

#[wasm_bindgen(js_name = unpack)]
pub fn open(bytes: &[u8]) -> Result<JsValue, JsValue> {
    Ok(pack::unpack(bytes)?.into())
}

#[wasm_bindgen(js_name = unpackJournal)]
pub fn open_journal(bytes: &[u8]) -> Result<JsValue, JsValue> {
    require_full_build("Explaining a recording")?;
    Ok(with_only_journal(&pack::unpack(bytes)?).into())
}

/// Takes the size and the first bytes of a stored recording, and says whether it is packed.
#[wasm_bindgen(js_name = isPacked)]
pub fn is_packed(size: f64, start: &[u8]) -> Result<bool, JsValue> {
    if size > pack::MAX_BYTES as f64 { Err(pack::too_large().into()) } else { Ok(pack::is_packed(start)) }
}

/// The error for text that `JSON.parse` refused.
#[wasm_bindgen(js_name = diagnoseJson)]
pub fn diagnose_json(text: &str) -> Result<(), JsValue> {
    Err(pack::diagnose_json(text).into())
}

#[wasm_bindgen(js_name = journalVersion)]
pub fn journal_version() -> u32 {
    JOURNAL_VERSION
}

#[wasm_bindgen(js_name = summarizeEmbeddings)]
pub fn summarize_embeddings(json: &str) -> Result<JsValue, JsValue> {
    Ok(record::summarize_embeddings(&parse(json)?).into())
}
