//! Checking a tool's arguments against its JSON Schema.
//!
//! The validating keywords of drafts 7 to 2020-12 are checked, with `$ref` inside the same schema.
//! `format` is an annotation, as the specification has it, and `unevaluated*` is not checked.

mod containers;
mod scalars;

use crate::engine::{Text, Value};
use crate::events::payloads::ArgumentIssue;

pub const MAX_ISSUES: usize = 10;

/// Bounds a schema that refers to itself without consuming any of the value.
const MAX_DEPTH: u32 = 400;
/// Bounds the work that nested `anyOf` can multiply.
const MAX_STEPS: u32 = 2_000_000;

/// Tests a regular expression against a text. `None` if the expression is invalid.
pub type Matcher<'a> = &'a dyn Fn(&Text, &Text) -> Option<bool>;

/// The first ways in which `value` fails `schema`.
pub fn validate(schema: &Value, value: &Value, matches: Matcher<'_>) -> Vec<ArgumentIssue> {
    let mut validator = Validator { root: schema, matches, path: Vec::new(), issues: Vec::new(), depth: 0, steps: 0 };
    validator.check(schema, value);
    // A schema that is nested too deeply to be read stays text.
    if validator.steps > MAX_STEPS || schema.as_text().is_some() {
        let (expected, got) = ("a value that can be checked in bounded time".into(), "one that cannot".into());
        return vec![ArgumentIssue { path: Text::default(), expected, got }];
    }
    validator.issues
}

enum Step {
    Key(Text),
    Index(usize),
}

struct Validator<'a> {
    root: &'a Value,
    matches: Matcher<'a>,
    path: Vec<Step>,
    issues: Vec<ArgumentIssue>,
    depth: u32,
    steps: u32,
}

impl<'a> Validator<'a> {
    fn check(&mut self, schema: &'a Value, value: &Value) {
        self.steps = if self.depth > MAX_DEPTH { u32::MAX } else { self.steps.saturating_add(1) };
        if self.steps > MAX_STEPS || self.issues.len() >= MAX_ISSUES {
            return;
        }
        if matches!(schema, Value::Bool(false)) {
            return self.report("nothing".into(), value.type_name());
        }
        if matches!(value, Value::Null) && schema.get("nullable").is_true() || !self.has_type(schema, value) {
            return;
        }
        self.depth += 1;
        let is_usual = |keyword: &Text| {
            matches!(&**keyword, "type" | "description" | "properties" | "required" | "additionalProperties")
        };
        for (keyword, operand) in schema.entries().filter(|(keyword, _)| !is_usual(keyword)) {
            self.check_keyword(&keyword, operand, schema, value);
        }
        match value {
            Value::Array(items) => self.check_items(schema, items),
            object if object.is_object() => self.check_properties(schema, object),
            _ => {}
        }
        self.depth -= 1;
    }

    /// Out of line, like all that most schemas never need, so that engines spend no time on optimizing it.
    #[inline(never)]
    fn check_keyword(&mut self, keyword: &str, operand: &'a Value, schema: &'a Value, value: &Value) {
        let got = value.type_name();
        match keyword {
            "$ref" => self.check(self.follow(&operand.text()), value),
            "allOf" => operand.items().iter().for_each(|part| self.check(part, value)),
            "anyOf" if !operand.items().iter().any(|option| self.accepts(option, value)) => {
                self.report_alternatives(operand, value);
            }
            "oneOf" => match operand.items().iter().filter(|option| self.accepts(option, value)).count() {
                0 => self.report_alternatives(operand, value),
                1 => {}
                _ => self.report("exactly one of the alternatives".into(), "a value that fits several"),
            },
            "not" if self.accepts(operand, value) => self.report(format!("anything but {}", operand.to_json()), got),
            "if" => {
                let branch = if self.accepts(operand, value) { "then" } else { "else" };
                self.check(schema.get(branch), value);
            }
            _ => self.check_bound(keyword, operand, schema, value),
        }
    }

    /// If only one alternative has the value's type, its issues say more than "none fits".
    fn report_alternatives(&mut self, options: &'a Value, value: &Value) {
        let mut plausible = options.items().iter().filter(|option| scalars::fits_type(option.get("type"), value));
        match (plausible.next(), plausible.next()) {
            (Some(only), None) => self.check(only, value),
            _ => self.report(format!("one of the {} alternatives", options.items().len()), value.type_name()),
        }
    }

    fn accepts(&mut self, schema: &'a Value, value: &Value) -> bool {
        let outer = std::mem::take(&mut self.issues);
        self.check(schema, value);
        std::mem::replace(&mut self.issues, outer).is_empty()
    }

    fn check_at(&mut self, step: Step, schema: &'a Value, value: &Value) {
        self.path.push(step);
        self.check(schema, value);
        self.path.pop();
    }

    /// The target of a JSON pointer into the root schema. Any other reference accepts everything.
    fn follow(&self, reference: &str) -> &'a Value {
        let Some(pointer) =
            reference.strip_prefix('#').filter(|pointer| pointer.is_empty() || pointer.starts_with('/'))
        else {
            return &Value::Absent;
        };
        pointer.split('/').skip(1).fold(self.root, |schema, token| {
            let item = token.parse().ok().and_then(|index: usize| schema.items().get(index));
            item.unwrap_or_else(|| schema.get(&token.replace("~1", "/").replace("~0", "~")))
        })
    }

    #[cold]
    fn report(&mut self, expected: String, got: &'static str) {
        if self.issues.len() >= MAX_ISSUES {
            return;
        }
        let mut path = String::new();
        for step in &self.path {
            match step {
                Step::Key(key) if path.is_empty() => path.push_str(key),
                Step::Key(key) => path.push_str(&format!(".{key}")),
                Step::Index(index) => path.push_str(&format!("[{index}]")),
            }
        }
        self.issues.push(ArgumentIssue { path: path.into(), expected: expected.into(), got: got.into() });
    }

    #[cold]
    fn report_at(&mut self, key: &Text, expected: &str, got: &'static str) {
        self.path.push(Step::Key(key.clone()));
        self.report(expected.into(), got);
        self.path.pop();
    }
}
