//! Calling the hooks of the user's own recorders.

use std::cell::RefCell;
use std::rc::Rc;

use crate::adapters::{Host, HostOp};
use crate::engine::{Commit, Name, Notice, Observer, Stage, Text, Value};
use crate::events::{Announcement, Event, EventName, EventType, Origin, Sink, When};

words! {
    Hook {
        RunStart = "onRunStart",
        RunEnd = "onRunEnd",
        RunFailed = "onRunFailed",
        Pause = "onPause",
        Resume = "onResume",
        StageStart = "onStageStart",
        StageEnd = "onStageEnd",
        StageExecuted = "onStageExecuted",
        Read = "onRead",
        Write = "onWrite",
        Commit = "onCommit",
        Next = "onNext",
        Decision = "onDecision",
        Fork = "onFork",
        Selected = "onSelected",
        SubflowEntry = "onSubflowEntry",
        SubflowExit = "onSubflowExit",
        Loop = "onLoop",
        Break = "onBreak",
        Error = "onError",
        Emit = "onEmit",
    }
}

records! {
    /// The start, end, pause or resumption of a run, for a recorder.
    RunEvent {
        run_id: Name,
        timestamp: f64,
        /// The input, the output, the question or the answer.
        payload: Option<Value>,
        message: Option<Text>,
    }

    /// What every stage hook of a recorder is told.
    StageEvent {
        run_id: Name,
        stage_name: Name,
        stage_id: Name,
        runtime_stage_id: Name,
        subflow_path: Value => "ReadonlyArray<string>",
        timestamp: f64,
    }

    /// An event of the run, for a recorder.
    EmitEvent {
        run_id: Name,
        name: Name,
        payload: Value,
        stage_name: Name,
        runtime_stage_id: Name,
        subflow_path: Value => "ReadonlyArray<string>",
        timestamp: f64,
    }
}

pub struct Hooks {
    pub host: Rc<dyn Host>,
    pub run_id: Text,
    /// The hooks that some recorder has.
    pub wanted: Vec<Hook>,
    pub clock: fn() -> f64,
    pub last_stage: RefCell<Option<Rc<Stage>>>,
}

impl Hooks {
    fn call(&self, hook: Hook, event: &dyn Fn() -> Value) {
        if self.wanted.contains(&hook) {
            self.host.ask(HostOp::Notify, &[hook.into(), event()]);
        }
    }

    fn about_run(&self, hook: Hook, payload: Option<&Value>, message: Option<&Text>) {
        self.call(hook, &|| {
            let (payload, message) = (payload.cloned(), message.cloned());
            RunEvent { run_id: self.run_id.to_name(), timestamp: (self.clock)(), payload, message }.into()
        });
    }

    fn about(&self, hook: Hook, stage: &Stage, more: &dyn Fn() -> Value) {
        self.call(hook, &|| {
            let common = Value::from(StageEvent {
                run_id: self.run_id.to_name(),
                stage_name: stage.node.name.to_name(),
                stage_id: Name(Text::copy(stage.path())),
                runtime_stage_id: stage.runtime_id().to_name(),
                subflow_path: stage.subflow_path().into(),
                timestamp: (self.clock)(),
            });
            Value::map(common.entries().chain(more().entries()).map(|(key, value)| (key, value.clone())).collect())
        });
    }

    fn committed(&self, commit: &Commit) {
        let stage = &commit.stage;
        for write in &commit.writes {
            self.about(Hook::Write, stage, &|| object! { "key": &write.key, "value": &write.value });
        }
        let mutations =
            || Value::array(commit.writes.iter().map(|write| object! { "key": &write.key, "value": &write.value }));
        match &commit.error {
            Some(message) => self.about(Hook::Error, stage, &|| object! { "message": message }),
            None => self.about(Hook::StageEnd, stage, &Value::default),
        }
        self.about(Hook::Commit, stage, &|| object! { "mutations": mutations() });
        if commit.error.is_none() {
            self.about(Hook::StageExecuted, stage, &|| object! { "description": stage.node.description.clone() });
        }
        self.last_stage.replace(Some(stage.clone()));
    }

