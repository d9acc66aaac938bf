//! Vectors are large and say little to a reader, so a recording keeps only their size and length.

use crate::engine::Value;

/// `value` with each vector under a key `embedding`, or listed under `embeddings`, as `{dims, norm}`.
pub fn summarize_embeddings(value: &Value) -> Value {
    match value {
        Value::Array(items) => Value::array(items.iter().map(summarize_embeddings)),
        Value::Map(entries) => {
            let summarize =
                |key: &str, field: &Value| summarize_field(key, field).unwrap_or_else(|| summarize_embeddings(field));
            Value::map(entries.iter().map(|(key, field)| (key.clone(), summarize(key, field))).collect())
        }
        other => other.clone(),
    }
}

/// The summary of a field that holds vectors.
pub fn summarize_field(key: &str, field: &Value) -> Option<Value> {
    match (key, field) {
        ("embedding", _) => summary(field),
        ("embeddings", Value::Array(items)) => {
            Some(Value::array(items.iter().map(|item| summary(item).unwrap_or_else(|| summarize_embeddings(item)))))
        }
        _ => None,
    }
}

fn summary(vector: &Value) -> Option<Value> {
    let items = Some(vector.items()).filter(|items| !items.is_empty())?;
    let squares: f64 = items.iter().map(|item| item.as_number().map(|number| number * number)).sum::<Option<f64>>()?;
    Some(object! { "dims": items.len(), "norm": (squares.sqrt() * 1e4).round() / 1e4 })
}
