//! Cutting a piece's text into the parts that a search can take out one by one.

use crate::engine::{Text, utf16_len};
use crate::explain::Sentence;

/// Sentences, lines and the members of JSON, each with the white space after it. They add up to `text`.
pub fn split(text: &str) -> Vec<&str> {
    let is_json = text.trim_start().starts_with(['{', '[']);
    let (mut parts, mut start, mut previous, mut has_ended) = (Vec::new(), 0, ' ', false);
    for (at, char) in text.char_indices() {
        has_ended |= match previous {
            '\n' | '。' | '！' | '？' => true,
            '.' | '!' | '?' => char.is_whitespace() && !is_abbreviation(text.get(start..at).unwrap_or_default()),
            ',' => is_json && matches!(char, '"' | '{'),
            'n' => is_json && text.get(..at).is_some_and(|before| before.ends_with("\\n")),
            _ => false,
        };
        if has_ended && !char.is_whitespace() {
            if let Some(part) = text.get(start..at).filter(|part| !part.trim().is_empty()) {
                parts.push(part);
                start = at;
            }
            has_ended = false;
        }
        previous = char;
    }
    parts.extend(text.get(start..).filter(|rest| !rest.is_empty()));
    parts
}

/// Whether the last word is such as `e.g.`, `Dr.`, an initial or the number of a list item.
fn is_abbreviation(part: &str) -> bool {
    let word = part.rsplit(char::is_whitespace).next().unwrap_or_default();
    let is_list_number = word.len() == part.trim().len() && word.len() <= 3;
    let is_initial = matches!(word.as_bytes(), [b'A'..=b'Z', b'.']);
    is_list_number || is_initial || ["e.g.", "i.e.", "vs.", "Mr.", "Mrs.", "Ms.", "Dr.", "No."].contains(&word)
}

/// The part at `index`, placed within the whole text.
pub fn locate(parts: &[&str], index: usize) -> Sentence {
    let start = parts.iter().take(index).map(|part| utf16_len(part)).sum();
    let text = parts.get(index).map_or("", |part| part.trim_end());
    Sentence { text: Text::copy(text), start, end: start + utf16_len(text) }
}
