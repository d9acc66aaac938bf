//! The time. The core runs for microseconds at a stretch, so one reading serves until JavaScript has run again.

use std::cell::Cell;

thread_local! {
    static READING: Cell<Option<f64>> = const { Cell::new(None) };
}

pub fn now() -> f64 {
    READING.get().unwrap_or_else(read)
}

pub fn read() -> f64 {
    let now = js_sys::Date::now();
    READING.set(Some(now));
    now
}

pub fn expire() {
    READING.set(None);
}
