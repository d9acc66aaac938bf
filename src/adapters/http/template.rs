//! Reading a text delta without parsing it.
//!
//! Nearly all events of a stream are the one before with other text in them. An event that matches
//! an earlier one byte for byte, apart from certain strings and numbers, must mean the same.

use std::borrow::Cow;

use crate::engine::Value;

#[derive(Default)]
pub struct Template {
    /// The bytes between the values that may differ. A string follows those that end in a quote, and else digits.
    fixed: Vec<Vec<u8>>,
    /// Which of those values is the text.
    text_at: usize,
}

impl Template {
    /// Learns from `event`, which parsed as a delta of `text`, under `text_key`, and nothing more.
    pub fn learn(event: &str, text: &str, text_key: &str, ignored_keys: &[&str]) -> Option<Self> {
        let (mut template, mut text_at, mut fixed_start, mut at) = (Self::default(), None, 0, 0);
        // Each turn of the loop takes one string. Those that a colon follows are keys.
        while let Some(quote) = event.get(at..)?.find('"') {
            let start = at + quote + 1;
            at = start + string_length(event.as_bytes().get(start..)?)?.0 + 1;
            let key = event.get(start..at - 1)?;
            let Some(value) = event.get(at..)?.strip_prefix(':').map(str::trim_ascii_start) else { continue };
            let is_string = value.starts_with('"');
            if key == text_key && is_string {
                // Only a key that occurs once is certain to be the field that was read.
                if text_at.replace(template.fixed.len()).is_some() {
                    return None;
                }
            } else if !ignored_keys.contains(&key) {
                continue;
            }
            let (fixed, rest) =
                event.as_bytes().split_at_checked(event.len() - value.len() + usize::from(is_string))?;
            if let Some((length, _)) = value_length(fixed, rest) {
                template.fixed.push(fixed.get(fixed_start..)?.into());
                fixed_start = fixed.len() + length;
                at = fixed_start + usize::from(is_string);
            }
        }
        template.text_at = text_at?;
        let rest = event.get(fixed_start..)?;
        template.fixed.push(rest.into());
        (template.text_of(event)? == text).then_some(template)
    }

    /// The text of `event`, if it matches.
    pub fn text_of<'a>(&self, event: &'a str) -> Option<Cow<'a, str>> {
        let (last, before_strings) = self.fixed.split_last()?;
        let (mut at, mut text) = (0, None);
        for (index, fixed) in before_strings.iter().enumerate() {
            let string = strip(event.as_bytes().get(at..)?, fixed)?;
            let (length, has_escapes) = value_length(fixed, string)?;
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
pub fn strip<'a>(bytes: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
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

/// The length of the value that `rest` starts with, and whether it has an escape.
#[inline]
fn value_length(before: &[u8], rest: &[u8]) -> Option<(usize, bool)> {
    if before.last() == Some(&b'"') {
        return string_length(rest);
    }
    rest.iter().position(|byte| !byte.is_ascii_digit()).filter(|digits| *digits > 0).map(|digits| (digits, false))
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
