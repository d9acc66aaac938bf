//! Which listeners get an event, and in which order. The listeners themselves belong to the host.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::EventType;
use crate::engine::Text;

pub type ListenerId = u32;

#[derive(Default)]
pub struct Dispatcher {
    groups: RefCell<Vec<Group>>,
    /// One bit for each [`EventType`] that has a listener.
    wanted: Cell<u128>,
    dispatches_under_way: Cell<u32>,
}

/// The listeners of one subscription string, in the order in which they subscribed.
struct Group {
    pattern: Text,
    matched_types: u128,
    /// Copied on write, so that a dispatch keeps the members it started with.
    members: Rc<Vec<Member>>,
}

#[derive(Clone, Copy)]
struct Member {
    id: ListenerId,
    once: bool,
}

/// The kinds of subscription, in the order in which they are served.
const TIERS: [fn(&str, &str) -> bool; 3] = [
    |pattern, name| pattern == name && !pattern.ends_with('*'),
    |pattern, name| pattern.strip_suffix(".*").is_some_and(|domain| Some(domain) == domain_of(name)),
    |pattern, _| pattern == "*",
];

const _: () = assert!(EventType::ALL.len() <= u128::BITS as usize);

fn domain_of(name: &str) -> Option<&str> {
    name.rsplit_once('.').map(|(domain, _)| domain)
}

fn matches(pattern: &str, name: &str) -> bool {
    TIERS.iter().any(|tier| tier(pattern, name))
}

impl Dispatcher {
    pub fn subscribe(&self, pattern: &str, id: ListenerId, once: bool) {
        let mut groups = self.groups.borrow_mut();
        let member = Member { id, once };
        if let Some(group) = groups.iter_mut().find(|group| group.pattern == pattern) {
            return Rc::make_mut(&mut group.members).push(member);
        }
        let matched = EventType::ALL.iter().filter(|kind| matches(pattern, kind.word()));
        let matched_types = matched.fold(0, |bits, kind| bits | 1 << *kind as u32);
        self.wanted.set(self.wanted.get() | matched_types);
        groups.push(Group { pattern: Text::copy(pattern), matched_types, members: Rc::new(vec![member]) });
    }

    /// Returns whether the listener was subscribed.
    pub fn unsubscribe(&self, pattern: &str, id: ListenerId) -> bool {
        let mut groups = self.groups.borrow_mut();
        let Some(group) = groups.iter_mut().find(|group| group.pattern == pattern) else { return false };
        let Some(at) = group.members.iter().position(|member| member.id == id) else { return false };
        Rc::make_mut(&mut group.members).remove(at);
        groups.retain(|group| !group.members.is_empty());
        self.wanted.set(groups.iter().fold(0, |bits, group| bits | group.matched_types));
        true
    }

    /// The listeners under exactly this subscription string, or all of them.
    pub fn count(&self, pattern: Option<&str>) -> usize {
        let groups = self.groups.borrow();
        let counted = groups.iter().filter(|group| pattern.is_none_or(|pattern| group.pattern == pattern));
        counted.map(|group| group.members.len()).sum()
    }

    pub fn wants(&self, kind: EventType) -> bool {
        self.wanted.get() & 1 << kind as u32 != 0
    }

    pub fn has_listeners_for(&self, name: &str) -> bool {
        self.groups.borrow().iter().any(|group| matches(&group.pattern, name))
    }

    /// While this holds, a listener that was just unsubscribed may still be called once.
    pub fn is_dispatching(&self) -> bool {
        self.dispatches_under_way.get() > 0
    }

    /// Calls the exact listeners, then the domain's, then those of `*`. `call` may subscribe,
    /// unsubscribe and dispatch.
    pub fn dispatch(&self, name: &str, call: &mut dyn FnMut(ListenerId)) {
        self.dispatches_under_way.set(self.dispatches_under_way.get() + 1);
        for tier in TIERS {
            let group = self.groups.borrow().iter().find(|group| tier(&group.pattern, name)).map(Group::copy);
            let Some((pattern, members)) = group else { continue };
            for member in members.iter() {
                if !member.once || self.unsubscribe(&pattern, member.id) {
                    call(member.id);
                }
            }
        }
        self.dispatches_under_way.set(self.dispatches_under_way.get() - 1);
    }
}

impl Group {
    fn copy(&self) -> (Text, Rc<Vec<Member>>) {
        (self.pattern.clone(), self.members.clone())
    }
}
