//! Whether a call's arguments are fit to run.

use std::pin::pin;

use super::{Batch, Slot};
use crate::adapters::model::ToolCall;
use crate::adapters::schema::{MAX_ISSUES, validate};
use crate::adapters::{HostOp, Report, Tool};
use crate::agent::ArgumentValidation;
use crate::engine::{Result, Text, Value, apart};
use crate::events::REDACTED;
use crate::events::payloads::{ArgumentIssue, ValidationArgsInvalid};

/// The arguments for the tool, or what to tell the model instead.
type Checked = std::result::Result<Value, Text>;
type Parsed = std::result::Result<Value, Vec<ArgumentIssue>>;

impl Batch<'_> {
    pub(super) async fn check_arguments(&self, slot: &Slot, tool: &Tool, call: &ToolCall) -> Result<Checked> {
        let issues = match self.issues_found_here(slot, tool, call) {
            Some(issues) => issues,
            None => match apart(self.issues_found_by_host(slot, tool, call)).await? {
                Ok(parsed) => return Ok(Ok(parsed)),
                Err(issues) => issues,
            },
        };
        Ok(if issues.is_empty() { Ok(call.stored_args()) } else { self.complain(call, issues) })
    }

    /// `None` if it takes the host to say.
    #[inline(never)]
    fn issues_found_here(&self, slot: &Slot, tool: &Tool, call: &ToolCall) -> Option<Vec<ArgumentIssue>> {
        if let Some(sent) = &call.malformed_args {
            let got = Value::parse(sent.as_bytes()).map_or("malformed JSON", |value| value.type_name());
            return Some(vec![ArgumentIssue {
                path: Text::default(),
                expected: "a JSON object".into(),
                got: got.into(),
            }]);
        }
        // A call that has run stays valid. In a replay, masked arguments would fail a schema that the real ones passed.
        let has_passed = self.scope.has_source() && {
            let effect = self.effect("tool", slot, call);
            self.scope.was_performed(&effect) && (self.scope.remembers(&effect) || call.args_json.contains(REDACTED))
        };
        if has_passed || self.agent.tool_rules.validation == ArgumentValidation::Off {
            return Some(Vec::new());
        }
        let matches = |pattern: &Text, text: &Text| match self
            .scope
            .env()
            .host
            .ask(HostOp::Matches, &[pattern.into(), text.into()])
        {
            Value::Bool(matches) => Some(matches),
            _ => None,
        };
        (!tool.definition.host_validates).then(|| validate(tool.input_schema(), &call.args, &matches))
    }

    #[cold]
    #[inline(never)]
    fn complain(&self, call: &ToolCall, issues: Vec<ArgumentIssue>) -> Checked {
        let validation = self.agent.tool_rules.validation;
        let enforced = validation == ArgumentValidation::Enforce || call.malformed_args.is_some();
        let complaint = complaint(&call.name, &issues);
        self.scope.emit(|| ValidationArgsInvalid {
            tool_name: call.name.to_name(),
            tool_call_id: call.id.to_name(),
            iteration: self.iteration,
            issues,
            enforced,
        });
        if enforced { Err(complaint) } else { Ok(call.stored_args()) }
    }

    /// A schema of the user's can depend on the world, so a continued run goes by what it said the first time.
    async fn issues_found_by_host(&self, slot: &Slot, tool: &Tool, call: &ToolCall) -> Result<Parsed> {
        let (scope, refusal) = (self.scope, self.effect("invalid", slot, call));
        let mut issues = Vec::new();
        if !scope.remembers(&refusal) {
            issues = match scope.cancel().guard(pin!(self.ask_host(tool, call))).await? {
                Ok(parsed) => return Ok(Ok(parsed)),
                Err(issues) => issues,
            };
            if ["consent", "credential", "tool"].into_iter().any(|kind| scope.remembers(&self.effect(kind, slot, call)))
            {
                let is_enforced = self.agent.tool_rules.validation == ArgumentValidation::Enforce;
                slot.stale.set(is_enforced.then(|| complaint(&call.name, &issues)));
                return Ok(Ok(call.stored_args()));
            }
        }
        Ok(Err(read_issues(&scope.effect(refusal, async { Ok(Value::from(issues)) }).await?)))
    }

    /// Runs the tool's Standard Schema, whose output, with its defaults and transforms, the tool then gets.
    async fn ask_host(&self, tool: &Tool, call: &ToolCall) -> Result<Parsed> {
        let operands = [tool.definition.slot.into(), call.stored_args()];
        let answer = match self.scope.env().host.call(HostOp::Validate, &operands).await {
            Ok(answer) => answer,
            Err(thrown) => {
                let (expected, got) = (thrown.message, "a value on which the schema threw".into());
                return Ok(Err(vec![ArgumentIssue { path: Text::default(), expected, got }]));
            }
        };
        Ok(match answer.value()? {
            issues @ Value::Array(_) => Err(read_issues(&issues)),
            _ => Ok(answer.hosted(call.stored_args())),
        })
    }
}

fn read_issues(issues: &Value) -> Vec<ArgumentIssue> {
    let read = |issue: &Value| {
        let (path, expected, got) = (issue.get("path").text(), issue.get("expected").text(), issue.get("got").text());
        ArgumentIssue { path, expected, got }
    };
    issues.items().iter().take(MAX_ISSUES).map(read).collect()
}

fn complaint(tool: &str, issues: &[ArgumentIssue]) -> Text {
    let mut text = format!("Invalid arguments for tool '{tool}', so it did not run. Correct them and call it again.");
    for ArgumentIssue { path, expected, got } in issues {
        let place = if path.is_empty() { "arguments" } else { path };
        text.push_str(&format!("\n- {place}: {expected} (got: {got})"));
    }
    text.into()
}
