//! What is kept of one run for its recorders, beyond its trace and its journal.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::rc::Rc;

use super::rows::{Row, slot_writes};
use super::snapshot::snapshot;
use crate::agent::Run;
use crate::engine::{Derived, Entry, Notice, Observer, Result, Value};
use crate::events::{Announcement, Event, EventName, EventType, Sink};

pub struct RunLog {
    pub run: Run,
    marks: RefCell<Vec<Mark>>,
    /// Whether the start and end of every stage are wanted, and not only the boundaries.
    pub(super) times_stages: Cell<bool>,
    /// The rows of the recorders that are attached to the run.
    pub(super) rows: RefCell<Vec<Row>>,
    hosted_rows: RefCell<Value>,
    outcome: OnceCell<Result<Value>>,
    /// Held until the run ends, so that followers can tell that it is in flight.
    pub(super) in_flight: RefCell<Vec<Rc<()>>>,
    clock: fn() -> f64,
}

/// Something that happened, with its time and the length of the root commit log at that moment.
pub struct Mark {
    pub what: What,
    pub at_ms: f64,
    pub root_commits: u32,
}

pub enum What {
    Notice(Notice),
    Event(Event),
}

impl RunLog {
    pub fn new(run: Run, clock: fn() -> f64) -> Rc<Self> {
        let (marks, times_stages, rows, hosted_rows, outcome, in_flight) = Default::default();
        Rc::new(Self { run, marks, times_stages, rows, hosted_rows, outcome, in_flight, clock })
    }

    /// Sets the rows of the user's own recorders.
    pub fn set_hosted_rows(&self, rows: Value) {
        self.hosted_rows.replace(rows);
    }

    pub fn end(&self, outcome: Result<Value>) {
        self.outcome.get_or_init(|| outcome);
        self.in_flight.take();
    }

    pub fn is_over(&self) -> bool {
        self.outcome.get().is_some()
    }

    fn mark(&self, what: What, at_ms: f64) {
        self.marks.borrow_mut().push(Mark { what, at_ms, root_commits: self.run.trace.root_commits() });
    }
}

impl Observer for RunLog {
    fn notice(&self, notice: &Notice) {
        let is_kept = match notice {
            Notice::Read { .. } => false,
            Notice::StageStart(_) | Notice::Finish(_) => self.times_stages.get(),
            Notice::Commit(commit) => self.times_stages.get() || slot_writes(commit).next().is_some(),
            _ => true,
        };
        if is_kept {
            self.mark(What::Notice(notice.clone()), (self.clock)());
        }
    }
}

impl Sink for RunLog {
    fn wants(&self, kind: EventType) -> bool {
        use EventType::*;
        matches!(
            kind,
            CompositionEnter | CompositionExit | StreamLlmStart | StreamLlmEnd | StreamToolStart | StreamToolEnd
        )
    }

    fn event(&self, event: &Event) {
        if matches!(event.name, EventName::Known(_)) {
            self.mark(What::Event(event.clone()), event.when.at_ms);
        }
    }

    fn announce(&self, _: &Announcement) {}
}

/// A run as it stood at one moment. What the run does later does not show.
#[derive(Clone)]
pub struct RunView {
    pub log: Rc<RunLog>,
    commits: usize,
    marks: usize,
    hosted_rows: Value,
    /// Only if the run was still going: its entries then, and whether each had its outcome.
    entries_then: Option<Vec<(Rc<Entry>, bool)>>,
}

impl RunView {
    pub fn now(log: &Rc<RunLog>) -> Self {
        Self {
            log: log.clone(),
            commits: log.run.trace.commits().len(),
            marks: log.marks.borrow().len(),
            hosted_rows: log.hosted_rows.borrow().clone(),
            entries_then: (!log.is_over()).then(|| entries_of(log)),
        }
    }

    pub fn marks(&self) -> Ref<'_, [Mark]> {
        Ref::map(self.log.marks.borrow(), |marks| marks.get(..self.marks).unwrap_or_default())
    }

    pub fn entries(&self) -> Vec<(Rc<Entry>, bool)> {
        self.entries_then.clone().unwrap_or_else(|| entries_of(&self.log))
    }

    pub fn outcome(&self) -> Option<&Result<Value>> {
        self.log.outcome.get().filter(|_| self.entries_then.is_none())
    }

    /// The rows of the attached recorders, the library's and the user's.
    pub fn attached_rows(&self) -> Vec<Value> {
        let rows = self.log.rows.borrow();
        let hosted = self.hosted_rows.items().iter().map(|row| {
            let row = ["id", "name"]
                .into_iter()
                .fold(row.clone(), |row, key| row.with(key, row.get(key).text().to_name().into()));
            // As JSON, all of it is content to redaction: keys and numbers too.
            row.with(
                "data",
                row.get("data")
                    .if_some()
                    .map(|data| Derived::Json(data.to_json().into()))
                    .map_or(row.get("data").clone(), Value::from),
            )
        });
        rows.iter().map(|row| row.to_value(self)).chain(hosted).collect()
    }

    pub fn snapshot(&self, rows: Vec<Value>) -> Value {
        let run = &self.log.run;
        snapshot(&run.info.id, run.trace.commits().get(..self.commits).unwrap_or_default(), rows)
    }
}

fn entries_of(log: &RunLog) -> Vec<(Rc<Entry>, bool)> {
    let with_state = |entry: Rc<Entry>| {
        let is_settled = entry.outcome().is_some();
        (entry, is_settled)
    };
    log.run.journal.entries().into_iter().map(with_state).collect()
}
