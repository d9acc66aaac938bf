//! Recalling: load from the store, summarize what is due, choose, and put into words.

mod choose;
pub(super) mod load;
mod past_run;
mod report;
mod show;
mod summary;

use super::Memory;
use crate::adapters::RunScope;
use crate::engine::{Result, Text, Value};

/// What one memory brings to one model call.
pub struct Recollection {
    /// A heading and then the entries, or nothing.
    pub shown: Vec<Block>,
    pub left_out: Vec<Block>,
    /// For a search: the payload of `memory.retrieved`.
    pub evidence: Value,
}

/// An entry as the model reads it.
pub struct Block {
    /// `memory:<memory id>#<entry id>`. The heading has only the first part.
    pub id: Text,
    pub text: Text,
    /// Why it is recalled, or why it is left out.
    pub reason: Text,
    pub ranking: Option<Ranking>,
}

#[derive(Clone, Copy)]
pub struct Ranking {
    pub score: f64,
    /// From 1.
    pub rank: u32,
    pub threshold: Option<f64>,
}

impl Memory {
    pub async fn recall(&self, scope: &RunScope, iteration: u32, question: &Text) -> Result<Recollection> {
        let mut loaded = self.load(scope, iteration, question).await?;
        self.report_embedding(scope, "query", &loaded.embedded);
        self.summarize(scope, iteration, &mut loaded).await?;
        let candidates = choose::choose(&self.definition, &loaded);
        let evidence = report::report(&self.definition, scope, question, &loaded, &candidates);
        let (shown, left_out) = show::blocks(&self.definition, &candidates);
        Ok(Recollection { shown, left_out, evidence })
    }
}
