//! The totals of the run, and of each subflow in it.

use rustc_hash::FxHashMap;

use super::boundaries::{path_from_root, path_into, primitive_kind};
use crate::engine::{Name, Notice, Stage, Text, Value};
use crate::events::{Event, EventName, EventType, Origin};
use crate::record::RunView;
use crate::record::log::What;

records! {
    #[derive(Default)]
    TokenTotals { input: f64, output: f64 }

    /// What happened between a boundary's entry and its exit.
    #[derive(Default)]
    BoundaryAggregate {
        runtime_stage_id: Name,
        subflow_id: Name,
        subflow_path: Value => "ReadonlyArray<string>",
        /// The kind of runner, if the boundary is one.
        primitive_kind: Option<Name>,
        label: Name,
        tokens: TokenTotals,
        llm_calls: u32,
        tool_calls: u32,
        /// The highest iteration that a model call had.
        iterations: u32,
        started_at_ms: f64,
        /// Absent while it is still open.
        ended_at_ms: Option<f64>,
        duration_ms: Option<f64>,
    }
}

/// The run's own first, then each subflow's in the order of entry.
pub fn aggregates(view: &RunView) -> Value {
    let mut totals: Vec<BoundaryAggregate> = Vec::new();
    let mut places = FxHashMap::<usize, usize>::default();
    for mark in view.marks().iter() {
        let opened = BoundaryAggregate { started_at_ms: mark.at_ms, ..BoundaryAggregate::default() };
        let place_of = |mount: &Stage| places.get(&(mount.number as usize)).copied();
        let ended = match &mark.what {
            What::Notice(Notice::RunStart { .. }) => {
                let runner = view.log.run.info.composition_path.items().first().map(Value::text).unwrap_or_default();
                let (kind, id) = runner.split_once(':').unwrap_or_default();
                totals.push(BoundaryAggregate {
                    runtime_stage_id: Origin::ROOT.runtime_id(),
                    subflow_id: "__root__".into(),
                    subflow_path: path_from_root(Vec::new()),
                    primitive_kind: Some(Name(Text::copy(kind))),
                    label: Name(Text::copy(id)),
                    ..opened
                });
                None
            }
            What::Notice(Notice::SubflowEntry { mount, .. }) => {
                places.insert(mount.number as usize, totals.len());
                totals.push(BoundaryAggregate {
                    runtime_stage_id: mount.runtime_id().to_name(),
                    subflow_id: Name(Text::copy(mount.path())),
                    subflow_path: path_into(mount),
                    primitive_kind: primitive_kind(mount),
                    label: mount.node.name.to_name(),
                    ..opened
                });
                None
            }
            What::Notice(Notice::RunEnd { .. }) => Some(0),
            What::Notice(Notice::SubflowExit { mount, .. }) => place_of(mount),
            What::Event(event) => {
                let Origin::Stage(stage) = &event.when.origin else { continue };
                let mounts = std::iter::successors(stage.mount.as_deref(), |mount| mount.mount.as_deref());
                for place in mounts.filter_map(place_of).chain([0]) {
                    totals.get_mut(place).into_iter().for_each(|total| total.count(event));
                }
                None
            }
            What::Notice(_) => None,
        };
        if let Some(total) = ended.and_then(|place| totals.get_mut(place)) {
            (total.ended_at_ms, total.duration_ms) = (Some(mark.at_ms), Some(mark.at_ms - total.started_at_ms));
        }
    }
    totals.into()
}

impl BoundaryAggregate {
    fn count(&mut self, event: &Event) {
        let tokens = |key| event.payload.get("usage").get(key).as_number().unwrap_or_default();
        match event.name {
            EventName::Known(EventType::StreamLlmStart) => {
                self.llm_calls += 1;
                self.iterations = self.iterations.max(event.payload.get("iteration").as_count().unwrap_or_default());
            }
            EventName::Known(EventType::StreamLlmEnd) => {
                self.tokens = TokenTotals {
                    input: self.tokens.input + tokens("input"),
                    output: self.tokens.output + tokens("output"),
                };
            }
            EventName::Known(EventType::StreamToolStart) => self.tool_calls += 1,
            _ => {}
        }
    }
}
