//! One run: what is attached to it, its execution, and what can be asked about it afterwards.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::clock::{self, now};
use super::dispatcher::DispatcherCore;
use super::host::JsHost;
use super::listeners::Listeners;
use super::recorder::RecorderCore;
use super::task::Task;
use super::{definition, parse};
use crate::adapters::Env;
use crate::agent::{RunState, Runner};
use crate::durable::{Continuation, Resumption, paused_outcome};
use crate::engine::{self, Error, Execution, IS_FULL_BUILD, Observer, Text, Value, apart, if_full_build};
use crate::events::{Dispatcher, Sink};
use crate::explain::Rerun;
use crate::record::{Hook, Hooks, Recorder, RunLog};

/// Who is watching a run, and what it goes on from. The host adds to it until the first poll.
pub struct Attachments {
    pub log: Rc<RunLog>,
    /// Set if the run repeats a recorded one.
    pub rerun: OnceCell<Rc<Rerun>>,
    continuation: OnceCell<Rc<Continuation>>,
    audiences: RefCell<Vec<Rc<Dispatcher>>>,
    recorders: RefCell<Vec<Rc<Recorder>>>,
    hooks: RefCell<Vec<Hook>>,
}

impl Attachments {
    pub fn new(log: Rc<RunLog>) -> Rc<Self> {
        let (rerun, continuation, audiences, recorders, hooks) = Default::default();
        Rc::new(Self { log, rerun, continuation, audiences, recorders, hooks })
    }

    fn of(task: u32) -> Option<Rc<Self>> {
        Task::find(task)?.attachments.clone()
    }

    fn continuation(&self) -> Option<&Rc<Continuation>> {
        if_full_build(self.continuation.get())
    }

    #[inline(never)]
    fn execution(&self, task: &Task) -> Rc<Execution<Env>> {
        let (log, run) = (&self.log, &self.log.run);
        let mut env = task.env(Vec::new(), run.identity.clone());
        let (recorders, wanted) = (self.recorders.take(), self.hooks.take());
        let mut sinks: Vec<Rc<dyn Sink>> = recorders.iter().filter_map(|recorder| recorder.tap(log)).collect();
        let mut observers: Vec<Rc<dyn Observer>> = Vec::new();
        // After the recorders, so that a listener that exports finds the event it was called for.
        sinks.push(Rc::new(Listeners::new(task.bridge.clone(), self.audiences.take())));
        if !wanted.is_empty() {
            let (host, run_id) = (env.host.clone(), run.info.id.clone());
            let hooks = Rc::new(Hooks { host, run_id, wanted, clock: now, last_stage: RefCell::default() });
            sinks.push(hooks.clone());
            observers.push(hooks);
        }
        if let Some(continuation) = self.continuation() {
            sinks = sinks.into_iter().map(|sink| continuation.mute_sink(sink)).collect();
            observers = observers.into_iter().map(|observer| continuation.mute_observer(observer)).collect();
        }
        // The log hears all, so that a continued run's snapshot has the whole run.
        if !recorders.is_empty() {
            sinks.insert(0, log.clone());
            observers.insert(0, log.clone());
        }
        env.events.sinks = sinks;
        let mut execution = Execution::new(env, run.trace.clone(), run.journal.clone(), task.cancel.clone());
        execution.observers = observers;
        Rc::new(execution)
    }

    /// What the caller gets.
    #[inline(never)]
    fn conclude(
        &self,
        runner: &Runner,
        task: &Task,
        execution: &Execution<Env>,
        outcome: engine::Result<Value>,
    ) -> engine::Result<Value> {
        let (run, rerun) = (&self.log.run, if_full_build(self.rerun.get()));
        let given = match &outcome {
            Ok(output) => Ok(output.clone()),
            Err(error) if !(IS_FULL_BUILD && error.is_pause()) => Err(runner.fail(run, execution, error.clone())),
            Err(pause) if rerun.is_some() => Err(Error::new(pause.code().clone(), pause.message().clone())),
            Err(_) => Ok(paused_outcome(runner, run, self.continuation().map(Rc::as_ref), &execution.env.events)),
        };
        task.bridge.js.conclude();
        task.extra.replace(rerun.map_or_else(|| run.typed_failure(now()).into(), |rerun| rerun.conclusion(&outcome)));
        self.log.end(outcome);
        given
    }
}

