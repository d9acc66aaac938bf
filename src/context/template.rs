//! Prompts that mention how many actions are left.

use crate::engine::Result;

const FACTS: [&str; 3] = ["action", "actionBudget", "actionsRemaining"];

/// Each run of plain text, with the name of the placeholder that follows it.
fn parts(template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let mut rest = Some(template);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let Some((before, (name, after))) =
            text.split_once("{{").and_then(|(before, on)| Some((before, on.split_once("}}")?)))
        else {
            return Some((text, None));
        };
        rest = Some(after);
        Some((before, Some(name.trim())))
    })
}

pub fn check_template(id: &str, template: &str) -> Result<()> {
    match parts(template).filter_map(|(_, name)| name).find(|name| !FACTS.contains(name)) {
        Some(name) => Err(error!(
            "ERR_INVALID_ARGUMENT",
            "The promptTemplate of '{id}' uses {{{{{name}}}}}. It can use: {}.",
            FACTS.join(", ")
        )),
        None => Ok(()),
    }
}

pub fn needs_budget(template: &str) -> bool {
    parts(template).any(|(_, name)| name.is_some_and(|name| name != "action"))
}

pub fn render(template: &str, iteration: u32, max_iterations: u32) -> String {
    let mut text = String::new();
    for (plain, name) in parts(template) {
        text.push_str(plain);
        let fact = name.map(|name| match name {
            "action" => iteration,
            "actionBudget" => max_iterations,
            _ => max_iterations.saturating_sub(iteration),
        });
        text.extend(fact.map(|fact| fact.to_string()));
    }
    text
}
