//! A run that goes on from a checkpoint or from a store, as the source of its journal.

use std::cell::{Cell, RefCell};
use std::future::ready;
use std::pin::pin;
use std::rc::Rc;

use super::answers::reported_outcome;
use super::catch_up::{CatchUp, Muted};
use super::checkpoint::{Resumption, check_runner, paused_record};
use super::lines::{self, LineType, damaged};
use super::past::{Known, Past, Treatment, is_stored_late, treatment};
use super::store::Store;
use crate::adapters::{Env, Host};
use crate::agent::{PauseKind, Run, Runner, ToolOutput};
use crate::engine::{
    Cancel, Effect, EffectKey, Entry, Error, Execution, Observer, Pending, Result, Source, Text, Value,
};
use crate::events::payloads::PauseResume;
use crate::events::{Origin, Sink};

const MASKED_CALL: &str =
    "This call did not run: its arguments held a secret, which was not kept while the run was stopped.";

pub struct Continuation {
    resumption: Option<Resumption>,
    store: Option<Store>,
    past: RefCell<Past>,
    catch_up: Rc<CatchUp>,
    /// The store's last record says that the run is paused.
    is_stored_as_paused: Cell<bool>,
    cancel: Rc<Cancel>,
    clock: fn() -> f64,
}

impl Continuation {
    pub fn new(
        resumption: Option<Resumption>,
        key: Option<Text>,
        (host, clock): (Rc<dyn Host>, fn() -> f64),
        run: &Run,
        cancel: Rc<Cancel>,
    ) -> Rc<Self> {
        let store = key.map(|key| Store::new(key, host, run.info.clone(), cancel.clone()));
        let (past, catch_up, is_stored_as_paused) = Default::default();
        let this = Rc::new(Self { resumption, store, past, catch_up, is_stored_as_paused, cancel, clock });
        run.journal.source.get_or_init(|| Rc::<Self>::downgrade(&this));
        this
    }

    pub(super) fn masked(&self) -> Vec<(Text, u32)> {
        self.past.borrow().masked.clone()
    }

    pub(super) fn key(&self) -> Option<&Text> {
        self.store.as_ref().map(|store| &store.key)
    }

    pub fn mute_sink(&self, sink: Rc<dyn Sink>) -> Rc<dyn Sink> {
        Rc::new(Muted(self.catch_up.clone(), sink))
    }

    pub fn mute_observer(&self, observer: Rc<dyn Observer>) -> Rc<dyn Observer> {
        Rc::new(Muted(self.catch_up.clone(), observer))
    }

    pub async fn execute(&self, runner: &Runner, run: &Run, execution: &Rc<Execution<Env>>) -> Result<Value> {
        let outcome = self.load_and_run(runner, run, execution).await;
        if let Some(store) = &self.store {
            store.release().await;
        }
        outcome
    }

    async fn load_and_run(&self, runner: &Runner, run: &Run, execution: &Rc<Execution<Env>>) -> Result<Value> {
        let has_past = self.load(runner, run).await?;
        let env = &execution.env;
        if let Some(Resumption { input, paused_at_ms, .. }) = &self.resumption {
            let resumed =
                || PauseResume { resume_input: input.clone(), paused_duration_ms: env.ms_since(*paused_at_ms) };
            env.events.emit_outside(Origin::ROOT, resumed);
        }
        runner.announce(&env.events);
        let walk = pin!(execution.run(&runner.chart, run.input.clone()));
        let outcome = match has_past {
            true => self.catch_up.drive(&*env.host, walk, &|| drop(self.check_caught_up(false))).await,
            false => walk.await,
        };
        if let Some(output) = self.past.borrow().output.clone() {
            return Ok(output);
        }
        let record = match &outcome {
            Ok(output) => object! { "type": LineType::Finished, "at": env.now(), "output": output },
            Err(error) if error.is_pause() => paused_record(run, env.now()),
            Err(_) => return outcome,
        };
        self.check_caught_up(outcome.is_ok())?;
        if let Some(store) = self.store.as_ref().filter(|_| outcome.is_ok() || !self.is_stored_as_paused.get()) {
            self.cancel.guard(store.append(&record).as_mut()).await?;
        }
        outcome
    }

