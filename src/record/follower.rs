//! Knowing which run is "the runner's run", and when that has no answer.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::{RunLog, RunView};
use crate::engine::Result;

#[derive(Default)]
pub struct Follower {
    latest: RefCell<Option<Rc<RunLog>>>,
    /// Each followed run holds a clone while it is in flight.
    in_flight: Rc<()>,
    latest_overlapped: Cell<bool>,
    pinned: RefCell<Option<Option<RunView>>>,
}

impl Follower {
    pub fn follow(&self, log: &Rc<RunLog>) {
        if self.is_pinned() {
            return;
        }
        self.let_go();
        let has_overlapped = Rc::strong_count(&self.in_flight) > 1;
        self.latest_overlapped.set(has_overlapped);
        log.run.trace.readers.update(|readers| readers + u32::from(!has_overlapped));
        log.in_flight.borrow_mut().push(self.in_flight.clone());
        self.latest.replace(Some(log.clone()));
    }

    /// Nobody can ask this follower for that run again, so it need not keep its commits on that account.
    fn let_go(&self) {
        if let Some(log) = self.latest.take().filter(|_| !self.latest_overlapped.get()) {
            log.run.trace.readers.update(|readers| readers - 1);
        }
    }

    /// Keeps the latest run as it stands now.
    pub fn pin(&self) {
        self.pinned.borrow_mut().get_or_insert_with(|| self.latest.borrow().as_ref().map(RunView::now));
    }

    /// Lets go of the latest run, and follows no other.
    pub fn forget(&self) {
        self.let_go();
        self.latest_overlapped.set(false);
        self.pinned.replace(Some(None));
    }

    pub fn is_pinned(&self) -> bool {
        self.pinned.borrow().is_some()
    }

    /// The latest run, unless it overlapped another, when the caller may well mean that one.
    pub fn latest(&self, asker: &str) -> Result<Option<Rc<RunLog>>> {
        if self.latest_overlapped.get() {
            return Err(error!(
                "ERR_AMBIGUOUS_RUN",
                "{asker} cannot tell which run is meant, because runs of this runner overlapped. \
                 Begin each with runner.start(), and use the handle that it returns."
            ));
        }
        Ok(self.latest.borrow().clone())
    }

    /// That run as it stands now, or as it stood when it was pinned.
    pub fn view(&self, asker: &str) -> Result<Option<RunView>> {
        let latest = self.latest(asker)?;
        Ok(self.pinned.borrow().clone().unwrap_or_else(|| latest.as_ref().map(RunView::now)))
    }
}
