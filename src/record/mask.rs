//! Redaction: taking the secrets out of a text.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::{Text, Transcript, Value};
use crate::events::{REDACTED, RunInfo};

/// The shortest start of a secret that is masked at the end of an unfinished stream.
const SHORTEST_PART: usize = 4;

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
        if self.is_empty() {
            return text.clone();
        }
        let masked = self.whole_text(text);
        let Some(whole) = self.wholes.get(text) else { return masked };
        // The cut may have gone through a secret, which only the whole text shows to be one.
        let safe = common_prefix(&masked, &self.whole_text(whole));
        if safe == masked.len() { masked } else { [masked.get(..safe).unwrap_or_default(), REDACTED].concat().into() }
    }

    fn whole_text(&self, text: &Text) -> Text {
        let text = self.json_values(text).unwrap_or_else(|| text.clone());
        let mut spans = find(&text, &self.literals);
        spans.extend(self.patterns.as_ref().map(|patterns| patterns(&text)).unwrap_or_default());
        replace(&text, spans)
    }

    /// In JSON, each value is masked by itself first: that sees through escapes, lets an anchored
    /// pattern match, and keeps the JSON valid. `None` if that changes nothing.
    fn json_values(&self, text: &Text) -> Option<Text> {
        let may_hide = || {
            self.patterns.is_some()
                || !self.wholes.is_empty()
                || text.contains('\\')
                || !find(text, &self.literals).is_empty()
        };
        if !text.trim_start().starts_with(['{', '[']) || !may_hide() {
            return None;
        }
        let (value, rest) = Value::parse_leading(text)?;
        Some([&self.value(&value)?.to_json(), rest].concat().into())
    }

    /// `None` if there is nothing to mask.
    fn value(&self, value: &Value) -> Option<Value> {
        let changed = |text: &Text| Some(self.text(text)).filter(|masked| masked != text);
        let mut is_changed = false;
        let mut member =
            |member: &Value| self.value(member).inspect(|_| is_changed = true).unwrap_or_else(|| member.clone());
        let masked = match value {
            Value::Text(text) => return changed(text).map(Value::from),
            Value::Number(_) => return changed(&value.to_json().into()).map(Value::from),
            Value::Array(items) => Value::array(items.iter().map(member)),
            Value::Map(entries) => {
                Value::map(entries.iter().map(|(key, field)| (member(&key.into()).text(), member(field))).collect())
            }
            _ => return None,
        };
        is_changed.then_some(masked)
    }

    /// Masks a stream as one text, so that a secret split across tokens is still found.
    pub fn stream(&self, transcript: &Transcript) -> MaskedStream {
        let text = Text::copy(&transcript.text.borrow());
        let mut masked = self.text(&text);
        if !transcript.is_complete.get() {
            masked = self.unfinished(&masked);
        }
        let start = common_prefix(&text, &masked);
        let [rest, masked_rest] = [&text, &masked].map(|text| text.get(start..).unwrap_or_default());
        let same_end = rest.chars().rev().zip(masked_rest.chars().rev()).take_while(|(a, b)| a == b);
        let tail: usize = same_end.map(|(char, _)| char.len_utf8()).sum();
        MaskedStream { changed: start..text.len() - tail, changed_to: masked.len() - tail, masked }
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
    /// The bytes of the original that differ. The first token that reaches into them gets all that replaces them.
    changed: Range<usize>,
    changed_to: usize,
}

impl MaskedStream {
    pub fn token(&self, bytes: &Range<usize>) -> Text {
        let place = |at: usize| {
            if at <= self.changed.start { at } else { self.changed_to + at.saturating_sub(self.changed.end) }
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
