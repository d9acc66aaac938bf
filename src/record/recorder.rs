//! The library's recorders: `recordRun`, and those that only add a row to the snapshot.

use std::cell::RefCell;
use std::rc::Rc;

use super::pack::Writer;
use super::rows::{self, Row, TrustDefinition, TrustFacts};
use super::timeline::{Item, Timeline};
use super::{Follower, Mask, Patterns, RunLog, RunView, structure};
use crate::agent::Runner;
use crate::engine::{Result, Text, Value};
use crate::events::{Announcement, Event, EventType, Sink};

words! {
    RecorderKind { Recording = "recording", Boundaries = "boundaries", Narrative = "narrative", Metrics = "metrics" }
}

definitions! {
    RecorderDefinition {
        kind: RecorderKind,
        /// The id of its row.
        id: Text,
        max_events: Option<f64>,
        lean: Option<bool>,
        record_embeddings: Option<bool>,
        trust: Option<TrustDefinition>,
        /// Strings to mask. The host holds any regular expressions.
        redact: Option<Vec<Text>>,
    }
}

pub struct Recorder {
    definition: RecorderDefinition,
    pub follower: Follower,
    pub timeline: RefCell<Timeline>,
    pub trust: Option<RefCell<TrustFacts>>,
}

impl Recorder {
    pub fn new(mut definition: RecorderDefinition) -> Rc<Self> {
        let timeline = RefCell::new(Timeline::new(definition.max_events));
        let trust = definition.trust.take().map(|trust| RefCell::new(TrustFacts::new(trust)));
        Rc::new(Self { definition, follower: Follower::default(), timeline, trust })
    }

    /// Takes up a run that is about to begin.
    pub fn watch(&self, log: &Rc<RunLog>) {
        self.follower.follow(log);
        let kind = self.definition.kind;
        if matches!(kind, RecorderKind::Narrative | RecorderKind::Metrics) {
            log.times_stages.set(true);
        }
        if kind != RecorderKind::Recording {
            log.rows.borrow_mut().push(self.row());
        }
    }

    /// The sink for that run's events, if this recorder keeps them.
    pub fn tap(self: &Rc<Self>, log: &Rc<RunLog>) -> Option<Rc<dyn Sink>> {
        let tap = || -> Rc<dyn Sink> { Rc::new(Tap { recorder: self.clone(), log: log.clone() }) };
        (self.definition.kind == RecorderKind::Recording).then(tap)
    }

    pub fn discard(&self) {
        self.follower.forget();
        self.timeline.replace(Timeline::new(None));
    }

    /// Takes an event that belongs to no run.
    pub fn take_emitted(&self, event: &Event) {
        self.take(event, None);
    }

    fn take(&self, event: &Event, log: Option<&RunLog>) {
        if !self.follower.is_pinned() {
            self.timeline.borrow_mut().push(Item::Event(event.clone()));
            if let Some(trust) = &self.trust {
                trust.borrow_mut().observe_event(event, log);
            }
        }
    }

    fn row(&self) -> Row {
        Row { kind: self.definition.kind, id: self.definition.id.clone(), is_lean: self.definition.lean == Some(true) }
    }

    /// The recording, in its stored form.
    pub fn pack(&self, runner: &Runner, patterns: Option<Patterns>) -> Result<Vec<u8>> {
        let view = self.follower.view("The recorder")?;
        let (mut snapshot, mut journal) = (Value::Absent, Value::Absent);
        if let Some(view) = &view {
            journal = rows::journal_row(view, runner);
            let mut rows = vec![self.row().to_value(view), journal.clone()];
            rows.extend(view.attached_rows());
            if let Some(trust) = &self.trust {
                let trust = trust.borrow().row();
                if rows.iter().any(|row| row.get("id") == trust.get("id")) {
                    let id = trust.get("id").text();
                    return Err(error!(
                        "ERR_INVALID_ARGUMENT",
                        "Two recorders have the id '{id}'. Give `trustBoundaries` another."
                    ));
                }
                rows.push(trust);
            }
            snapshot = view.snapshot(rows);
        }
        let events = self.timeline.borrow().to_value();
        let recording = object! { "snapshot": snapshot, "events": events, "structure": structure(&runner.chart) };
        self.writer(view.as_ref(), patterns).verbatim(journal).pack(&recording)
    }

    /// This recorder's own row for the latest run, in the stored form.
    pub fn pack_row(&self, patterns: Option<Patterns>) -> Result<Vec<u8>> {
        self.pack_part(patterns, &|view| self.row().to_value(view))
    }

    pub fn pack_trust(&self, patterns: Option<Patterns>) -> Result<Vec<u8>> {
        self.writer(None, patterns).pack(&self.trust.as_ref().map(|trust| trust.borrow().row()).into())
    }

    /// Something about the latest run, masked as the recording would be. Absent if there was no run.
    pub fn pack_part(&self, patterns: Option<Patterns>, part: &dyn Fn(&RunView) -> Value) -> Result<Vec<u8>> {
        let view = self.follower.view("The recorder")?;
        self.writer(view.as_ref(), patterns).pack(&view.as_ref().map(part).unwrap_or_default())
    }

    fn writer(&self, view: Option<&RunView>, patterns: Option<Patterns>) -> Writer {
        let mut runs = self.timeline.borrow().runs();
        runs.extend(view.map(|view| view.log.run.info.clone()));
        let mask = Mask::new(&runs, self.definition.redact.as_deref().unwrap_or_default(), patterns);
        Writer::new(mask, self.definition.record_embeddings == Some(true))
    }
}

/// Feeds one run's events to a recorder.
struct Tap {
    recorder: Rc<Recorder>,
    log: Rc<RunLog>,
}

impl Sink for Tap {
    fn wants(&self, _: EventType) -> bool {
        !self.recorder.follower.is_pinned()
    }

    fn event(&self, event: &Event) {
        self.recorder.take(event, Some(&self.log));
    }

    fn announce(&self, announcement: &Announcement) {
        self.recorder.timeline.borrow_mut().push(Item::Announcement(announcement.clone()));
    }
}
