//! A stored run in words.

use crate::engine::Value;
use crate::memory::definition::SnapshotProjection;

pub fn describe(run: &Value, projection: SnapshotProjection) -> String {
    let (question, answer) = (run.get("query").text(), run.get("finalContent").text());
    let (decisions, calls) = (run.get("decisions").items().iter(), run.get("toolCalls").items().iter());
    let middle: Vec<String> = match projection {
        SnapshotProjection::Full => return run.to_json(),
        SnapshotProjection::Narrative => {
            let did = calls.map(|call| format!(" It called {}.", call_in_words(call))).collect::<String>();
            return format!("The user asked: \"{question}\".{did} The assistant answered: \"{answer}\".");
        }
        SnapshotProjection::Commits => {
            decisions.zip(1..).map(|(decision, step)| format!("{step}. {}", choice_of(decision))).collect()
        }
        SnapshotProjection::Decisions => {
            let decided = decisions.map(|decision| format!("Decided: {}{}", choice_of(decision), grounds_of(decision)));
            decided.chain(calls.map(|call| format!("Called: {}", call_in_words(call)))).collect()
        }
    };
    [vec![format!("Asked: {question}")], middle, vec![format!("Answered: {answer}")]].concat().join("\n")
}

fn choice_of(decision: &Value) -> String {
    format!("{} chose {}", decision.get("stageId").text(), decision.get("chosen").text())
}

fn grounds_of(decision: &Value) -> String {
    let rule = decision.get("rule").as_str().map(|rule| format!(", because {rule}"));
    let evidence = decision.get("evidence").if_some().map(|evidence| format!(" {}", evidence.to_json()));
    rule.into_iter().chain(evidence).collect()
}

fn call_in_words(call: &Value) -> String {
    let ending = if call.get("errored").is_true() { "failed with" } else { "gave" };
    format!(
        "{}({}), which {ending} {}",
        call.get("name").text(),
        call.get("args").to_json(),
        call.get("resultPreview").text()
    )
}
