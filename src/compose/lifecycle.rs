//! How every composition begins and ends. It reports its end even if it fails.

use std::cell::Cell;
use std::rc::Rc;

use super::parts::{CURRENT, Identity, message_of};
use crate::adapters::{Env, Report, RunScope};
use crate::agent::Runner;
use crate::engine::{Action, Chart, Flow, Kind, Node, Result, Text};
use crate::events::payloads::{CompositionEnter, CompositionExit, CompositionKind};

pub struct Composition {
    pub kind: CompositionKind,
    pub identity: Identity,
    pub child_count: usize,
}

#[derive(Default)]
struct StartedMs(Cell<f64>);

impl Composition {
    pub fn new(kind: CompositionKind, identity: Identity, child_count: usize) -> Rc<Self> {
        Rc::new(Self { kind, identity, child_count })
    }

    pub fn enter(self: &Rc<Self>, scope: &RunScope) {
        let (kind, Identity { id, name }, started_ms) = (self.kind, &self.identity, scope.env().now());
        scope.local::<StartedMs>().0.set(started_ms);
        scope.write(CURRENT, message_of(scope));
        scope.emit(|| CompositionEnter { kind, id: id.to_name(), name: name.to_name(), child_count: self.child_count });
        let (this, stage) = (self.clone(), scope.stage().clone());
        scope.on_failure(Box::new(move |env| env.events.emit(&stage, || this.exit_event(env, "err", started_ms))));
    }

    pub fn exit(&self, scope: &RunScope, status: &'static str, answer: Text) -> Flow {
        scope.emit(|| self.exit_event(scope.env(), status, scope.local::<StartedMs>().0.get()));
        Flow::Finish(answer.into())
    }

    fn exit_event(&self, env: &Env, status: &'static str, started_ms: f64) -> CompositionExit {
        let Identity { id, name } = &self.identity;
        CompositionExit {
            kind: self.kind,
            id: id.to_name(),
            name: name.to_name(),
            status,
            duration_ms: env.ms_since(started_ms),
        }
    }

    /// The first node, whose description tells viewers the kind of runner.
    pub fn first_node(&self, kind: Kind<Env>) -> Node<Env> {
        let description = format!("{}: {}", self.kind.word(), self.identity.name);
        Node::new("seed".into(), "Initialize".into(), Some(description.into()), kind)
    }

    pub fn seed(self: &Rc<Self>) -> Node<Env> {
        let this = self.clone();
        self.first_node(Kind::Stage(Action::Immediate(Box::new(move |scope| {
            this.enter(scope);
            Ok(Flow::Next)
        }))))
    }

    pub fn finalize(self: &Rc<Self>) -> Node<Env> {
        let finish = |this: &Self, scope: &RunScope| Ok(this.exit(scope, "ok", scope.read(CURRENT)));
        Node::stage("finalize", "Finalize", "Gives the last answer", Action::immediate(self, finish))
    }

    pub fn runner(&self, nodes: Vec<Node<Env>>) -> Result<Runner> {
        runner(self.kind.word(), self.identity.id.clone(), nodes)
    }
}

/// Refuses two nodes with one id, which would make the ids of stages and the keys of the journal ambiguous.
pub fn runner(kind: &'static str, id: Text, nodes: Vec<Node<Env>>) -> Result<Runner> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut pending: Vec<&Node<Env>> = nodes.iter().collect();
    while let Some(node) = pending.pop() {
        if !seen.insert(node.info.id.clone()) {
            return Err(error!(
                "ERR_INVALID_ARGUMENT",
                "The {kind} '{id}' has a stage '{}' already. Choose another id.", node.info.id
            ));
        }
        pending.extend(node.branches());
    }
    Ok(Runner::new(kind, id, Rc::new(Chart { nodes })))
}
