//! Redaction: taking the secrets out of a text.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::escapes::{Unescaped, json_scalars};
use crate::engine::{Text, Transcript, Value};
use crate::events::{REDACTED, RunInfo};

/// The shortest start of a secret that is masked at the end of an unfinished stream.
const SHORTEST_PART: usize = 4;

/// How many layers of JSON escaping are looked through.
const MAX_DEPTH: usize = 4;

/// Finds the matches of the user's regular expressions, as byte ranges.
pub type Patterns = Rc<dyn Fn(&str) -> Vec<Range<usize>>>;

#[derive(Default)]
pub struct Mask {
    /// The keys that the library handled, and then the user's strings, each also as JSON would escape it.
    literals: Vec<Text>,
    key_count: usize,
    patterns: Option<Patterns>,
    wholes: FxHashMap<Text, Text>,
}

impl Mask {
    pub fn new(runs: &[Rc<RunInfo>], strings: &[Text], patterns: Option<Patterns>) -> Self {
        let mut mask = Self { patterns, ..Self::default() };
        let mut known = FxHashSet::default();
        let mut add = |literals: &mut Vec<Text>, secret: &Text| {
            if !secret.is_empty() && known.insert(secret.clone()) {
                let json = Value::from(secret).to_json();
                let escaped = json.get(1..json.len() - 1).filter(|escaped| *secret != *escaped);
                literals.extend(escaped.map(Text::copy).into_iter().chain([secret.clone()]));
            }
        };
        for run in runs.iter().chain([&RunInfo::outside()]) {
            run.secrets.borrow().iter().for_each(|key| add(&mut mask.literals, key));
            mask.wholes.extend(run.cuts.borrow().iter().cloned());
        }
        mask.key_count = mask.literals.len();
        strings.iter().for_each(|string| add(&mut mask.literals, string));
        mask
    }

    pub fn is_empty(&self) -> bool {
        self.literals.is_empty() && self.patterns.is_none()
    }

    /// An identifier loses only the library's own keys, which cannot occur in one by chance.
    pub fn name(&self, name: &Text) -> Text {
        if self.key_count == 0 {
            return name.clone();
        }
        replace(name, find(name, self.literals.get(..self.key_count).unwrap_or_default()))
    }

    pub fn text(&self, text: &Text) -> Text {
        if self.is_empty() { text.clone() } else { self.nested_text(text, 0) }
    }

    /// `depth` counts the JSON strings that the text was found inside.
    fn nested_text(&self, text: &Text, depth: usize) -> Text {
        let masked = self.whole_text(text, depth);
        let Some(whole) = self.wholes.get(text) else { return masked };
        // The cut may have gone through a secret, which only the whole text shows to be one.
        let safe = common_prefix(&masked, &self.whole_text(whole, depth));
        if safe == masked.len() { masked } else { [masked.get(..safe).unwrap_or_default(), REDACTED].concat().into() }
    }

    fn whole_text(&self, text: &Text, depth: usize) -> Text {
        let is_json = text.trim_start().starts_with(['{', '[']);
        let may_hide = || {
            self.patterns.is_some()
                || !self.wholes.is_empty()
                || text.contains('\\')
                || !find(text, &self.literals).is_empty()
        };
        let text =
            if is_json && depth < MAX_DEPTH && may_hide() { self.json_values(text, depth) } else { text.clone() };
        replace(&text, self.spans(&text, if is_json { depth.max(MAX_DEPTH - 1) } else { depth }))
    }

    /// The secrets in `text`, and those that its escapes hide.
    fn spans(&self, text: &str, depth: usize) -> Vec<Range<usize>> {
        let mut spans = find(text, &self.literals);
        spans.extend(self.patterns.as_ref().map(|patterns| patterns(text)).unwrap_or_default());
        if depth < MAX_DEPTH
            && let Some(plain) = Unescaped::of(text)
        {
            spans.extend(
                self.spans(&plain.text, depth + 1)
                    .into_iter()
                    .map(|span| plain.source_of(span.start)..plain.source_of(span.end)),
            );
        }
        spans
    }

