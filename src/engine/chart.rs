//! The shape of a runner: which stages it has and how they connect.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Pending, Result, Scope, Text, Value};

/// Nodes that run one after another, unless a back edge or [`Flow::Finish`] says otherwise.
pub struct Chart<E> {
    pub nodes: Vec<Node<E>>,
}

pub struct Node<E> {
    pub info: Rc<NodeInfo>,
    pub kind: Kind<E>,
    /// Where to go after this node: the id of a node in this chart or in one that encloses it inline.
    pub back_edge: Option<Text>,
}

/// What a trace needs to know about a node, kept apart so that a trace does not hold the chart.
#[derive(Debug)]
pub struct NodeInfo {
    pub id: Text,
    pub name: Text,
    pub description: Option<Text>,
    /// A node mostly reads what it read the last time, so its commits share the list.
    pub(super) last_reads: RefCell<Rc<[Text]>>,
}

pub enum Kind<E> {
    Stage(Action<E>),
    /// Runs the one branch that its action names with [`Flow::Branch`].
    Decider(Action<E>, Vec<Node<E>>),
    /// Runs its action and then every branch, at most `limit` at once. The node after it is the join.
    /// The first branch to fail cancels the others. One that pauses does not.
    Fork {
        action: Option<Action<E>>,
        branches: Vec<Node<E>>,
        limit: usize,
    },
    /// A stage whose action may run any of these subflows, as often as it likes, with [`Scope::call`].
    Caller(Action<E>, Rc<[Node<E>]>),
    /// Runs another chart. Without isolation it works on its parent's state.
    Subflow(Rc<Chart<E>>, Option<Isolation<E>>),
}

/// Gives a subflow a state of its own, and says what goes in and what comes out.
pub struct Isolation<E> {
    pub input: Action<E>,
    pub output: Rc<Exit<E>>,
}

type Exit<E> = dyn Fn(&Scope<E>, Result<Value>) -> Result<Flow>;

/// What a stage tells the traversal to do next.
pub enum Flow {
    Next,
    /// Goes on to the next node even if this one has a back edge.
    Break,
    /// Takes the branch at this position of a decider.
    Branch(usize),
    /// Ends the chart with this output. From [`Isolation::input`], it is the subflow's input.
    Finish(Value),
}

/// The work of a stage.
pub enum Action<E> {
    Immediate(Box<ImmediateWork<E>>),
    Awaited(Box<dyn Fn(Scope<E>) -> Pending<'static, Flow>>),
}

type ImmediateWork<E> = dyn Fn(&Scope<E>) -> Result<Flow>;

impl<E: 'static> Action<E> {
    /// Work that never waits, and so needs no future.
    pub fn immediate<C: 'static>(config: &Rc<C>, work: fn(&C, &Scope<E>) -> Result<Flow>) -> Self {
        let config = config.clone();
        Self::Immediate(Box::new(move |scope| work(&config, scope)))
    }

    pub fn awaited<C: 'static, F>(config: &Rc<C>, work: fn(Rc<C>, Scope<E>) -> F) -> Self
    where
        F: Future<Output = Result<Flow>> + 'static,
    {
        let config = config.clone();
        Self::Awaited(Box::new(move |scope| Box::pin(work(config.clone(), scope))))
    }
}

impl<E> Node<E> {
    pub fn new(id: Text, name: Text, description: Option<Text>, kind: Kind<E>) -> Self {
        Self {
            info: Rc::new(NodeInfo { id, name, description, last_reads: RefCell::default() }),
            kind,
            back_edge: None,
        }
    }

    /// A node of one of the library's own charts.
    pub fn fixed(id: &'static str, name: &'static str, description: &'static str, kind: Kind<E>) -> Self {
        Self::new(id.into(), name.into(), Text::from(description).non_empty(), kind)
    }

    pub fn stage(id: &'static str, name: &'static str, description: &'static str, action: Action<E>) -> Self {
        Self::fixed(id, name, description, Kind::Stage(action))
    }

    /// Groups `nodes` as a subflow that works on its parent's state.
    pub fn inline(id: &'static str, name: &'static str, nodes: Vec<Self>) -> Self {
        Self::fixed(id, name, "", Kind::Subflow(Rc::new(Chart { nodes }), None))
    }

    pub fn branches(&self) -> &[Self] {
        match &self.kind {
            Kind::Decider(_, branches) | Kind::Fork { branches, .. } => branches,
            Kind::Caller(_, callees) => callees,
            Kind::Stage(_) | Kind::Subflow(..) => &[],
        }
    }

    pub fn then_back_to(mut self, target: Text) -> Self {
        self.back_edge = Some(target);
        self
    }
}