    /// Gives whether the run has a past.
    async fn load(&self, runner: &Runner, run: &Run) -> Result<bool> {
        let resumption = self.resumption.as_ref();
        let (records, what) = match (&self.store, resumption) {
            (Some(store), _) => (store.claim().await?, store.name()),
            (None, resumption) => {
                (resumption.map(|from| from.records.clone()).unwrap_or_default(), "The checkpoint".into())
            }
        };
        let fresh = || lines::header(runner, run, self.key(), (self.clock)());
        let Some(header) = records.first() else {
            let Some(store) = self.store.as_ref().filter(|_| resumption.is_none()) else {
                return Err(error!("ERR_RESUME_MISMATCH", "{what}, which the checkpoint is of, is not in this store."));
            };
            return self.cancel.guard(store.append(&fresh()).as_mut()).await.map(|()| false);
        };
        check_runner(runner, header, &what)?;
        let is_same_run = match resumption {
            Some(from) => from.header.get("runId") == header.get("runId"),
            None => fresh().get("originHash") == header.get("originHash"),
        };
        if !is_same_run {
            return Err(error!(
                "ERR_KEY_REUSED",
                "{what} was begun with another input or identity. Use a new key, or delete it."
            ));
        }
        run.info.continued_from.get_or_init(|| header.get("runId").text());
        self.is_stored_as_paused.set(records.last().and_then(|last| last.field("type")) == Some(LineType::Paused));

        let mut past = self.past.borrow_mut();
        let ill_formed = || damaged(&what, "a record lacks a field");
        records.iter().try_for_each(|record| past.add(record)).ok_or_else(ill_formed)?;
        for (pause, answer) in resumption.iter().flat_map(|from| &from.pauses) {
            let known = past.known(pause).ok_or_else(ill_formed)?;
            // A report on an interrupted call says nothing of an attempt that came after it.
            known.answer = answer.clone().filter(|_| known.starts == pause.field("starts").unwrap_or(0));
        }
        Ok(true)
    }

    /// Stops the run before it does anything new, if it no longer goes the way it went.
    fn check_caught_up(&self, has_answer: bool) -> Result<()> {
        let past = self.past.borrow();
        let refusal = match past.skipped(has_answer) {
            Some(key) => mismatch(key, "is no longer made"),
            None if past.output.is_some() => error!("ERR_RESUME_MISMATCH", "The run has finished already."),
            None => return Ok(()),
        };
        self.cancel.trip(&refusal);
        Err(refusal)
    }

    /// The store, unless the run has finished and so can have nothing to add.
    fn open_store(&self) -> Option<&Store> {
        self.store.as_ref().filter(|_| self.past.borrow().output.is_none())
    }

    fn append(
        &self,
        kind: LineType,
        key: &EffectKey,
        request: &Value,
        outcome: &Result<Value>,
    ) -> Option<Pending<'static, ()>> {
        let store = self.open_store()?;
        let record = match outcome {
            Ok(outcome) => lines::about(kind, key, request, outcome, (self.clock)()),
            Err(error) => {
                lines::about(kind, key, request, &Value::Absent, (self.clock)()).with("failure", error.message().into())
            }
        };
        if is_stored_late(&key.kind) {
            store.defer(&record);
            return None;
        }
        self.is_stored_as_paused.set(false);
        Some(store.append(&record))
    }

    /// What becomes of an effect that has no outcome yet.
    async fn go_on(&self, key: &EffectKey, effect: &Effect, known: Known) -> Result<Option<Value>> {
        self.catch_up.wait_for_end().await;
        let mut outcome = match (known.starts, &known.answer) {
            (0, answer) => answer.clone().map(Ok),
            (_, Some(report)) => reported_outcome(&key.kind, report),
            (starts, None) if effect.is_once_only => return Err(interrupted(effect, starts)),
            (_, None) => None,
        };
        let acts = outcome.is_none() && (effect.is_once_only || key.kind == "tool");
        if acts && self.past.borrow().has_masked(key, &effect.request) {
            if key.kind != "tool" {
                return Err(mismatch(key, "would get a secret, which was not kept while the run was stopped"));
            }
            outcome = Some(Ok(ToolOutput::error(MASKED_CALL.into()).into()));
        }
        let stored = match &outcome {
            Some(outcome) => self.append(LineType::Outcome, key, &effect.request, outcome),
            None if acts => self.append(LineType::Started, key, &effect.request, &Ok(Value::Absent)),
            None => None,
        };
        if let Some(stored) = stored {
            stored.await?;
        }
        outcome.transpose()
    }
}

