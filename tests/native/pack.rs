//! The stored form gives back what went in, and refuses damage without a panic.

use agentfootprint_wasm::engine::{List, Value};
use agentfootprint_wasm::record::Mask;
use agentfootprint_wasm::record::pack::{Writer, is_packed, unpack};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use xxhash_rust::xxh64::xxh64;

use crate::generate::{seeded, value};

const VERSION_AT: usize = 8;
const LENGTH_AT: usize = 12;
const HEADER_BYTES: usize = 24;

fn pack(value: &Value) -> Vec<u8> {
    Writer::new(Mask::default(), true).pack(value).unwrap()
}

/// `body` under a header that vouches for it, so that the reader itself meets the damage.
fn sealed(body: &[u8]) -> Vec<u8> {
    let (length, checksum) = ((body.len() as u32).to_le_bytes(), xxh64(body, 0).to_le_bytes());
    [&pack(&Value::Null)[..LENGTH_AT], &length, &checksum, body].concat()
}

fn refusal(bytes: &[u8]) -> String {
    unpack(bytes).unwrap_err().code().to_string()
}

/// Damage may leave another valid value, which must then be usable.
fn assert_usable_or_refused(bytes: &[u8]) {
    match unpack(bytes) {
        Ok(value) => assert!(!value.to_json().is_empty()),
        Err(error) => assert!(error.code().starts_with("ERR_RECORDING_"), "{error:?}"),
    }
}

/// The reader's tags are small numbers, which a uniform byte would seldom hit.
fn byte() -> impl Strategy<Value = u8> {
    prop_oneof![3 => 0..20u8, 1 => any::<u8>()]
}

#[test]
fn every_version_of_a_growing_list_costs_little_more_than_the_last() {
    let (mut list, mut versions) = (List::<Value>::default(), Vec::new());
    for step in 0..200 {
        list.push(format!("{step:>200}").into());
        versions.push(list.clone());
    }
    assert!(pack(&versions.into()).len() < pack(&list.into()).len() * 11 / 10);
}

#[test]
fn a_newer_format_is_refused_as_such() {
    let mut bytes = pack(&Value::Null);
    bytes[VERSION_AT] += 1;
    assert_eq!(refusal(&bytes), "ERR_RECORDING_TOO_NEW");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_value_comes_back(value in value()) {
        let bytes = pack(&value);
        prop_assert!(is_packed(&bytes));
        prop_assert_eq!(unpack(&bytes).unwrap().to_json(), value.to_json());
    }

    #[test]
    fn every_truncation_is_named(value in value()) {
        let bytes = pack(&value);
        for length in 0..bytes.len() {
            prop_assert_eq!(refusal(&bytes[..length]), "ERR_RECORDING_TRUNCATED");
        }
    }

    #[test]
    fn a_changed_or_added_byte_is_noticed(value in value(), at in any::<Index>(), flipped in 1..=u8::MAX) {
        let mut bytes = pack(&value);
        prop_assert_eq!(refusal(&[&bytes[..], &[flipped]].concat()), "ERR_RECORDING_DAMAGED");
        *at.get_mut(&mut bytes[LENGTH_AT..]) ^= flipped;
        prop_assert!(refusal(&bytes).starts_with("ERR_RECORDING_"));
    }

    #[test]
    fn a_cut_body_under_a_valid_checksum_is_refused(value in value(), length in any::<Index>()) {
        let bytes = pack(&value);
        let body = &bytes[HEADER_BYTES..];
        prop_assert_eq!(&sealed(body), &bytes);
        prop_assert_eq!(refusal(&sealed(&body[..length.index(body.len())])), "ERR_RECORDING_DAMAGED");
    }

    #[test]
    fn an_edited_body_under_a_valid_checksum_never_panics(value in value(), edits in vec((any::<Index>(), byte()), 1..24)) {
        let body = pack(&value).split_off(HEADER_BYTES);
        for pair in edits.chunks(2) {
            let mut edited = body.clone();
            pair.iter().for_each(|(at, byte)| *at.get_mut(&mut edited) = *byte);
            assert_usable_or_refused(&sealed(&edited));
        }
    }

    #[test]
    fn noise_under_a_valid_checksum_never_panics(body in vec(byte(), 0..48)) {
        (0..=body.len()).for_each(|length| assert_usable_or_refused(&sealed(&body[..length])));
    }
}
