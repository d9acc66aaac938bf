//! Stopping a run, or one part of it, while it waits.

use std::cell::{OnceCell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::{Poll, Waker};

use super::{Error, Result};

/// Once tripped, every wait under this token ends with its reason. The stages then unwind as from
/// any other error, so each start is still followed by its end.
#[derive(Default)]
pub struct Cancel {
    reason: OnceCell<Error>,
    waits: RefCell<Vec<Weak<RefCell<Waker>>>>,
    children: RefCell<Vec<Weak<Cancel>>>,
}

impl Cancel {
    /// A token that trips with this one, and can also be tripped alone.
    pub fn child(&self) -> Rc<Self> {
        let child = Rc::new(Self { reason: self.reason.clone(), ..Self::default() });
        enlist(&self.children, &child);
        child
    }

    /// The first reason given stays.
    pub fn trip(&self, reason: &Error) {
        if self.reason.set(reason.clone()).is_err() {
            return;
        }
        self.children.take().iter().filter_map(Weak::upgrade).for_each(|child| child.trip(reason));
        self.waits.take().iter().filter_map(Weak::upgrade).for_each(|waker| waker.borrow().wake_by_ref());
    }

    pub fn check(&self) -> Result<()> {
        self.reason.get().map_or(Ok(()), |reason| Err(reason.clone()))
    }

    /// Waits for `work`, or until this token trips.
    pub async fn guard<T>(&self, mut work: Pin<&mut (dyn Future<Output = Result<T>> + '_)>) -> Result<T> {
        let mut wait: Option<Rc<RefCell<Waker>>> = None;
        poll_fn(|context| {
            self.check()?;
            if let Poll::Ready(outcome) = work.as_mut().poll(context) {
                return Poll::Ready(outcome);
            }
            // The work itself may have tripped the token, through a listener.
            self.check()?;
            match &wait {
                Some(waker) => waker.borrow_mut().clone_from(context.waker()),
                None => enlist(&self.waits, wait.insert(Rc::new(RefCell::new(context.waker().clone())))),
            }
            Poll::Pending
        })
        .await
    }
}

/// Drops the dead whenever the list would otherwise grow, so that it stays the size of the living.
fn enlist<T>(list: &RefCell<Vec<Weak<T>>>, member: &Rc<T>) {
    let mut list = list.borrow_mut();
    if list.len() == list.capacity() {
        list.retain(|member| member.strong_count() > 0);
        let living = list.len();
        list.reserve(living);
    }
    list.push(Rc::downgrade(member));
}
