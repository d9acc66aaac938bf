//! The stored form of a recording: its JSON, with everything that repeats written once.
//! `docs/recording-format.md` specifies it.

mod read;
mod write;

pub use read::{diagnose_json, is_packed, unpack};
pub use write::Writer;

const MAGIC: &[u8; 8] = b"\x89AFPREC\n";
const VERSION: u32 = 1;
/// The magic bytes, the version, the length of the body and its checksum.
const HEADER_BYTES: usize = 24;
pub const MAX_BYTES: usize = 500 << 20;
/// The fields of all records together, which is about 17,000 steps of an agent. Opening them takes half of wasm's memory.
const MAX_FIELDS: usize = 12_000_000;
/// A record's changed fields are the bits of one number.
const MAX_RECORD_FIELDS: usize = 52;

mod tag {
    pub const ABSENT: u8 = 0;
    pub const NULL: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const TRUE: u8 = 3;
    pub const WHOLE: u8 = 4;
    pub const FLOAT: u8 = 5;
    pub const NEW_TEXT: u8 = 6;
    pub const KNOWN_TEXT: u8 = 7;
    pub const ARRAY: u8 = 8;
    pub const MAP: u8 = 9;
    pub const RECORD: u8 = 10;
    pub const LIST: u8 = 11;
    pub const SHARE: u8 = 12;
    pub const SHARED: u8 = 13;
    pub const JSON: u8 = 14;
    pub const SUMMARY: u8 = 15;
    pub const HASH: u8 = 16;
    pub const EACH: u8 = 17;
}

pub fn too_large() -> crate::engine::Error {
    error!(
        "ERR_RECORDING_TOO_LARGE",
        "The recording is too large: the limit is {} MiB stored, and about 17,000 agent steps.",
        MAX_BYTES >> 20
    )
}
