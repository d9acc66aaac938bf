//! Vectors of one length, side by side in blocks, so that a scan reads straight on and growth copies little.

use wide::i16x8;

use super::packed::{Coarse, Fine, LANES, Probe, pack, unpack};

const BLOCK_ROWS: usize = 256;

pub struct Rows<T> {
    lanes: usize,
    /// All but the last are full, and none is empty.
    blocks: Vec<Block<T>>,
}

struct Block<T> {
    high: Vec<i16x8>,
    coarse: Vec<Coarse>,
    rest: Vec<(Fine, T)>,
}

impl<T> Rows<T> {
    pub fn new(dimensions: usize) -> Self {
        Self { lanes: dimensions.div_ceil(LANES), blocks: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.blocks.last().map_or(0, |last| (self.blocks.len() - 1) * BLOCK_ROWS + last.rest.len())
    }

    pub fn push(&mut self, vector: &[f64], label: T) {
        if self.len().is_multiple_of(BLOCK_ROWS) {
            // Most identities have few vectors, so the first block starts small.
            let rows = if self.blocks.is_empty() { 1 } else { BLOCK_ROWS };
            let (coarse, rest) = (Vec::with_capacity(rows), Vec::with_capacity(rows));
            self.blocks.push(Block { high: Vec::with_capacity(rows * self.lanes), coarse, rest });
        }
        let Some(block) = self.blocks.last_mut() else { return };
        let (coarse, fine) = pack(vector, &mut block.high);
        block.coarse.push(coarse);
        block.rest.push((fine, label));
    }

    /// Puts the last row in the place of this one.
    pub fn swap_remove(&mut self, row: usize) -> Option<()> {
        let last = self.blocks.last_mut()?;
        let (coarse, rest) = (last.coarse.pop()?, last.rest.pop()?);
        let high = last.high.split_off(last.rest.len() * self.lanes);
        if last.rest.is_empty() {
            self.blocks.pop();
        }
        let (block, at) = (self.blocks.get_mut(row / BLOCK_ROWS)?, row % BLOCK_ROWS);
        (*block.coarse.get_mut(at)?, *block.rest.get_mut(at)?) = (coarse, rest);
        block.high.chunks_exact_mut(self.lanes).nth(at)?.copy_from_slice(&high);
        Some(())
    }

    pub fn label(&self, row: usize) -> Option<&T> {
        Some(&self.blocks.get(row / BLOCK_ROWS)?.rest.get(row % BLOCK_ROWS)?.1)
    }

    pub fn labels(&self) -> impl Iterator<Item = &T> {
        self.blocks.iter().flat_map(|block| &block.rest).map(|(_, label)| label)
    }

    pub fn vector(&self, row: usize) -> Option<Vec<f64>> {
        let (block, at) = (self.blocks.get(row / BLOCK_ROWS)?, row % BLOCK_ROWS);
        Some(unpack(block.high.chunks_exact(self.lanes).nth(at)?, &block.rest.get(at)?.0))
    }

    /// Gives `consider` each row whose cosine may reach the floor, with its bounds. It answers with the new floor.
    pub fn scan(&self, probe: &Probe, mut floor: f32, mut consider: impl FnMut(usize, &T, (f32, f32)) -> f32) {
        for (block, start) in self.blocks.iter().zip((0..).step_by(BLOCK_ROWS)) {
            for (at, (high, coarse)) in block.high.chunks_exact(self.lanes).zip(&block.coarse).enumerate() {
                let bounds = probe.bounds(high, *coarse);
                if bounds.1 >= floor
                    && let Some((_, label)) = block.rest.get(at)
                {
                    floor = consider(start + at, label, bounds);
                }
            }
        }
    }
}
