//! The `BoundaryEvents` row: the run's nesting and its calls, each placed in the root commit log.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::keys::{MESSAGE_PIECES, SYSTEM_PIECES, TOOL_PIECES};
use crate::context::{Body, Piece, Pieces};
use crate::engine::{Commit, Derived, FromValue, Name, Notice, Stage, Text, Value, Write};
use crate::events::payloads::{ContextSlot, ContextSource, Role};
use crate::events::{Event, EventName, EventType, Origin};
use crate::record::RunView;
use crate::record::log::{Mark, What};

macro_rules! entries {
    ($($(#[$meta:meta])* $name:ident = $types:literal { $($fields:tt)* })*) => {
        records! {$(
            $(#[$meta])*
            $name {
                kind as "type": &'static str => $types,
                runtime_stage_id: Name,
                /// Starts with `__root__`.
                subflow_path: Value => "ReadonlyArray<string>",
                depth: usize,
                ts: f64,
                /// The length of the root commit log at that moment.
                commit_idx_before: u32,
                commit_idx_after: u32,
                $($fields)*
            }
        )*}
    };
}

macro_rules! entry {
    ($name:ident, $kind:expr, $at:expr, $($fields:tt)*) => {
        Value::from($name {
            kind: $kind,
            runtime_stage_id: $at.id.clone(),
            subflow_path: $at.path.clone(),
            depth: $at.path.items().len() - 1,
            ts: $at.mark.at_ms,
            commit_idx_before: $at.mark.root_commits,
            commit_idx_after: $at.mark.root_commits,
            $($fields)*
        })
    };
}

entries! {
    RunBoundary = "'run.entry' | 'run.exit'" { is_root: bool, payload: Option<Value> }
    SubflowBoundary = "'subflow.entry' | 'subflow.exit'" {
        subflow_id: Name,
        local_subflow_id: Name,
        subflow_name: Name,
        description: Option<Name>,
        /// The kind of runner, if the subflow is one.
        primitive_kind: Option<Name>,
        slot_kind: Option<ContextSlot>,
        is_agent_internal: bool,
        payload: Option<Value>,
    }
    CompositionBoundary = "'composition.start' | 'composition.end'" {
        composition_kind as "kind": Value => "CompositionKind",
        composition_id: Value => "string",
        name: Value => "string",
        status: Option<Value> => optional "string",
        duration_ms: Option<f64>,
    }
    ForkBoundary = "'fork.branch'" { parent_subflow_id: Name, child_name: Name }
    DecisionBoundary = "'decision.branch'" { decider: Name, chosen: Name, is_agent_internal: bool }
    LoopBoundary = "'loop.iteration'" { target: Name, iteration: usize }
    LlmStartBoundary = "'llm.start'" {
        provider: Value => "string",
        model: Value => "string",
        system_prompt_chars: Value => "number",
        messages_count: Value => "number",
        tools_count: Value => "number",
        actor_arrow: &'static str => "'user→llm' | 'tool→llm'",
    }
    LlmEndBoundary = "'llm.end'" {
        content: Option<Value> => optional "string",
        tool_call_count: Value => "number",
        usage: Value => "Usage",
        stop_reason: Value => "string",
        actor_arrow: &'static str => "'llm→tool' | 'llm→user'",
    }
    ToolStartBoundary = "'tool.start'" { tool_call_id: Value => "string", tool_name: Value => "string", args: Option<Value> }
    ToolEndBoundary = "'tool.end'" {
        tool_call_id: Value => "string",
        result: Option<Value>,
        duration_ms: Value => "number",
        error: Option<Value> => optional "boolean",
    }
    /// A piece entered a slot. It is not listed again while it stays.
    ContextBoundary = "'context.injected'" {
        slot: ContextSlot,
        source: ContextSource,
        source_id: Option<Name>,
        as_role: Option<Role>,
        content_summary: Option<Value> => optional "string",
        reason: Value => "string",
    }
}

/// The writes of a commit that composed a slot.
pub fn slot_writes(commit: &Commit) -> impl Iterator<Item = &Write> {
    let is_slot = |write: &&Write| [SYSTEM_PIECES.name, MESSAGE_PIECES.name, TOOL_PIECES.name].contains(&&*write.key);
    commit.writes.iter().filter(is_slot)
}

/// The kind of runner that a mount holds, which its first node's description starts with.
pub(super) fn primitive_kind(mount: &Stage) -> Option<Name> {
    let (kind, _) = mount.mounted.as_ref()?.description.as_ref()?.split_once(':')?;
    (!mount.is_inline && !kind.contains(' ')).then(|| Name(Text::copy(kind)))
}

pub(super) fn path_from_root(subflows: Vec<Value>) -> Value {
    Value::Array(std::iter::once("__root__".into()).chain(subflows).collect())
}

pub(super) fn path_into(mount: &Stage) -> Value {
    let mut subflows = mount.subflow_path();
    subflows.push(mount.node.id.to_name().into());
    path_from_root(subflows)
}

pub(super) fn boundaries(view: RunView, is_lean: bool) -> Value {
    let produce = move |take: &mut dyn FnMut(Value)| {
        let (after_tools, paths) = Default::default();
        let mut row = Boundaries { take, is_lean, after_tools, root_path: path_from_root(Vec::new()), paths };
        for mark in view.marks().iter() {
            match &mark.what {
                What::Notice(notice) => row.notice(notice, mark),
                What::Event(event) => row.event(event, mark),
            }
        }
    };
    Derived::Produced(Box::new(produce)).into()
}

struct At<'a> {
    id: Name,
    path: Value,
    mark: &'a Mark,
}

struct Boundaries<'a> {
    take: &'a mut dyn FnMut(Value),
    is_lean: bool,
    /// The model-call stages, by path, whose last reply asked for tools.
    after_tools: FxHashSet<Text>,
    root_path: Value,
    /// The path into each subflow of the outermost chart, by the address of its node. A loop enters them again and again.
    paths: RefCell<FxHashMap<usize, Value>>,
}

impl Boundaries<'_> {
    fn path_into(&self, mount: &Stage) -> Value {
        if mount.mount.is_some() {
            return path_into(mount);
        }
        self.paths.borrow_mut().entry(Rc::as_ptr(&mount.node).addr()).or_insert_with(|| path_into(mount)).clone()
    }

    #[inline(never)]
    fn at<'a>(&self, origin: &Origin, mark: &'a Mark) -> At<'a> {
        let mount = if let Origin::Stage(stage) = origin { stage.mount.as_deref() } else { None };
        At {
            id: origin.runtime_id(),
            path: mount.map_or_else(|| self.root_path.clone(), |mount| self.path_into(mount)),
            mark,
        }
    }

    fn at_stage<'a>(&self, stage: &Rc<Stage>, mark: &'a Mark) -> At<'a> {
        self.at(&Origin::Stage(stage.clone()), mark)
    }

    fn content(&self, value: &Value) -> Option<Value> {
        (!self.is_lean).then(|| value.clone())
    }

    fn notice(&mut self, notice: &Notice, mark: &Mark) {
        let root = || self.at(&Origin::ROOT, mark);
        let entry = match notice {
            Notice::RunStart { input } => {
                entry!(RunBoundary, "run.entry", root(), is_root: true, payload: self.content(input))
            }
            Notice::RunEnd { outcome } => {
                let payload = outcome.clone().unwrap_or_else(|error| match error.is_pause() {
                    true => object! { "paused": true },
                    false => object! { "error": error.message() },
                });
                entry!(RunBoundary, "run.exit", root(), is_root: true, payload: self.content(&payload))
            }
            Notice::SubflowEntry { mount, input } => self.subflow("subflow.entry", mount, input, mark),
            Notice::SubflowExit { mount, output } => self.subflow("subflow.exit", mount, output, mark),
            Notice::Decision { stage, chosen } => {
                let (at, decider, chosen) =
                    (self.at_stage(stage, mark), stage.node.name.to_name(), chosen.name.to_name());
                entry!(DecisionBoundary, "decision.branch", at, decider, chosen, is_agent_internal: stage.node.id.starts_with("sf-"))
            }
            Notice::Loop { stage, target, pass } => {
                let at = self.at_stage(stage, mark);
                entry!(LoopBoundary, "loop.iteration", at, target: target.name.to_name(), iteration: *pass)
            }
            Notice::Fork { stage, branches } => {
                let at = self.at_stage(stage, mark);
                let entries = branches.iter().map(|branch| {
                    entry!(ForkBoundary, "fork.branch", at, parent_subflow_id: stage.node.id.to_name(), child_name: branch.name.to_name())
                });
                return entries.for_each(&mut self.take);
            }
            Notice::Commit(commit) => {
                let at = self.at_stage(&commit.stage, mark);
                return slot_writes(commit).for_each(|write| self.entered(write, &at));
            }
            Notice::StageStart(_) | Notice::Read { .. } | Notice::Finish(_) => return,
        };
        (self.take)(entry);
    }

    fn subflow(&self, kind: &'static str, mount: &Stage, payload: &Value, mark: &Mark) -> Value {
        let at = At { id: mount.runtime_id().to_name(), path: self.path_into(mount), mark };
        let slot_kind = mount.node.id.strip_prefix("sf-").and_then(ContextSlot::from_word);
        entry!(SubflowBoundary, kind, at,
            subflow_id: Name(if mount.mount.is_some() { Text::copy(mount.path()) } else { mount.node.id.clone() }),
            local_subflow_id: mount.node.id.to_name(),
            subflow_name: mount.node.name.to_name(),
            description: mount.mounted.as_ref().and_then(|first| first.description.clone()).map(Name),
            primitive_kind: primitive_kind(mount),
            slot_kind,
            is_agent_internal: mount.is_inline && slot_kind.is_none() && mount.node.id != "sf-llm-call",
            payload: self.content(payload),
        )
    }

    fn entered(&mut self, write: &Write, at: &At<'_>) {
        let [now, before] = [&write.value, &write.previous].map(|list| Pieces::from_value(list).unwrap_or_default());
        let has_only_grown = now.prefix(before.len()).is(&before);
        let stayed: FxHashSet<u64> =
            before.iter().take_while(|_| !has_only_grown).map(|piece| piece.fingerprint()).collect();
        let is_new = |piece: &Rc<Piece>| has_only_grown || !stayed.contains(&piece.fingerprint());
        for piece in now.iter_from(if has_only_grown { before.len() } else { 0 }).filter(is_new) {
            let entry = entry!(ContextBoundary, "context.injected", at,
                slot: piece.slot(),
                source: piece.source,
                source_id: piece.source_id.clone().map(Name),
                as_role: if let Body::Message { message, .. } = &piece.body { Some(message.role) } else { None },
                content_summary: self.content(&Derived::Summary(piece.text.clone()).into()),
                reason: piece.reason.clone(),
            );
            (self.take)(entry);
        }
    }

    fn event(&mut self, event: &Event, mark: &Mark) {
        let EventName::Known(kind) = event.name else { return };
        let at = self.at(&event.when.origin, mark);
        let field = |key| event.payload.get(key).clone();
        let stage_path = at.id.0.rsplit_once('#').map_or("", |(path, _)| path);
        let entry = match kind {
            EventType::CompositionEnter | EventType::CompositionExit => entry!(
                CompositionBoundary,
                if kind == EventType::CompositionEnter { "composition.start" } else { "composition.end" },
                at,
                composition_kind: field("kind"),
                composition_id: field("id"),
                name: field("name"),
                status: field("status").if_some(),
                duration_ms: field("durationMs").as_number(),
            ),
            EventType::StreamLlmStart => entry!(LlmStartBoundary, "llm.start", at,
                provider: field("provider"),
                model: field("model"),
                system_prompt_chars: field("systemPromptChars"),
                messages_count: field("messagesCount"),
                tools_count: field("toolsCount"),
                actor_arrow: if self.after_tools.remove(stage_path) { "tool→llm" } else { "user→llm" },
            ),
            EventType::StreamLlmEnd => {
                let has_calls = field("toolCallCount").as_count() > Some(0);
                self.after_tools.extend(has_calls.then(|| Text::copy(stage_path)));
                entry!(LlmEndBoundary, "llm.end", at,
                    content: self.content(&field("content")),
                    tool_call_count: field("toolCallCount"),
                    usage: field("usage"),
                    stop_reason: field("stopReason"),
                    actor_arrow: if has_calls { "llm→tool" } else { "llm→user" },
                )
            }
            EventType::StreamToolStart => entry!(ToolStartBoundary, "tool.start", at,
                tool_call_id: field("toolCallId"),
                tool_name: field("toolName"),
                args: self.content(&field("args")),
            ),
            EventType::StreamToolEnd => entry!(ToolEndBoundary, "tool.end", at,
                tool_call_id: field("toolCallId"),
                result: self.content(&field("result")),
                duration_ms: field("durationMs"),
                error: field("error").if_some(),
            ),
            _ => return,
        };
        (self.take)(entry);
    }
}
