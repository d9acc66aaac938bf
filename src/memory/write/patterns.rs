//! Facts and beats without a model. The patterns are English.

use super::extraction::{Beat, Fact};
use crate::engine::Text;

const LONGEST_BEAT: usize = 200;
const LONGEST_NAME: usize = 3;
const LONGEST_PHRASE: usize = 16;

/// After one of these, "I like it" is asked or supposed, and not stated.
const HEDGES: &[&str] = &["do", "did", "if", "would", "should", "will", "whether", "unless", "can", "could"];
const NO_NAMES: &[&str] = &[
    "a", "an", "the", "not", "so", "very", "just", "sorry", "fine", "ok", "okay", "good", "here", "back", "done",
    "sure", "ready", "happy", "glad", "still", "also", "in", "on", "at", "from", "i", "going", "looking", "trying",
    "wrong",
];
const NO_SUBJECTS: &[&str] = &["it", "that", "this", "them", "you", "those", "these"];

/// What the user says of themselves.
pub fn facts(text: &str) -> Vec<Fact> {
    let text = text.replace('’', "'");
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()).collect::<Vec<_>>();
    let sentences = lines.iter().flat_map(|words| words.split_inclusive(|word| ends_sentence(word)));
    latest_of_each(sentences.flat_map(|words| {
        let is_own = words.iter().any(|word| word.eq_ignore_ascii_case("my"));
        (0..words.len()).filter_map(move |at| fact_at(words.split_at_checked(at)?, is_own))
    }))
}

/// A later fact replaces an earlier one with its key.
pub fn latest_of_each(facts: impl Iterator<Item = Fact>) -> Vec<Fact> {
    let (mut latest, mut places) = (Vec::new(), rustc_hash::FxHashMap::default());
    for fact in facts {
        let place = *places.entry(fact.key.clone()).or_insert(latest.len());
        match latest.get_mut(place) {
            Some(earlier) => *earlier = fact,
            None => latest.push(fact),
        }
    }
    latest
}

/// `is_own` says that the sentence speaks of something of the user's.
fn fact_at((before, words): (&[&str], &[&str]), is_own: bool) -> Option<Fact> {
    let after = |phrase: &[&str]| {
        let (start, rest) = words.split_at_checked(phrase.len())?;
        start.iter().zip(phrase).all(|(word, wanted)| word.eq_ignore_ascii_case(wanted)).then_some(rest)
    };
    let follows = |list: &[&str]| before.last().is_some_and(|word| is_among(word, list));
    let (key, value, confidence, category) = if follows(HEDGES) {
        return None;
    } else if let Some(rest) = after(&["my", "name", "is"]).or_else(|| after(&["my", "name's"])) {
        ("user.name", name(rest, 1)?, 0.9, "identity")
    } else if let Some(rest) = after(&["i'm"]).or_else(|| after(&["i", "am"])) {
        ("user.name", name(rest, 0)?, 0.9, "identity")
    } else if let Some(rest) = after(&["i", "live", "in"]) {
        ("user.location", phrase(rest, &["and", "but", "with", "so", "because", "now"])?, 0.8, "profile")
    } else if let Some(rest) = after(&["i", "prefer"]).or_else(|| after(&["i", "like"])) {
        ("user.preferences", phrase(rest, &["but", "so", "because"])?, 0.7, "preference")
    } else if is_own || !follows(&["to", "from", "cc", "bcc", "invite", "ask", "tell"]) {
        ("user.email", email(words.first()?)?, 0.95, "contact")
    } else {
        return None;
    };
    Some(Fact { key: key.into(), value: value.into(), confidence, category: Some(category.into()) })
}

fn ends_sentence(word: &str) -> bool {
    word.ends_with(['.', '!', '?', ';']) && !is_among(word, &["dr", "mr", "mrs", "ms", "st"])
}

fn bare(word: &str) -> &str {
    word.trim_matches(|char: char| !char.is_alphanumeric())
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| bare(word).eq_ignore_ascii_case(listed))
}

/// The words up to a comma, while `goes_on` holds of them and their position.
fn clause(words: &[&str], most: usize, goes_on: impl Fn(usize, &str) -> bool) -> Option<String> {
    let clause = words.get(..words.len().min(most))?.split_inclusive(|word| word.ends_with([',', ':'])).next()?;
    let taken: Vec<_> =
        clause.iter().enumerate().take_while(|(at, word)| goes_on(*at, word)).map(|(_, word)| *word).collect();
    let joined = taken.join(" ");
    Some(joined.trim_end_matches(['.', ',', '!', '?', ';', ':']).to_owned()).filter(|text| !text.is_empty())
}

/// Capitalised words, of which the first `lenient` need not be.
fn name(words: &[&str], lenient: usize) -> Option<String> {
    let is_capitalised = |word: &str| word.starts_with(char::is_uppercase) && word.chars().any(char::is_lowercase);
    clause(words, LONGEST_NAME, |at, word| {
        !is_among(word, NO_NAMES)
            && !word.contains(['@', '['])
            && !word.ends_with("'s")
            && (at < lenient || is_capitalised(word))
    })
}

fn phrase(words: &[&str], stops: &[&str]) -> Option<String> {
    let starts_clause = |at: usize| words.get(at + 1).is_some_and(|next| is_among(next, &["i", "i'm", "my"]));
    let is_stop = |at, word: &str| is_among(word, stops) || (word == "and" && starts_clause(at));
    clause(words, LONGEST_PHRASE, |at, word| !is_stop(at, word)).filter(|text| !is_among(text, NO_SUBJECTS))
}

fn email(word: &str) -> Option<String> {
    let (local, domain) = bare(word).split_once('@')?;
    let is_plain = |part: &str, more: &str| {
        !part.is_empty() && part.chars().all(|char| char.is_alphanumeric() || more.contains(char))
    };
    (is_plain(local, "._%+-'") && is_plain(domain, ".-") && domain.contains('.')).then(|| bare(word).to_owned())
}

/// One for each message.
pub fn beats(question: &str, answer: &str) -> Vec<(Beat, &'static [u32])> {
    let (verb, importance, category) = match question {
        _ if facts(question).iter().any(|fact| fact.key == "user.name") => ("said", 0.9, Some("identity")),
        _ if question.trim_end().ends_with(['?', '？']) => ("asked", 0.75, Some("question")),
        _ => ("said", 0.6, None),
    };
    let told = [("The user", verb, question, importance, category, &[0]), ("You", "answered", answer, 0.5, None, &[1])];
    let beat =
        |(who, verb, text, importance, category, refs): (_, _, &str, _, Option<&'static str>, &'static [u32; 1])| {
            let mut chars = text.trim().chars();
            let start: String = chars.by_ref().take(LONGEST_BEAT).collect();
            let summary = format!("{who} {verb}: {start}{}", if chars.next().is_some() { "…" } else { "" }).into();
            (!start.is_empty()).then(|| (Beat { summary, importance, category: category.map(Text::from) }, &refs[..]))
        };
    told.into_iter().filter_map(beat).collect()
}
