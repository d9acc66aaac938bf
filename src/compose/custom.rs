//! Runners whose stages are the user's own functions.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::lifecycle::runner;
use super::parts::{Child, compute, expect_text, message_of};
use super::repeat::MAX_PASSES;
use crate::adapters::{Answer, Env, HostOp, OnNote, RunScope};
use crate::agent::{Built, Runner};
use crate::engine::{Action, Derived, Effect, Flow, HostSlot, Kind, Node, Result, Text, Value};
use crate::events::{EventName, Origin, REDACTED};

definitions! {
    ChartDefinition { id: Text, name: Text, stages: Vec<StageDefinition>, answer: HostSlot }
    StageDefinition { id: Text, work: StageWork }
    DeciderDefinition { choose: HostSlot, branches: Vec<StageDefinition> }
    SplitDefinition { branches: Vec<StageDefinition>, concurrency: Option<usize> }
    MountDefinition { runner: usize, message: Option<HostSlot>, into: Text }
    BackEdgeDefinition { target: Text, condition: HostSlot, max_passes: Option<u32> }
}

choices! {
    StageWork {
        Logic(HostSlot),
        /// Reaches the outside, so a replay takes what it did from the journal.
        Effect(HostSlot),
        Decider(DeciderDefinition),
        Fork(SplitDefinition),
        Mount(MountDefinition),
        BackEdge(BackEdgeDefinition),
    }
}

/// The keys that the user's stages have written, and how often each stage has run.
#[derive(Default)]
struct Ledger {
    keys: RefCell<Vec<Text>>,
    visits: RefCell<FxHashMap<Text, usize>>,
    /// The state when the latest fork began.
    at_fork: RefCell<Vec<(Text, Value)>>,
    /// The last of its branches, in their order, to have written each key.
    fork_writers: RefCell<FxHashMap<Text, usize>>,
}

/// The place of a stage among the branches of a fork, if it is one. Branches see the state as it was at the
/// fork, and the later of two wins a key, so that timing decides nothing and a resumed run goes the same way.
type Lane = Option<usize>;

impl Ledger {
    fn state(&self, scope: &RunScope, lane: Lane) -> Vec<(Text, Value)> {
        match lane {
            Some(_) => self.at_fork.borrow().clone(),
            None => self.keys.borrow().iter().map(|key| (key.clone(), scope.peek(key))).collect(),
        }
    }
}

fn begin_fork(scope: &RunScope) -> Result<Flow> {
    let ledger = scope.local::<Ledger>();
    ledger.at_fork.replace(ledger.state(scope, None));
    ledger.fork_writers.take();
    Ok(Flow::Next)
}

impl ChartDefinition {
    pub fn build(self, built: &Built) -> Result<Runner> {
        let seed = Kind::Stage(Action::Immediate(Box::new(|_| Ok(Flow::Next))));
        let mut nodes =
            vec![Node::new("seed".into(), "Initialize".into(), Some(format!("Chart: {}", self.name).into()), seed)];
        for stage in self.stages {
            nodes.push(stage.build(built, None)?);
        }
        let finish = action(self.answer, "logic", None, |_, answer| {
            Ok(Flow::Finish(expect_text("The chart's answer", &answer)?.into()))
        });
        nodes.push(Node::stage("finalize", "Finalize", "Gives the answer", finish));
        runner("Chart", self.id, nodes)
    }
}

impl StageDefinition {
    fn build(self, built: &Built, lane: Lane) -> Result<Node<Env>> {
        let branches_of = |branches: Vec<Self>, are_lanes: bool| {
            let build = |(at, branch): (usize, Self)| branch.build(built, are_lanes.then_some(at));
            branches.into_iter().enumerate().map(build).collect::<Result<Vec<_>>>()
        };
        let mut back_edge = None;
        let kind = match self.work {
            StageWork::Logic(function) => Kind::Stage(action(function, "logic", lane, |_, _| Ok(Flow::Next))),
            StageWork::Effect(function) => Kind::Stage(action(function, "stage", lane, |_, _| Ok(Flow::Next))),
            StageWork::Fork(SplitDefinition { branches, concurrency }) => Kind::Fork {
                action: Some(Action::Immediate(Box::new(begin_fork))),
                branches: branches_of(branches, true)?,
                limit: concurrency.unwrap_or(usize::MAX),
            },
            StageWork::Decider(DeciderDefinition { choose, branches }) => {
                let ids: Vec<Text> = branches.iter().map(|branch| branch.id.clone()).collect();
                let pick = move |scope: &RunScope, chosen: Value| {
                    ids.iter().position(|id| Some(id) == chosen.as_text()).map(Flow::Branch).ok_or_else(|| {
                        error!(
                            "ERR_CALLBACK",
                            "The decider '{}' chose {}, which is none of: {}.",
                            scope.stage().node.id,
                            chosen.to_json(),
                            ids.join(", ")
                        )
                    })
                };
                Kind::Decider(action(choose, "logic", lane, pick), branches_of(branches, false)?)
            }
            StageWork::BackEdge(BackEdgeDefinition { target, condition, max_passes }) => {
                back_edge = Some(target);
                Kind::Stage(action(condition, "logic", lane, move |scope, goes_back| {
                    go_back(scope, &goes_back, max_passes.unwrap_or(MAX_PASSES))
                }))
            }
            StageWork::Mount(MountDefinition { runner, message, into }) => {
                let message = compute(move |scope: RunScope| async move {
                    let Some(message) = message else { return Ok(message_of(&scope)) };
                    expect_text("A mounted runner's `message`", &run_function(&scope, message, "logic", lane).await?)
                });
                let child = Child { name: self.id.clone(), id: self.id, runner: built.get(runner)?, message };
                return Ok(child
                    .mount(move |scope, answer| answer.map(|answer| write(scope, lane, into.clone(), answer.into()))));
            }
        };
        Ok(Node { back_edge, ..Node::new(self.id.clone(), self.id, None, kind) })
    }
}

