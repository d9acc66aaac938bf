//! A stored recording, packed or as JSON, opened and then explained.

use std::collections::{HashMap, HashSet};

use agentfootprint_wasm::engine::{Result, Value};
use agentfootprint_wasm::explain::{Recorded, calls, context_at, diff_runs};
use agentfootprint_wasm::record::pack::{diagnose_json, is_packed, unpack};
use xxhash_rust::xxh64::xxh64;

const LENGTH_AT: usize = 12;
const HEADER_BYTES: usize = 24;
const CALLS_SHOWN: usize = 3;

/// Gives the list of the recording's model calls.
pub fn check(input: &[u8]) -> Result<Value> {
    let recording = if is_packed(input) {
        unpack(&resealed(input))?
    } else {
        Value::parse(input).map_err(|_| diagnose_json(&String::from_utf8_lossy(input)))?
    };
    Export::default().visit(&recording);
    let rows = recording.get("snapshot").get("recorders").resolved();
    let row = rows.items().iter().map(Value::resolved).find(|row| row.get("name").as_str() == Some("Journal"));
    // The host hands the journal back as JSON.
    explain(&Value::parse(row.unwrap_or_default().get("data").to_json().as_bytes()).unwrap_or_default())
}

/// `bytes` with a length and a checksum that vouch for its body, so that the reader itself meets the damage.
pub fn resealed(bytes: &[u8]) -> Vec<u8> {
    let Some(body) = bytes.get(HEADER_BYTES..) else { return bytes.to_vec() };
    [&bytes[..LENGTH_AT], &(body.len() as u32).to_le_bytes(), &xxh64(body, 0).to_le_bytes(), body].concat()
}

/// Goes through a value as handing it to the host does: what is shared, and each item of a growing list, once.
#[derive(Default)]
struct Export {
    seen: HashSet<usize>,
    list_lengths: HashMap<(usize, usize), usize>,
}

impl Export {
    fn visit(&mut self, value: &Value) {
        if value.shared_address().is_some_and(|address| !self.seen.insert(address)) {
            return;
        }
        match value {
            Value::Derived(derived) => drop(derived.resolve()),
            Value::Seq(list) => {
                let length = self.list_lengths.entry(list.lineage()).or_default();
                let sent = std::mem::replace(length, list.len().max(*length));
                list.iter_from(sent).for_each(|item| self.visit(&item));
            }
            Value::Array(items) => items.iter().for_each(|item| self.visit(item)),
            _ => value.entries().for_each(|(_, field)| self.visit(field)),
        }
    }
}

fn explain(journal: &Value) -> Result<Value> {
    let recorded = Recorded::read(journal)?;
    for call in recorded.calls.iter().rev().take(CALLS_SHOWN) {
        Value::from(context_at(&recorded, Some(call.number))?).to_json();
    }
    Value::from(diff_runs(&recorded, &*Recorded::read(journal)?)).to_json();
    Ok(calls(&recorded))
}
