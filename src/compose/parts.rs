//! What compositions are built from: children, and the user's functions.

use std::cell::Cell;
use std::rc::Rc;

use crate::adapters::{Env, RunScope};
use crate::agent::{Built, Runner};
use crate::engine::{Action, Effect, Flow, HostSlot, Isolation, Key, Kind, Node, Pending, Result, Text, Value};

/// The message that is being passed along.
pub const CURRENT: Key<Text> = Key::new("current");

definitions! {
    #[derive(Clone)]
    Identity { id: Text, name: Text }

    /// A runner in its parent. What `function` is for depends on the parent.
    ChildDefinition { id: Text, name: Text, runner: usize, function: Option<HostSlot>, required: Option<bool> }
}

/// Works something out in a stage.
pub type Compute<T> = Rc<dyn Fn(RunScope) -> Pending<'static, T>>;

pub fn compute<T, F: Future<Output = Result<T>> + 'static>(work: impl Fn(RunScope) -> F + 'static) -> Compute<T> {
    Rc::new(move |scope| Box::pin(work(scope)))
}

pub fn message_of(scope: &RunScope) -> Text {
    scope.input().get("message").text()
}

pub fn current() -> Compute<Text> {
    compute(async |scope: RunScope| Ok(scope.read(CURRENT)))
}

pub struct Child {
    pub id: Text,
    pub name: Text,
    pub runner: Rc<Runner>,
    pub message: Compute<Text>,
}

impl Child {
    pub fn new(definition: &ChildDefinition, built: &Built) -> Result<Self> {
        Ok(Self {
            id: definition.id.clone(),
            name: definition.name.clone(),
            runner: built.get(definition.runner)?,
            message: current(),
        })
    }

    /// `take` gets the child's answer, or its error.
    pub fn mount(self, take: impl Fn(&RunScope, Result<Text>) -> Result<()> + 'static) -> Node<Env> {
        let message = self.message;
        let input = Action::Awaited(Box::new(move |scope| {
            let message = message(scope);
            Box::pin(async move { Ok(Flow::Finish(object! { "message": message.await? })) })
        }));
        let output = Rc::new(move |scope: &RunScope, answer: Result<Value>| {
            take(scope, answer.map(|answer| answer.text())).map(|()| Flow::Next)
        });
        Node::new(self.id, self.name, None, Kind::Subflow(self.runner.chart.clone(), Some(Isolation { input, output })))
    }

    /// Its answer becomes the value of `key`.
    pub fn mount_into(self, key: fn() -> Key<Text>) -> Node<Env> {
        self.mount(move |scope, answer| answer.map(|answer| scope.write(key(), answer)))
    }
}

#[derive(Default)]
struct EffectsSoFar(Cell<u32>);

/// The next effect of this composition. They follow one another, so counting them is enough for a key.
pub fn next_effect(scope: &RunScope, kind: &'static str, request: Value) -> Effect {
    let so_far = scope.local::<EffectsSoFar>();
    Effect::new(kind, 0, so_far.0.replace(so_far.0.get() + 1), request)
}

/// Calls one of the user's functions, which `role` names in errors.
pub async fn call(scope: &RunScope, role: &'static str, function: HostSlot, argument: Value) -> Result<Value> {
    scope.effect(next_effect(scope, "callback", role.into()), scope.env().host.callback(role, function, argument)).await
}

pub fn expect_text(role: &str, value: &Value) -> Result<Text> {
    value
        .as_text()
        .cloned()
        .ok_or_else(|| error!("ERR_CALLBACK", "{role} must give a string, but gave {}.", value.type_name()))
}
