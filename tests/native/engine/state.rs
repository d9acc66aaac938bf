//! Reads, writes and the commit log.

use std::collections::BTreeMap;

use agentfootprint_wasm::engine::{Change, Flow, Key, List, Scope, Text, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::harness::{Run, World, stage, step};
use crate::generate::{json, seeded};

const FIRST: Key<u32> = Key::new("first");
const SECOND: Key<u32> = Key::new("second");
const NAMES: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, Copy, Debug)]
enum Edit {
    Set(u32),
    Push(u32),
    Shorten,
    Delete,
}

impl Edit {
    fn apply(self, name: &'static str, scope: &Scope<World>) {
        let mut list = scope.read(Key::<List<u32>>::new(name));
        let value = match self {
            Self::Set(number) => number.into(),
            Self::Push(number) => {
                list.push(number);
                list.into()
            }
            Self::Shorten => list.prefix(list.len() / 2).into(),
            Self::Delete => Value::Absent,
        };
        scope.write_value(name.into(), value);
    }
}

fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        1 => (0..3u32).prop_map(Edit::Set),
        5 => any::<u32>().prop_map(Edit::Push),
        1 => Just(Edit::Shorten),
        1 => Just(Edit::Delete),
    ]
}

#[test]
fn a_commit_lists_each_read_once_and_no_read_of_its_own_write() {
    let run = Run::start(vec![step("read", |scope| {
        scope.write(SECOND, scope.read(FIRST) + scope.read(FIRST) + 5);
        assert_eq!(scope.read(SECOND), 5);
    })]);
    assert_eq!(*run.execution.trace.commits()[0].reads, ["first"]);
}

#[test]
fn a_write_that_changes_nothing_is_not_committed_and_keeps_the_earlier_writer() {
    let run = Run::start(vec![
        step("author", |scope| scope.write(FIRST, 1)),
        step("copyist", |scope| scope.write(FIRST, 1)),
        stage("ask", |scope| Ok(Flow::Finish(Text::copy(scope.writer_of(FIRST).unwrap().path()).into()))),
    ]);
    assert!(run.execution.trace.commits()[1].writes.is_empty());
    assert_eq!(run.output(), "author".into());
}

#[test]
fn a_list_that_grew_is_committed_as_its_new_items() {
    let run = Run::start([1, 2, 3].map(|item| step("push", move |scope| Edit::Push(item).apply("a", scope))).into());
    let change = run.execution.trace.commits()[2].writes[0].change();
    assert!(matches!(change, Change::Append(items) if items == json("[3]")));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_commit_log_folds_to_the_state(stages in vec(vec((select(&NAMES), edit()), 0..4), 0..16)) {
        let editing = stages.into_iter().map(|edits| {
            step("edit", move |scope| edits.iter().for_each(|(name, edit)| edit.apply(name, scope)))
        });
        let report = stage("report", |scope| Ok(Flow::Finish(Value::array(NAMES.map(|name| scope.read_value(name.into()))))));
        let run = Run::start(editing.chain([report]).collect());

        let mut folded = BTreeMap::<String, Value>::new();
        for write in run.execution.trace.commits().iter().flat_map(|commit| &commit.writes) {
            let held = folded.entry(write.key.to_string()).or_default();
            prop_assert_eq!(&write.previous, &*held);
            *held = match write.change() {
                Change::Set(value) => value,
                Change::Append(more) => [held.resolved().items(), more.items()].concat().into(),
                Change::Delete => Value::Absent,
            };
        }
        prop_assert_eq!(run.output(), Value::array(NAMES.map(|name| folded.remove(name))));
    }
}
