//! What the caller says to the pauses of a checkpoint.

use crate::agent::{PauseKind, ToolOutput};
use crate::engine::{Error, Result, Text, Value};

definitions! {
    ResumeDefinition {
        version: Value,
        /// The checkpoint's lines.
        journal: Text,
        /// As JSON text, since it may hold arguments of the greatest depth.
        pause_data: Option<Text>,
        /// The answer to the first pause.
        input: Value,
        /// Answers by the id of their pause.
        answers: Option<Value>,
    }
}

impl ResumeDefinition {
    /// Each pause with its answer, or with nothing if it stays open.
    pub(super) fn pair_with(&self, pauses: &[Value]) -> Result<Vec<(Value, Option<Value>)>> {
        let by_id = self.answers.clone().unwrap_or_default();
        if let Some((id, _)) = by_id.entries().find(|(id, _)| !pauses.iter().any(|pause| pause.get("id").text() == *id))
        {
            return Err(error!(
                "ERR_INVALID_ARGUMENT",
                "`answers` names '{id}', which is no pause of this checkpoint."
            ));
        }
        let pair = |(at, pause): (usize, &Value)| {
            let answer = match (by_id.get(&pause.get("id").text()), at == 0 && !self.input.is_absent()) {
                (Value::Absent, true) => &self.input,
                (Value::Absent, false) if at > 0 || by_id.entries().next().is_some() => {
                    return Ok((pause.clone(), None));
                }
                (_, true) => {
                    return Err(error!(
                        "ERR_INVALID_ARGUMENT",
                        "The first pause is answered twice: by the input and in `answers`."
                    ));
                }
                (answer, false) => answer,
            };
            Ok((pause.clone(), checked(pause, answer)?))
        };
        pauses.iter().enumerate().map(pair).collect()
    }
}

fn checked(pause: &Value, answer: &Value) -> Result<Option<Value>> {
    let (tool_name, tool_call_id) = (pause.get("toolName"), pause.get("toolCallId"));
    let required = |what: &str| {
        error!("ERR_PAUSE_ANSWER_REQUIRED", "The pause at '{}' needs {what}.", tool_name.text())
            .with_fields(object! { "toolName": tool_name, "toolCallId": tool_call_id })
    };
    match pause.field("waitsFor") {
        Some(PauseKind::AskHuman) if answer.is_absent() => Err(required("an answer, which becomes the tool's result")),
        Some(gate @ (PauseKind::Ask | PauseKind::CheckIn)) if !is_decision(answer) => {
            Err(no_decision(gate, pause, answer))
        }
        Some(PauseKind::Interrupted) if !is_report(answer, pause) => Err(required(
            "one of { result }, { error } and { retry: true }, which says what became of the interrupted call",
        )),
        Some(PauseKind::Authorization) | None => Ok(None),
        _ => Ok(Some(answer.clone())),
    }
}

fn is_decision(answer: &Value) -> bool {
    matches!(answer.get("approved"), Value::Bool(_)) && !answer.get("by").text().trim().is_empty()
}

fn no_decision(gate: PauseKind, pause: &Value, answer: &Value) -> Error {
    let (tool_name, received) = (pause.get("toolName"), answer.type_name());
    let message =
        "needs checkInApproved({ by }) or checkInDeclined({ by }), which is a boolean `approved` and a name as `by`";
    error!(
        "ERR_DECISION_REQUIRED",
        "The pause at '{}' {message}. The answer ({received}) is not that.",
        tool_name.text()
    )
    .with_fields(
        object! { "gate": gate, "toolName": tool_name, "middleware": pause.get("middleware"), "received": received },
    )
}

fn is_report(answer: &Value, pause: &Value) -> bool {
    let needs_text = pause.get("kind").as_str() == Some("runner");
    let has_result =
        if needs_text { answer.get("result").as_text().is_some() } else { !answer.get("result").is_absent() };
    answer.entries().count() == 1
        && (has_result || answer.get("error").as_text().is_some() || answer.get("retry").is_true())
}

/// The outcome that a report on an interrupted effect of this kind stands for. `None` has it performed again.
pub fn reported_outcome(kind: &str, report: &Value) -> Option<Result<Value>> {
    let result = report.get("result");
    Some(match (kind, report.get("error").as_text()) {
        _ if report.get("retry").is_true() => return None,
        ("tool", Some(error)) => Ok(ToolOutput::error(error.clone()).into()),
        ("tool", None) => Ok(ToolOutput::of_value(result).into()),
        (_, Some(error)) => Err(error!("ERR_CALLBACK", "The interrupted {kind} failed: {error}")),
        // A stage's outcome is what it wrote.
        ("stage", None) => {
            let writes = result.entries().map(|(key, value)| object! { "key": key, "json": value.to_json() });
            Ok(object! { "writes": Value::array(writes) })
        }
        (_, None) => Ok(result.clone()),
    })
}
