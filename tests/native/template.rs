//! The shortcut for streamed deltas never disagrees with a full parse.

use agentfootprint_wasm::adapters::http::Template;
use agentfootprint_wasm::engine::Value;
use proptest::prelude::*;
use proptest::sample::select;

use crate::generate::{json, seeded, string};

const LAYOUTS: [&str; 3] = [
    r#"{"id":"c1","choices":[{"index":0,"delta":{"content":TEXT},"finish_reason":null}],"obfuscation":PADDING}"#,
    r#"{"obfuscation":PADDING,"choices":[{"delta":{"content":TEXT}}]}"#,
    r#"{"choices": [{"delta": {"role": "assistant", "content": TEXT}}]}"#,
];

fn event(layout: &str, text: &str, padding: &str) -> String {
    let quoted = |text| serde_json::to_string(text).unwrap();
    layout.replace("TEXT", &quoted(text)).replace("PADDING", &quoted(padding))
}

fn learn(event: &str, text: &str) -> Option<Template> {
    Template::learn(event, text, "content", &["obfuscation"])
}

#[test]
fn an_empty_template_matches_nothing() {
    assert_eq!(Template::default().text_of(""), None);
}

#[test]
fn an_event_that_has_the_key_twice_is_not_learned() {
    assert!(learn(r#"{"echo":{"content":"Hi"},"choices":[{"delta":{"content":"Hi"}}]}"#, "Hi").is_none());
}

#[test]
fn an_event_that_says_more_than_text_does_not_match() {
    let template = learn(&event(LAYOUTS[0], "Hi", ""), "Hi").unwrap();
    assert_eq!(template.text_of(&event(LAYOUTS[0], "Hi", "").replace("null", r#""stop""#)), None);
    assert_eq!(template.text_of(&event(&LAYOUTS[0].replace("TEXT", r#"TEXT,"refusal":"No""#), "Hi", "")), None);
}

#[test]
fn only_the_numbers_of_ignored_keys_may_differ() {
    let event = |count: &str, index: &str| format!(r#"{{"count": {count},"index":{index},"text":"Hi"}}"#);
    let template = Template::learn(&event("9", "0"), "Hi", "text", &["count"]).unwrap();
    assert_eq!(template.text_of(&event("1234", "0")), Some("Hi".into()));
    for (count, index) in [("9", "1"), ("", "0"), ("null", "0"), (r#"9,"error":1"#, "0")] {
        assert_eq!(template.text_of(&event(count, index)), None);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_is_read_from_a_like_event(layout in select(&LAYOUTS), text in string(), padding in string()) {
        let (template, next) = (learn(&event(layout, "Hi", "x"), "Hi").unwrap(), event(layout, &text, &padding));
        prop_assert_eq!(template.text_of(&next), Some(text.into()));
    }

    #[test]
    fn whatever_it_learned_from_it_reads_right(layout in select(&LAYOUTS), first in string(), text in string()) {
        let (template, next) = (learn(&event(layout, &first, &first), &first), event(layout, &text, "x"));
        prop_assume!(template.is_some());
        prop_assert_eq!(template.unwrap().text_of(&next), Some(text.into()));
    }

    #[test]
    fn an_edited_event_matches_only_if_it_means_the_same(
        layout in select(&LAYOUTS),
        edit in string(),
        removed in 0..3usize,
        text in select(&["", "word", "a\"b\\", "\u{1}\n"]),
    ) {
        let template = learn(&event(layout, "Hi", "x"), "Hi").unwrap();
        let original = event(layout, text, "pad");
        for at in 0..=original.len() - removed {
            let edited = [original.split_at(at).0, &edit, original.split_at(at + removed).1].concat();
            let Some(text) = template.text_of(&edited) else { continue };
            let Ok(parsed) = Value::parse(edited.as_bytes()) else {
                // The escapes of an ignored string are skipped, not checked.
                let padding = original.find("pad").unwrap();
                prop_assert!(edit.contains('\\') && at.abs_diff(padding) <= 3, "{}", edited);
                continue;
            };
            let padding = parsed.get("obfuscation").text();
            prop_assert_eq!(parsed, json(&event(layout, &text, &padding)));
        }
    }
}