type Conclude = dyn Fn(&RunScope, Value) -> Result<Flow>;

fn action(
    function: HostSlot,
    kind: &'static str,
    lane: Lane,
    then: impl Fn(&RunScope, Value) -> Result<Flow> + 'static,
) -> Action<Env> {
    let then: Rc<Conclude> = Rc::new(then);
    Action::Awaited(Box::new(move |scope| {
        let then = then.clone();
        Box::pin(async move { then(&scope, run_function(&scope, function, kind, lane).await?) })
    }))
}

fn go_back(scope: &RunScope, goes_back: &Value, max_passes: u32) -> Result<Flow> {
    let id = &scope.stage().node.id;
    match scope.local::<Ledger>().visits.borrow().get(id) {
        _ if !goes_back.is_true() => Ok(Flow::Break),
        Some(passes) if *passes >= max_passes as usize => {
            Err(error!("ERR_LIMIT", "The loop '{id}' would go on after {max_passes} passes, which is its `maxPasses`."))
        }
        _ => Ok(Flow::Next),
    }
}

fn write(scope: &RunScope, lane: Lane, key: Text, value: Value) {
    let ledger = scope.local::<Ledger>();
    if let Some(lane) = lane
        && *ledger
            .fork_writers
            .borrow_mut()
            .entry(key.clone())
            .and_modify(|last| *last = lane.max(*last))
            .or_insert(lane)
            > lane
    {
        return;
    }
    if !ledger.keys.borrow().contains(&key) {
        ledger.keys.borrow_mut().push(key.clone());
    }
    scope.write_value(key, value);
}

/// The function gets the state as JSON texts, and says afterwards what it read and wrote.
async fn run_function(scope: &RunScope, function: HostSlot, kind: &'static str, lane: Lane) -> Result<Value> {
    let (ledger, id) = (scope.local::<Ledger>(), &scope.stage().node.id);
    let visit = *ledger.visits.borrow_mut().entry(id.clone()).and_modify(|visits| *visits += 1).or_insert(1);
    let state = ledger.state(scope, lane);
    let texts = Value::array(
        state.iter().filter(|(_, value)| !value.is_absent()).map(|(key, value)| vec![key.clone(), json_of(value)]),
    );
    let reporter = scope.clone();
    let on_emit: OnNote = Rc::new(move |note: Answer| {
        let event = note.value().unwrap_or_default();
        let (origin, payload) = (Origin::Stage(reporter.stage().clone()), Derived::Json(event.get("payload").text()));
        reporter.env().events.send(origin, EventName::parse(&event.get("name").text()), payload.into());
    });
    let perform = async {
        let started = scope.env().host.start(
            HostOp::RunStage,
            &[function.into(), texts, message_of(scope).into()],
            Some(on_emit),
        );
        started.await.map_err(|thrown| thrown.blame(&format!("The stage '{id}'")))?.value()
    };
    // Branches of a fork run in any order, so the key is made of the stage's own id and visit.
    let effect =
        Effect::new(kind, visit as u32, Value::from(id).fingerprint() as u32, object! { "name": id.to_name() });
    let effect = Effect { is_once_only: kind == "stage", ..effect };
    let is_served = kind == "stage" && scope.was_performed(&effect);
    let done = scope.effect(effect, perform).await?;
    for read in done.get("reads").items() {
        let (key, then) = (read.get("key").text(), read.get("json").text());
        scope.read_value(key.clone());
        let now = state.iter().find(|(held, _)| *held == key).map(|(_, value)| value.clone()).unwrap_or_default();
        if is_served && !then.contains(REDACTED) && then != json_of(&now) {
            return Err(error!("ERR_DIVERGED", "The effect '{id}' was recorded with another value of '{key}'."));
        }
    }
    for written in done.get("writes").items() {
        write(scope, lane, written.get("key").text(), written.get("json").text().non_empty().map(Derived::Json).into());
    }
    Ok(done.get("result").clone())
}

fn json_of(value: &Value) -> Text {
    match value {
        Value::Absent => Text::default(),
        Value::Derived(derived) => {
            if let Derived::Json(json) = &**derived {
                json.clone()
            } else {
                value.to_json().into()
            }
        }
        other => other.to_json().into(),
    }
}
