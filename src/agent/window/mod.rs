//! The stage that keeps the conversation within a window, by dropping or summarizing its oldest part.

mod span;
mod summary;

use std::cell::RefCell;
use std::rc::Rc;

use self::span::{Protection, oldest_removable};
use self::summary::{Summarizer, SummarizerDefinition};
use super::keys::{FOLDED, LATEST_INPUT_TOKENS};
use super::react::Agent;
use crate::adapters::model::{InjectedBy, Message, Reply};
use crate::adapters::{Report, RunScope};
use crate::context::keys::{HISTORY, ITERATION, USER_MESSAGE};
use crate::context::note_evicted;
use crate::engine::{Derived, Flow, Result, Text, Value, utf16_len};
use crate::events::payloads::{ContextBudgetPressure, ContextEvicted, ContextSlot, ContextSource, Role};

const DROPPED: &str = "[dropped history";
const COMPACTED: &str = "[compacted history";

definitions! {
    WindowDefinition {
        name: Text,
        keep_recent_turns: usize,
        keep_last_tool_results: usize,
        /// Without it, the number of turns decides.
        threshold_tokens: Option<f64>,
        summarizer: Option<SummarizerDefinition>,
    }
}

pub struct Window {
    pub name: Text,
    keep_recent_turns: usize,
    keep_last_tool_results: usize,
    threshold_tokens: Option<f64>,
    summarizer: Option<Summarizer>,
}

#[derive(Default)]
struct Seen {
    request: Option<Rc<Message>>,
    /// When each message of the history was first seen.
    entered_ms: Vec<f64>,
    incompressible: Vec<(Rc<Message>, usize)>,
}

impl Window {
    pub fn new(definition: WindowDefinition) -> Self {
        let WindowDefinition { name, keep_recent_turns, keep_last_tool_results, threshold_tokens, summarizer } =
            definition;
        Self {
            name,
            keep_recent_turns,
            keep_last_tool_results,
            threshold_tokens,
            summarizer: summarizer.map(Summarizer::new),
        }
    }

    pub fn secrets(&self) -> Vec<Text> {
        self.summarizer.as_ref().map(|summarizer| summarizer.llm.provider.secrets()).unwrap_or_default()
    }

    /// Notes how large the request was, for the next pass.
    pub fn measure(&self, scope: &RunScope, reply: &Reply) {
        if self.threshold_tokens.is_some() {
            let tokens = reply.whole_input();
            scope.write(LATEST_INPUT_TOKENS, (tokens + reply.usage.output > 0.0).then_some(tokens).into());
        }
    }

    fn is_exceeded(&self, scope: &RunScope, provider: &Text, messages: usize) -> Result<bool> {
        let Some(cap) = self.threshold_tokens else { return Ok(messages > self.keep_recent_turns) };
        if scope.read(ITERATION) == 1 {
            return Ok(false);
        }
        let projected = scope.read(LATEST_INPUT_TOKENS).as_number().ok_or_else(|| {
            error!(
                "ERR_COMPACTION_UNMEASURABLE",
                "The window '{}' goes by token counts, and the provider '{provider}' reports none. Use slidingWindow().",
                self.name
            )
        })?;
        if projected > cap {
            let plan_action = if self.summarizer.is_some() { "summarize" } else { "evict" };
            let (slot, overflow_by) = (ContextSlot::Messages, projected - cap);
            scope.emit(|| ContextBudgetPressure { slot, cap, projected, overflow_by, unit: "tokens", plan_action });
        }
        Ok(projected > cap)
    }

