//! Runs in this process that write to one conversation go one after another. The store decides a race all the
//! same, but each round of one costs every loser a request.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::engine::{Latch, Text};

/// A store's number, and a namespace in it.
pub type Conversation = (u32, Text);

thread_local! {
    static LAST_IN_LINE: RefCell<FxHashMap<Conversation, Rc<Latch>>> = RefCell::default();
}

/// Lets the next one go when it is dropped.
pub struct InLine {
    conversation: Conversation,
    done: Rc<Latch>,
}

pub async fn wait_in_line(conversation: Conversation) -> InLine {
    let own = InLine { conversation: conversation.clone(), done: Rc::default() };
    if let Some(ahead) = LAST_IN_LINE.with_borrow_mut(|last| last.insert(conversation, own.done.clone())) {
        ahead.wait().await;
    }
    own
}

impl Drop for InLine {
    fn drop(&mut self) {
        LAST_IN_LINE.with_borrow_mut(|last| {
            if last.get(&self.conversation).is_some_and(|last| Rc::ptr_eq(last, &self.done)) {
                last.remove(&self.conversation);
            }
        });
        self.done.open();
    }
}
