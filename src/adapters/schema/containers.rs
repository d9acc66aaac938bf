//! The keywords for the members of arrays and objects.

use rustc_hash::FxHashSet;

use super::{Step, Validator};
use crate::engine::Value;

impl<'a> Validator<'a> {
    #[inline(never)]
    pub(super) fn check_items(&mut self, schema: &'a Value, items: &[Value]) {
        // Draft 7 writes a tuple as a list under `items`.
        let (tuple, rest) = match schema.get("items") {
            Value::Array(tuple) => (&**tuple, schema.get("additionalItems")),
            rest => (schema.get("prefixItems").items(), rest),
        };
        for (index, item) in items.iter().enumerate() {
            self.check_at(Step::Index(index), tuple.get(index).unwrap_or(rest), item);
        }
        let contains = schema.get("contains");
        if contains.is_some() {
            let count = items.iter().filter(|item| self.accepts(contains, item)).count() as u32;
            let (least, most) = (schema.get("minContains").as_count(), schema.get("maxContains").as_count());
            if count < least.unwrap_or(1) || count > most.unwrap_or(u32::MAX) {
                self.report(format!("the required number of items that fit {}", contains.to_json()), "array");
            }
        }
        if schema.get("uniqueItems").is_true() {
            let mut seen = FxHashSet::default();
            if !items.iter().all(|item| seen.insert(item.fingerprint())) {
                self.report("unique items".into(), "array");
            }
        }
    }

    pub(super) fn check_properties(&mut self, schema: &'a Value, object: &Value) {
        self.check_required(schema.get("required"), object);
        let (properties, additional) = (schema.get("properties"), schema.get("additionalProperties"));
        let (patterns, names) = (schema.get("patternProperties"), schema.get("propertyNames"));
        for (key, member) in object.entries() {
            let mut is_declared = properties.get(&key).is_some();
            self.check_at(Step::Key(key.clone()), properties.get(&key), member);
            for (pattern, matched) in patterns.entries() {
                if (self.matches)(&pattern, &key) == Some(true) {
                    is_declared = true;
                    self.check_at(Step::Key(key.clone()), matched, member);
                }
            }
            match additional {
                _ if is_declared => {}
                Value::Bool(false) => self.report_at(&key, "no additional properties", member.type_name()),
                _ => self.check_at(Step::Key(key.clone()), additional, member),
            }
            if names.is_some() {
                self.check_at(Step::Key(key.clone()), names, &key.into());
            }
        }
        for keyword in ["dependentRequired", "dependentSchemas", "dependencies"] {
            for (_, needed) in schema.get(keyword).entries().filter(|(key, _)| !object.get(key).is_absent()) {
                self.check_required(needed, object);
                self.check(needed, object);
            }
        }
    }

    fn check_required(&mut self, keys: &Value, object: &Value) {
        for key in keys.items().iter().filter_map(Value::as_text).filter(|key| object.get(key).is_absent()) {
            self.report_at(key, "required", "missing");
        }
    }
}
