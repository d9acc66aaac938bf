//! The executed stages of one log, as its commits and as its execution tree. Both are made as they are written.

use std::ops::Range;
use std::rc::Rc;

use super::structure::LONGEST_CHAIN;
use crate::engine::{Derived, Name, Stage, Text, Value};

/// How many steps a segment of the tree holds.
pub(super) const SEGMENT: usize = LONGEST_CHAIN - 1;

records! {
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
}

pub(super) struct Step {
    pub stage: Rc<Stage>,
    pub path: Text,
    pub error: Option<Text>,
    pub reads: Option<Value>,
    /// Each key that it wrote, with the verb and the value of the commit log.
    pub changes: Vec<(Text, &'static str, Value)>,
}

pub(super) struct Steps {
    pub all: Vec<Step>,
    /// The state before each segment of the tree after the first.
    pub checkpoints: Vec<Value>,
    /// One empty object, for all fields that are one.
    pub empty: Value,
}

impl Steps {
    pub fn commits(self: &Rc<Self>) -> Value {
        let this = self.clone();
        Derived::Produced(Box::new(move |take| {
            this.all.iter().enumerate().for_each(|(idx, step)| take(this.commit(idx, step)))
        }))
        .into()
    }

    /// One chain in commit order, branches too, because viewers pass state along `next` only. A long
    /// one is cut into segments under the root, each later one opening with the state so far.
    pub fn tree(self: &Rc<Self>, id: Name) -> Value {
        let Some(root) = self.all.first().filter(|_| !self.checkpoints.is_empty()) else {
            return self.chain(0..self.all.len()).unwrap_or_else(|| self.bare_node(id).into());
        };
        let this = self.clone();
        let segments = move |take: &mut dyn FnMut(Value)| {
            let chain =
                |number: usize| this.chain(1 + number * SEGMENT..this.all.len().min(1 + (number + 1) * SEGMENT));
            chain(0).into_iter().for_each(&mut *take);
            for (state, number) in this.checkpoints.iter().zip(1..) {
                let (stage_writes, next) = (Some(state.clone()), chain(number));
                take(ExecutionNode { stage_writes, next, ..this.bare_node("continued".into()) }.into());
            }
        };
        ExecutionNode { children: Some(Derived::Produced(Box::new(segments)).into()), ..self.node(root) }.into()
    }

    pub fn object(&self, entries: Vec<(Text, Value)>) -> Value {
        if entries.is_empty() { self.empty.clone() } else { Value::map(entries) }
    }

    fn chain(&self, steps: Range<usize>) -> Option<Value> {
        self.all
            .get(steps)?
            .iter()
            .rev()
            .fold(None, |next, step| Some(ExecutionNode { next, ..self.node(step) }.into()))
    }

    #[inline(never)]
    fn commit(&self, idx: usize, Step { stage, path, changes, .. }: &Step) -> Value {
        let trace = Value::array(changes.iter().map(|(key, verb, _)| object! { "path": key.to_name(), "verb": *verb }));
        let overwrite = self.object(changes.iter().map(|(key, _, value)| (key.clone(), value.clone())).collect());
        Value::from(Commit {
            idx,
            stage: stage.node.name.to_name(),
            stage_id: path.to_name(),
            runtime_stage_id: stage.runtime_id().to_name(),
            trace,
            overwrite,
            updates: self.empty.clone(),
            redacted_paths: Value::empty_array(),
            untracked_sources: (stage.node.id == "seed").then(|| vec!["args"].into()),
        })
    }

    #[inline(never)]
    fn node(&self, Step { stage, path, error, reads, .. }: &Step) -> ExecutionNode {
        let mut node = self.bare_node(path.to_name());
        node.runtime_stage_id = Some(stage.runtime_id().to_name());
        node.name = Some(stage.node.name.to_name());
        node.description = stage.node.description.clone().map(Name);
        (node.is_decider, node.is_fork) = (Some(stage.is_decider), Some(stage.is_fork));
        node.subflow_id = stage.mounted.is_some().then(|| path.to_name());
        node.stage_reads = reads.clone();
        if let Some(error) = error {
            node.errors = object! { "stageExecutionError": error };
        }
        node
    }

    #[inline(never)]
    fn bare_node(&self, id: Name) -> ExecutionNode {
        let [logs, errors, metrics, evals] = [(); 4].map(|()| self.empty.clone());
        ExecutionNode { id, logs, errors, metrics, evals, ..ExecutionNode::default() }
    }
}
