//! What the property tests share.

use agentfootprint_wasm::engine::{List, Shape, Text, Value};
use proptest::array::uniform3;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

static SHAPES: [Shape; 2] = [Shape(&["id", "role", "content"]), Shape(&["left", "right", "id"])];

/// The same cases on every run. `PROPTEST_CASES` asks for more of them.
pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

pub fn json(text: &str) -> Value {
    Value::parse(text.as_bytes()).unwrap()
}

/// Half of them are made of the few characters that mean something in JSON, so that they also repeat.
pub fn string() -> impl Strategy<Value = String> {
    let awkward = proptest::sample::select(vec!['"', '\\', 'u', ':', ' ', ',', '}', '\n', '\0', 'a', 'é', '語', '🦀']);
    prop_oneof![vec(awkward, 0..4), vec(any::<char>(), 0..12)].prop_map(String::from_iter)
}

/// Any JSON, in each of the forms that hold it, some of them sharing their content.
pub fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::Bool),
        any::<f64>().prop_filter("JSON has finite numbers only", |number| number.is_finite()).prop_map(Value::Number),
        (any::<i64>(), 0..64).prop_map(|(whole, shift)| Value::Number((whole >> shift) as f64)),
        string().prop_map(Value::from),
        string().prop_map(|name| Value::Name(name.into())),
    ];
    leaf.prop_recursive(4, 48, 5, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..5).prop_map(Value::from),
            btree_map(string(), inner.clone(), 0..5).prop_map(|fields| {
                Value::map(fields.into_iter().map(|(key, field)| (Text::from(key), field)).collect())
            }),
            (0..SHAPES.len(), uniform3(proptest::option::of(inner.clone()).prop_map(Value::from)))
                .prop_map(|(shape, fields)| Value::record(&SHAPES[shape], fields)),
            (vec(inner.clone(), 0..4), vec(0..5usize, 1..4)).prop_map(|(items, lengths)| {
                let list = List::from(items);
                Value::array(lengths.into_iter().map(|length| list.prefix(length)))
            }),
            inner.prop_map(|twice| Value::array([twice.clone(), twice])),
        ]
    })
}
