//! Taking the request's own keys out of a reply, before anyone sees it.

use crate::engine::{Result, Text, Value};
use crate::events::{REDACTED, SHORTEST_SECRET};

/// The shortest start of a key that is masked at the end of a text that broke off.
const SHORTEST_PART: usize = 8;

pub struct Keys {
    keys: Vec<Text>,
    is_first_byte: [bool; 256],
}

/// What may follow a text.
#[derive(Clone, Copy, PartialEq)]
pub enum Sequel {
    More,
    Nothing,
    /// The rest was lost.
    Lost,
}

/// The tokens of one stream that are held back because they may be the start of a key.
#[derive(Default)]
pub struct Held {
    text: String,
    ends: Vec<usize>,
}

pub type Emit<'a> = &'a mut dyn FnMut(&str) -> Result<()>;

impl Keys {
    pub fn new(mut keys: Vec<Text>) -> Self {
        keys.retain(|key| key.len() >= SHORTEST_SECRET);
        let mut is_first_byte = [false; 256];
        for first in keys.iter().filter_map(|key| key.bytes().next()) {
            is_first_byte.get_mut(usize::from(first)).into_iter().for_each(|flag| *flag = true);
        }
        Self { keys, is_first_byte }
    }

    /// Whether `token` can go out at once.
    #[inline]
    pub fn lets_through(&self, held: &Held, token: &str) -> bool {
        held.ends.is_empty() && self.find(token, 0, Sequel::More).is_none()
    }

    /// Adds a token, and emits all that cannot be part of a key. Tokens keep their bounds.
    pub fn pass(&self, held: &mut Held, token: &str, sequel: Sequel, emit: Emit<'_>) -> Result<()> {
        held.text.push_str(token);
        held.ends.push(held.text.len());
        let (mut sent, mut tokens) = (0, 0);
        loop {
            let found = self.find(&held.text, sent, sequel);
            let clear = found.map_or(held.text.len(), |(at, _)| at);
            while let Some(end) = held.ends.get(tokens).copied().filter(|end| *end <= clear) {
                emit(held.text.get(sent..end).unwrap_or_default())?;
                (sent, tokens) = (sent.max(end), tokens + 1);
            }
            let Some((at, Some(length))) = found else { break };
            emit(held.text.get(sent..at).unwrap_or_default())?;
            emit(REDACTED)?;
            sent = at + length;
        }
        held.text = held.text.split_off(sent);
        held.ends = held.ends.split_off(tokens);
        held.ends.iter_mut().for_each(|end| *end -= sent);
        Ok(())
    }

    /// What a stream of `text` would have emitted.
    pub fn mask(&self, text: &str, sequel: Sequel) -> Text {
        if self.find(text, 0, sequel).is_none() {
            return Text::copy(text);
        }
        let mut masked = String::new();
        // Only `emit` can fail.
        let _ = self.pass(&mut Held::default(), text, sequel, &mut |part| {
            masked.push_str(part);
            Ok(())
        });
        masked.into()
    }

    /// The JSON of `value` without the keys, if it has any. Writing it anew undoes any escapes that hid them.
    pub fn mask_json(&self, value: impl FnOnce() -> Value) -> Option<String> {
        self.keys.first()?;
        let json = value().to_json();
        let quoted = self.keys.iter().map(|key| Value::from(key).to_json());
        let masked =
            quoted.fold(json.clone(), |json, key| json.replace(key.get(1..key.len() - 1).unwrap_or(&key), REDACTED));
        (masked != json).then_some(masked)
    }

    /// Where the first key starts, and its length. It has none yet if the text ends before that is decided.
    fn find(&self, text: &str, from: usize, sequel: Sequel) -> Option<(usize, Option<usize>)> {
        let mut rest = text.as_bytes().get(from..)?;
        while let Some((first, after)) = rest.split_first() {
            if self.is_first_byte.get(usize::from(*first)) == Some(&true)
                && let Some(length) = self.key_at(rest, sequel)
            {
                return Some((text.len() - rest.len(), length));
            }
            rest = after;
        }
        None
    }

    fn key_at(&self, rest: &[u8], sequel: Sequel) -> Option<Option<usize>> {
        let mut longest = None;
        for key in self.keys.iter().filter(|key| key.bytes().zip(rest).all(|(own, other)| own == *other)) {
            match (key.len() <= rest.len(), sequel) {
                (true, _) => longest = longest.max(Some(key.len())),
                (false, Sequel::More) => return Some(None),
                (false, Sequel::Lost) if rest.len() >= SHORTEST_PART => return Some(Some(rest.len())),
                (false, _) => {}
            }
        }
        longest.map(Some)
    }
}
