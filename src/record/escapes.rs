//! Looking into JSON that may be cut short, repeated, or a part of other text.

use crate::engine::Value;

/// Each string and number in `json` as it is written, with where it starts.
pub fn json_scalars(json: &str) -> impl Iterator<Item = (usize, &str)> {
    let bytes = json.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + bytes.get(at..)?.iter().position(|byte| matches!(byte, b'"' | b'-' | b'0'..=b'9'))?;
        at = start + 1;
        if bytes.get(start) == Some(&b'"') {
            while *bytes.get(at)? != b'"' {
                at += if bytes.get(at) == Some(&b'\\') { 2 } else { 1 };
            }
            at += 1;
        } else {
            at += bytes
                .iter()
                .skip(at)
                .take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-'))
                .count();
        }
        Some((start, json.get(start..at)?))
    })
    // In text that only starts like JSON, digits may be a part of a word.
    .filter(move |(start, token)| {
        let before = json.get(..*start).unwrap_or_default().trim_end();
        let after = json.get(start + token.len()..).unwrap_or_default().trim_start();
        token.starts_with('"') || (before.ends_with([':', ',', '[']) && after.starts_with([',', ']', '}']))
    })
}

/// A text with its JSON escapes decoded.
pub struct Unescaped {
    pub text: String,
    /// After each escape: the offset in `text`, and that in the source.
    shifts: Vec<(usize, usize)>,
}

impl Unescaped {
    /// `None` if there is no escape.
    pub fn of(source: &str) -> Option<Self> {
        let (mut text, mut shifts, mut done, mut at) = (String::new(), Vec::new(), 0, 0);
        while let Some(offset) = source.get(at..).and_then(|rest| rest.find('\\')) {
            at += offset;
            let decode = |length: usize| {
                let decoded = Value::parse(["\"", source.get(at..at + length)?, "\""].concat().as_bytes()).ok()?.text();
                (decoded.chars().count() == 1).then_some((length, decoded))
            };
            let Some((length, decoded)) = decode(2).or_else(|| decode(12)).or_else(|| decode(6)) else {
                at += 1;
                continue;
            };
            text.push_str(source.get(done..at)?);
            text.push_str(&decoded);
            at += length;
            done = at;
            shifts.push((text.len(), at));
        }
        text.push_str(source.get(done..).filter(|_| done > 0)?);
        Some(Self { text, shifts })
    }

    pub fn source_of(&self, at: usize) -> usize {
        let last = self.shifts.partition_point(|(decoded, _)| *decoded <= at).checked_sub(1);
        last.and_then(|last| self.shifts.get(last)).map_or(at, |(decoded, source)| source + at - decoded)
    }
}
