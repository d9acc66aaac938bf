//! Building runners, and beginning their runs.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::clock::{self, now};
use super::dispatcher::DispatcherCore;
use super::host::TaskHost;
use super::listeners::Listeners;
use super::recorder::RecorderCore;
use super::task::Task;
use super::{definition, parse};
use crate::agent::{RunContext, Runner};
use crate::compose;
use crate::engine::{Observer, Text, Value};
use crate::events::{Dispatcher, RunInfo, Sink};
use crate::explain::Rerun;
use crate::record::pack::{Writer, unpack};
use crate::record::{Follower, Hook, Hooks, Mask, Recorder, RunLog, structure};

#[wasm_bindgen]
pub struct RunnerCore {
    pub(super) runner: Rc<Runner>,
    last_run: Follower,
}

/// Who is watching a run. The host adds to it until the first poll.
pub struct Attachments {
    pub log: Rc<RunLog>,
    /// Set if the run repeats a recorded one.
    pub rerun: OnceCell<Rc<Rerun>>,
    audiences: RefCell<Vec<Rc<Dispatcher>>>,
    recorders: RefCell<Vec<Rc<Recorder>>>,
    hooks: RefCell<Vec<Hook>>,
}

#[wasm_bindgen]
impl RunnerCore {
    #[wasm_bindgen(constructor)]
    pub fn new(described: &str) -> Result<RunnerCore, JsValue> {
        let runner = compose::build(definition(described)?)?;
        runner.secrets.iter().for_each(|secret| RunInfo::outside().keep_secret(secret));
        Ok(Self { runner, last_run: Follower::default() })
    }

    pub fn structure(&self) -> JsValue {
        structure(&self.runner.chart).into()
    }

    /// Makes the task `id` a run. With `is_followed` it becomes this runner's last run.
    pub fn begin(
        &self,
        id: u32,
        host: TaskHost,
        run_id: &str,
        message: &str,
        context: &str,
        is_followed: bool,
    ) -> Result<(), JsValue> {
        let context = if context.is_empty() { RunContext::default() } else { definition(context)? };
        let run = self.runner.new_run(Text::copy(run_id), clock::read(), Text::copy(message), context);
        let log = RunLog::new(run, now);
        if is_followed {
            self.last_run.follow(&log);
        }
        let (audiences, recorders, hooks) = Default::default();
        let attachments =
            Rc::new(Attachments { log: log.clone(), rerun: OnceCell::new(), audiences, recorders, hooks });
        let task = Task::new(id, host, log.run.info.clone(), Some(attachments.clone()));
        task.begin(Box::pin(execute(self.runner.clone(), task.clone(), attachments, !is_followed)));
        Ok(())
    }

    #[wasm_bindgen(js_name = lastSnapshot)]
    pub fn last_snapshot(&self) -> Result<JsValue, JsValue> {
        let Some(view) = self.last_run.view("getLastSnapshot()")? else { return Ok(JsValue::UNDEFINED) };
        let mask = Mask::new(std::slice::from_ref(&view.log.run.info), &[], None);
        Ok(unpack(&Writer::new(mask, true).pack(&view.snapshot(view.attached_rows()))?)?.into())
    }

    #[wasm_bindgen(js_name = commitCount)]
    pub fn commit_count(&self) -> Result<u32, JsValue> {
        Ok(self.last_run.latest("getCommitCount()")?.map_or(0, |log| log.run.trace.root_commits()))
    }

    #[wasm_bindgen(js_name = stoppedEarly)]
    pub fn stopped_early(&self) -> Result<JsValue, JsValue> {
        Ok(Value::from(self.last_run.view("stoppedEarly()")?.map(|view| view.log.run.stopped_early())).into())
    }
}

async fn execute(
    runner: Rc<Runner>,
    task: Rc<Task>,
    attachments: Rc<Attachments>,
    is_handle: bool,
) -> crate::engine::Result<Value> {
    let log = &attachments.log;
    let mut sinks: Vec<Rc<dyn Sink>> = Vec::new();
    let mut observers: Vec<Rc<dyn Observer>> = Vec::new();
    let recorders = attachments.recorders.take();
    if !recorders.is_empty() {
        sinks.push(log.clone());
        observers.push(log.clone());
        sinks.extend(recorders.iter().filter_map(|recorder| recorder.tap(log)));
    }
    // After the recorders, so that a listener that exports finds the event it was called for.
    sinks.push(Rc::new(Listeners::new(task.bridge.clone(), attachments.audiences.take())));
    let mut env = task.env(sinks, log.run.identity.clone());
    let wanted = attachments.hooks.take();
    if !wanted.is_empty() {
        let (host, run_id) = (env.host.clone(), log.run.info.id.clone());
        let hooks = Rc::new(Hooks { host, run_id, wanted, clock: now, last_stage: RefCell::default() });
        env.events.sinks.push(hooks.clone());
        observers.push(hooks);
    }
    let outcome = runner.execute(&log.run, env, task.cancel.clone(), observers).await;
    task.bridge.js.conclude();
    log.end(outcome.clone());
    if let Some(rerun) = attachments.rerun.get().filter(|_| !cfg!(feature = "agents-only")) {
        task.extra.replace(rerun.conclusion(&outcome));
    } else if is_handle {
        task.extra.replace(log.run.stopped_early());
    }
    outcome
}

fn attachments_of(task: u32) -> Option<Rc<Attachments>> {
    Task::find(task)?.attachments.clone()
}

#[wasm_bindgen]
pub fn listen(task: u32, dispatcher: &DispatcherCore) {
    attachments_of(task).inspect(|attachments| attachments.audiences.borrow_mut().push(dispatcher.0.clone()));
}

#[wasm_bindgen]
pub fn watch(task: u32, recorder: &RecorderCore) {
    if let Some(attachments) = attachments_of(task) {
        recorder.0.watch(&attachments.log);
        attachments.recorders.borrow_mut().push(recorder.0.clone());
    }
}

/// Names the hooks that the user's own recorders have.
#[wasm_bindgen]
pub fn hook(task: u32, hooks: &str) -> Result<(), JsValue> {
    let hooks = definition(hooks)?;
    attachments_of(task).inspect(|attachments| drop(attachments.hooks.replace(hooks)));
    Ok(())
}

/// Sets the rows of the user's own recorders.
#[wasm_bindgen(js_name = setRows)]
pub fn set_rows(task: u32, rows: Vec<String>) {
    // One that is nested too deeply to parse is kept as its text.
    let read = |row: &String| {
        parse(row).unwrap_or_else(|_| object! { "id": "unparsed", "name": "Unparsed", "data": Text::copy(row) })
    };
    attachments_of(task).inspect(|attachments| attachments.log.set_hosted_rows(Value::array(rows.iter().map(read))));
}
