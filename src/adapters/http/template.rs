//! Reading a text delta without parsing it.
//!
//! Nearly all events of a stream are the one before with other text in them. An event that matches
//! an earlier one byte for byte, apart from the insides of certain strings, must mean the same.

use std::borrow::Cow;

use crate::engine::Value;

#[derive(Default)]
pub struct Template {
    /// The bytes between the strings that may differ, quotes included.
    fixed: Vec<Vec<u8>>,
    /// Which of those strings is the text.
    text_at: usize,
}

impl Template {
    /// Learns from `event`, which parsed as a delta of `text`, under `text_key`, and nothing more.
    pub fn learn(event: &str, text: &str, text_key: &str, ignored_keys: &[&str]) -> Option<Self> {
        let colon = if event.contains(r#"": ""#) { r#"": ""# } else { r#"":""# };
        let openings: Vec<String> =
            [text_key].iter().chain(ignored_keys).map(|key| ["\"", key, colon].concat()).collect();
        // In valid JSON these bytes cannot occur inside a string, and being unique they are the field that was read.
        let mut starts = event.match_indices(&**openings.first()?).map(|(at, opening)| at + opening.len());
        let text_start = starts.next().filter(|_| starts.next().is_none())?;
        let (mut template, mut rest) = (Self::default(), event);
        let next_start =
            |rest: &str| openings.iter().filter_map(|opening| Some(rest.find(&**opening)? + opening.len())).min();
        while let Some(start) = next_start(rest) {
            let (fixed, string) = rest.split_at_checked(start)?;
            if event.len() - string.len() == text_start {
                template.text_at = template.fixed.len();
            }
            template.fixed.push(fixed.into());
            rest = string.get(string_length(string.as_bytes())?.0..)?;
        }
        template.fixed.push(rest.into());
        (template.text_of(event)? == text).then_some(template)
    }

    /// The text of `event`, if it matches.
    pub fn text_of<'a>(&self, event: &'a str) -> Option<Cow<'a, str>> {
        let (last, before_strings) = self.fixed.split_last()?;
        let (mut at, mut text) = (0, None);
        for (index, fixed) in before_strings.iter().enumerate() {
            let string = strip(event.as_bytes().get(at..)?, fixed)?;
            let (length, has_escapes) = string_length(string)?;
            at += fixed.len() + length;
            if index == self.text_at {
                text = Some((at - length..at, has_escapes));
            }
        }
        let (bytes, has_escapes) =
            text.filter(|_| strip(event.as_bytes().get(at..).unwrap_or_default(), last) == Some(&[]))?;
        if !has_escapes {
            return event.get(bytes).map(Cow::Borrowed);
        }
        let quoted = event.as_bytes().get(bytes.start.checked_sub(1)?..=bytes.end)?;
        Some(Value::parse(quoted).ok()?.as_str()?.to_owned().into())
    }
}

/// `strip_prefix`, eight bytes at a time. The `memcmp` of this target takes them one by one.
fn strip<'a>(bytes: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
    let (start, rest) = bytes.split_at_checked(prefix.len())?;
    let ((mut words, tail), (mut expected, expected_tail)) = (start.as_chunks::<8>(), prefix.as_chunks::<8>());
    while let ([word, more @ ..], [other, more_expected @ ..]) = (words, expected) {
        if u64::from_ne_bytes(*word) != u64::from_ne_bytes(*other) {
            return None;
        }
        (words, expected) = (more, more_expected);
    }
    (tail == expected_tail).then_some(rest)
}

/// The length of a JSON string up to its closing quote, and whether it has an escape.
fn string_length(string: &[u8]) -> Option<(usize, bool)> {
    let (mut at, mut has_escapes) = (0, false);
    loop {
        match *string.get(at)? {
            b'"' => return Some((at, has_escapes)),
            b'\\' => (at, has_escapes) = (at + 2, true),
            ..0x20 => return None,
            _ => at += 1,
        }
    }
}
