//! Forks, their limits, and their joins.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::harness::{Run, failure, fork, idle, isolated, waiting};
use crate::generate::seeded;

const BRANCHES: [&str; 5] = ["a", "b", "c", "d", "e"];

fn start(limit: usize) -> Run {
    Run::start(vec![fork(limit, BRANCHES.map(waiting).into()), idle("join")])
}

#[test]
fn the_first_failure_cancels_its_siblings_and_starts_no_more() {
    let mut run = start(3);
    run.settle("b", Err(failure("b broke")));
    assert_eq!(*run.error().message(), "b broke");
    assert!(run.waiting_for().is_empty());
    assert_eq!(run.ended(), ["fork", "b", "a", "c"]);
    let entries = run.execution.journal.entries();
    let codes: Vec<_> = entries.iter().map(|entry| entry.outcome().unwrap().as_ref().unwrap_err().code()).collect();
    assert_eq!(codes, [&"ERR_RUN_ABORTED", &"ERR_TEST", &"ERR_RUN_ABORTED"]);
}

#[test]
fn a_failure_cancels_nothing_outside_its_own_fork() {
    let inner = isolated("inner", vec![fork(2, vec![waiting("a"), waiting("b")])]);
    let mut run = Run::start(vec![fork(2, vec![inner, waiting("outer")]), idle("join")]);
    run.settle("a", Err(failure("a broke")));
    assert_eq!(run.waiting_for(), ["outer"]);
    run.finish("outer");
    assert!(run.output().is_absent());
}

#[test]
fn cancelling_the_run_reaches_every_branch() {
    let mut run = start(BRANCHES.len());
    run.execution.cancel.trip(&failure("Stop"));
    run.advance();
    assert_eq!(*run.error().message(), "Stop");
    assert!(run.waiting_for().is_empty());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn branches_start_in_order_up_to_the_limit_and_the_join_waits_for_all(
        limit in 1..7usize,
        choices in vec(any::<Index>(), BRANCHES.len()),
    ) {
        let (mut run, mut unfinished) = (start(limit), BRANCHES.to_vec());
        for choice in choices {
            let in_flight = limit.min(unfinished.len());
            prop_assert_eq!(run.waiting_for(), &unfinished[..in_flight]);
            prop_assert!(!run.ended().contains(&"join".to_owned()));
            run.finish(unfinished.remove(choice.index(in_flight)));
        }
        prop_assert_eq!(run.ended().pop().unwrap(), "join");
    }
}
