//! Each module uses only those that `src/lib.rs` declares before it, and only `bindings` knows JavaScript.

use std::fs;
use std::path::{Path, PathBuf};

const JAVASCRIPT_CRATES: [&str; 6] =
    ["wasm_bindgen", "wasm_bindgen_futures", "serde_wasm_bindgen", "js_sys", "web_sys", "gloo_net"];

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn layers() -> Vec<String> {
    let root = tokens(&fs::read_to_string(src().join("lib.rs")).unwrap());
    root.windows(2).filter(|pair| pair[0] == "mod").map(|pair| pair[1].clone()).collect()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] });
    files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// The words and the punctuation of the lines that are not comments.
fn tokens(source: &str) -> Vec<String> {
    let code =
        source.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| line.chars().chain([' ']));
    let is_word = |char: char| char.is_alphanumeric() || char == '_';
    let spaced: String = code.map(|char| if is_word(char) { char.into() } else { format!(" {char} ") }).collect();
    spaced.replace(":  :", "::").split_whitespace().map(String::from).collect()
}

/// The first name of a path, or of each path in a group: `a` and `c` for `{a::{b}, c}`.
fn heads(path: &[String]) -> Vec<&String> {
    let (mut heads, mut depth) = (Vec::new(), 0);
    for (at, token) in path.iter().enumerate() {
        match token.as_str() {
            "{" => depth += 1,
            "}" => depth -= 1,
            _ if at == 0 || (depth == 1 && ["{", ","].contains(&path[at - 1].as_str())) => heads.push(token),
            _ => {}
        }
        if depth == 0 {
            break;
        }
    }
    heads
}

/// What `source` names and may not. `file` is relative to `src/`.
fn breaches(file: &Path, source: &str) -> Vec<String> {
    let modules: Vec<_> = file.with_extension("").iter().filter(|name| *name != "mod").map(ToOwned::to_owned).collect();
    let layers = layers();
    let own = layers.iter().position(|layer| modules[0] == **layer).expect("src/lib.rs declares every module");
    let up_to_root: Vec<_> = ["super", "::"].repeat(modules.len());
    let tokens = tokens(source);

    let mut found = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if layers[own] != "bindings" && JAVASCRIPT_CRATES.contains(&token.as_str()) {
            found.push(token.clone());
        }
        for root in [&["crate", "::"][..], &up_to_root] {
            if tokens.get(at..at + root.len()).is_some_and(|start| start == root) {
                let is_forbidden = |name: &&String| *name == "*" || layers[own + 1..].contains(name);
                found.extend(heads(&tokens[at + root.len()..]).into_iter().filter(is_forbidden).cloned());
            }
        }
    }
    found
}

#[test]
fn the_source_keeps_to_its_layers() {
    let files = files_under(&src());
    assert!(files.len() > layers().len());
    let mut found = Vec::new();
    for file in files.iter().filter(|file| **file != src().join("lib.rs")) {
        let names = breaches(file.strip_prefix(src()).unwrap(), &fs::read_to_string(file).unwrap());
        found.extend(names.iter().map(|name| format!("{} uses {name}", file.display())));
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn each_way_to_reach_a_later_layer_is_caught() {
    for (file, source, expected) in [
        ("engine/state.rs", "use crate::events::Event;", "events"),
        ("engine/state.rs", "fn f() { $crate::agent::run() }", "agent"),
        ("engine/state.rs", "use super::super::record;", "record"),
        ("engine/mod.rs", "use super::context::Plan;", "context"),
        ("events/mod.rs", "use crate::{\n  engine::{Text, record},\n  adapters::Host,\n};", "adapters"),
        ("events/mod.rs", "use crate::*;", "*"),
        ("adapters/http/mod.rs", "use gloo_net::http::Request;", "gloo_net"),
        ("record/log.rs", "let now = js_sys::Date::now();", "js_sys"),
        ("agent/mod.rs", "#[wasm_bindgen]", "wasm_bindgen"),
    ] {
        assert_eq!(breaches(Path::new(file), source), [expected], "{source}");
    }
}

#[test]
fn earlier_layers_siblings_and_comments_are_no_breach() {
    for (file, source) in [
        ("agent/turn.rs", "use crate::{engine::Value, agent::Run};"),
        ("events/payloads/mod.rs", "use super::agent::AgentTurnEnd;"),
        ("engine/mod.rs", "/// See [`crate::agent`], and js_sys."),
        ("bindings/fetch.rs", "use web_sys::Response; use crate::record::Recorder;"),
    ] {
        assert_eq!(breaches(Path::new(file), source), [""; 0], "{source}");
    }
}
