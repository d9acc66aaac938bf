//! Cutting a document into passages that an embedder takes whole.

use crate::engine::Text;

/// Where a cut does least harm, best first. The cut comes after the first byte of one that starts a line.
const BREAKS: [&[&str]; 5] = [&["\n#"], &["\n\n"], &["\n"], &[". ", "? ", "! ", "。", "？", "！"], &[" "]];

records! {
    Passage {
        text: Text,
        /// The Markdown heading that it stands under.
        heading: Option<Text>,
    }
}

/// Passages of at most `max_chars` UTF-16 units, each beginning with up to `overlap` of the one before it.
pub fn passages(document: &str, max_chars: usize, overlap: usize) -> Vec<Passage> {
    let document = document.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
    let (mut headings, mut heading) = (headings(&document).into_iter().peekable(), None);
    let (mut passages, mut rest) = (Vec::new(), document.trim());
    let end = document.trim_end().len();
    while !rest.is_empty() {
        while let Some((_, title)) = headings.next_if(|(at, _)| *at <= end - rest.len()) {
            heading = Some(Text::copy(title));
        }
        let (taken, after) = rest.split_at_checked(cut(rest, max_chars, overlap)).unwrap_or((rest, ""));
        passages.push(Passage { text: Text::copy(taken.trim_end()), heading: heading.clone() });
        // A new section has no use for the end of the last.
        let repeated = if after.is_empty() || after.starts_with('#') { 0 } else { repeated_bytes(taken, overlap) };
        rest = rest.get(taken.len() - repeated..).unwrap_or(after).trim_start();
    }
    passages
}

/// How many bytes the first `chars` UTF-16 units of `text` take.
fn bytes_of(text: impl Iterator<Item = char>, chars: usize) -> usize {
    let mut units = 0;
    let fits = |char: &char| {
        units += char.len_utf16();
        units <= chars
    };
    text.take_while(fits).map(char::len_utf8).sum()
}

/// The length of the first passage of `text`. It is well past the overlap, so that each cut makes progress.
fn cut(text: &str, max_chars: usize, overlap: usize) -> usize {
    let most = bytes_of(text.chars(), max_chars).max(text.chars().next().map_or(0, char::len_utf8));
    let least = bytes_of(text.chars(), overlap + max_chars / 4);
    let Some(window) = text.get(least..most).filter(|_| most < text.len()) else { return most };
    let after = |mark: &&str| window.rfind(mark).map(|at| at + if mark.starts_with('\n') { 1 } else { mark.len() });
    BREAKS.iter().find_map(|marks| marks.iter().filter_map(after).max()).map_or(most, |at| least + at)
}

/// How much of the end of `taken` is repeated. It starts with a word, if there is one.
fn repeated_bytes(taken: &str, overlap: usize) -> usize {
    let bytes = bytes_of(taken.chars().rev(), overlap);
    let tail = taken.get(taken.len() - bytes..).filter(|tail| tail.len() < taken.len()).unwrap_or_default();
    tail.find(char::is_whitespace).map_or(tail.len(), |at| tail.len() - at)
}

/// Each with its offset. In a block of code, `#` starts a comment.
fn headings(document: &str) -> Vec<(usize, &str)> {
    let (mut found, mut at, mut is_code) = (Vec::new(), 0, false);
    for line in document.split_inclusive('\n') {
        is_code ^= line.trim_start().starts_with("```");
        let title = line.trim_start_matches('#');
        if !is_code && title.len() < line.len() && title.starts_with(' ') {
            found.push((at, title.trim()));
        }
        at += line.len();
    }
    found
}
