//! The keys that a stage has read.

use std::rc::Rc;

use super::{NodeInfo, Text};

/// Nothing is allocated for as long as a stage reads what its node read the last time, in that order.
pub(super) struct Reads {
    expected: Rc<[Text]>,
    matched: usize,
    others: Vec<Text>,
}

impl Reads {
    pub fn new(node: &NodeInfo) -> Self {
        Self { expected: node.last_reads.borrow().clone(), matched: 0, others: Vec::new() }
    }

    pub fn note(&mut self, key: Text) {
        if self.others.is_empty() && self.expected.get(self.matched).is_some_and(|next| is_same(next, &key)) {
            self.matched += 1;
        } else if !self.keys().any(|read| is_same(read, &key)) {
            self.others.push(key);
        }
    }

    fn keys(&self) -> impl Iterator<Item = &Text> {
        self.expected.iter().take(self.matched).chain(&self.others)
    }

    pub fn finish(&self, node: &NodeInfo) -> Rc<[Text]> {
        if self.matched == self.expected.len() && self.others.is_empty() {
            return self.expected.clone();
        }
        let keys: Rc<[Text]> = self.keys().cloned().collect::<Vec<_>>().into();
        node.last_reads.replace(keys.clone());
        keys
    }
}

fn is_same(a: &Text, b: &Text) -> bool {
    a.len() == b.len() && a == b
}
