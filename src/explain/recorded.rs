//! A recording's journal, read back.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::adapters::Tool;
use crate::adapters::model::{Message, Reply, Request};
use crate::context::{Body, Piece, Pieces, Prompt};
use crate::engine::{EffectKey, Error, FromValue, Result, Text, Value};
use crate::events::payloads::{ContextSlot, Role};

/// Far above any real run, and low enough that a forged journal cannot exhaust memory.
const MAX_LISTED_PIECES: usize = 50_000_000;
/// A real list has each piece once. By repeating one, a small journal could stand for a request that no memory holds.
const MAX_REPEATED_BYTES: u64 = 16 << 20;

pub struct Recorded {
    pub message: Text,
    /// `None` if the run was still going when it was saved.
    pub outcome: Option<Result<Value>>,
    pub entries: Vec<RecordedEntry>,
    /// In chart order. Users count them from 1.
    pub calls: Vec<RecordedCall>,
    pub places: FxHashMap<EffectKey, usize>,
    /// The stage that wrote each message, by the address of its piece.
    writers: FxHashMap<usize, Text>,
}

pub struct RecordedEntry {
    pub key: EffectKey,
    pub request: Value,
    pub outcome: Option<Result<Value>>,
    /// How many model calls there are up to and including this entry.
    pub calls_so_far: usize,
    pub failure_rank: usize,
}

pub struct RecordedCall {
    pub number: usize,
    pub key: EffectKey,
    pub stage: Text,
    pub settings: Value,
    pub prompt: Prompt,
    pub reply: Option<Reply>,
}

impl Recorded {
    /// Reads the data of the `Journal` row.
    pub fn read(journal: &Value) -> Result<Rc<Self>> {
        Self::read_valid(journal)
            .map(Rc::new)
            .ok_or_else(|| error!("ERR_RECORDING_DAMAGED", "The recording is damaged: its journal is not well formed."))
    }

    fn read_valid(journal: &Value) -> Option<Self> {
        let mut recorded = Self {
            message: journal.get("input").field("message")?,
            outcome: outcome_of(journal, "output"),
            entries: Vec::new(),
            calls: Vec::new(),
            places: FxHashMap::default(),
            writers: FxHashMap::default(),
        };
        let mut pieces = Vec::new();
        for stored in journal.get("pieces").items() {
            let piece = Rc::new(read_piece(stored)?);
            recorded.writers.insert(Rc::as_ptr(&piece).addr(), stored.get("runtimeStageId").text());
            pieces.push(piece);
        }
        let mut lists = Lists { most_bytes: bytes_of(pieces.iter().cloned()) + MAX_REPEATED_BYTES, pieces, listed: 0 };
        let mut previous = FxHashMap::<Text, (Prompt, ListBytes)>::default();
        for entry in journal.get("entries").items() {
            let (path, iteration, kind, position) =
                (entry.field("path")?, entry.field("iteration")?, entry.field("kind")?, entry.field("position")?);
            let (key, request, outcome) = (
                EffectKey { path, iteration, kind, position },
                entry.get("request").clone(),
                outcome_of(entry, "outcome"),
            );
            if key.kind == "model" {
                let (prompt, bytes) = previous.entry(key.path.clone()).or_default();
                lists.advance(prompt, bytes, &request)?;
                recorded.calls.push(RecordedCall {
                    number: recorded.calls.len() + 1,
                    key: key.clone(),
                    stage: entry.get("runtimeStageId").text(),
                    settings: request.get("settings").clone(),
                    prompt: prompt.clone(),
                    reply: Reply::from_value(entry.get("outcome")),
                });
            }
            recorded.places.insert(key.clone(), recorded.entries.len());
            recorded.entries.push(RecordedEntry {
                key,
                request,
                outcome,
                calls_so_far: recorded.calls.len(),
                failure_rank: entry.field("failureRank").unwrap_or(0),
            });
        }
        Some(recorded)
    }

    /// The call with this number, or the last.
    pub fn call(&self, number: Option<usize>) -> Result<&RecordedCall> {
        let (count, number) = (self.calls.len(), number.unwrap_or(self.calls.len()));
        let call = number.checked_sub(1).and_then(|at| self.calls.get(at));
        call.ok_or_else(|| {
            error!(
                "ERR_INVALID_ARGUMENT",
                "There is no model call {number}: the recording has {count}, counted from 1."
            )
        })
    }

    pub fn entry(&self, key: &EffectKey) -> Option<(usize, &RecordedEntry)> {
        self.places.get(key).and_then(|place| Some((*place, self.entries.get(*place)?)))
    }

    /// The stage that put `piece` into the request of `call`.
    pub fn stage_of(&self, piece: &Rc<Piece>, call: &RecordedCall) -> Text {
        let stage = match piece.slot() {
            ContextSlot::SystemPrompt => call.prompt.system_by.text(),
            ContextSlot::Tools => call.prompt.tools_by.text(),
            ContextSlot::Messages => self.writers.get(&Rc::as_ptr(piece).addr()).cloned().unwrap_or_default(),
        };
        stage.non_empty().unwrap_or_else(|| call.stage.clone())
    }
}

impl RecordedCall {
    pub fn pieces(&self) -> Vec<Rc<Piece>> {
        let Prompt { system, messages, tools, .. } = &self.prompt;
        [system, messages, tools].into_iter().flat_map(Pieces::iter).collect()
    }

