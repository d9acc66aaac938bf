//! The stored journal of a durable run, continued.

use std::rc::Rc;

use agentfootprint_wasm::engine::{Result, Value};

use super::workflow::{World, with_checksums};

/// Gives the answer or the pause. Another attempt must be able to read what this one stored, and call nothing.
pub fn check(input: &[u8]) -> Result<Value> {
    let world = Rc::new(World { stored: with_checksums(input).into(), ..World::default() });
    let outcome = world.run(None, Some("key".into()))?;
    world.calls.set(0);
    match world.run(None, Some("key".into())) {
        Ok(again) => assert_eq!(again.as_text(), outcome.as_text()),
        // A record of a call that is never made shows only once its branch is part of the past.
        Err(error) => assert_eq!(*error.code(), "ERR_RESUME_MISMATCH", "{error}"),
    }
    assert_eq!(world.calls.get(), 0);
    Ok(outcome)
}
