//! Holding an agent's answer to a schema.

use std::rc::Rc;

use super::keys::{LATEST_CONTENT, OUTPUT_ISSUE, OUTPUT_RETRIES, OUTPUT_UNMET, THINKING_BLOCKS};
use super::react::Agent;
use super::turn::next_iteration;
use crate::adapters::model::{Message, Model, Reply, Request};
use crate::adapters::{Report, RunScope, ToolDefinition};
use crate::context::keys::{HISTORY, ITERATION};
use crate::engine::{Derived, Effect, Flow, HostSlot, List, Name, Result, Text, Value};
use crate::events::payloads::{AgentOutputContractUnmet, AgentOutputSchemaRetry, Role};

const ANSWER_TOOL: &str = "respond_with_schema";

words! {
    /// How the model is made to answer in the schema's form.
    OutputStrategy {
        /// By an instruction alone.
        Instruct = "instruct",
        /// It must call one tool, whose arguments are the answer.
        ToolForced = "tool-forced",
        /// By the vendor's structured output.
        Native = "native",
    }
}

definitions! {
    OutputDefinition {
        /// Takes JSON text, and gives `{error, path?}` unless the user's parser accepts it.
        check: HostSlot,
        retries: u32,
        strategy: OutputStrategy,
        /// As JSON text.
        json_schema: Option<Text>,
        has_fallback: bool,
    }
}

/// The JSON of an answer that is nothing else, or that has it in its one code fence.
pub fn json_in(answer: &str) -> std::result::Result<&str, Text> {
    let check = |json| Value::parse(str::as_bytes(json)).map(|_| json);
    let whole = answer.trim_matches(|char: char| char.is_whitespace() || char == '\u{feff}');
    if whole.is_empty() {
        return Err("The answer is empty, as it can be when a cost budget or maxIterations ends the run.".into());
    }
    let fenced = || {
        let inside = whole.split_once("```")?.1.rsplit_once("```")?.0;
        let language = inside.find(|char: char| !char.is_ascii_alphanumeric()).unwrap_or(0);
        Some(inside.get(language..)?.trim())
    };
    let json = check(whole).or_else(|fault| fenced().map_or(Err(fault), check));
    json.map_err(|fault| format!("The answer is not JSON: {fault}").into())
}

impl OutputDefinition {
    pub fn answer_tool(&self) -> Option<ToolDefinition> {
        (self.strategy == OutputStrategy::ToolForced).then(|| ToolDefinition {
            name: ANSWER_TOOL.into(),
            description: "Give your final answer as the arguments of this tool.".into(),
            input_schema: self.json_schema.clone().unwrap_or_default(),
            ..ToolDefinition::default()
        })
    }

    pub fn check_provider(&self, provider: &dyn Model) -> Result<()> {
        let lacking = match self.strategy {
            OutputStrategy::ToolForced if !provider.carries_forced_tool() => "carriesForcedToolChoice",
            OutputStrategy::Native if !provider.carries_output_schema() => "carriesOutputSchema",
            _ => return Ok(()),
        };
        Err(error!(
            "ERR_INVALID_ARGUMENT",
            "The output strategy '{}' needs a provider with `{lacking}`, which '{}' is not. Use 'instruct'.",
            self.strategy.word(),
            provider.name()
        ))
    }

    pub fn shape(&self, request: &mut Request) {
        match self.strategy {
            OutputStrategy::Instruct => {}
            OutputStrategy::ToolForced => request.forced_tool = Some(ANSWER_TOOL.into()),
            OutputStrategy::Native => request.output_schema.clone_from(&self.json_schema),
        }
    }

    /// Makes the arguments of the forced call the reply's text.
    pub fn unwrap(&self, reply: &mut Reply) {
        let forced = reply.tool_calls.iter().find(|call| call.name == ANSWER_TOOL);
        if let Some(call) = forced.filter(|_| self.strategy == OutputStrategy::ToolForced) {
            reply.content = call.malformed_args.clone().unwrap_or_else(|| call.args_json.clone());
            reply.tool_calls = List::default();
        }
    }

    /// `{stage, error, path?}`, or absent for an answer that passes.
    pub async fn issue_of(&self, scope: &RunScope, position: u32, answer: &Text) -> Result<Value> {
        let json = match json_in(answer) {
            Ok(json) => Text::copy(json),
            Err(error) => return Ok(object! { "stage": "json-parse", "error": error }),
        };
        let effect = Effect::new("outputCheck", scope.read(ITERATION), position, Value::Absent);
        let issue =
            scope.effect(effect, scope.env().host.callback("The output schema", self.check, json.into())).await?;
        Ok(issue.if_some().map(|issue| issue.with("stage", "schema-validate".into())).into())
    }

    /// An answer that middleware broke was right as the model gave it, so asking again would not help.
    pub fn wants_retry(&self, scope: &RunScope) -> bool {
        let issue = scope.read(OUTPUT_ISSUE);
        issue.is_some() && !issue.get("brokenBy").is_some() && scope.read(OUTPUT_RETRIES) < self.retries
    }

    pub fn report_if_unmet(&self, scope: &RunScope) {
        let Some(issue) = scope.read(OUTPUT_ISSUE).if_some() else { return };
        let (retries_spent, iteration) = (scope.read(OUTPUT_RETRIES), scope.read(ITERATION));
        let unmet = || AgentOutputContractUnmet {
            stage: stage_of(&issue),
            error: issue.get("error").text(),
            path: issue.get("path").as_text().cloned(),
            attempts: retries_spent + 1,
            retries_spent,
            fallback_configured: self.has_fallback,
            iteration,
            broken_by: issue.get("brokenBy").as_text().cloned().map(Name),
        };
        scope.write(OUTPUT_UNMET, Value::from(unmet()).with("iteration", Value::Absent));
        scope.emit(unmet);
    }
}

fn stage_of(issue: &Value) -> &'static str {
    if issue.get("stage").as_str() == Some("json-parse") { "json-parse" } else { "schema-validate" }
}

/// The stage that shows the model its answer's fault, and asks again.
pub fn retry(agent: &Agent, scope: &RunScope) -> Result<Flow> {
    let (issue, attempt, iteration) = (scope.read(OUTPUT_ISSUE), scope.read(OUTPUT_RETRIES) + 1, scope.read(ITERATION));
    let (error, path) = (issue.get("error").text(), issue.get("path").as_text().cloned());
    let place = path.as_ref().map_or(String::new(), |path| format!(" at {path}"));
    let correction =
        Text::from(format!("[schema check failed{place}: {error}]\nAnswer again, with the corrected JSON only."));
    scope.emit(|| AgentOutputSchemaRetry {
        attempt,
        retries_remaining: agent.extras.output().map_or(0, |output| output.retries.saturating_sub(attempt)),
        iteration,
        stage: stage_of(&issue),
        error,
        path,
        corrective_message_hash: Derived::Hash { label: Text::default(), text: correction.clone() }.into(),
    });
    let (mut history, written_by) = (scope.read(HISTORY), Some(scope.stage()));
    // Vendors refuse an empty message.
    if let Some(answer) = scope.read(LATEST_CONTENT).non_empty() {
        let thinking_blocks = scope.read(THINKING_BLOCKS);
        history.push(Rc::new(Message { thinking_blocks, ..Message::new(Role::Assistant, answer, written_by) }));
    }
    history.push(Rc::new(Message::new(Role::User, correction, written_by)));
    scope.write(OUTPUT_RETRIES, attempt);
    next_iteration(scope, history, 0);
    Ok(Flow::Next)
}
