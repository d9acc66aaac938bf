//! Walking a chart.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use futures_util::stream::{FuturesUnordered, StreamExt};

use super::scope::Place;
use super::state::Frame;
use super::{
    Action, Cancel, Chart, Error, Flow, Isolation, Journal, Kind, Node, Notice, Observer, Pending, Result, Scope,
    Stage, Text, Trace, Value,
};

/// One run of one chart.
pub struct Execution<E> {
    pub env: E,
    pub trace: Rc<Trace>,
    pub journal: Rc<Journal>,
    pub cancel: Rc<Cancel>,
    pub observers: Vec<Rc<dyn Observer>>,
    failed_stage: RefCell<Option<Rc<Stage>>>,
}

/// Where control goes after a node.
enum Then {
    Next,
    Back { from: Rc<Stage>, target: Text },
    Finish(Value),
}

impl<E: 'static> Execution<E> {
    pub fn new(env: E, trace: Rc<Trace>, journal: Rc<Journal>, cancel: Rc<Cancel>) -> Self {
        Self { env, trace, journal, cancel, observers: Vec::new(), failed_stage: RefCell::default() }
    }

    pub async fn run(self: &Rc<Self>, chart: &Chart<E>, input: Value) -> Result<Value> {
        self.tell(|| Notice::RunStart { input: input.clone() });
        let frame = Rc::new(Frame::new(input, self.trace.state.clone()));
        let place = Place { execution: self.clone(), frame, cancel: self.cancel.clone(), mount: None };
        let outcome = walk_whole(chart, &place).await;
        self.tell(|| Notice::RunEnd { outcome: outcome.clone() });
        outcome
    }

    /// The stage whose own work failed last.
    pub fn failed_stage(&self) -> Option<Rc<Stage>> {
        self.failed_stage.borrow().clone()
    }
}

impl<E> Execution<E> {
    pub(super) fn is_watched(&self) -> bool {
        self.trace.readers.get() > 0 || !self.observers.is_empty()
    }

    /// Reads are many, and few observers care.
    pub(super) fn reports_reads(&self) -> bool {
        self.observers.iter().any(|observer| observer.wants_reads())
    }

    pub(super) fn tell(&self, notice: impl FnOnce() -> Notice) {
        if !self.observers.is_empty() {
            self.tell_all(&notice());
        }
    }

    pub(super) fn tell_all(&self, notice: &Notice) {
        self.observers.iter().for_each(|observer| observer.notice(notice));
    }
}

/// Walks a chart that has a frame of its own, and gives its output.
async fn walk_whole<E: 'static>(chart: &Chart<E>, place: &Place<E>) -> Result<Value> {
    let outcome = walk(chart, place).await.and_then(|then| match then {
        Then::Next => Ok(Value::Absent),
        Then::Finish(output) => Ok(output),
        Then::Back { target, .. } => Err(error!("ERR_INVALID_CHART", "No earlier stage has the id '{target}'.")),
    });
    let reports = place.frame.on_failure.take();
    if outcome.as_ref().is_err_and(|error| !error.is_pause()) {
        reports.into_iter().rev().for_each(|report| report(&place.execution.env));
    }
    outcome
}

async fn walk<E: 'static>(chart: &Chart<E>, place: &Place<E>) -> Result<Then> {
    let mut at = 0;
    while let Some(node) = chart.nodes.get(at) {
        match visit(node, place).await? {
            Then::Next => at += 1,
            Then::Back { from, target } => {
                let Some((index, node)) = chart.nodes.iter().enumerate().find(|(_, node)| node.info.id == target)
                else {
                    return Ok(Then::Back { from, target });
                };
                place.execution.tell(|| {
                    let pass = place.frame.count_visit(&["^", &target].concat().into());
                    Notice::Loop { stage: from, target: node.info.clone(), pass }
                });
                at = index;
            }
            finish @ Then::Finish(_) => return Ok(finish),
        }
    }
    Ok(Then::Next)
}

