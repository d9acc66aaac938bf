//! Recall, retrieval and embedding.

use crate::engine::{Name, Text, Value};

records! {
    /// An entry that a search found.
    #[derive(Clone)]
    RetrievalCandidate {
        id: Name,
        score: f64,
        rank: u32,
        admitted: bool,
        reason: Option<&'static str> => optional "'below-threshold' | 'over-max-entries' | 'over-char-budget' | 'over-budget'",
    }

    /// A memory strategy chose or distilled entries.
    MemoryStrategyApplied {
        strategy_id: Name,
        strategy_kind: &'static str => "'sliding-window' | 'summarizing' | 'semantic' | 'fact-extraction' | 'hybrid'",
        reason: Text,
        input_memory_count: usize,
        output_memory_count: usize,
        dropped_ids: Vec<Name>,
        added_ids: Vec<Name>,
        score_evidence: Option<Value>,
    }

    /// A store was searched.
    #[derive(Clone)]
    MemoryRetrieved {
        strategy: Name,
        query_hash: Value => "string",
        k: u32,
        threshold: Option<f64>,
        max_chars: Option<usize>,
        chars_used: Option<usize>,
        embedder_id: Option<Name>,
        dimensions: Option<usize>,
        considered_count: usize,
        admitted_count: usize,
        rejected_count: usize,
        candidates: Option<Vec<RetrievalCandidate>>,
        candidates_complete: bool,
        corpus_empty: bool,
        namespace: Text,
    }

    /// An entry was recalled.
    MemoryAttached {
        memory_id: Name,
        content_summary: Value => "string",
        source: &'static str => "'store' | 'auto-extract' | 'manual'",
        score: Option<f64>,
        rank: Option<u32>,
    }

    /// An entry was left out.
    MemoryDetached { memory_id: Name, reason: &'static str => "'stale' | 'budget' | 'score_low' | 'policy'" }

    /// An entry was stored.
    MemoryWritten {
        memory_id: Name,
        content_summary: Value => "string",
        source: &'static str => "'auto' | 'manual'",
        actor: Option<Text>,
    }

    /// Text was embedded.
    EmbeddingGenerated {
        model: Name,
        provider: Name,
        input_kind: &'static str => "'query' | 'document'",
        dimension: usize,
        count: usize,
        duration_ms: f64,
        tokens_spent: Option<f64>,
    }
}