    /// What stands in for `span`, unless it is to stay after all.
    async fn notice_for(&self, scope: &RunScope, iteration: u32, span: &[Rc<Message>]) -> Result<Option<Text>> {
        let Some(summarizer) = &self.summarizer else {
            return Ok(Some(format!("{DROPPED}: earlier messages were removed here, to save room]").into()));
        };
        let Some(summary) = summarizer.summarize(scope, iteration, span).await? else { return Ok(None) };
        let size_of = |message: &Rc<Message>| {
            message.chars() + message.tool_calls.iter().map(|call| utf16_len(&call.args_json)).sum::<usize>()
        };
        if utf16_len(&summary) >= span.iter().map(size_of).sum() {
            let tried = span.first().map(|first| (first.clone(), span.len()));
            scope.local::<RefCell<Seen>>().borrow_mut().incompressible.extend(tried);
            return Ok(None);
        }
        let mut folded = scope.read(FOLDED);
        folded.push(object! {
            "iteration": iteration,
            "model": summarizer.llm.model.to_name(),
            "messageCount": span.len(),
            "messages": summarizer.retains.then(|| Value::array(span.iter().cloned())),
        });
        scope.write(FOLDED, folded);
        Ok(Some(format!("{COMPACTED}: a summary of earlier messages]\n{summary}").into()))
    }
}

fn is_notice(message: &Message) -> bool {
    message.injected_by.is_some() && [DROPPED, COMPACTED].iter().any(|marker| message.content.starts_with(marker))
}

pub async fn compact(agent: Rc<Agent>, scope: RunScope) -> Result<Flow> {
    let Some(window) = agent.extras.window() else { return Ok(Flow::Next) };
    let (history, iteration, seen) = (scope.read(HISTORY), scope.read(ITERATION), scope.local::<RefCell<Seen>>());
    if iteration == 1 {
        let asked = scope.read(USER_MESSAGE);
        let is_own = |message: &Rc<Message>| message.role == Role::User && message.content == asked;
        seen.borrow_mut().request = history.iter().rev().find(is_own);
    }
    seen.borrow_mut().entered_ms.resize(history.len(), scope.env().now());
    if !window.is_exceeded(&scope, agent.model.provider.name(), history.len())? {
        return Ok(Flow::Next);
    }
    let mut history: Vec<_> = history.iter().collect();
    let removable = {
        let Seen { request, incompressible, .. } = &*seen.borrow();
        let (recent_turns, latest_results) = (window.keep_recent_turns, window.keep_last_tool_results);
        oldest_removable(
            &history,
            &Protection { recent_turns, latest_results, request: request.as_ref(), is_notice, incompressible },
        )
    };
    let Some(range) = removable else { return Ok(Flow::Next) };
    let span = history.get(range.clone()).unwrap_or_default();
    let Some(notice) = window.notice_for(&scope, iteration, span).await? else { return Ok(Flow::Next) };

    let entered_ms: Vec<f64> = seen.borrow_mut().entered_ms.splice(range.clone(), [scope.env().now()]).collect();
    let verb = if window.summarizer.is_some() { "summarized" } else { "dropped" };
    let reason = Value::from(format!("{verb} by the window '{}' in iteration {iteration}", window.name));
    for ((message, position), entered_ms) in span.iter().zip(range.clone()).zip(entered_ms) {
        let label = || format!("{}:{position}:", message.role.word()).into();
        scope.emit(|| ContextEvicted {
            slot: ContextSlot::Messages,
            content_hash: Derived::Hash { label: label(), text: message.content.clone() }.into(),
            reason: "budget",
            survival_ms: scope.env().ms_since(entered_ms),
        });
        if !is_notice(message) || window.summarizer.is_some() {
            note_evicted(&scope, message.clone(), reason.clone());
        }
    }
    let reason = Some(["stands for messages that were ", verb].concat().into());
    let injected_by =
        Some(InjectedBy { injection_id: window.name.to_name(), flavor: ContextSource::Custom, reason, iteration });
    let notice = Rc::new(Message { injected_by, ..Message::new(Role::User, notice, Some(scope.stage())) });
    history.splice(range, [notice]);
    scope.write(HISTORY, history.into());
    Ok(Flow::Next)
}
