use agentfootprint_wasm::engine::Value;
use agentfootprint_wasm::record::Mask;
use agentfootprint_wasm::record::pack::{Writer, unpack};
use wasm_bindgen_test::wasm_bindgen_test;
use xxhash_rust::xxh64::xxh64;

const LENGTH_AT: usize = 12;

fn pack(value: &Value) -> Vec<u8> {
    Writer::new(Mask::default(), true).pack(value).unwrap()
}

/// `body` under a header that vouches for it.
fn sealed(body: &[u8]) -> Vec<u8> {
    let (length, checksum) = ((body.len() as u32).to_le_bytes(), xxh64(body, 0).to_le_bytes());
    [&pack(&Value::Null)[..LENGTH_AT], &length, &checksum, body].concat()
}

#[wasm_bindgen_test]
fn numbers_wider_than_an_address_and_any_text_come_back() {
    let json = r#"{"numbers":[4294967296,8999999999999999,-1,0.1,1e-300],"text":["","語🦀\u0000","語🦀\u0000"]}"#;
    assert_eq!(unpack(&pack(&Value::parse(json.as_bytes()).unwrap())).unwrap().to_json(), json);
}

#[wasm_bindgen_test]
fn a_size_beyond_the_address_space_is_damage_under_every_tag() {
    const WHOLE_TAG: u8 = 4;
    // As varints: 2^32, which a cast would turn into 0, and 2^32 - 1, which no allocation could serve.
    for size in [[0x80, 0x80, 0x80, 0x80, 0x10], [0xFF, 0xFF, 0xFF, 0xFF, 0x0F]] {
        for tag in (0..32).filter(|tag| *tag != WHOLE_TAG) {
            let error = unpack(&sealed(&[&[tag], &size[..]].concat())).unwrap_err();
            assert_eq!(*error.code(), "ERR_RECORDING_DAMAGED", "tag {tag}");
        }
    }
}