async fn visit<E: 'static>(node: &Node<E>, place: &Place<E>) -> Result<Then> {
    place.cancel.check()?;
    let scope = begin(node, place);
    let stage = scope.stage();
    let action = match &node.kind {
        Kind::Stage(action)
        | Kind::Decider(action, _)
        | Kind::Caller(action, _)
        | Kind::Fork { action: Some(action), .. } => Some(action),
        Kind::Fork { action: None, .. } => None,
        Kind::Subflow(chart, isolation) => {
            let then = match isolation {
                Some(isolation) => Box::pin(run_isolated(node, chart, isolation, &scope)).await,
                None => Box::pin(run_inline(chart, &scope)).await,
            };
            scope.commit(then.as_ref().err());
            return match then? {
                Then::Next if isolation.is_none() => Ok(after(node, stage, Flow::Next)),
                then => Ok(then),
            };
        }
    };
    let flow = match action {
        Some(action) => perform(action, &scope).await,
        None => Ok(Flow::Next),
    };
    scope.commit(flow.as_ref().err());
    match (&node.kind, flow?) {
        (Kind::Decider(_, branches), Flow::Branch(chosen)) => {
            let branch = branches.get(chosen).ok_or_else(|| error!("ERR_INVALID_CHART", "No branch {chosen}."))?;
            place.execution.tell(|| Notice::Decision { stage: stage.clone(), chosen: branch.info.clone() });
            match Box::pin(visit(branch, place)).await? {
                Then::Next => Ok(after(node, stage, Flow::Next)),
                then => Ok(then),
            }
        }
        (Kind::Fork { branches, limit, .. }, Flow::Next) => {
            Box::pin(fan_out(branches, *limit, place, stage)).await?;
            Ok(after(node, stage, Flow::Next))
        }
        (_, flow) => {
            if matches!(flow, Flow::Finish(_)) {
                place.execution.tell(|| Notice::Finish(stage.clone()));
            }
            Ok(after(node, stage, flow))
        }
    }
}

fn begin<E>(node: &Node<E>, place: &Place<E>) -> Scope<E> {
    let stage = Rc::new(Stage {
        node: node.info.clone(),
        number: place.execution.trace.next_stage_number(),
        mount: place.mount.clone(),
        is_decider: matches!(node.kind, Kind::Decider(..)),
        is_fork: matches!(node.kind, Kind::Fork { .. }),
        mounted: match &node.kind {
            Kind::Subflow(chart, _) => chart.nodes.first().map(|first| first.info.clone()),
            _ => None,
        },
        is_inline: matches!(node.kind, Kind::Subflow(_, None)),
        inner_commits: Cell::new(0),
        runtime_id: OnceCell::new(),
    });
    place.execution.tell(|| Notice::StageStart(stage.clone()));
    Scope::new(place.clone(), stage)
}

async fn perform<E>(action: &Action<E>, scope: &Scope<E>) -> Result<Flow> {
    let flow = match action {
        Action::Immediate(work) => work(scope),
        Action::Awaited(work) => work(scope.clone()).await,
    };
    if flow.is_err() {
        scope.place().execution.failed_stage.replace(Some(scope.stage().clone()));
    }
    flow
}

fn after<E>(node: &Node<E>, stage: &Rc<Stage>, flow: Flow) -> Then {
    match (flow, &node.back_edge) {
        (Flow::Finish(output), _) => Then::Finish(output),
        (Flow::Next, Some(target)) => Then::Back { from: stage.clone(), target: target.clone() },
        _ => Then::Next,
    }
}

async fn run_inline<E: 'static>(chart: &Chart<E>, mount: &Scope<E>) -> Result<Then> {
    let place = Place { mount: Some(mount.stage().clone()), ..mount.place().clone() };
    place.execution.tell(|| Notice::SubflowEntry { mount: mount.stage().clone(), input: Value::Absent });
    let then = walk(chart, &place).await;
    place.execution.tell(|| Notice::SubflowExit { mount: mount.stage().clone(), output: Value::Absent });
    then
}

