//! Running a chain of the user's middleware over one value. Whatever is not a clear `allow` denies.

use std::cell::Cell;

use crate::adapters::model::ToolCall;
use crate::adapters::{HostOp, Report, RunScope};
use crate::engine::{Effect, HostSlot, Result, Text, Value};
use crate::events::payloads::{MiddlewareDecision, MiddlewareMoment as Moment, MiddlewareVerdict as Verdict};

definitions! {
    /// One hook of one middleware.
    #[derive(Clone)]
    MiddlewareHook { name: Text, slot: HostSlot }

    /// The hooks of each moment, in the order in which they were added.
    #[derive(Default)]
    MiddlewareDefinition { input: Vec<MiddlewareHook>, before_tool: Vec<MiddlewareHook>, after_tool: Vec<MiddlewareHook>, output: Vec<MiddlewareHook> }
}

/// One run of a chain.
pub struct Chain<'a> {
    pub scope: &'a RunScope,
    pub moment: Moment,
    pub effect: Effect,
    pub hooks: &'a [MiddlewareHook],
    /// What each hook is told. It holds the value under review.
    pub context: Value,
    pub call: Option<&'a ToolCall>,
    pub may_ask: bool,
}

pub enum Ruling {
    /// With the value that replaces the original and the last middleware to change it, if any did.
    Allow(Option<(Value, Text)>),
    Deny {
        by: Text,
        reason: Text,
        cause: Option<HostSlot>,
    },
    /// The chain stopped after the hooks with the names in `passed`, with the value as it then was.
    Ask {
        by: Text,
        question: Value,
        passed: Vec<Text>,
        replaced: Option<Value>,
    },
}

impl Chain<'_> {
    /// The whole chain is one entry of the journal: a list of what each hook said.
    pub async fn run(self) -> Result<Ruling> {
        let cause = Cell::new(None);
        let steps = self.scope.effect(self.effect.clone(), self.consult(&cause)).await?;
        let mut replaced = None;
        for step in steps.items() {
            let (by, value) = (step.get("middleware").text(), step.get("value"));
            let verdict = step.field("outcome").unwrap_or(Verdict::Deny);
            self.report(step, verdict);
            match verdict {
                Verdict::Allow if value.is_absent() => {}
                Verdict::Allow => replaced = Some((value.clone(), by)),
                Verdict::Deny => return Ok(Ruling::Deny { by, reason: step.get("reason").text(), cause: cause.get() }),
                Verdict::Ask => {
                    let (question, replaced) = (step.get("question").clone(), replaced.map(|(value, _)| value));
                    let passed = steps.items().iter().map(|step| step.get("middleware").text()).collect();
                    return Ok(Ruling::Ask { by, question, passed, replaced });
                }
            }
        }
        Ok(Ruling::Allow(replaced))
    }

    async fn consult(&self, cause: &Cell<Option<HostSlot>>) -> Result<Value> {
        let (mut context, mut steps) = (self.context.clone(), Vec::new());
        let count = self.hooks.len();
        let in_turn = |at: usize| self.hooks.get(if self.moment == Moment::AfterTool { count - 1 - at } else { at });
        for hook in (0..count).filter_map(in_turn) {
            let said = self.scope.env().host.call(HostOp::Consult, &[hook.slot.into(), context.clone()]).await;
            let step = match said.map(|said| said.value()) {
                Ok(said) => self.read(&hook.name, &said.unwrap_or_default()),
                Err(thrown) => {
                    cause.set(thrown.slot);
                    let step = refusal(&hook.name, "failed");
                    // What it threw can quote the value, so only a call's arguments are safe to show.
                    let shown = if self.moment == Moment::BeforeTool { thrown.message } else { thrown.name };
                    step.with("why", format!("it threw: {shown}").into())
                }
            };
            steps.push(step.clone());
            match step.get("value") {
                _ if step.field("outcome") != Some(Verdict::Allow) => break,
                Value::Absent => {}
                value => context = context.with(self.subject(), value.clone()),
            }
        }
        Ok(steps.into())
    }

    fn subject(&self) -> &'static str {
        match self.moment {
            Moment::BeforeTool => "args",
            Moment::AfterTool => "result",
            _ => "content",
        }
    }

    fn read(&self, name: &Text, said: &Value) -> Value {
        let (by, value) = (name.to_name(), said.get("value"));
        let fits = match self.moment {
            Moment::BeforeTool => value.is_object(),
            Moment::AfterTool => true,
            _ => value.as_text().is_some(),
        };
        match said.field("kind") {
            Some(Verdict::Allow) if fits || value.is_absent() => {
                object! { "middleware": by, "outcome": Verdict::Allow, "value": value, "why": said.get("why").as_text() }
            }
            Some(Verdict::Allow) => refusal(name, &format!("gave {} as the {}", value.type_name(), self.subject())),
            Some(Verdict::Deny) => denial(name, said.get("reason").text().non_empty().unwrap_or("denied".into())),
            Some(Verdict::Ask) if self.may_ask => {
                let question = said.get("payload");
                object! { "middleware": by, "outcome": Verdict::Ask, "question": question, "why": question.get("question") }
            }
            Some(Verdict::Ask) => refusal(name, "asked a person, which only `onToolCall` can do, once for a call"),
            None => refusal(name, "gave none of allow(), deny() and ask()"),
        }
    }

    fn report(&self, step: &Value, outcome: Verdict) {
        self.scope.emit(|| MiddlewareDecision {
            middleware: step.get("middleware").text().to_name(),
            moment: self.moment,
            at: if self.call.is_some() { "tool" } else { "message" },
            phase: self.call.is_none().then(|| self.moment.word()),
            tool_name: self.call.map(|call| call.name.to_name()),
            tool_call_id: self.call.map(|call| call.id.to_name()),
            iteration: self.effect.iteration,
            outcome,
            changed: !step.get("value").is_absent(),
            why: step.get("why").as_text().cloned(),
        });
    }
}

fn denial(name: &Text, reason: Text) -> Value {
    object! { "middleware": name.to_name(), "outcome": Verdict::Deny, "reason": &reason, "why": &reason }
}

fn refusal(name: &Text, fault: &str) -> Value {
    denial(name, format!("denied, because the middleware '{name}' {fault}").into())
}

/// Passes the user's message or the model's answer through `hooks`. Gives its replacement, and who made that.
pub async fn review_message(
    scope: &RunScope,
    (moment, iteration): (Moment, u32),
    hooks: &[MiddlewareHook],
    content: &Text,
    history: Value,
) -> Result<Option<(Text, Text)>> {
    let (phase, identity) = (moment.word(), scope.env().identity.clone());
    let context = object! { "phase": phase, "content": content, "history": history, "identity": identity };
    let effect = Effect::new(phase, iteration, 0, Value::Absent);
    match (Chain { scope, moment, effect, hooks, context, call: None, may_ask: false }).run().await? {
        Ruling::Allow(replaced) => Ok(replaced.map(|(content, by)| (content.text(), by))),
        Ruling::Deny { by, reason, cause } => {
            Err(error!("ERR_MESSAGE_DENIED", "The middleware '{by}' denied the {phase}: {reason}")
                .with_fields(object! { "reason": reason, "phase": phase, "middleware": by.to_name() })
                .caused_by(cause))
        }
        Ruling::Ask { by, .. } => {
            Err(error!("ERR_RECORDING_DAMAGED", "The journal has '{by}' asking about a message."))
        }
    }
}
