//! Small charts, and a run that moves only when the test lets an effect finish.

use std::cell::{OnceCell, RefCell};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use agentfootprint_wasm::engine::{
    Action, Chart, Effect, Error, Execution, Flow, Isolation, Kind, Node, Notice, Observer, Pending, Result, Scope,
    Value,
};

/// The outside world: the effects that are waiting for it.
#[derive(Default)]
pub struct World {
    waits: RefCell<Vec<Rc<Wait>>>,
}

struct Wait {
    name: &'static str,
    outcome: OnceCell<Result<Value>>,
    waker: Waker,
}

impl World {
    async fn wait(&self, name: &'static str) -> Result<Value> {
        let waker = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
        let wait = Rc::new(Wait { name, outcome: OnceCell::new(), waker });
        self.waits.borrow_mut().push(wait.clone());
        poll_fn(|_| wait.outcome.get().cloned().map_or(Poll::Pending, Poll::Ready)).await
    }

    /// A wait that only this list still holds has finished, or was dropped.
    fn open_waits(&self) -> Vec<Rc<Wait>> {
        self.waits.borrow().iter().filter(|wait| Rc::strong_count(wait) > 1).cloned().collect()
    }
}

pub fn failure(message: &'static str) -> Error {
    Error::new("ERR_TEST".into(), message.into())
}

pub fn action(work: impl Fn(&Scope<World>) -> Result<Flow> + 'static) -> Action<World> {
    Action::Immediate(Box::new(work))
}

pub fn node(id: &'static str, kind: Kind<World>) -> Node<World> {
    Node::fixed(id, id, "", kind)
}

pub fn stage(id: &'static str, work: impl Fn(&Scope<World>) -> Result<Flow> + 'static) -> Node<World> {
    node(id, Kind::Stage(action(work)))
}

/// A stage that goes on to the next when it is done.
pub fn step(id: &'static str, work: impl Fn(&Scope<World>) + 'static) -> Node<World> {
    stage(id, move |scope| {
        work(scope);
        Ok(Flow::Next)
    })
}

pub fn idle(id: &'static str) -> Node<World> {
    step(id, |_| {})
}

/// A stage that waits for an effect whose kind is its own id.
pub fn waiting(id: &'static str) -> Node<World> {
    let work = move |scope: Scope<World>| -> Pending<'static, Flow> {
        Box::pin(async move {
            let effect =
                Effect { is_once_only: false, call_id: None, kind: id, iteration: 1, position: 0, request: id.into() };
            scope.effect(effect, scope.env().wait(id)).await.map(|_| Flow::Next)
        })
    };
    node(id, Kind::Stage(Action::Awaited(Box::new(work))))
}

pub fn fork(limit: usize, branches: Vec<Node<World>>) -> Node<World> {
    node("fork", Kind::Fork { action: None, branches, limit })
}

/// A subflow whose input is its id. Its output, or its failure's message, is written under that id.
pub fn isolated(id: &'static str, nodes: Vec<Node<World>>) -> Node<World> {
    let output = move |scope: &Scope<World>, outcome: Result<Value>| {
        scope.write_value(id.into(), outcome.unwrap_or_else(|error| error.message().into()));
        Ok(Flow::Next)
    };
    let isolation = Isolation { input: action(move |_| Ok(Flow::Finish(id.into()))), output: Rc::new(output) };
    node(id, Kind::Subflow(Rc::new(Chart { nodes }), Some(isolation)))
}

#[derive(Default)]
pub struct Notices(pub RefCell<Vec<Notice>>);

impl Observer for Notices {
    fn notice(&self, notice: &Notice) {
        self.0.borrow_mut().push(notice.clone());
    }
}

pub struct Run {
    pub execution: Rc<Execution<World>>,
    pub notices: Rc<Notices>,
    pub outcome: Option<Result<Value>>,
    future: Pending<'static, Value>,
}

impl Run {
    pub fn start(nodes: Vec<Node<World>>) -> Self {
        let notices = Rc::new(Notices::default());
        let mut execution = Execution::new(World::default(), Rc::default(), Rc::default(), Rc::default());
        execution.trace.readers.set(1);
        execution.observers.push(notices.clone());
        let execution = Rc::new(execution);
        let running = execution.clone();
        let future = Box::pin(async move { running.run(&Chart { nodes }, "input".into()).await });
        let mut run = Self { execution, notices, outcome: None, future };
        run.advance();
        run
    }

    /// Runs until only the outside can help. A fork yields after a round of its branches, so one poll is not enough.
    pub fn advance(&mut self) {
        for _ in 0..8 {
            if self.outcome.is_none()
                && let Poll::Ready(outcome) = self.future.as_mut().poll(&mut Context::from_waker(Waker::noop()))
            {
                self.outcome = Some(outcome);
            }
        }
    }

    pub fn waiting_for(&self) -> Vec<&'static str> {
        self.execution.env.open_waits().iter().map(|wait| wait.name).collect()
    }

    pub fn settle(&mut self, name: &str, outcome: Result<Value>) {
        let wait = self.execution.env.open_waits().into_iter().find(|wait| wait.name == name).unwrap();
        wait.outcome.set(outcome).unwrap();
        wait.waker.wake_by_ref();
        drop(wait);
        self.advance();
    }

    pub fn finish(&mut self, name: &'static str) {
        self.settle(name, Ok(name.into()));
    }

    pub fn output(&self) -> Value {
        self.outcome.clone().unwrap().unwrap()
    }

    pub fn error(&self) -> Error {
        self.outcome.clone().unwrap().unwrap_err()
    }

    /// The path of each stage, in the order in which they ended.
    pub fn ended(&self) -> Vec<String> {
        self.execution.trace.commits().iter().map(|commit| commit.stage.path().to_owned()).collect()
    }

    pub fn noticed<T>(&self, pick: impl Fn(&Notice) -> Option<T>) -> Vec<T> {
        self.notices.0.borrow().iter().filter_map(pick).collect()
    }
}
