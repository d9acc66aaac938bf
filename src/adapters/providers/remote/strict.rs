//! Schemas for OpenAI's strict mode, which takes only a subset of JSON Schema.

use super::{Ask, object_schema};
use crate::adapters::Tool;
use crate::engine::{IS_FULL_BUILD, Value};

const FORMATS: &[&str] = &["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

/// The keywords that hold no schema, and that strict mode takes with any value.
const PLAIN_KEYWORDS: &str = "type title description enum const required $ref $schema pattern minLength maxLength \
    minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems";

/// The request's output schema, and whether the vendor can enforce it. `was_refused` says that it would not.
#[inline]
pub fn strict_output(ask: &Ask<'_>, was_refused: bool) -> Option<(Value, bool)> {
    let schema = ask.output_schema()?;
    let may_be_strict = IS_FULL_BUILD && !was_refused && schema.get("type").as_str() == Some("object");
    let strict = if may_be_strict && schema.get("anyOf").is_absent() { closed(&schema) } else { None };
    Some(strict.map_or((schema, false), |strict| (strict, true)))
}

/// A strict tool's schema that breaks the rules goes as it is, so that the vendor says which.
#[inline]
pub fn tool_parameters(tool: &Tool) -> Value {
    let schema = object_schema(tool);
    if !(IS_FULL_BUILD && tool.definition.is_strict) {
        return schema;
    }
    // Without properties it takes no arguments, and not any.
    let further = schema.get("additionalProperties").if_some().unwrap_or(false.into());
    closed(&schema.with("additionalProperties", further)).unwrap_or(schema)
}

/// `schema` with no room for further properties, if that is all that it takes to meet the rules.
fn closed(schema: &Value) -> Option<Value> {
    let mut fields = Vec::new();
    for (key, value) in schema.entries() {
        let fitted = match &*key {
            "properties" | "$defs" | "definitions" => {
                Value::map(value.entries().map(|(name, inner)| Some((name, closed(inner)?))).collect::<Option<_>>()?)
            }
            "anyOf" => value.items().iter().map(closed).collect::<Option<Vec<_>>>()?.into(),
            "items" => closed(value)?,
            "additionalProperties" if matches!(value, Value::Bool(false)) => value.clone(),
            "format" if FORMATS.contains(&&*value.text()) => value.clone(),
            plain if PLAIN_KEYWORDS.split(' ').any(|keyword| keyword == plain) => value.clone(),
            _ => return None,
        };
        fields.push((key, fitted));
    }
    let (fitted, kind, properties) = (Value::map(fields), schema.get("type"), schema.get("properties"));
    let may_be = |wanted| kind.items().iter().chain([kind]).any(|kind| kind.as_str() == Some(wanted));
    if !may_be("object") {
        let is_typed = kind.is_some() || schema.get("anyOf").is_some() || schema.get("$ref").is_some();
        return (is_typed && properties.is_absent() && may_be("array") == schema.get("items").is_some())
            .then_some(fitted);
    }
    let (required, count) = (schema.get("required").items(), properties.entries().count());
    let requires_all = required.len() == count && required.iter().all(|name| properties.get(&name.text()).is_some());
    // An object that names no property is there to hold any.
    let is_free = properties.is_absent() || count == 0 && schema.get("additionalProperties").is_absent();
    (requires_all && !is_free)
        .then(|| fitted.with("required", required.to_vec().into()).with("additionalProperties", false.into()))
}