    fn emitted(&self, name: Text, payload: Value, when: &When) {
        self.call(Hook::Emit, &|| {
            let stage_name = match &when.origin {
                Origin::Stage(stage) => stage.node.name.to_name(),
                Origin::Outside(_) => Name::default(),
            };
            EmitEvent {
                run_id: self.run_id.to_name(),
                name: name.to_name(),
                payload: payload.clone(),
                stage_name,
                runtime_stage_id: when.origin.runtime_id(),
                subflow_path: when.origin.subflow_path().into(),
                timestamp: when.at_ms,
            }
            .into()
        });
    }
}

impl Observer for Hooks {
    fn wants_reads(&self) -> bool {
        self.wanted.contains(&Hook::Read)
    }

    fn notice(&self, notice: &Notice) {
        let subflow = |mount: &Stage, payload: &Value| {
            object! { "subflowId": Text::copy(mount.path()), "name": &mount.node.name, "payload": payload }
        };
        match notice {
            Notice::RunStart { input } => self.about_run(Hook::RunStart, Some(input), None),
            Notice::RunEnd { outcome: Ok(output) } => self.about_run(Hook::RunEnd, Some(output), None),
            // Each pause is reported with its event.
            Notice::RunEnd { outcome: Err(error) } if error.is_pause() => {}
            Notice::RunEnd { outcome: Err(error) } => self.about_run(Hook::RunFailed, None, Some(error.message())),
            Notice::StageStart(stage) => {
                let number = |stage: &Stage| stage.mount.as_ref().map(|mount| mount.number);
                if let Some(last) = self.last_stage.take().filter(|last| number(last) == number(stage)) {
                    self.about(Hook::Next, stage, &|| object! { "from": &last.node.name, "to": &stage.node.name });
                }
                self.about(Hook::StageStart, stage, &Value::default);
            }
            Notice::Read { stage, key, value } => {
                self.about(Hook::Read, stage, &|| object! { "key": key, "value": value })
            }
            Notice::Commit(commit) => self.committed(commit),
            Notice::SubflowEntry { mount, input } => self.about(Hook::SubflowEntry, mount, &|| subflow(mount, input)),
            Notice::SubflowExit { mount, output } => self.about(Hook::SubflowExit, mount, &|| subflow(mount, output)),
            Notice::Decision { stage, chosen } => {
                self.last_stage.take();
                self.about(Hook::Decision, stage, &|| object! { "decider": &stage.node.name, "chosen": &chosen.name });
            }
            Notice::Fork { stage, branches } => {
                let names = || Value::array(branches.iter().map(|branch| &branch.name));
                self.about(Hook::Selected, stage, &|| object! { "parent": &stage.node.name, "selected": names() });
                self.about(Hook::Fork, stage, &|| object! { "parent": &stage.node.name, "children": names() });
            }
            Notice::Loop { stage, target, pass } => {
                self.last_stage.take();
                self.about(Hook::Loop, stage, &|| object! { "target": &target.name, "iteration": *pass });
            }
            Notice::Finish(stage) => self.about(Hook::Break, stage, &Value::default),
        }
    }
}

impl Sink for Hooks {
    fn wants(&self, kind: EventType) -> bool {
        self.wanted.contains(&Hook::Emit) || matches!(kind, EventType::PauseRequest | EventType::PauseResume)
    }

    fn event(&self, event: &Event) {
        let payload = |key| Some(event.payload.get(key));
        match event.name {
            EventName::Known(EventType::PauseRequest) => self.about_run(Hook::Pause, payload("questionPayload"), None),
            EventName::Known(EventType::PauseResume) => self.about_run(Hook::Resume, payload("resumeInput"), None),
            _ => {}
        }
        self.emitted(event.name.text(), event.payload.clone(), &event.when);
    }

    fn announce(&self, announcement: &Announcement) {
        for payload in announcement.payloads.iter_from(0) {
            self.emitted(EventName::Known(EventType::ContextInjected).text(), payload, &announcement.when);
        }
    }
}
