//! The crate's allocator is this binary's too, so every `Vec` here goes through it.

use agentfootprint_wasm::bindings::live_bytes;
use wasm_bindgen_test::wasm_bindgen_test;

/// Xorshift, so that a failure repeats.
struct Random(u32);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        self.0 as usize % limit
    }
}

#[derive(Clone, Copy, PartialEq)]
#[repr(align(64))]
struct Aligned(u8);

/// Allocates, resizes and frees blocks at random. Each has a mark of its own, which an overlap would destroy.
fn churn<T: Copy + PartialEq>(mark: fn(u8) -> T) {
    let mut random = Random(1);
    let mut blocks: Vec<Vec<T>> = vec![Vec::new(); 200];
    for _ in 0..10_000 {
        let at = random.below(blocks.len());
        let (block, mark) = (&mut blocks[at], mark(at as u8));
        // On both sides of the largest size that is kept for reuse.
        let most_bytes = [64, 1100, 5000][random.below(3)];
        let length = random.below(most_bytes).div_ceil(size_of::<T>());
        assert!(block.iter().all(|item| *item == mark));
        if random.below(3) == 0 {
            *block = Vec::new();
        }
        block.reserve_exact(length.saturating_sub(block.len()));
        block.resize(length, mark);
        block.shrink_to_fit();
        assert!(block.as_ptr().is_aligned());
    }
}

#[wasm_bindgen_test]
fn blocks_keep_their_content_and_alignment() {
    churn(u8::from);
    churn(u64::from);
    churn(u128::from);
    churn(Aligned);
}

#[wasm_bindgen_test]
fn a_reused_block_is_zeroed_when_that_is_asked_for() {
    for size in 1..1100 {
        drop(vec![0xFF_u8; size]);
        assert!(vec![0_u8; size].iter().all(|byte| *byte == 0));
    }
}

#[wasm_bindgen_test]
fn freed_memory_is_given_back_but_for_a_small_reserve() {
    let before = live_bytes();
    let blocks = vec![vec![1_u8; 100]; 100_000];
    assert!(live_bytes() > before + 9_000_000);
    drop(blocks);
    assert!(live_bytes() < before + 300_000);
}
