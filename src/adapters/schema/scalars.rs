//! The keywords that look at one value alone: its type, its size and its text.

use super::Validator;
use crate::engine::Value;

pub(super) fn fits_type(allowed: &Value, value: &Value) -> bool {
    match allowed {
        Value::Array(types) => types.iter().any(|allowed| fits_type(allowed, value)),
        _ => match allowed.as_str() {
            Some("integer") => value.as_number().is_some_and(|number| number.fract() == 0.0),
            Some(name @ ("null" | "boolean" | "number" | "string" | "array" | "object")) => name == value.type_name(),
            _ => true,
        },
    }
}

impl Validator<'_> {
    pub(super) fn has_type(&mut self, schema: &Value, value: &Value) -> bool {
        let allowed = schema.get("type");
        let fits = fits_type(allowed, value);
        if !fits {
            self.report_type(allowed, value);
        }
        fits
    }

    #[cold]
    #[inline(never)]
    fn report_type(&mut self, allowed: &Value, value: &Value) {
        let names: Vec<&str> = allowed.items().iter().chain([allowed]).filter_map(Value::as_str).collect();
        self.report(names.join(" | "), value.type_name());
    }

    pub(super) fn check_bound(&mut self, keyword: &str, operand: &Value, schema: &Value, value: &Value) {
        let (holds, expected) = match (keyword, operand, value) {
            ("enum", Value::Array(members), _) => (members.contains(value), "one of"),
            ("const", ..) => (operand == value, "exactly"),
            ("pattern", Value::Text(pattern), Value::Text(text)) => {
                ((self.matches)(pattern, text).unwrap_or(true), "a string that matches")
            }
            (_, Value::Number(bound), _) => match compare(keyword, *bound, schema, value) {
                Some(verdict) => verdict,
                None => return,
            },
            _ => return,
        };
        if !holds {
            self.report(format!("{expected} {}", operand.to_json()), value.type_name());
        }
    }
}

/// Whether a numeric keyword holds, and the words for what it asks.
fn compare(keyword: &str, bound: f64, schema: &Value, value: &Value) -> Option<(bool, &'static str)> {
    let size = match (value, keyword.get(3..)?) {
        (Value::Number(number), _) => {
            return Some(match keyword {
                // Draft 4 and OpenAPI 3.0 write the exclusive bounds as flags.
                "minimum" if schema.get("exclusiveMinimum").is_true() => (*number > bound, "more than"),
                "maximum" if schema.get("exclusiveMaximum").is_true() => (*number < bound, "less than"),
                "minimum" => (*number >= bound, "at least"),
                "maximum" => (*number <= bound, "at most"),
                "exclusiveMinimum" => (*number > bound, "more than"),
                "exclusiveMaximum" => (*number < bound, "less than"),
                "multipleOf" => (is_whole(number / bound), "a multiple of"),
                _ => return None,
            });
        }
        (Value::Text(text), "Length") => text.chars().count(),
        (Value::Array(items), "Items") => items.len(),
        (object, "Properties") if object.is_object() => object.entries().count(),
        _ => return None,
    } as f64;
    match keyword.get(..3)? {
        "min" => Some((size >= bound, "a size of at least")),
        "max" => Some((size <= bound, "a size of at most")),
        _ => None,
    }
}

/// Allows for rounding: 0.07 is a multiple of 0.01, though not in binary.
fn is_whole(quotient: f64) -> bool {
    (quotient - quotient.round()).abs() <= quotient.abs() * 4.0 * f64::EPSILON
}
