//! A trace as commit logs, states and execution trees: one of each for the run and for every subflow.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::steps::{SEGMENT, Step, Steps};
use crate::engine::{self, Change, Derived, Name, Stage, Text, Value, Write};

records! {
    /// The state of a run, and how it came about.
    Snapshot {
        /// The engine's id for the run, which is not the `runId` of its events.
        run_id: Name,
        initial_state: Value => "Readonly<Record<string, unknown>>",
        shared_state: Value => "Readonly<Record<string, unknown>>",
        /// Applied in order to `initialState`, these give `sharedState`.
        commit_log: Value => "ReadonlyArray<Commit>",
        commit_values: &'static str => "'delta' | 'full'",
        write_provenance: &'static str => "'off' | 'reads-prefix'",
        execution_tree: Value => "ExecutionNode",
        /// By the `runtimeStageId` of the mount, and the latest of each again by its path.
        subflow_results: Option<Value> => optional "Readonly<Record<string, SubflowResult>>",
        recorders: Option<Value> => optional "ReadonlyArray<RecorderRow>",
    }

    TreeContext {
        initial_state: Value => "Readonly<Record<string, unknown>>",
        history: Value => "ReadonlyArray<Commit>",
        global_context: Value => "Readonly<Record<string, unknown>>",
        stage_contexts: Value => "ExecutionNode",
    }

    /// One execution of a subflow. One that shares its parent's state shows only what it changed.
    SubflowResult { subflow_id: Name, subflow_name: Name, parent_stage_id: Name, tree_context: TreeContext }
}

pub fn snapshot(run_id: &Text, commits: &[engine::Commit], rows: Vec<Value>) -> Value {
    let mut builder = Builder { empty: Value::map(Vec::new()), ..Builder::default() };
    for commit in commits {
        builder.add(commit);
    }
    // In a run that is still going, the innermost open subflow is shown as far as it got, and so outwards.
    while let Some(stage) = builder.open.values().filter_map(|log| log.mount.clone()).max_by_key(|mount| mount.number) {
        builder.add(&engine::Commit { stage, reads: Rc::default(), writes: Vec::new(), error: None });
    }
    let root = builder.open.remove(&ROOT).unwrap_or_default();
    let TreeContext { initial_state, history, global_context, stage_contexts } =
        builder.close(root, "__root__".into())();
    builder.results.append(&mut builder.latest);
    Snapshot {
        run_id: engine_run_id(run_id),
        initial_state,
        shared_state: global_context,
        commit_log: history,
        commit_values: "delta",
        write_provenance: "off",
        execution_tree: stage_contexts,
        subflow_results: (!builder.results.is_empty()).then(|| Value::map(builder.results)),
        recorders: (!rows.is_empty()).then(|| rows.into()),
    }
    .into()
}

pub fn engine_run_id(run_id: &str) -> Name {
    Name(["engine", run_id.trim_start_matches("run")].concat().into())
}

const ROOT: usize = usize::MAX;

#[derive(Default)]
struct Builder {
    /// The logs that are still being written, by the number of their mount.
    open: FxHashMap<usize, Log>,
    results: Vec<(Text, Value)>,
    latest: Vec<(Text, Value)>,
    /// A stage's path, and its place in `latest` if it is a mount.
    paths: FxHashMap<Text, usize>,
    /// The keys that each node read the last time, since it mostly reads the same again.
    reads: FxHashMap<usize, Value>,
    empty: Value,
}

#[derive(Default)]
struct Log {
    mount: Option<Rc<Stage>>,
    steps: Vec<Step>,
    state: Vec<(Text, Value)>,
    checkpoints: Vec<Value>,
    /// For an inline subflow: all that it read and wrote, which its mount commits to the parent.
    reads: Vec<Text>,
    writes: Vec<Write>,
}

