//! Effects, their keys, and their order.

use agentfootprint_wasm::engine::{Node, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::harness::{Run, fork, isolated, waiting};
use crate::generate::seeded;

fn keys(run: &Run) -> Vec<String> {
    run.execution.journal.entries().iter().map(|entry| format!("{}:{}", entry.key.path, entry.key.kind)).collect()
}

#[test]
fn an_entry_has_its_request_at_once_and_its_outcome_when_it_ends() {
    let mut run = Run::start(vec![waiting("model")]);
    let entry = run.execution.journal.entries().remove(0);
    assert_eq!(entry.request, "model".into());
    assert!(entry.outcome().is_none());
    run.settle("model", Ok("Hello".into()));
    assert_eq!(entry.outcome().cloned().unwrap().unwrap(), Value::from("Hello"));
}

#[test]
fn a_path_counts_the_visits_of_isolated_subflows_and_leaves_out_inline_ones() {
    let body = isolated("body", vec![Node::inline("group", "", vec![waiting("model")])]);
    let mut run = Run::start(vec![body.then_back_to("body".into())]);
    run.finish("model");
    run.finish("model");
    assert_eq!(keys(&run), ["body:model", "body@2:model", "body@3:model"]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn keys_and_order_do_not_depend_on_what_finishes_first(limit in 1..4usize, choices in vec(any::<Index>(), 10)) {
        let pair = |id, first, second| isolated(id, vec![waiting(first), waiting(second)]);
        let nested = isolated("b", vec![fork(2, vec![pair("x", "x1", "x2"), pair("y", "y1", "y2")]), waiting("b1")]);
        let branches = vec![pair("a", "a1", "a2"), nested, isolated("c", vec![waiting("c1")])];
        let mut run = Run::start(vec![waiting("before"), fork(limit, branches), waiting("after")]);
        for choice in choices {
            run.finish(choice.get::<&str>(&run.waiting_for()));
        }
        prop_assert!(run.output().is_absent());
        prop_assert_eq!(keys(&run).join(" "), ":before a:a1 a:a2 b/x:x1 b/x:x2 b/y:y1 b/y:y2 b:b1 c:c1 :after");
    }
}
