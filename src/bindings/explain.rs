//! Explaining recordings. Each function takes the JSON of a recording's journal.

use std::pin::pin;
use std::rc::Rc;

use js_sys::Function;
use wasm_bindgen::prelude::*;

use super::host::{JsHost, TaskHost};
use super::recorder::patterns;
use super::task::Task;
use super::{definition, parse};
use crate::engine::{self, Text, Value, require_full_build};
use crate::explain::backtrack::BacktrackDefinition;
use crate::explain::{self, Recorded, Rerun};
use crate::record::Mask;

/// Inlined, so that a build without `explain` sees that nothing after it can run.
#[inline(always)]
fn recorded(journal: &str) -> engine::Result<Rc<Recorded>> {
    require_full_build("Explaining a recording")?;
    Recorded::read(&parse(journal)?)
}

/// By this export, `js/` tells the builds apart.
#[cfg(not(feature = "agents-only"))]
#[wasm_bindgen(js_name = isFullBuild)]
pub fn is_full_build() {}

#[wasm_bindgen(js_name = contextAt)]
pub fn context_at(journal: &str, call: Option<usize>) -> Result<JsValue, JsValue> {
    Ok(Value::from(explain::context_at(&*recorded(journal)?, call)?).into())
}

#[wasm_bindgen(js_name = listCalls)]
pub fn list_calls(journal: &str) -> Result<JsValue, JsValue> {
    Ok(explain::calls(&*recorded(journal)?).into())
}

#[wasm_bindgen(js_name = diffRuns)]
pub fn diff_runs(first: &str, second: &str) -> Result<JsValue, JsValue> {
    Ok(Value::from(explain::diff_runs(&*recorded(first)?, &*recorded(second)?)).into())
}

/// Makes a run that has not been polled yet repeat a recorded one. `fork` is `null` for a replay.
#[wasm_bindgen]
pub fn rerun(task: u32, journal: &str, fork: &str, redact: &str, find: Option<Function>) -> Result<(), JsValue> {
    let Some((task, attachments)) = Task::find(task).and_then(|task| Some((task.clone(), task.attachments.clone()?)))
    else {
        return Ok(());
    };
    let mask = Mask::new(std::slice::from_ref(&task.info), &definition::<Vec<Text>>(redact)?, patterns(find));
    let rerun = Rerun::new(recorded(journal)?, Rc::new(JsHost(task.bridge.clone())), mask, definition(fork)?)?;
    attachments.log.run.journal.source.get_or_init(|| Rc::<Rerun>::downgrade(&rerun));
    attachments.rerun.get_or_init(|| rerun);
    Ok(())
}

/// Makes the task `id` a search.
#[wasm_bindgen]
pub fn backtrack(id: u32, host: TaskHost, journal: &str, described: &str) -> Result<(), JsValue> {
    let (recorded, definition) = (recorded(journal)?, definition::<BacktrackDefinition>(described)?);
    let task = Task::new(id, host, Rc::default(), None);
    let (env, cancel) = (task.env(Vec::new(), None), task.cancel.clone());
    let search = async move { explain::backtrack::backtrack(&recorded, definition, &env).await.map(Value::from) };
    task.begin(Box::pin(async move { cancel.guard(pin!(search)).await }));
    Ok(())
}