pub async fn execute(runner: Rc<Runner>, task: Rc<Task>, attachments: Rc<Attachments>) -> engine::Result<Value> {
    let (run, execution) = (&attachments.log.run, attachments.execution(&task));
    let outcome = match attachments.continuation() {
        Some(continuation) => apart(continuation.execute(&runner, run, &execution)).await,
        None => {
            runner.announce(&execution.env.events);
            execution.run(&runner.chart, run.input.clone()).await
        }
    };
    attachments.conclude(&runner, &task, &execution, outcome)
}

/// The state of a run, for as long as its handle is kept.
#[wasm_bindgen]
pub struct StateCore(pub(super) RunState);

#[wasm_bindgen]
impl StateCore {
    #[wasm_bindgen(js_name = stoppedEarly)]
    pub fn stopped_early(&self) -> JsValue {
        self.0.stopped_early().into()
    }

    #[wasm_bindgen(js_name = outputUnmet)]
    pub fn output_unmet(&self) -> JsValue {
        self.0.output_unmet().into()
    }

    /// As JSON, so that the caller's copy shares nothing. Empty if there is none.
    pub fn conversation(&self) -> String {
        self.0.conversation(clock::read()).if_some().map(|conversation| conversation.to_json()).unwrap_or_default()
    }
}

#[wasm_bindgen(js_name = stateOf)]
pub fn state_of(task: u32) -> Option<StateCore> {
    Attachments::of(task).map(|attachments| StateCore(attachments.log.run.state()))
}

/// A checkpoint that was read, until its run begins.
#[wasm_bindgen]
pub struct ResumptionCore(pub(super) Resumption);

#[wasm_bindgen]
impl ResumptionCore {
    pub fn origin(&self) -> JsValue {
        self.0.origin().clone().into()
    }
}

/// Makes a run that has not been polled yet go on from a checkpoint, from the store's `key`, or from both.
#[wasm_bindgen(js_name = continueRun)]
pub fn continue_run(task: u32, resumption: Option<ResumptionCore>, key: Option<String>) {
    let Some((task, attachments)) = if_full_build(Task::find(task).zip(Attachments::of(task))) else {
        return;
    };
    let (resumption, key, host) =
        (resumption.map(|core| core.0), key.map(Text::from), Rc::new(JsHost(task.bridge.clone())));
    attachments
        .continuation
        .get_or_init(|| Continuation::new(resumption, key, (host, now), &attachments.log.run, task.cancel.clone()));
}

/// Has a credential masked wherever the run could show it.
#[wasm_bindgen(js_name = keepSecret)]
pub fn keep_secret(task: u32, secret: &str) {
    Task::find(task).inspect(|task| task.info.keep_secret(&Text::copy(secret)));
}

#[wasm_bindgen]
pub fn listen(task: u32, dispatcher: &DispatcherCore) {
    Attachments::of(task).inspect(|attachments| attachments.audiences.borrow_mut().push(dispatcher.0.clone()));
}

#[wasm_bindgen]
pub fn watch(task: u32, recorder: &RecorderCore) {
    if let Some(attachments) = Attachments::of(task) {
        recorder.0.watch(&attachments.log);
        attachments.recorders.borrow_mut().push(recorder.0.clone());
    }
}

/// Names the hooks that the user's own recorders have.
#[wasm_bindgen]
pub fn hook(task: u32, hooks: &str) -> Result<(), JsValue> {
    let hooks = definition(hooks)?;
    Attachments::of(task).inspect(|attachments| drop(attachments.hooks.replace(hooks)));
    Ok(())
}

/// Sets the rows of the user's own recorders.
#[wasm_bindgen(js_name = setRows)]
pub fn set_rows(task: u32, rows: Vec<String>) {
    // One that is nested too deeply to parse is kept as its text.
    let read = |row: &String| {
        parse(row).unwrap_or_else(|_| object! { "id": "unparsed", "name": "Unparsed", "data": Text::copy(row) })
    };
    Attachments::of(task).inspect(|attachments| attachments.log.set_hosted_rows(Value::array(rows.iter().map(read))));
}
