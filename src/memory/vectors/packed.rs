//! A vector as 32-bit fixed-point numbers, whose high bytes are kept apart from the rest.
//!
//! The high bytes alone are a coarse copy, a quarter of the size, that costs no memory of its own. A search scans
//! those, and knows how far off each result can be.

use wide::{i16x8, i32x4};

pub const LANES: usize = 16;
const LOW_BITS: i32 = 24;
/// More than the rounding of the few `f32` operations that make a bound.
const SLACK: f32 = 1e-6;

/// What turns the product of a query with the high bytes into a cosine.
#[derive(Clone, Copy)]
pub struct Coarse {
    weight: f32,
    /// The distance between the coarse vector and the true one, when that is scaled to length 1.
    error: f32,
}

/// The rest of a vector.
pub struct Fine {
    low: Box<[[u8; 3]]>,
    /// The power of two that a high byte of 1 stands for.
    exponent: i16,
}

fn length(vector: impl Iterator<Item = f64>) -> f64 {
    vector.map(|part| part * part).sum::<f64>().sqrt()
}

fn largest(vector: &[f64]) -> f64 {
    vector.iter().fold(f64::from(f32::MIN_POSITIVE), |most, part| if part.abs() > most { part.abs() } else { most })
}

/// Two bytes in each number, so that a mask and a shift part them. The first is stored 128 higher.
fn interleave(bytes: [i8; LANES]) -> i16x8 {
    let pair = |at: usize| {
        bytes.as_chunks().0.get(at).map_or(0, |[even, odd]| (i16::from(*odd) << 8) | (i16::from(*even) + 128))
    };
    i16x8::from(std::array::from_fn::<_, 8, _>(pair))
}

fn bytes_of(lane: &i16x8) -> impl Iterator<Item = i8> {
    lane.to_array().into_iter().flat_map(|pair| [((pair & 0xFF) - 128) as i8, (pair >> 8) as i8])
}

/// Appends the high bytes to `high`, in whole lanes.
pub fn pack(vector: &[f64], high: &mut Vec<i16x8>) -> (Coarse, Fine) {
    let exponent = (largest(vector) / f64::from(i8::MAX)).log2().ceil() as i16;
    let unit = 2f64.powi(exponent.into());
    let (scale, mut low) = (f64::from(1 << LOW_BITS) / unit, Vec::with_capacity(vector.len()));
    let mut squared_error = 0.0;
    for parts in vector.chunks(LANES) {
        let mut lane = [0; LANES];
        for (part, byte) in parts.iter().zip(&mut lane) {
            let fixed = (part * scale).round_ties_even() as i32;
            *byte = (fixed.saturating_add(1 << (LOW_BITS - 1)) >> LOW_BITS) as i8;
            let [a, b, c, _] = fixed.to_le_bytes();
            low.push([a, b, c]);
            squared_error += (part - f64::from(*byte) * unit).powi(2);
        }
        high.push(interleave(lane));
    }
    // `unpack` moves each part by less than this.
    let rounding = unit / f64::from(1 << (LOW_BITS - 4)) * (vector.len() as f64).sqrt();
    let coarse = match length(vector.iter().copied()) {
        length if length > unit => {
            Coarse { weight: (unit / length) as f32, error: ((squared_error.sqrt() + 2.0 * rounding) / length) as f32 }
        }
        _ => Coarse { weight: 0.0, error: 1.0 },
    };
    (coarse, Fine { low: low.into(), exponent })
}

/// The vector, rounded to as many decimal places as were kept. One that was written with no more comes back exactly.
pub fn unpack(high: &[i16x8], fine: &Fine) -> Vec<f64> {
    let step = 2f64.powi(i32::from(fine.exponent) - LOW_BITS);
    let places = -step.log10().ceil() as i32;
    let decimal = (0..=22).contains(&places).then(|| 10f64.powi(places));
    let part = |(high, [a, b, c]): (i8, &[u8; 3])| {
        let low = i32::from_le_bytes([0, *a, *b, *c]) >> 8;
        let part = f64::from((i32::from(high) << LOW_BITS).wrapping_add(low)) * step;
        decimal.map_or(part, |decimal| (part * decimal).round_ties_even() / decimal)
    };
    high.iter().flat_map(bytes_of).zip(&fine.low).map(part).collect()
}

/// A query in 16-bit numbers, small enough that no sum overflows.
pub struct Probe {
    /// The even parts and the odd parts.
    lanes: Vec<[i16x8; 2]>,
    /// What the 128 in each even byte adds to a product.
    excess: i32,
    weight: f32,
    error: f32,
}

impl Probe {
    pub fn new(query: &[f64]) -> Self {
        let most = (f64::from(i32::MAX) / 128.0 / query.len() as f64).floor().min(i16::MAX.into());
        let unit = largest(query) / most;
        let whole = |part: &f64| (part / unit).round_ties_even();
        let half = |parts: &[f64], start: usize| {
            i16x8::from(std::array::from_fn::<_, 8, _>(|at| {
                parts.get(start + 2 * at).map_or(0, |part| whole(part) as i16)
            }))
        };
        let lanes = query.chunks(LANES).map(|parts| [half(parts, 0), half(parts, 1)]).collect();
        let excess = query.iter().step_by(2).map(|part| whole(part) as i32 * 128).sum();
        match length(query.iter().copied()) {
            0.0 => Self { lanes, excess, weight: 0.0, error: 1.0 },
            whole_length => {
                let error = length(query.iter().map(|part| part - whole(part) * unit)) / whole_length;
                Self { lanes, excess, weight: (unit / whole_length) as f32, error: error as f32 }
            }
        }
    }

    /// The least and the most that the cosine can be, by the Cauchy-Schwarz inequality.
    #[inline(always)]
    pub fn bounds(&self, high: &[i16x8], coarse: Coarse) -> (f32, f32) {
        let mut sum = i32x4::ZERO;
        for (lane, [even, odd]) in high.iter().zip(&self.lanes) {
            sum += (*lane & i16x8::splat(0xFF)).dot(*even) + (*lane >> 8_u32).dot(*odd);
        }
        let product = sum.to_array().into_iter().fold(0, i32::wrapping_add).wrapping_sub(self.excess);
        let estimate = product as f32 * self.weight * coarse.weight;
        let margin = coarse.error + self.error * (1.0 + coarse.error) + SLACK;
        (estimate - margin, estimate + margin)
    }
}
