//! What goes into a model request, and why.

use crate::engine::{Name, Text, Value};

words! {
    /// One of the three parts of a model request.
    ContextSlot { SystemPrompt = "system-prompt", Messages = "messages", Tools = "tools" }

    /// Where a piece of context came from.
    ContextSource {
        Rag = "rag",
        Skill = "skill",
        Memory = "memory",
        Instructions = "instructions",
        Steering = "steering",
        Fact = "fact",
        Custom = "custom",
        User = "user",
        ToolResult = "tool-result",
        Assistant = "assistant",
        Base = "base",
        Registry = "registry",
    }

    /// Who a message is from.
    Role { System = "system", User = "user", Assistant = "assistant", Tool = "tool" }
}

records! {
    /// An injection whose trigger could not be evaluated.
    #[derive(Clone)]
    SkippedInjection {
        id: Name,
        reason: &'static str => "'predicate-threw' | 'unknown-trigger-kind' | 'unknown-fact'",
        error: Option<Text>,
    }

    SlotBudget { cap: f64, used: usize, headroom_chars: f64 }

    /// Every injection's trigger was evaluated for this iteration.
    ContextEvaluated {
        iteration: u32,
        active_count: usize,
        skipped_count: usize,
        evaluated_total: usize,
        active_ids: Value => "ReadonlyArray<string>",
        skipped_details: Vec<SkippedInjection>,
        trigger_kind_counts: Value => "Readonly<Record<string, number>>",
        skill_catalog: Value => "ReadonlyArray<{ id: string, description: string }>",
    }

    /// A piece of context is in the next request. Fires for every piece on every iteration.
    ContextInjected {
        slot: ContextSlot,
        source: ContextSource,
        source_id: Option<Name>,
        content_summary: Value => "string",
        content_hash: Value => "string",
        raw_content: Option<Text>,
        reason: Value => "string",
        as_role: Option<Role>,
        as_recency: Option<&'static str> => optional "'latest' | 'earlier'",
        position: Option<usize>,
        retrieval_score: Option<f64>,
        rank_position: Option<u32>,
        threshold: Option<f64>,
    }

    /// A window strategy removed a message.
    ContextEvicted {
        slot: ContextSlot,
        content_hash: Value => "string",
        reason: &'static str => "'budget' | 'stale' | 'low_score' | 'policy' | 'user_revoked'",
        survival_ms: f64,
    }

    /// A slot is complete for this iteration.
    ContextSlotComposed {
        slot: ContextSlot,
        iteration: u32,
        budget: SlotBudget,
        source_breakdown: Value => "Partial<Record<ContextSource, { chars: number, count: number }>>",
        ordering_strategy: Option<&'static str>,
        dropped_count: usize,
        dropped_summaries: Vec<Text>,
    }

    /// A slot is over its budget.
    ContextBudgetPressure {
        slot: ContextSlot,
        cap: f64,
        projected: f64,
        overflow_by: f64,
        unit: &'static str => "'chars' | 'tokens'",
        plan_action: &'static str => "'none' | 'evict' | 'summarize' | 'abort'",
    }

    /// A skill became active.
    SkillActivated {
        skill_id: Name,
        reason: &'static str => "'autoActivate' | 'read_skill_result' | 'manual'",
        injected_tools: Option<Vec<Name>>,
        injected_system_prompt_chars: Option<usize>,
    }

    /// A skill stopped being active, which at the latest is when the run ends.
    SkillDeactivated { skill_id: Name, reason: &'static str }
}