async fn run_isolated<E: 'static>(
    node: &Node<E>,
    chart: &Chart<E>,
    isolation: &Isolation<E>,
    mount: &Scope<E>,
) -> Result<Then> {
    let Flow::Finish(input) = perform(&isolation.input, mount).await? else { return Ok(Then::Next) };
    let outcome = run_mounted(chart, mount, &node.info.id, input).await;
    Ok(after(node, mount.stage(), (isolation.output)(mount, outcome)?))
}

/// `label` is the subflow's part of the journal's path.
async fn run_mounted<E: 'static>(chart: &Chart<E>, mount: &Scope<E>, label: &Text, input: Value) -> Result<Value> {
    let (outer, stage) = (mount.place(), mount.stage());
    outer.execution.tell(|| Notice::SubflowEntry { mount: stage.clone(), input: input.clone() });
    let frame = Rc::new(outer.frame.enter(label, input));
    let place = Place { frame, mount: Some(stage.clone()), ..outer.clone() };
    let outcome = walk_whole(chart, &place).await;
    // Of several failures in it, another may have come first this time.
    let recorded = outer.execution.journal.source().and_then(|source| source.failure_of(&place.frame.path));
    let outcome = recorded.map_or(outcome, Err);
    outer.execution.tell(|| Notice::SubflowExit { mount: stage.clone(), output: outcome.clone().unwrap_or_default() });
    outcome
}

impl<E: 'static> Scope<E> {
    /// Runs one of the subflows of a [`Kind::Caller`] on a state of its own. `label` tells the call from
    /// the stage's others in the journal, whatever the timing.
    pub fn call<'a>(&'a self, callee: &'a Node<E>, label: Text, input: Value) -> Pending<'a, Value> {
        Box::pin(async move {
            let Kind::Subflow(chart, _) = &callee.kind else {
                return Err(error!("ERR_INVALID_CHART", "Only a subflow can be called."));
            };
            let mount = begin(callee, self.place());
            let outcome = run_mounted(chart, &mount, &label, input).await;
            mount.commit(outcome.as_ref().err());
            outcome
        })
    }
}

async fn fan_out<E: 'static>(branches: &[Node<E>], limit: usize, place: &Place<E>, fork: &Rc<Stage>) -> Result<()> {
    place.execution.tell(|| Notice::Fork {
        stage: fork.clone(),
        branches: branches.iter().map(|branch| branch.info.clone()).collect(),
    });
    let cancel = if limit > 1 { place.cancel.child() } else { place.cancel.clone() };
    let place = &Place { cancel, ..place.clone() };
    let mut work = branches
        .iter()
        .map(|branch| -> Pending<'_, ()> { Box::pin(async move { visit(branch, place).await.map(drop) }) });
    let cancel_siblings = |_: &Error| place.cancel.trip(&error!("ERR_RUN_ABORTED", "A parallel branch failed."));
    concurrently(&mut work, limit, &cancel_siblings).await
}

/// Starts the jobs in order, at most `limit` at once. After a failure it starts no more, waits for
/// those under way, and returns that first failure. A job that pauses keeps its place among the `limit`,
/// so that on resuming the same jobs are under way.
pub async fn concurrently(
    jobs: &mut dyn Iterator<Item = Pending<'_, ()>>,
    limit: usize,
    on_failure: &dyn Fn(&Error),
) -> Result<()> {
    if limit <= 1 {
        for job in jobs {
            job.await?;
        }
        return Ok(());
    }
    let mut running: FuturesUnordered<_> = jobs.take(limit).collect();
    let (mut failure, mut pause) = (None, None);
    while let Some(finished) = running.next().await {
        match finished {
            _ if failure.is_some() => {}
            Ok(()) => running.extend(jobs.next()),
            Err(error) if error.is_pause() => pause = Some(error),
            Err(error) => on_failure(failure.insert(error)),
        }
    }
    failure.or(pause).map_or(Ok(()), Err)
}
