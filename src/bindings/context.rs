//! The parts of the injection engine that users call by themselves.

use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::host::TaskHost;
use super::task::Task;
use super::{definition, parse};
use crate::context::{self, Injection, InjectionDefinition, Situation, evaluate, skills};
use crate::engine::{self, Derived, HostSlot, Value};

fn injections(described: &str) -> engine::Result<Vec<Rc<Injection>>> {
    Ok(definition::<Vec<InjectionDefinition>>(described)?.into_iter().map(Injection::new).collect())
}

/// Makes the task `id` an evaluation, which ends in its first poll. The rules get the value in the slot `context`.
#[wasm_bindgen(js_name = evaluateInjections)]
pub fn evaluate_injections(id: u32, host: TaskHost, described: &str, facts: &str, context: u32) -> Result<(), JsValue> {
    let (injections, facts) = (injections(described)?, parse(facts)?);
    let task = Task::new(id, host, Rc::default(), None);
    let host = task.env(Vec::new(), None).host;
    task.begin(Box::pin(async move {
        let context = Derived::Hosted { slot: HostSlot(context), stand_in: Value::Absent };
        let situation = Situation {
            activated_ids: facts.get("activatedIds").items().iter().map(Value::text).collect(),
            tool_results: facts.get("toolResults").clone(),
            knows_budget: facts.get("maxIterations").is_some(),
            verdicts: Situation::check_rules(&*host, Situation::rules(&injections).into(), context.into()).await?,
        };
        let evaluation = evaluate(&injections, &situation, &*host);
        Ok(object! { "isActive": evaluation.is_active, "skipped": evaluation.skipped })
    }));
    Ok(())
}

#[wasm_bindgen(js_name = checkTemplate)]
pub fn check_template(id: &str, template: &str) -> Result<(), JsValue> {
    Ok(context::check_template(id, template)?)
}

#[wasm_bindgen(js_name = readSkillSchema)]
pub fn read_skill_schema(described: &str) -> Result<JsValue, JsValue> {
    Ok(skills::read_skill_tool(&injections(described)?, &|_| true).schema().into())
}

#[wasm_bindgen(js_name = readSkill)]
pub fn read_skill(described: &str, id: &str) -> Result<String, JsValue> {
    let told =
        skills::read(&injections(described)?, id).map_err(|complaint| error!("ERR_INVALID_ARGUMENT", "{complaint}"))?;
    Ok(told.to_string())
}

#[wasm_bindgen(js_name = resolveSurfaceMode)]
pub fn resolve_surface_mode(provider: &str, model: &str) -> JsValue {
    serde_wasm_bindgen::to_value(skills::resolve_surface_mode(provider, model).word()).unwrap_or_default()
}
