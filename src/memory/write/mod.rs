//! Writing a finished turn to a memory.

mod drafts;
mod extraction;
mod patterns;
mod queue;
mod storing;

use super::Memory;
use super::entry::{Entry, text_of};
use crate::adapters::{Report, RunScope};
use crate::engine::{Derived, Result, Text, Value};
use crate::events::payloads::MemoryWritten;

/// A question that got its final answer.
pub struct FinishedTurn {
    /// How many user messages its conversation has.
    pub number: u32,
    pub question: Text,
    pub answer: Text,
    /// For a causal memory.
    pub trail: Option<RunTrail>,
}

records! {
    /// How a run came to its answer.
    RunTrail { iterations: u32, decisions: Vec<Value>, tool_calls: Vec<Value>, duration_ms: f64, token_usage: Value }
}

impl Memory {
    pub async fn remember(&self, scope: &RunScope, turn: FinishedTurn) -> Result<()> {
        let FinishedTurn { number, question, answer, trail } = turn;
        // Before anything else, so that no extractor or embedder is sent what must not be kept.
        let said = Value::from(trail).with("query", question.into()).with("finalContent", answer.into());
        let said = self.redacted(scope.env(), said).await?;
        let drafts = self.draft(scope, &said).await?;
        if drafts.is_empty() {
            return Ok(());
        }
        let effect = self.effect("memoryWrite", 0, 0, Value::Absent);
        let writer = [scope.env().events.run.first_id(), "/", &scope.key_of(&effect).path].concat();
        let writer = Text::copy(writer.trim_end_matches('/'));
        let stored: Value = scope.effect(effect, self.store_turn(scope, &drafts, number, &writer)).await?;
        self.note_turn(scope, &stored);
        self.report_embedding(scope, "document", stored.get("embedded"));
        for (id, draft) in stored.get("ids").items().iter().zip(&drafts) {
            self.report_written(scope, &id.text(), text_of(draft.kind, &draft.value));
        }
        Ok(())
    }

    /// `at` is the iteration, and which of its summaries this is.
    pub(super) async fn store_summary(&self, scope: &RunScope, at: (u32, u32), summary: &Entry) -> Result<()> {
        let put = async {
            let store = self.open(scope.env()).await?;
            let source = object! { "turn": summary.turn, "identity": store.who.clone() };
            let entry = storing::new_entry(&summary.id, &summary.value, summary.updated_at, source);
            store.call("put", vec![entry.with("metadata", summary.metadata.clone())]).await?;
            Ok(object! { "ids": vec![summary.id.to_name()] })
        };
        let stored: Value = scope.effect(self.effect("memoryWrite", at.0, at.1, Value::Absent), put).await?;
        if stored.is_some() {
            self.report_written(scope, &summary.id, text_of(summary.kind(), &summary.value));
        }
        Ok(())
    }

    fn report_written(&self, scope: &RunScope, id: &Text, text: Text) {
        let content_summary = Derived::Summary(text).into();
        scope.emit(|| MemoryWritten { memory_id: id.to_name(), content_summary, source: "auto", actor: None });
    }
}