impl Builder {
    fn add(&mut self, commit: &engine::Commit) {
        let stage = &commit.stage;
        let path = match &stage.mount {
            None => stage.node.id.clone(),
            Some(_) => self
                .paths
                .get_key_value(stage.path())
                .map_or_else(|| Text::copy(stage.path()), |(path, _)| path.clone()),
        };
        self.paths.entry(path.clone()).or_insert(usize::MAX);
        let inner = stage.mounted.is_some().then(|| self.close_subflow(stage, &path));
        let (reads, writes) = match &inner {
            Some((reads, writes)) if stage.is_inline => (&reads[..], writes),
            _ => (&*commit.reads, &commit.writes),
        };
        let stage_reads = (!reads.is_empty()).then(|| self.reads_of(stage, reads));
        let log = self.open.entry(stage.mount.as_ref().map_or(ROOT, |mount| mount.number as usize)).or_default();
        log.mount.clone_from(&stage.mount);
        if log.steps.len() > 1 && (log.steps.len() - 1).is_multiple_of(SEGMENT) {
            log.checkpoints.push(Value::map(log.state.clone()));
        }
        let changes = log.apply(writes);
        if stage.mount.as_ref().is_some_and(|mount| mount.is_inline) {
            log.pass_up(reads, writes);
        }
        log.steps.push(Step { stage: stage.clone(), path, error: commit.error.clone(), reads: stage_reads, changes });
    }

    fn reads_of(&mut self, stage: &Stage, keys: &[Text]) -> Value {
        let held = self.reads.entry(Rc::as_ptr(&stage.node).addr()).or_default();
        if !held.entries().map(|(key, _)| key).eq(keys.iter().cloned()) {
            *held = Value::map(keys.iter().map(|key| (key.clone(), true.into())).collect());
        }
        held.clone()
    }

    /// Files the subflow's result, and gives what it read and wrote.
    #[inline(never)]
    fn close_subflow(&mut self, mount: &Rc<Stage>, path: &Text) -> (Vec<Text>, Vec<Write>) {
        let mut log = self.open.remove(&(mount.number as usize)).unwrap_or_default();
        let passed_up = (std::mem::take(&mut log.reads), std::mem::take(&mut log.writes));
        let (id, stage, context) = (path.to_name(), mount.clone(), self.close(log, path.to_name()));
        let result = Value::from(Derived::Later(Box::new(move || {
            let (subflow_name, parent_stage_id) = (stage.node.name.to_name(), stage.runtime_id().to_name());
            SubflowResult { subflow_id: id.clone(), subflow_name, parent_stage_id, tree_context: context() }.into()
        })));
        self.results.push((mount.runtime_id().clone(), result.clone()));
        match self.paths.get(path).and_then(|at| self.latest.get_mut(*at)) {
            Some(latest) => latest.1 = result,
            None => {
                self.paths.insert(path.clone(), self.latest.len());
                self.latest.push((path.clone(), result));
            }
        }
        passed_up
    }

    fn close(&self, mut log: Log, id: Name) -> impl Fn() -> TreeContext + use<> {
        log.steps.shrink_to_fit();
        let state = log.state.into_boxed_slice();
        let steps = Rc::new(Steps { all: log.steps, checkpoints: log.checkpoints, empty: self.empty.clone() });
        move || TreeContext {
            initial_state: steps.empty.clone(),
            history: steps.commits(),
            global_context: steps.object(state.to_vec()),
            stage_contexts: steps.tree(id.clone()),
        }
    }
}

impl Log {
    #[inline(never)]
    fn apply(&mut self, writes: &[Write]) -> Vec<(Text, &'static str, Value)> {
        let is_inline = self.mount.as_ref().is_some_and(|mount| mount.is_inline);
        let mut changes = Vec::with_capacity(writes.len());
        for write in writes {
            let held = self.state.iter_mut().find(|(key, _)| *key == write.key).map(|(_, value)| value);
            let (verb, logged, now) = match write.change() {
                Change::Set(value) => ("set", value, write.value.clone()),
                Change::Delete => ("delete", Value::Absent, Value::Absent),
                Change::Append(added) if is_inline => {
                    let earlier = held.as_deref().map(Value::resolved).unwrap_or_default();
                    ("append", added.clone(), [earlier.items(), added.items()].concat().into())
                }
                Change::Append(added) => ("append", added, write.value.clone()),
            };
            match held {
                Some(held) => *held = now,
                None => self.state.push((write.key.clone(), now)),
            }
            changes.push((write.key.clone(), verb, logged));
        }
        changes
    }

    fn pass_up(&mut self, reads: &[Text], writes: &[Write]) {
        for key in reads {
            if !self.reads.contains(key) && !self.writes.iter().any(|write| write.key == *key) {
                self.reads.push(key.clone());
            }
        }
        for write in writes {
            match self.writes.iter_mut().find(|earlier| earlier.key == write.key) {
                Some(earlier) => earlier.value = write.value.clone(),
                None => self.writes.push(write.clone()),
            }
        }
    }
}
