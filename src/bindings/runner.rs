//! Building runners, and beginning their runs.

use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::clock::{self, now};
use super::host::TaskHost;
use super::run::{Attachments, ResumptionCore, StateCore, execute};
use super::task::Task;
use super::{definition, parse};
use crate::agent::{RunContext, Runner};
use crate::compose;
use crate::durable::Resumption;
use crate::engine::{Text, require_full_build};
use crate::events::RunInfo;
use crate::record::pack::{Writer, unpack};
use crate::record::{Follower, Mask, RunLog, structure};

#[wasm_bindgen]
pub struct RunnerCore {
    pub(super) runner: Rc<Runner>,
    last_run: Follower,
}

#[wasm_bindgen]
impl RunnerCore {
    #[wasm_bindgen(constructor)]
    pub fn new(described: &str) -> Result<RunnerCore, JsValue> {
        let runner = compose::build(compose::read(&parse(described)?)?)?;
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
        let attachments = Attachments::new(log.clone());
        let task = Task::new(id, host, log.run.info.clone(), Some(attachments.clone()));
        task.begin(Box::pin(execute(self.runner.clone(), task.clone(), attachments)));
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

    /// The state of the last run. `asker` names the method that wants it.
    #[wasm_bindgen(js_name = lastState)]
    pub fn last_state(&self, asker: &str) -> Result<Option<StateCore>, JsValue> {
        Ok(self.last_run.latest(asker)?.map(|log| StateCore(log.run.state())))
    }

    #[wasm_bindgen(js_name = readCheckpoint)]
    pub fn read_checkpoint(&self, described: &str, key: Option<String>) -> Result<ResumptionCore, JsValue> {
        require_full_build("Resuming")?;
        Ok(ResumptionCore(Resumption::read(&self.runner, &definition(described)?, key.as_deref())?))
    }
}
