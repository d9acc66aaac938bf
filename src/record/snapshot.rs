//! A trace as commit logs, states and execution trees: one of each for the run and for every subflow.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::structure::LONGEST_CHAIN;
use crate::engine::{self, Change, Name, Stage, Text, Value, Write};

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

    /// What one stage wrote.
    Commit {
        idx: usize,
        stage: Name,
        stage_id: Name,
        runtime_stage_id: Name,
        trace: Value => "ReadonlyArray<{ path: string, verb: 'set' | 'merge' | 'append' | 'delete' }>",
        /// The value of each `set`, and the new items of each `append`.
        overwrite: Value => "Readonly<Record<string, unknown>>",
        updates: Value => "Readonly<Record<string, unknown>>",
        redacted_paths: Value => "ReadonlyArray<string>",
        untracked_sources: Option<Value> => optional "ReadonlyArray<'args' | 'env' | 'silent'>",
    }

    /// One executed stage. Walk the tree as node, children, next.
    #[derive(Clone, Default)]
    ExecutionNode {
        id: Name,
        runtime_stage_id: Option<Name>,
        name: Option<Name>,
        description: Option<Name>,
        is_decider: Option<bool>,
        is_fork: Option<bool>,
        subflow_id: Option<Name>,
        logs: Value => "Readonly<Record<string, unknown>>",
        errors: Value => "{ stageExecutionError?: string }",
        metrics: Value => "Readonly<Record<string, unknown>>",
        evals: Value => "Readonly<Record<string, unknown>>",
        /// The keys that the stage read.
        stage_reads: Option<Value> => optional "Readonly<Record<string, unknown>>",
        /// Only on a `continued` node: the state at that point.
        stage_writes: Option<Value> => optional "Readonly<Record<string, unknown>>",
        children: Option<Value> => optional "ReadonlyArray<ExecutionNode>",
        next: Option<Value> => optional "ExecutionNode",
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
    let TreeContext { initial_state, history, global_context, stage_contexts } = builder.close(root, "__root__".into());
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
    bundles: Vec<Value>,
    nodes: Vec<ExecutionNode>,
    state: Vec<(Text, Value)>,
    /// The state before each segment of the tree after the first.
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
        let node = ExecutionNode {
            runtime_stage_id: Some(stage.runtime_id().to_name()),
            name: Some(stage.node.name.to_name()),
            description: stage.node.description.clone().map(Name),
            is_decider: Some(stage.is_decider),
            is_fork: Some(stage.is_fork),
            subflow_id: inner.is_some().then(|| path.to_name()),
            errors: commit.error.as_ref().map_or(self.empty.clone(), |error| object! { "stageExecutionError": error }),
            stage_reads: (!reads.is_empty()).then(|| self.reads_of(stage, reads)),
            ..self.bare_node(path.to_name())
        };
        let log = self.open.entry(stage.mount.as_ref().map_or(ROOT, |mount| mount.number as usize)).or_default();
        log.mount.clone_from(&stage.mount);
        if log.nodes.len() > 1 && (log.nodes.len() - 1).is_multiple_of(LONGEST_CHAIN - 1) {
            log.checkpoints.push(Value::map(log.state.clone()));
        }
        let (trace, overwrite) =
            if writes.is_empty() { (Value::empty_array(), self.empty.clone()) } else { log.apply(writes) };
        if stage.mount.as_ref().is_some_and(|mount| mount.is_inline) {
            log.pass_up(reads, writes);
        }
        let bundle = Commit {
            idx: log.bundles.len(),
            stage: stage.node.name.to_name(),
            stage_id: Name(path),
            runtime_stage_id: stage.runtime_id().to_name(),
            trace,
            overwrite,
            updates: self.empty.clone(),
            redacted_paths: Value::empty_array(),
            untracked_sources: (stage.node.id == "seed").then(|| vec!["args"].into()),
        };
        log.bundles.push(bundle.into());
        log.nodes.push(node);
    }

    fn bare_node(&self, id: Name) -> ExecutionNode {
        let [logs, errors, metrics, evals] = [(); 4].map(|()| self.empty.clone());
        ExecutionNode { id, logs, errors, metrics, evals, ..ExecutionNode::default() }
    }

    fn reads_of(&mut self, stage: &Stage, keys: &[Text]) -> Value {
        let held = self.reads.entry(Rc::as_ptr(&stage.node).addr()).or_default();
        if !held.entries().map(|(key, _)| key).eq(keys.iter().cloned()) {
            *held = Value::map(keys.iter().map(|key| (key.clone(), true.into())).collect());
        }
        held.clone()
    }

    /// Files the subflow's result, and gives what it read and wrote.
    fn close_subflow(&mut self, mount: &Stage, path: &Text) -> (Vec<Text>, Vec<Write>) {
        let mut log = self.open.remove(&(mount.number as usize)).unwrap_or_default();
        let passed_up = (std::mem::take(&mut log.reads), std::mem::take(&mut log.writes));
        let result = Value::from(SubflowResult {
            subflow_id: path.to_name(),
            subflow_name: mount.node.name.to_name(),
            parent_stage_id: mount.runtime_id().to_name(),
            tree_context: self.close(log, path.to_name()),
        });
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

    fn close(&self, log: Log, id: Name) -> TreeContext {
        TreeContext {
            initial_state: self.empty.clone(),
            history: log.bundles.into(),
            global_context: Value::map(log.state),
            stage_contexts: self.tree(log.nodes, log.checkpoints).unwrap_or_else(|| self.bare_node(id).into()),
        }
    }

    /// One chain in commit order, branches too, because viewers pass state along `next` only. A long
    /// one is cut into segments under the root, each later one opening with the state so far.
    fn tree(&self, mut nodes: Vec<ExecutionNode>, checkpoints: Vec<Value>) -> Option<Value> {
        let chain = |nodes: Vec<ExecutionNode>| {
            nodes.into_iter().rev().fold(None, |next, node| Some(ExecutionNode { next, ..node }.into()))
        };
        if checkpoints.is_empty() {
            return chain(nodes);
        }
        let mut segments = Vec::new();
        for (before, state) in checkpoints.into_iter().enumerate().rev() {
            let next = chain(nodes.split_off(1 + (before + 1) * (LONGEST_CHAIN - 1)));
            segments
                .push(ExecutionNode { stage_writes: Some(state), next, ..self.bare_node("continued".into()) }.into());
        }
        segments.extend(chain(nodes.split_off(1)));
        segments.reverse();
        nodes.pop().map(|root| ExecutionNode { children: Some(segments.into()), ..root }.into())
    }
}

impl Log {
    /// Gives the bundle's `trace` and `overwrite`.
    fn apply(&mut self, writes: &[Write]) -> (Value, Value) {
        let is_inline = self.mount.as_ref().is_some_and(|mount| mount.is_inline);
        let (mut trace, mut overwrite) = (Vec::new(), Vec::new());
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
            trace.push(object! { "path": write.key.to_name(), "verb": verb });
            overwrite.push((write.key.clone(), logged));
        }
        (trace.into(), Value::map(overwrite))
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
