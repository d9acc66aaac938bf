//! Values to and from JSON.

use agentfootprint_wasm::engine::{Value, utf16_len};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::generate::{json, seeded, string, value};

#[test]
fn whole_numbers_are_written_without_a_fraction() {
    assert_eq!(json("[1.0, -0.0, 1e10, 0.5]").to_json(), "[1,0,10000000000,0.5]");
}

#[test]
fn the_order_of_keys_counts_in_neither_equality_nor_fingerprint() {
    let (value, reordered, swapped) = (json(r#"{"a":1,"b":2}"#), json(r#"{"b":2,"a":1}"#), json(r#"{"a":2,"b":1}"#));
    assert!(value == reordered && value.fingerprint() == reordered.fingerprint());
    assert!(value != swapped && value.fingerprint() != swapped.fingerprint());
}

#[test]
fn deep_nesting_is_an_error_and_no_stack_overflow() {
    let nested = |depth| ["[".repeat(depth), "]".repeat(depth)].concat();
    assert!(Value::parse(nested(100).as_bytes()).is_ok());
    assert!(Value::parse(nested(100_000).as_bytes()).is_err());
}

#[test]
fn an_escaped_backslash_starts_no_surrogate() {
    assert_eq!(json(r#""\\ud800 \ud800""#).text(), "\\ud800 \u{fffd}");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_value_comes_back_from_its_json(value in value()) {
        let parsed = json(&value.to_json());
        prop_assert_eq!(parsed.to_json(), value.to_json());
        prop_assert_eq!(parsed.fingerprint(), value.fingerprint());
        prop_assert_eq!(parsed, value);
    }

    #[test]
    fn the_last_of_equal_keys_wins_in_the_place_of_the_first(keys in vec(0..40, 0..80)) {
        let object = |fields: &[(i32, usize)]| {
            let fields: Vec<_> = fields.iter().map(|(key, field)| format!(r#""k{key}":{field}"#)).collect();
            format!("{{{}}}", fields.join(","))
        };
        let written: Vec<_> = keys.into_iter().zip(0..).collect();
        let mut kept: Vec<(i32, usize)> = Vec::new();
        for (key, field) in &written {
            match kept.iter_mut().find(|(earlier, _)| earlier == key) {
                Some(entry) => entry.1 = *field,
                None => kept.push((*key, *field)),
            }
        }
        prop_assert_eq!(json(&object(&written)).to_json(), object(&kept));
    }

    #[test]
    fn only_lone_surrogates_are_replaced(units in vec(select(&[0x41, 0x5C, 0xD800, 0xDBFF, 0xDC00, 0xDFFF, 0xE000]), 0..8)) {
        let escaped: String = units.iter().map(|unit| format!("\\u{unit:04x}")).collect();
        prop_assert_eq!(json(&format!("\"{escaped}\"")).text().to_string(), String::from_utf16_lossy(&units));
    }

    #[test]
    fn a_length_is_the_one_javascript_reports(text in string()) {
        prop_assert_eq!(utf16_len(&text), text.encode_utf16().count());
    }
}
