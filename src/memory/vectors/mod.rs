//! Exact search for the nearest vectors.

mod index;
mod packed;
mod rows;

pub use index::{Found, Label, Query, VectorIndex};

/// 0 if either has no length.
pub fn cosine(a: &[f64], b: &[f64]) -> f64 {
    let sums = a.iter().zip(b).fold([0.0; 3], |[ab, aa, bb], (a, b)| [ab + a * b, aa + a * a, bb + b * b]);
    let [product, squares_of_a, squares_of_b] = sums;
    let lengths = (squares_of_a * squares_of_b).sqrt();
    if lengths > 0.0 { product / lengths } else { 0.0 }
}
