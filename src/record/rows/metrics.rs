//! The `Metrics` row: the time, reads and writes of each stage.

use rustc_hash::FxHashMap;

use crate::engine::{Name, Notice, Text, Value};
use crate::record::log::{Mark, What};

records! {
    /// One execution of a stage. A subflow's duration includes that of its stages.
    StepMetrics { stage_name: Name, duration: f64, read_count: usize, write_count: usize, commit_count: usize }

    /// All executions of the stages that have one name.
    #[derive(Default)]
    StageMetrics {
        stage_name: Name,
        total_duration: f64,
        read_count: usize,
        write_count: usize,
        commit_count: usize,
        invocation_count: usize,
    }
}

/// `steps` by runtime stage id, `stages` by name, and the totals.
pub(super) fn data(marks: &[Mark]) -> Value {
    let mut started = FxHashMap::<usize, usize>::default();
    let mut places = FxHashMap::<Text, usize>::default();
    let (mut steps, mut stages) = (Vec::new(), Vec::<StageMetrics>::new());
    for (at, mark) in marks.iter().enumerate() {
        let commit = match &mark.what {
            What::Notice(Notice::StageStart(stage)) => {
                started.insert(stage.number as usize, at);
                continue;
            }
            What::Notice(Notice::Commit(commit)) => commit,
            _ => continue,
        };
        let start = started.remove(&(commit.stage.number as usize)).and_then(|at| marks.get(at)).unwrap_or(mark);
        let (name, duration) = (&commit.stage.node.name, mark.at_ms - start.at_ms);
        let (read_count, write_count) = (commit.reads.len(), commit.writes.len());
        let step = StepMetrics { stage_name: name.to_name(), duration, read_count, write_count, commit_count: 1 };
        steps.push((commit.stage.runtime_id().clone(), step.into()));
        let place = *places.entry(name.clone()).or_insert(stages.len());
        if place == stages.len() {
            stages.push(StageMetrics { stage_name: name.to_name(), ..StageMetrics::default() });
        }
        if let Some(stage) = stages.get_mut(place) {
            stage.total_duration += duration;
            stage.read_count += read_count;
            stage.write_count += write_count;
            stage.commit_count += 1;
            stage.invocation_count += 1;
        }
    }
    let is_pause =
        |mark: &&Mark| matches!(&mark.what, What::Notice(Notice::RunEnd { outcome: Err(error) }) if error.is_pause());
    object! {
        "totalDuration": marks.last().zip(marks.first()).map_or(0.0, |(last, first)| last.at_ms - first.at_ms),
        "totalReads": stages.iter().map(|stage| stage.read_count).sum::<usize>(),
        "totalWrites": stages.iter().map(|stage| stage.write_count).sum::<usize>(),
        "totalCommits": steps.len(),
        "totalPauses": marks.iter().filter(is_pause).count(),
        "stages": stages,
        "steps": Value::map(steps),
    }
}