    /// An injection that is inactive now may have its message in the conversation, or its tool offered by another.
    pub fn left_out(&self) -> Vec<Rc<Piece>> {
        let Prompt { messages, tools, inactive, withheld, evicted, .. } = &self.prompt;
        let identity = |piece: &Piece| (piece.source_id.clone(), piece.text.clone());
        let sent: FxHashSet<_> = messages.iter().map(|sent| identity(&sent)).collect();
        let offered: FxHashSet<_> = tools.iter().filter_map(|piece| Some(piece.as_tool()?.name().clone())).collect();
        let is_in = |piece: &Rc<Piece>| match &piece.body {
            Body::Prompt => false,
            Body::Message { .. } => sent.contains(&identity(piece)),
            Body::Tool { tool, .. } => offered.contains(tool.name()),
        };
        inactive.iter().chain(withheld.iter()).filter(|piece| !is_in(piece)).chain(evicted.iter()).collect()
    }

    /// The request that `prompt` makes with this call's settings.
    pub fn request(&self, prompt: &Prompt) -> Request {
        Request {
            model: self.settings.get("model").text(),
            temperature: self.settings.get("temperature").as_number(),
            max_tokens: self.settings.get("maxTokens").as_count(),
            thinking_budget: self.settings.get("thinking").get("budget").as_number(),
            forced_tool: self.settings.get("forcedTool").as_text().cloned(),
            output_schema: self.settings.get("outputSchema").as_text().cloned(),
            ..prompt.to_context()
        }
    }
}

/// Whether this is a message of the user's own, and not one that an injection added.
pub fn is_question(piece: &Piece) -> bool {
    piece.source_id.is_none() && piece.as_message().is_some_and(|message| message.role == Role::User)
}

fn outcome_of(holder: &Value, key: &str) -> Option<Result<Value>> {
    let failure = holder.get("failure");
    if failure.is_some() {
        return Some(Err(Error::new(failure.get("code").text(), failure.get("message").text())
            .with_fields(failure.get("fields").clone())));
    }
    (!holder.get(key).is_absent()).then(|| Ok(holder.get(key).clone()))
}

fn read_piece(stored: &Value) -> Option<Piece> {
    let body = match stored.field("slot")? {
        ContextSlot::SystemPrompt => Body::Prompt,
        ContextSlot::Messages => Body::Message {
            message: Rc::new(Message::from_value(stored.get("message"))?),
            position: stored.field("position")?,
        },
        ContextSlot::Tools => Body::Tool { tool: Tool::from_schema(stored.get("tool")), is_from_provider: false },
    };
    let mut piece = Piece::new(
        stored.field("source")?,
        stored.field("sourceId")?,
        stored.field("text")?,
        stored.get("reason").clone(),
        body,
    );
    piece.trigger = ["always", "rule", "on-tool-return", "llm-activated"]
        .into_iter()
        .find(|kind| stored.get("trigger").as_str() == Some(kind));
    piece.is_evicted = stored.get("evicted").is_true();
    Some(piece)
}

/// The size of each list of a prompt.
type ListBytes = [u64; 6];

fn bytes_of(pieces: impl Iterator<Item = Rc<Piece>>) -> u64 {
    let size = |piece: Rc<Piece>| {
        let body = match &piece.body {
            Body::Prompt => 0,
            Body::Message { message, .. } => {
                message.content.len() + message.tool_calls.iter().map(|call| 1 + call.args_json.len()).sum::<usize>()
            }
            Body::Tool { tool, .. } => tool.definition.input_schema.len(),
        };
        (1 + piece.text.len() + body) as u64
    };
    pieces.map(size).sum()
}

struct Lists {
    pieces: Vec<Rc<Piece>>,
    /// The most that one list may hold.
    most_bytes: u64,
    listed: usize,
}

impl Lists {
    /// Applies a request's list changes to the prompt of the previous call.
    fn advance(&mut self, prompt: &mut Prompt, sizes: &mut ListBytes, request: &Value) -> Option<()> {
        let Prompt { system, messages, tools, inactive, withheld, evicted, system_by, tools_by } = prompt;
        for (by, list) in [(system_by, "system"), (tools_by, "tools")] {
            *by = request.get(list).get("by").if_some().unwrap_or(by.clone());
        }
        let lists = [
            (system, "system"),
            (messages, "messages"),
            (tools, "tools"),
            (inactive, "inactive"),
            (withheld, "withheld"),
            (evicted, "evicted"),
        ];
        for ((list, key), bytes) in lists.into_iter().zip(sizes) {
            let change = request.get(key);
            if !change.is_some() {
                continue;
            }
            let (keep, tail): (usize, Option<usize>) = (change.field("keep")?, change.field("tail")?);
            let tail_start = list.len().checked_sub(tail.unwrap_or(0)).filter(|start| keep <= *start)?;
            self.listed += if keep < list.len() { list.len() } else { 0 };
            (self.listed <= MAX_LISTED_PIECES).then_some(())?;
            *bytes -= bytes_of(list.prefix(tail_start).iter_from(keep));
            let mut changed = list.prefix(keep);
            for place in change.get("add").items() {
                let piece = self.pieces.get(usize::from_value(place)?)?;
                *bytes += bytes_of([piece.clone()].into_iter());
                (*bytes <= self.most_bytes).then(|| changed.push(piece.clone()))?;
            }
            list.iter_from(tail_start).for_each(|piece| changed.push(piece));
            *list = changed;
        }
        Some(())
    }
}
