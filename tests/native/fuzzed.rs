//! The fuzz targets' own checks, on their seeds and on seeded mutations of those.

#[path = "../../fuzz/harness/mod.rs"]
pub mod harness;

use std::fs;

use agentfootprint_wasm::engine::{Result, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use crate::generate::seeded;

const ODD_VALUES: [&str; 10] = ["null", "true", "0", "-1", "1.5", "4294967295", "1e308", "\"\"", "[]", "{}"];

#[derive(Clone, Debug)]
enum Edit {
    Set(Index, u8),
    Remove(Index, usize),
    Copy(Index, usize, Index),
    /// Replaces a field's value and leaves the JSON valid, which the other edits seldom do.
    Retype(Index, &'static str),
}

impl Edit {
    fn any() -> impl Strategy<Value = Self> {
        let at = any::<Index>;
        prop_oneof![
            1 => (at(), any::<u8>()).prop_map(|(at, byte)| Self::Set(at, byte)),
            1 => (at(), 1..64usize).prop_map(|(at, length)| Self::Remove(at, length)),
            1 => (at(), 1..256usize, at()).prop_map(|(from, length, to)| Self::Copy(from, length, to)),
            4 => (at(), select(&ODD_VALUES[..])).prop_map(|(at, value)| Self::Retype(at, value)),
        ]
    }

    fn apply(&self, bytes: &mut Vec<u8>) {
        let span = |at: &Index, length: usize| at.index(bytes.len())..bytes.len().min(at.index(bytes.len()) + length);
        let (span, replacement) = match self {
            Self::Set(at, byte) => (span(at, 1), vec![*byte]),
            Self::Remove(at, length) => (span(at, (*length).min(bytes.len() - 1)), Vec::new()),
            Self::Copy(from, length, to) => (span(to, 0), bytes[span(from, *length)].to_vec()),
            Self::Retype(at, value) => {
                let from = at.index(bytes.len());
                let Some(key) = memchr::memmem::find(&bytes[from..], b"\":") else { return };
                (from + key + 2..from + key + 2, format!("{value},\"was\":").into())
            }
        };
        bytes.splice(span, replacement);
    }
}

fn fuzz(target: &str, cases: u32, check: fn(&[u8]) -> Result<Value>) {
    let folder = format!("{}/fuzz/seeds/{target}", env!("CARGO_MANIFEST_DIR"));
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let seeds: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
    // A seed that is refused at the door would lead the fuzzer nowhere.
    for (path, seed) in paths.iter().zip(&seeds) {
        let (outcome, name) = (check(seed), path.file_name().unwrap().to_string_lossy());
        assert_eq!(outcome.is_err(), name.starts_with("refused-"), "{name}: {outcome:?}");
    }
    let mutate = |(seed, edits): (Index, Vec<Edit>)| {
        let mut input = seed.get(&seeds).clone();
        edits.iter().for_each(|edit| edit.apply(&mut input));
        drop(check(&input));
        Ok(())
    };
    let config = ProptestConfig { cases, ..seeded() };
    TestRunner::new(config).run(&(any::<Index>(), vec(Edit::any(), 1..4)), mutate).unwrap();
}

#[test]
fn streams() {
    fuzz("stream", 1000, harness::stream::check);
}

#[test]
fn recordings() {
    fuzz("recording", 300, harness::recording::check);
}

#[test]
fn checkpoints() {
    fuzz("checkpoint", 200, harness::checkpoint::check);
}

#[test]
fn journals() {
    fuzz("journal", 200, harness::journal::check);
}

#[test]
fn mcp_messages() {
    fuzz("mcp", 1000, harness::mcp::check);
}
