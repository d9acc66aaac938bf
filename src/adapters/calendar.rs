//! Instants as dates.

/// The end of the year 9999.
const LATEST_MS: f64 = 253_402_300_799_999.0;

pub struct Utc {
    pub date: [u32; 3],
    pub time: [u32; 3],
    millisecond: u32,
}

impl Utc {
    /// `ms` counts from 1970.
    pub fn at(ms: f64) -> Self {
        let ms = ms.clamp(0.0, LATEST_MS) as u64;
        let (mut days, mut year, mut month) = ((ms / 86_400_000) as u32, 1970, 1);
        loop {
            let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
            let (length, months) = match month {
                1 if days >= 366 => (365 + u32::from(is_leap), 12),
                2 => (28 + u32::from(is_leap), 1),
                4 | 6 | 9 | 11 => (30, 1),
                _ => (31, 1),
            };
            let Some(left) = days.checked_sub(length) else { break };
            (days, year, month) = (left, year + (month + months - 1) / 12, (month + months - 1) % 12 + 1);
        }
        let seconds = (ms / 1000 % 86_400) as u32;
        let time = [seconds / 3600, seconds / 60 % 60, seconds % 60];
        Self { date: [year, month, days + 1], time, millisecond: (ms % 1000) as u32 }
    }

    /// As JavaScript's `toISOString` writes it.
    pub fn iso(&self) -> String {
        let Self { date: [year, month, day], time: [hour, minute, second], millisecond } = self;
        format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{millisecond:03}Z")
    }
}