    /// Masks each string and number of JSON by itself, and leaves the rest as it was written. That
    /// lets an anchored pattern match, and keeps the JSON valid.
    fn json_values(&self, json: &Text, depth: usize) -> Text {
        let (mut masked, mut done) = (String::new(), 0);
        for (start, token) in json_scalars(json) {
            let value = if token.starts_with('"') {
                Value::parse(token.as_bytes()).unwrap_or_default().text()
            } else {
                Text::copy(token)
            };
            let masked_value = self.nested_text(&value, depth + 1);
            if masked_value != value {
                masked.push_str(json.get(done..start).unwrap_or_default());
                masked.push_str(&Value::from(masked_value).to_json());
                done = start + token.len();
            }
        }
        if done == 0 { json.clone() } else { (masked + json.get(done..).unwrap_or_default()).into() }
    }

    /// Masks a stream as one text, so that a secret split across tokens is still found.
    pub fn stream(&self, transcript: &Transcript) -> MaskedStream {
        let text = Text::copy(&transcript.text.borrow());
        let mut masked = self.text(&text);
        if !transcript.is_complete.get() {
            masked = self.unfinished(&masked);
        }
        // Each stretch between markers is looked for in the original, in order.
        let (mut kept, mut from) = (Vec::new(), 0);
        for stretch in masked.split(REDACTED) {
            let masked_start = stretch.as_ptr().addr() - masked.as_ptr().addr();
            let is_last = masked_start + stretch.len() == masked.len();
            let rest = text.get(from..).unwrap_or_default();
            let found = if is_last { rest.strip_suffix(stretch).map(str::len) } else { rest.find(stretch) };
            if let Some(offset) = found.filter(|_| !stretch.is_empty() || masked_start == 0) {
                kept.push((from + offset..from + offset + stretch.len(), masked_start));
                from += offset + stretch.len();
            }
        }
        MaskedStream { masked, length: text.len(), kept }
    }

    /// A stream that broke off may end in the start of a secret. No pattern can say, so then none of it is kept.
    fn unfinished(&self, text: &Text) -> Text {
        if self.patterns.is_some() {
            return REDACTED.into();
        }
        let ends_with_start_of = |secret: &Text| {
            (SHORTEST_PART..secret.len())
                .rev()
                .find(|length| secret.get(..*length).is_some_and(|start| text.ends_with(start)))
        };
        replace(
            text,
            self.literals.iter().filter_map(ends_with_start_of).map(|length| text.len() - length..text.len()).collect(),
        )
    }
}

/// The masked text of a stream, dealt out to its tokens so that they still add up to it.
pub struct MaskedStream {
    masked: Text,
    length: usize,
    /// The stretches of the original that stay, each with where it starts in `masked`. The first
    /// token that reaches past one gets the marker after it.
    kept: Vec<(Range<usize>, usize)>,
}

impl MaskedStream {
    pub fn token(&self, bytes: &Range<usize>) -> Text {
        let place = |at: usize| match self.kept.get(self.kept.partition_point(|(stretch, _)| stretch.end < at)) {
            _ if at == 0 => 0,
            Some((stretch, start)) if at < self.length => start + at.saturating_sub(stretch.start),
            _ => self.masked.len(),
        };
        Text::copy(self.masked.get(place(bytes.start)..place(bytes.end)).unwrap_or_default())
    }
}

/// Every occurrence of each literal, overlapping ones too.
fn find(text: &str, literals: &[Text]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for literal in literals.iter().filter(|literal| literal.len() <= text.len()) {
        let mut from = 0;
        while let Some(offset) =
            text.as_bytes().get(from..).and_then(|rest| memchr::memmem::find(rest, literal.as_bytes()))
        {
            spans.push(from + offset..from + offset + literal.len());
            from += offset + 1;
        }
    }
    spans
}

/// Overlapping spans become one marker. A span within a marker is left, so masking twice changes nothing.
fn replace(text: &Text, mut spans: Vec<Range<usize>>) -> Text {
    let is_in_marker = |span: &Range<usize>| {
        (span.end.saturating_sub(REDACTED.len())..=span.start)
            .any(|at| text.get(at..).is_some_and(|rest| rest.starts_with(REDACTED)))
    };
    spans.retain(|span| !span.is_empty() && !is_in_marker(span));
    if spans.is_empty() {
        return text.clone();
    }
    spans.sort_unstable_by_key(|span| span.start);
    let (mut masked, mut done) = (String::new(), 0);
    for span in spans {
        if let Some(before) = text.get(done..span.start) {
            masked.push_str(before);
            masked.push_str(REDACTED);
        }
        done = done.max(span.end);
    }
    masked.push_str(text.get(done..).unwrap_or_default());
    masked.into()
}

fn common_prefix(a: &str, b: &str) -> usize {
    a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|(char, _)| char.len_utf8()).sum()
}
