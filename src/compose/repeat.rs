//! Loop: the body's answer is its next message, until a count, a time or a condition ends it.

use std::cell::Cell;
use std::rc::Rc;

use super::lifecycle::Composition;
use super::parts::{CURRENT, Child, ChildDefinition, Compute, Identity, call, compute, next_effect};
use crate::adapters::{Env, Report, RunScope};
use crate::agent::{Built, Runner};
use crate::context::keys::ITERATION;
use crate::engine::{Action, Flow, Key, Kind, Node, Result, Value};
use crate::events::payloads::{CompositionIterationExit, CompositionIterationStart, CompositionKind};

const START_MS: Key<f64> = Key::new("startMs");
const DEFAULT_PASSES: u32 = 10;
pub const MAX_PASSES: u32 = 500;

definitions! {
    /// The body's function is the `until` condition.
    LoopDefinition { identity: Identity, body: ChildDefinition, times: Option<f64>, for_at_most_ms: Option<f64> }
}

pub struct Repeat {
    pub composition: Rc<Composition>,
    pub passes: u32,
    pub limit_ms: Option<f64>,
    pub until: Option<Compute<bool>>,
}

/// The pass that has begun and not ended.
#[derive(Default)]
struct OpenPass(Cell<Option<u32>>);

impl LoopDefinition {
    pub fn build(self, built: &Built) -> Result<Runner> {
        let until = self.body.function.map(|until| {
            compute(move |scope: RunScope| async move {
                let pass = object! { "iteration": scope.read(ITERATION), "latestOutput": scope.read(CURRENT), "startMs": scope.read(START_MS) };
                Ok(call(&scope, "until", until, pass).await?.is_true())
            })
        });
        let passes = self
            .times
            .map_or(DEFAULT_PASSES, |times| if times.fract() == 0.0 { (times as u32).clamp(1, MAX_PASSES) } else { 1 });
        let composition = Composition::new(CompositionKind::Loop, self.identity, 1);
        Repeat { composition, passes, limit_ms: self.for_at_most_ms, until }
            .around(vec![Child::new(&self.body, built)?.mount_into(|| CURRENT)])
    }
}

impl Repeat {
    pub fn around(self, body: Vec<Node<Env>>) -> Result<Runner> {
        let this = Rc::new(self);
        let mut nodes = vec![
            this.composition.first_node(Kind::Stage(Action::awaited(&this, seed))),
            Node::stage("iteration-start", "IterationStart", "Begins a pass", Action::immediate(&this, begin_pass)),
        ];
        nodes.extend(body);
        let guard = Node::stage("guard", "Guard", "Decides whether to go round again", Action::awaited(&this, guard));
        nodes.push(guard.then_back_to("iteration-start".into()));
        this.composition.runner(nodes)
    }

    fn exit_event(&self, iteration: u32, reason: &'static str) -> CompositionIterationExit {
        CompositionIterationExit { loop_id: self.composition.identity.id.to_name(), iteration, reason }
    }
}

/// A decision depends on it, so a replay must get the same reading.
async fn read_clock(scope: &RunScope) -> Result<f64> {
    scope.effect(next_effect(scope, "clock", Value::Absent), async { Ok(scope.env().now()) }).await
}

async fn seed(repeat: Rc<Repeat>, scope: RunScope) -> Result<Flow> {
    repeat.composition.enter(&scope);
    let (open, stage, this) = (scope.local::<OpenPass>(), scope.stage().clone(), repeat.clone());
    scope.on_failure(Box::new(move |env| {
        open.0.get().into_iter().for_each(|pass| env.events.emit(&stage, || this.exit_event(pass, "break")))
    }));
    scope.write(START_MS, if repeat.limit_ms.is_some() { read_clock(&scope).await? } else { scope.env().now() });
    Ok(Flow::Next)
}

fn begin_pass(repeat: &Repeat, scope: &RunScope) -> Result<Flow> {
    let iteration = scope.read(ITERATION) + 1;
    scope.write(ITERATION, iteration);
    scope.local::<OpenPass>().0.set(Some(iteration));
    scope.emit(|| CompositionIterationStart { loop_id: repeat.composition.identity.id.to_name(), iteration });
    Ok(Flow::Next)
}

async fn guard(repeat: Rc<Repeat>, scope: RunScope) -> Result<Flow> {
    let iteration = scope.read(ITERATION);
    let (reason, status) = match (repeat.limit_ms, &repeat.until) {
        _ if iteration >= repeat.passes => ("budget", Some("budget_exhausted")),
        (Some(limit_ms), _) if read_clock(&scope).await? - scope.read(START_MS) >= limit_ms => {
            ("budget", Some("budget_exhausted"))
        }
        (_, Some(until)) if until(scope.clone()).await? => ("guard_false", Some("ok")),
        _ => ("body_complete", None),
    };
    scope.local::<OpenPass>().0.set(None);
    scope.emit(|| repeat.exit_event(iteration, reason));
    Ok(status.map_or(Flow::Next, |status| repeat.composition.exit(&scope, status, scope.read(CURRENT))))
}
