//! Letting failures happen in the order in which they were recorded.
//!
//! A replay answers at once where the run had to wait. Unchecked, a branch could fail and cancel
//! its siblings before they have got as far as they did then.

use std::cell::RefCell;
use std::future::poll_fn;
use std::task::{Poll, Waker};

use crate::adapters::Host;

#[derive(Default)]
pub struct Turns {
    /// By rank, the lowest last.
    waiting: RefCell<Vec<(usize, Option<Waker>)>>,
}

impl Turns {
    /// Ends once all other work is waiting too, and none of it with a lower rank. No two may have one rank.
    pub async fn wait(&self, rank: usize, host: &dyn Host) {
        let place = self.waiting.borrow().partition_point(|(other, _)| *other >= rank);
        self.waiting.borrow_mut().insert(place, (rank, None));
        let _leave = Leave { turns: self, rank };
        let is_first = || self.waiting.borrow().last().is_none_or(|(first, _)| *first == rank);
        loop {
            poll_fn(|context| {
                if is_first() {
                    return Poll::Ready(());
                }
                let mut waiting = self.waiting.borrow_mut();
                waiting
                    .iter_mut()
                    .filter(|(other, _)| *other == rank)
                    .for_each(|(_, waker)| *waker = Some(context.waker().clone()));
                Poll::Pending
            })
            .await;
            // A timer fires only after everything that needs no real waiting has run.
            host.sleep(1.0).await;
            if is_first() {
                return;
            }
        }
    }
}

struct Leave<'a> {
    turns: &'a Turns,
    rank: usize,
}

impl Drop for Leave<'_> {
    fn drop(&mut self) {
        let mut waiting = self.turns.waiting.borrow_mut();
        waiting.retain(|(other, _)| *other != self.rank);
        let next = waiting.last_mut().and_then(|(_, waker)| waker.take());
        drop(waiting);
        next.into_iter().for_each(Waker::wake);
    }
}
