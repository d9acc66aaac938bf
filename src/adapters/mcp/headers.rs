//! The arguments that a tool's schema marks with `x-mcp-header`, which are repeated as HTTP headers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::engine::{Text, Value};

const MARK: &str = "x-mcp-header";
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;
/// Keywords whose value is data, in which nothing is a schema.
const DATA_KEYWORDS: [&str; 4] = ["const", "default", "enum", "examples"];

/// Each marked argument as a list: the header's name, then the path to the argument. Nothing if a mark is invalid.
pub fn marked_in(schema: &Value) -> Option<Vec<Vec<Text>>> {
    let mut marked = Vec::new();
    collect(schema, &mut Vec::new(), &mut marked)?;
    let mut names = rustc_hash::FxHashSet::default();
    let is_new = |mark: &Vec<Text>| names.insert(mark.first().map(|name| name.to_ascii_lowercase()));
    marked.iter().all(is_new).then_some(marked)
}

fn collect(schema: &Value, path: &mut Vec<Text>, marked: &mut Vec<Vec<Text>>) -> Option<()> {
    for (keyword, value) in schema.entries() {
        match &*keyword {
            MARK => {
                let is_scalar = matches!(schema.get("type").as_str(), Some("string" | "integer" | "boolean"));
                let name = value.as_text().filter(|name| is_token(name) && is_scalar && !path.is_empty())?;
                marked.push([std::slice::from_ref(name), path].concat());
            }
            "properties" => {
                for (name, property) in value.entries() {
                    path.push(name);
                    collect(property, path, marked)?;
                    path.pop();
                }
            }
            // Only a chain of `properties` may lead to a mark.
            other if !DATA_KEYWORDS.contains(&other) && has_mark(value) => return None,
            _ => {}
        }
    }
    Some(())
}

fn has_mark(value: &Value) -> bool {
    let is_marked = |(key, inner): (Text, &Value)| match &*key {
        MARK if !inner.is_object() => true,
        other => !DATA_KEYWORDS.contains(&other) && has_mark(inner),
    };
    value.items().iter().any(has_mark) || value.entries().any(is_marked)
}

fn is_token(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}

pub fn of_call(tool: &str, marked: &[Vec<Text>], args: &Value) -> Vec<(Text, Text)> {
    let header = |mark: &Vec<Text>| {
        let (name, path) = mark.split_first()?;
        let value = match path.iter().fold(args, |value, key| value.get(key)) {
            Value::Text(text) => encoded(text),
            // The protocol gives no header form to a number that JavaScript cannot hold exactly.
            Value::Number(number) if number.abs() > MAX_SAFE_INTEGER => return None,
            scalar @ (Value::Bool(_) | Value::Number(_)) => scalar.to_json().into(),
            _ => return None,
        };
        Some((format!("mcp-param-{name}").into(), value))
    };
    marked.iter().filter_map(header).chain([("mcp-name".into(), encoded(tool))]).collect()
}

/// `text` as it is if a header can carry it unchanged, and otherwise in the protocol's base64 form.
fn encoded(text: &str) -> Text {
    let looks_encoded = text.starts_with("=?base64?") && text.ends_with("?=");
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text.trim() == text && !text.is_empty();
    if is_plain && !looks_encoded { Text::copy(text) } else { format!("=?base64?{}?=", STANDARD.encode(text)).into() }
}
