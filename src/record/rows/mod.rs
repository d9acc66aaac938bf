//! The rows of `snapshot.recorders`.

mod aggregates;
mod boundaries;
mod journal;
mod metrics;
mod narrative;
mod trust;

pub use aggregates::{BoundaryAggregate, aggregates};
pub use boundaries::*;
pub use journal::{
    JOURNAL_VERSION, JournalData, JournalEntry, ListChange, RecordedPiece, journal_row, with_only_journal,
};
pub use metrics::{StageMetrics, StepMetrics};
pub use narrative::NarrativeEntry;
pub use trust::{TrustCounters, TrustData, TrustDefinition, TrustFacts};

use super::{RecorderKind, RunView};
use crate::engine::{Name, Text, Value};

records! {
    /// What one recorder adds to a snapshot.
    RecorderRow {
        id: Name,
        name: Name,
        description: Option<Name>,
        preferred_operation: Option<&'static str>,
        meta: Option<Value> => optional "Readonly<Record<string, unknown>>",
        data: Value,
    }
}

/// A row that is worked out from a run's log.
pub struct Row {
    pub kind: RecorderKind,
    pub id: Text,
    pub is_lean: bool,
}

impl Row {
    pub fn to_value(&self, view: &RunView) -> Value {
        let marks = view.marks();
        let (name, description, operation, meta, data) = match self.kind {
            RecorderKind::Recording | RecorderKind::Boundaries => {
                let meta = object! { "mode": if self.is_lean { "lean" } else { "full" } };
                (
                    "BoundaryEvents",
                    "Where each part of the run began and ended",
                    "translate",
                    Some(meta),
                    boundaries(view.clone(), self.is_lean),
                )
            }
            RecorderKind::Narrative => {
                ("Narrative", "The run, told stage by stage", "translate", None, narrative::entries(&marks))
            }
            RecorderKind::Metrics => {
                ("Metrics", "The time, reads and writes of each stage", "aggregate", None, metrics::data(&marks))
            }
        };
        let (id, name, description) = (self.id.to_name(), name.into(), Some(description.into()));
        RecorderRow { id, name, description, preferred_operation: Some(operation), meta, data }.into()
    }
}
