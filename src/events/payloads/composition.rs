//! Runners that are made of other runners.

use crate::engine::{Name, Text, Value};

words! {
    CompositionKind { Sequence = "Sequence", Parallel = "Parallel", Conditional = "Conditional", Loop = "Loop" }
}

records! {
    BranchName { id: Name, name: Name }

    /// A composition began.
    CompositionEnter { kind: CompositionKind, id: Name, name: Name, child_count: usize }

    /// A composition ended.
    CompositionExit {
        kind: CompositionKind,
        id: Name,
        name: Name,
        status: &'static str => "'ok' | 'err' | 'break' | 'budget_exhausted'",
        duration_ms: f64,
    }

    /// A Parallel is about to start its branches.
    CompositionForkStart { parent_id: Name, branches: Vec<BranchName> }

    /// A branch of a Parallel settled.
    CompositionBranchComplete { parent_id: Name, branch_id: Name, status: &'static str => "'ok' | 'err'", duration_ms: f64 }

    /// A Parallel merged its branches.
    CompositionMergeEnd {
        parent_id: Name,
        strategy: &'static str => "'llm' | 'fn' | 'outcomes-fn'",
        result_summary: Value => "string",
        merged_branch_count: usize,
        total_branch_count: usize,
    }

    /// A Conditional picked a branch.
    CompositionRouteDecided { conditional_id: Name, chosen: Name, rationale: Option<Text>, evidence: Option<Value> }

    /// A Loop is about to run its body.
    CompositionIterationStart { loop_id: Name, iteration: u32 }

    /// A pass of a Loop ended.
    CompositionIterationExit {
        loop_id: Name,
        iteration: u32,
        reason: &'static str => "'body_complete' | 'budget' | 'guard_false' | 'break'",
    }
}
