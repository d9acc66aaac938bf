//! Stages, deciders, back edges and subflows.

use agentfootprint_wasm::engine::{Flow, Key, Kind, Node, Notice, Value};

use super::harness::{Run, World, action, failure, idle, isolated, node, stage, step, waiting};
use crate::generate::json;

const COUNT: Key<u32> = Key::new("count");

fn count_to(limit: u32) -> Node<World> {
    stage("count", move |scope| {
        scope.write(COUNT, scope.read(COUNT) + 1);
        Ok(if scope.read(COUNT) < limit { Flow::Next } else { Flow::Break })
    })
}

fn finish_with(keys: &'static [&'static str]) -> Node<World> {
    stage("finish", |scope| Ok(Flow::Finish(Value::array(keys.iter().map(|key| scope.read_value((*key).into()))))))
}

fn decider(chosen: usize) -> Node<World> {
    node("decide", Kind::Decider(action(move |_| Ok(Flow::Branch(chosen))), vec![idle("left"), idle("right")]))
}

#[test]
fn stages_run_in_order_until_one_finishes_the_chart() {
    let run =
        Run::start(vec![idle("first"), stage("echo", |scope| Ok(Flow::Finish(scope.input().clone()))), idle("never")]);
    assert_eq!(run.ended(), ["first", "echo"]);
    assert_eq!(run.output(), "input".into());
}

#[test]
fn a_failed_stage_is_committed_and_ends_the_run() {
    let run =
        Run::start(vec![Node::inline("inner", "", vec![stage("broken", |_| Err(failure("Oh no")))]), idle("never")]);
    assert_eq!(*run.error().message(), "Oh no");
    assert_eq!(run.ended(), ["inner/broken", "inner"]);
    assert!(run.execution.trace.commits().iter().all(|commit| commit.error == Some("Oh no".into())));
    assert_eq!(run.execution.failed_stage().unwrap().path(), "inner/broken");
}

#[test]
fn a_decider_runs_only_the_branch_it_names() {
    let run = Run::start(vec![decider(1), idle("after")]);
    assert_eq!(run.ended(), ["decide", "right", "after"]);
    let chosen =
        run.noticed(|notice| if let Notice::Decision { chosen, .. } = notice { Some(chosen.id.clone()) } else { None });
    assert_eq!(chosen, ["right"]);
}

#[test]
fn a_missing_branch_or_back_edge_target_is_an_error() {
    for invalid in [decider(2), idle("lost").then_back_to("nowhere".into())] {
        assert_eq!(*Run::start(vec![invalid]).error().code(), "ERR_INVALID_CHART");
    }
}

#[test]
fn a_back_edge_repeats_until_its_stage_breaks() {
    let run = Run::start(vec![idle("once"), idle("top"), count_to(3).then_back_to("top".into()), idle("after")]);
    assert_eq!(run.ended(), ["once", "top", "count", "top", "count", "top", "count", "after"]);
    assert_eq!(run.noticed(|notice| if let Notice::Loop { pass, .. } = notice { Some(*pass) } else { None }), [1, 2]);
    assert_eq!(*run.execution.trace.commits()[4].stage.runtime_id(), "count#4");
}

#[test]
fn a_long_loop_does_not_grow_the_stack() {
    let run = Run::start(vec![count_to(20_000).then_back_to("count".into()), finish_with(&["count"])]);
    assert_eq!(run.output(), json("[20000]"));
}

#[test]
fn an_inline_subflow_shares_the_state_and_can_loop_back_out() {
    let inner = Node::inline("inner", "", vec![count_to(2).then_back_to("top".into())]);
    let run = Run::start(vec![idle("top"), inner, finish_with(&["count"])]);
    assert_eq!(run.ended(), ["top", "inner/count", "inner", "top", "inner/count", "inner", "finish"]);
    assert_eq!(run.output(), json("[2]"));
    assert_eq!(run.execution.trace.root_commits(), 5);
}

#[test]
fn an_isolated_subflow_shares_only_its_input_and_output() {
    let keep_input = step("keep", |scope| scope.write_value("given".into(), scope.input().clone()));
    let child = isolated("child", vec![count_to(0), keep_input, finish_with(&["count", "given"])]);
    let run = Run::start(vec![
        step("seed", |scope| scope.write(COUNT, 10)),
        child,
        finish_with(&["count", "given", "child"]),
    ]);
    assert_eq!(run.output().to_json(), r#"[10,null,[1,"child"]]"#);
}

#[test]
fn a_back_edge_cannot_leave_an_isolated_subflow_whose_parent_may_handle_the_failure() {
    let child = isolated("child", vec![idle("escape").then_back_to("top".into())]);
    let run = Run::start(vec![idle("top"), child, finish_with(&["child"])]);
    assert_eq!(run.output(), json(r#"["No earlier stage has the id 'top'."]"#));
}

#[test]
fn cancelling_drops_the_wait_and_still_ends_all_that_began() {
    let mut run = Run::start(vec![Node::inline("inner", "", vec![waiting("slow")]), idle("never")]);
    run.execution.cancel.trip(&failure("First reason"));
    run.execution.cancel.trip(&failure("Second reason"));
    run.advance();
    assert_eq!(*run.error().message(), "First reason");
    assert!(run.waiting_for().is_empty());
    assert_eq!(run.ended(), ["inner/slow", "inner"]);
    let ends = run.noticed(|notice| matches!(notice, Notice::SubflowExit { .. } | Notice::RunEnd { .. }).then_some(()));
    assert_eq!(ends.len(), 2);
}
