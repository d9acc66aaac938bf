//! `read_skill`: the tool with which the model chooses what enters its own context.

use std::rc::Rc;

use super::{Injection, SurfaceMode};
use crate::adapters::Tool;
use crate::engine::{Text, Value};

pub const READ_SKILL: &str = "read_skill";

pub fn read_skill_tool(skills: &[Rc<Injection>], is_listed: &dyn Fn(&Text) -> bool) -> Rc<Tool> {
    let mut description =
        String::from("Read a skill before doing what it covers. It stays active from then on. Skills:");
    for skill in skills.iter().filter(|skill| is_listed(skill.id())) {
        description.push_str(&format!(
            "\n- {}: {}",
            skill.id(),
            skill.definition.description.as_deref().unwrap_or_default()
        ));
    }
    let id = object! { "type": "string", "enum": Value::array(skills.iter().map(|skill| skill.id())) };
    let input_schema = object! { "type": "object", "properties": object! { "id": id }, "required": vec!["id"] };
    Tool::from_schema(&object! { "name": READ_SKILL, "description": description, "inputSchema": input_schema })
}

/// What the model is told when it reads the skill `id`, or why it cannot.
pub fn read(skills: &[Rc<Injection>], id: &str) -> Result<Text, Text> {
    let skill = skills.iter().find(|skill| *skill.id() == id).ok_or_else(|| format!("Unknown skill: {id}"))?;
    Ok(match skill.definition.surface_mode {
        SurfaceMode::ToolOnly | SurfaceMode::Both => skill.definition.system_prompt.clone(),
        SurfaceMode::Auto | SurfaceMode::SystemPrompt => format!("The skill '{id}' is now active.").into(),
    })
}

/// `{id, description}` of each skill.
pub fn catalog(skills: &[Rc<Injection>]) -> Value {
    Value::array(skills.iter().map(|skill| {
        object! { "id": skill.id().to_name(), "description": skill.definition.description.clone().unwrap_or_default() }
    }))
}

/// Claude 3.5 and later get a skill's body in both places; any other model, as a tool result.
pub fn resolve_surface_mode(provider: &str, model: &str) -> SurfaceMode {
    let model = model.to_ascii_lowercase();
    let name = model.split_once("claude").map_or("", |(_, rest)| rest);
    let mut version = name.split(['-', '.']).filter_map(|part| part.parse::<u32>().ok());
    let is_recent = matches!((version.next(), version.next()), (Some(4..100), _) | (Some(3), Some(5..10)));
    if provider.eq_ignore_ascii_case("anthropic") && is_recent { SurfaceMode::Both } else { SurfaceMode::ToolOnly }
}
