//! The allocator: talc, with a stack of recently freed blocks for each small size in front of it.
//!
//! A short turn makes several hundred small allocations and frees them all. Merging and splitting
//! those blocks took a quarter of its time; taking one from a stack costs a few instructions.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::arch::wasm32::memory_size;
use std::cell::Cell;
use std::ptr;

use talc::wasm::{WasmDynamicTalc, new_wasm_dynamic_allocator};

const GRAIN: usize = 16;
const CLASSES: usize = 64;
/// What each stack may hold. The rest goes back to talc, where it merges: scattered blocks slow a long run down.
const STACK_BYTES: usize = 16 << 10;

const PAGE_BYTES: usize = 64 << 10;
/// Up to this size, the memory grows by no more than it must.
const SMALL_PAGES: usize = 64;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator {
    talc: new_wasm_dynamic_allocator(),
    stacks: [const { Stack { top: Cell::new(ptr::null_mut()), bytes: Cell::new(0) } }; CLASSES],
    live_bytes: Cell::new(0),
    pages: Cell::new(SMALL_PAGES),
};

struct Allocator {
    talc: WasmDynamicTalc,
    stacks: [Stack; CLASSES],
    live_bytes: Cell<usize>,
    /// The size of the memory when it was last given headroom.
    pages: Cell<usize>,
}

/// Each free block starts with the address of the one below it.
struct Stack {
    top: Cell<*mut u8>,
    bytes: Cell<usize>,
}

// SAFETY: without the atomics feature, a wasm instance has one thread.
#[cfg(not(target_feature = "atomics"))]
unsafe impl Sync for Allocator {}

/// The bytes that are taken from talc, which is all that is in use and a little more.
pub fn live_bytes() -> usize {
    ALLOCATOR.live_bytes.get()
}

impl Allocator {
    /// Talc grows the memory a page at a time, and each growth of a large one sets off V8's garbage collector. So
    /// after one, a quarter more is claimed. Pages that are never written take no real memory.
    #[inline(always)]
    fn with_headroom(&self, allocated: *mut u8) -> *mut u8 {
        if memory_size::<0>() > self.pages.get() {
            self.claim_headroom();
        }
        allocated
    }

    #[cold]
    fn claim_headroom(&self) {
        if let Ok(spare) = Layout::array::<u8>(memory_size::<0>() / 4 * PAGE_BYTES) {
            // SAFETY: the size is not zero, and talc takes back the block that it has just given.
            unsafe {
                let block = self.talc.alloc(spare);
                if !block.is_null() {
                    self.talc.dealloc(block, spare);
                }
            }
        }
        self.pages.set(memory_size::<0>());
    }

    /// The stack for `layout`, if it is small, and the layout of the block that serves it.
    #[inline(always)]
    fn class(&self, layout: Layout) -> (Option<&Stack>, Layout) {
        let class = layout.size().wrapping_sub(1) / GRAIN;
        match self.stacks.get(class) {
            // SAFETY: 8 is a power of two, and the size is at most `CLASSES * GRAIN`.
            Some(stack) if layout.align() <= 8 => {
                (Some(stack), unsafe { Layout::from_size_align_unchecked((class + 1) * GRAIN, 8) })
            }
            _ => (None, layout),
        }
    }
}

// SAFETY: every block comes from talc and returns to it with the layout that `class` gives, which is
// at least as large and as aligned as the one asked for. A block on a stack is used by nobody else.
unsafe impl GlobalAlloc for Allocator {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match self.class(layout) {
            (Some(stack), block) if !stack.top.get().is_null() => {
                stack.bytes.set(stack.bytes.get() - block.size());
                // SAFETY: `dealloc` wrote an address there.
                stack.top.replace(unsafe { stack.top.get().cast::<*mut u8>().read() })
            }
            (_, block) => {
                self.live_bytes.set(self.live_bytes.get() + block.size());
                // SAFETY: the caller's size is not zero.
                self.with_headroom(unsafe { self.talc.alloc(block) })
            }
        }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        match self.class(layout) {
            (Some(stack), block) if stack.bytes.get() < STACK_BYTES => {
                stack.bytes.set(stack.bytes.get() + block.size());
                // SAFETY: the block is free, and large and aligned enough for an address.
                unsafe { address.cast::<*mut u8>().write(stack.top.replace(address)) }
            }
            (_, block) => {
                self.live_bytes.set(self.live_bytes.get() - block.size());
                // SAFETY: talc gave this block for this layout.
                unsafe { self.talc.dealloc(address, block) }
            }
        }
    }

    unsafe fn realloc(&self, address: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block and for the new size.
        unsafe {
            let resized = Layout::from_size_align_unchecked(size, layout.align());
            if self.class(layout).0.is_none() && self.class(resized).0.is_none() {
                self.live_bytes.set(self.live_bytes.get() - layout.size() + size);
                return self.with_headroom(self.talc.realloc(address, layout, size));
            }
            let moved = self.alloc(resized);
            if !moved.is_null() {
                ptr::copy_nonoverlapping(address, moved, layout.size().min(size));
                self.dealloc(address, layout);
            }
            moved
        }
    }
}
