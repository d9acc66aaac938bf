//! Asking the model again with parts of its context changed. No tool is ever run.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::report::{BacktrackPhase, BacktrackProgress, Probe, ProbeOutcome, WrongDefinition};
use super::search::Experiment;
use crate::adapters::model::{Call, Model, Reply, Request, ToolCall};
use crate::adapters::{Env, HostOp};
use crate::context::Prompt;
use crate::engine::{Derived, HostSlot, Pending, Result, Text, Value};
use crate::events::Origin;
use crate::events::payloads::Usage;
use crate::explain::recorded::RecordedCall;

/// The code of the errors that end a search early without failing it.
pub const GAVE_UP: &str = "GAVE_UP";
const MAX_ERRORS_IN_A_ROW: u32 = 5;

/// What counts as the wrong reply.
#[derive(Clone)]
pub enum Wrong<'a> {
    AsGiven(&'a WrongDefinition),
    SameCall(Rc<ToolCall>),
}

pub struct Prober<'a> {
    pub env: &'a Env,
    pub provider: Rc<dyn Model>,
    pub model: Option<Text>,
    pub max_calls: usize,
    pub on_progress: Option<HostSlot>,
    pub probes: RefCell<Vec<Probe>>,
    pub usage: Cell<Usage>,
    pub errors_in_a_row: Cell<u32>,
}

impl Prober<'_> {
    /// Text is looked for in a reply's tool calls too, if the recorded reply was itself a call.
    pub async fn is_wrong(&self, wrong: &Wrong<'_>, reply: &Reply, reads_calls: bool) -> Result<bool> {
        let mut said = reply.content.to_string();
        for call in reply.tool_calls.iter().filter(|_| reads_calls) {
            said.push_str(&format!("\n{}({})", call.name, call.args_json));
        }
        let host = &self.env.host;
        Ok(match wrong {
            Wrong::SameCall(made) => {
                reply.tool_calls.iter().any(|call| call.name == made.name && call.args == made.args)
            }
            Wrong::AsGiven(WrongDefinition::Text(text)) => said.contains(&**text),
            Wrong::AsGiven(WrongDefinition::Pattern(pattern)) => {
                host.ask(HostOp::Matches, &[(*pattern).into(), said.into()]).is_true()
            }
            Wrong::AsGiven(WrongDefinition::Judge(judge)) => {
                host.callback("The `wrong` function", *judge, reply.clone().into()).await?.is_true()
            }
        })
    }

    async fn ask(&self, call: &RecordedCall, prompt: &Prompt, wrong: &Wrong<'_>) -> Result<(ProbeOutcome, Text)> {
        if self.probes.borrow().len() >= self.max_calls {
            return Err(error!(GAVE_UP, "the budget of {} model calls ran out", self.max_calls));
        }
        let must_answer = call.reply.as_ref().is_none_or(|reply| reply.tool_calls.is_empty());
        let request = call.request(prompt);
        let request = Request { must_answer, model: self.model.clone().unwrap_or(request.model), ..request };
        let reply = match self
            .provider
            .call(
                &request,
                &Call {
                    env: self.env,
                    origin: Origin::ROOT,
                    on_delta: None,
                    is_unheard: true,
                    is_retried_by_caller: false,
                },
            )
            .await
        {
            Ok(reply) => reply,
            Err(error) if *error.code() == "ERR_STREAM_CUT_OFF" => {
                return Ok((ProbeOutcome::CutOff, error.message().clone()));
            }
            Err(error) => return Ok((ProbeOutcome::Error, error.message().clone())),
        };
        self.usage.update(|usage| Usage {
            input: usage.input + reply.usage.input,
            output: usage.output + reply.usage.output,
            ..usage
        });
        let is_silent = reply.content.trim().is_empty() && reply.tool_calls.is_empty();
        let outcome = match &*reply.stop_reason {
            _ if self.is_wrong(wrong, &reply, !must_answer).await? => ProbeOutcome::Wrong,
            _ if must_answer && !reply.tool_calls.is_empty() => ProbeOutcome::ToolCall,
            "max_tokens" | "length" | "content_filter" | "refusal" => ProbeOutcome::CutOff,
            _ if is_silent => ProbeOutcome::CutOff,
            _ => ProbeOutcome::Right,
        };
        Ok((outcome, reply.content))
    }
}

/// One recorded call, and a way of varying its prompt.
pub struct Variation<'a> {
    pub prober: &'a Prober<'a>,
    pub phase: BacktrackPhase,
    pub call: &'a RecordedCall,
    pub wrong: &'a Wrong<'a>,
    /// A name for each item.
    pub labels: Vec<Text>,
    /// The prompt that has the items that are flagged.
    pub prompt_with: &'a dyn Fn(&[bool]) -> Prompt,
    pub suspects: RefCell<Vec<Text>>,
}

impl Variation<'_> {
    pub fn labels_of(&self, items: &[usize]) -> Vec<Text> {
        items.iter().filter_map(|item| self.labels.get(*item).cloned()).collect()
    }

    async fn record(&self, items: &[usize], outcome: ProbeOutcome, text: Text) -> Result<usize> {
        let (prober, phase, call) = (self.prober, self.phase, self.call.number);
        let summary = Derived::Summary(text.clone()).into();
        prober.probes.borrow_mut().push(Probe { phase, call, with: self.labels_of(items), outcome, text: summary });
        let calls = prober.probes.borrow().len();
        if let Some(on_progress) = prober.on_progress {
            let (usage, suspects) = (prober.usage.get(), self.suspects.borrow().clone());
            let progress = BacktrackProgress { phase, call, calls, max_calls: prober.max_calls, usage, suspects };
            prober.env.host.callback("onProgress", on_progress, Value::from(progress)).await?;
        }
        prober.errors_in_a_row.update(|errors| if outcome == ProbeOutcome::Error { errors + 1 } else { 0 });
        if prober.errors_in_a_row.get() >= MAX_ERRORS_IN_A_ROW {
            return Err(error!(GAVE_UP, "the provider kept failing ({text})"));
        }
        Ok(calls - 1)
    }
}

impl Experiment for Variation<'_> {
    fn probe<'a>(&'a self, items: &'a [usize]) -> Pending<'a, (Option<bool>, usize)> {
        Box::pin(async move {
            let flags: Vec<bool> = (0..self.labels.len()).map(|item| items.binary_search(&item).is_ok()).collect();
            let (outcome, text) = self.prober.ask(self.call, &(self.prompt_with)(&flags), self.wrong).await?;
            let is_wrong =
                matches!(outcome, ProbeOutcome::Wrong | ProbeOutcome::Right).then_some(outcome == ProbeOutcome::Wrong);
            // For missing pieces, the effect that is looked for is the right answer.
            let shows = is_wrong.map(|is_wrong| is_wrong != (self.phase == BacktrackPhase::Missing));
            Ok((shows, self.record(items, outcome, text).await?))
        })
    }

    fn suspect(&self, items: &[usize]) {
        self.suspects.replace(self.labels_of(items));
    }
}
