//! A memory as the host describes it, and what its type and strategy come to.

use super::EntryKind;
use crate::adapters::MemoryIdentity;
use crate::adapters::model::AsideDefinition;
use crate::engine::{HostSlot, Text, Value};

/// How many entries are recalled if the strategy names no number.
const RECENT_ENTRIES: usize = 20;
const RECENT_FACTS: usize = 100;
const RECENT_IN_A_HYBRID: usize = 200;

words! {
    /// What a memory writes: messages, facts, one-line beats, or whole runs.
    MemoryType { Episodic = "episodic", Semantic = "semantic", Narrative = "narrative", Causal = "causal" }

    /// When a memory is read: once in a run, or before each model call.
    MemoryTiming { TurnStart = "turn-start", EveryIteration = "every-iteration" }

    /// How much of a past run a causal memory shows.
    SnapshotProjection { Decisions = "decisions", Commits = "commits", Narrative = "narrative", Full = "full" }
}

definitions! {
    #[cfg_attr(feature = "typescript", ts(rename = "MemoryDescription"))]
    MemoryDefinition {
        id: Text,
        description: Option<Text>,
        memory_type: MemoryType,
        is_rag: bool,
        strategy: StrategyDefinition,
        timing: MemoryTiming,
        projection: SnapshotProjection,
        is_read_only: bool,
        corpus: Option<CorpusDefinition>,
        /// Calls a method of the store: `{method, args}`.
        store: HostSlot,
        /// The same for all memories on one store.
        store_number: u32,
        /// Masks every text in a value.
        redact: Option<HostSlot>,
    }

    /// A hybrid has several of these parts, and any other strategy has one.
    StrategyDefinition {
        kind: Text,
        window: Option<usize>,
        budget: BudgetDefinition,
        summarize: Option<SummarizeDefinition>,
        top_k: Option<TopKDefinition>,
        extract: Option<ExtractDefinition>,
        decay: Option<DecayDefinition>,
    }

    BudgetDefinition { reserve_tokens: Option<f64>, minimum_tokens: Option<f64>, max_entries: Option<usize> }

    SummarizeDefinition { recent: usize, size: usize, llm: Option<AsideDefinition>, system_prompt: Option<Text> }

    TopKDefinition {
        k: usize,
        threshold: Option<f64>,
        /// How many more are asked for, to report what was nearly recalled.
        reject_window: usize,
        max_chars: Option<usize>,
        /// Absent if the store ranks by text.
        embedder: Option<EmbedderDefinition>,
    }

    EmbedderDefinition {
        /// Gives the vectors of `{texts}`.
        slot: HostSlot,
        id: Option<Text>,
        /// The user named the id, and so means to pass over the vectors of other embedders.
        is_id_chosen: bool,
    }

    /// Without a model, it goes by patterns.
    ExtractDefinition { llm: Option<AsideDefinition>, min_confidence: Option<f64>, max_per_turn: Option<usize> }

    DecayDefinition { half_life_ms: f64, min_score: f64 }
}

choices! {
    CorpusDefinition {
        Fixed(MemoryIdentity),
        /// A function of the run's identity.
        Chosen(HostSlot),
    }
}

impl MemoryDefinition {
    /// The kinds of entry that are recalled for being recent.
    pub(super) fn listed_kinds(&self) -> &'static [EntryKind] {
        let StrategyDefinition { window, summarize, extract, top_k, .. } = &self.strategy;
        match self.memory_type {
            _ if top_k.is_some() && window.is_none() && summarize.is_none() && extract.is_none() => &[],
            MemoryType::Episodic => &[EntryKind::Message],
            MemoryType::Causal => &[EntryKind::Run],
            _ if self.strategy.kind == "hybrid" => &[EntryKind::Fact, EntryKind::Beat],
            MemoryType::Semantic => &[EntryKind::Fact],
            MemoryType::Narrative => &[EntryKind::Beat],
        }
    }

    /// The kind of entry that is written with a vector.
    pub(super) fn embedded_kind(&self) -> Option<EntryKind> {
        self.strategy.top_k.as_ref().map(|_| match self.memory_type {
            MemoryType::Episodic | MemoryType::Semantic => EntryKind::Message,
            MemoryType::Narrative => EntryKind::Beat,
            MemoryType::Causal => EntryKind::Run,
        })
    }

    /// The kinds of entry that are recalled for being like the question. `None` stands for all.
    pub(super) fn searched_kinds(&self) -> Option<Vec<EntryKind>> {
        let documents = (self.memory_type == MemoryType::Semantic).then_some(EntryKind::Document);
        (!self.is_rag).then(|| self.embedded_kind().into_iter().chain(documents).collect())
    }

    pub fn writes(&self, kind: EntryKind) -> bool {
        !self.is_read_only && (self.listed_kinds().contains(&kind) || self.embedded_kind() == Some(kind))
    }

    /// How many of the latest entries of a listed kind are recalled, apart from those that await a summary.
    pub(super) fn window_of(&self, kind: EntryKind) -> usize {
        let strategy = &self.strategy;
        let usual = match kind {
            EntryKind::Fact | EntryKind::Beat if strategy.kind == "hybrid" => RECENT_IN_A_HYBRID,
            EntryKind::Fact => RECENT_FACTS,
            _ => RECENT_ENTRIES,
        };
        let unnamed =
            if strategy.summarize.is_some() { 0 } else { usual.max(strategy.budget.max_entries.unwrap_or(0)) };
        strategy.window.unwrap_or(unnamed)
    }

    pub(super) fn embedder(&self) -> Option<&EmbedderDefinition> {
        self.strategy.top_k.as_ref()?.embedder.as_ref()
    }

    /// Its row in `agent.run_configured`.
    pub fn configuration(&self) -> Value {
        object! {
            "id": self.id.to_name(),
            "type": self.memory_type,
            "strategy": self.strategy.kind.to_name(),
            "retrieval": self.strategy.top_k.as_ref().map(|_| "topK"),
            "embedderId": self.embedder().and_then(|embedder| embedder.id.as_ref()).map(Text::to_name),
            "flavor": self.is_rag.then_some("rag"),
        }
    }
}