impl Source for Continuation {
    fn has(&self, key: &EffectKey) -> bool {
        self.past.borrow().effects.get(key).is_some_and(|known| known.outcome.is_some())
    }

    fn remembers(&self, key: &EffectKey) -> bool {
        self.past.borrow().effects.contains_key(key)
    }

    fn serve(self: Rc<Self>, key: &EffectKey, effect: &Effect) -> Option<Pending<'static, Option<Value>>> {
        let (treatment, mut past) = (treatment(&key.kind), self.past.borrow_mut());
        if self.catch_up.is_under_way() {
            past.visited.insert(key.path.clone());
        }
        let known = past.effects.remove(key);
        let is_same = |known: &Known| {
            treatment == Treatment::Served
                || known.request == lines::fingerprint(&effect.request)
                || past.has_masked(key, &effect.request)
        };
        let outcome = match (treatment, &known) {
            (Treatment::Binding, Some(known)) if !is_same(known) => {
                let refusal =
                    mismatch(key, &format!("would now be another, of '{}'", effect.request.get("name").text()));
                self.cancel.trip(&refusal);
                Err(refusal)
            }
            (_, Some(known @ Known { outcome: Some(outcome), .. })) if is_same(known) => outcome.clone().map(Some),
            (Treatment::Computed | Treatment::Unstored, _) => return None,
            _ => match past.failure_around(&key.path) {
                Some(failure) => Err(failure),
                None => {
                    let (this, key, effect) = (self.clone(), key.clone(), effect.clone());
                    return Some(Box::pin(async move { this.go_on(&key, &effect, known.unwrap_or_default()).await }));
                }
            },
        };
        Some(Box::pin(ready(outcome)))
    }

    fn turn_of(self: Rc<Self>, key: &EffectKey) -> Option<Pending<'static, ()>> {
        if !self.catch_up.is_under_way() || self.has(key) || self.past.borrow().failure_around(&key.path).is_some() {
            return None;
        }
        Some(Box::pin(async move {
            self.catch_up.wait_for_end().await;
            Ok(())
        }))
    }

    fn keep(self: Rc<Self>, entry: &Entry) -> Option<Pending<'static, ()>> {
        let outcome =
            entry.outcome().filter(|outcome| outcome.is_ok() && treatment(&entry.key.kind) != Treatment::Unstored)?;
        self.append(LineType::Outcome, &entry.key, &entry.request, outcome)
    }

    fn keep_failure(&self, path: &Text, error: &Error) {
        let is_new = self.past.borrow_mut().failures.insert(path.clone(), error.clone()).is_none();
        if let Some(store) = self.open_store().filter(|_| is_new) {
            store.defer(&lines::failure(path, error, (self.clock)()));
        }
    }

    fn failure_of(&self, path: &str) -> Option<Error> {
        self.past.borrow().failures.get(path).cloned()
    }
}

fn interrupted(effect: &Effect, starts: u32) -> Error {
    let data = object! {
        "reason": "The run stopped during this call, so it may or may not have taken effect.",
        "toolName": effect.request.get("name"),
        "toolCallId": effect.call_id.as_ref().map(Text::to_name),
        "args": effect.request.get("args"),
    };
    PauseKind::Interrupted.pause(data).with_field("starts", starts.into())
}

fn mismatch(key: &EffectKey, how: &str) -> Error {
    let place = key.path.clone().non_empty().map_or(String::new(), |path| format!(" of '{path}'"));
    let what = match &*key.kind {
        "answer" | "approval" | "consent" => "tool",
        kind => kind,
    };
    error!(
        "ERR_RESUME_MISMATCH",
        "The run cannot be continued by this runner: the {what} call in iteration {}{place} {how}. \
         Its tools, guards, iteration limits and cost budget must be as they were.",
        key.iteration
    )
}
