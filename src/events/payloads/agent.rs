//! The course of an agent's turn, and what it costs.

use crate::engine::{Name, Text, Value};

words! {
    /// Whether the system prompt and the tools are composed on every iteration or only on the first.
    ReactMode { Dynamic = "dynamic", Classic = "classic", DynamicGrouped = "dynamic-grouped" }
    Route { ToolCalls = "tool-calls", Final = "final", OutputRetry = "output-retry", WrapUp = "wrap-up" }
    StopLimit { MaxIterations = "max-iterations", CostBudget = "cost-budget" }
}

records! {
    ModelChoice { provider: Name, model: Name }

    /// Why a run ended while the model still wanted tools.
    StoppedEarly {
        reason: StopLimit,
        iteration: u32,
        pending_tool_calls: usize,
        answer_was_empty: bool,
        /// The model was asked for a closing answer.
        wrapped_up: Option<bool>,
    }

    /// An agent is about to run with this configuration.
    AgentRunConfigured {
        agent_id: Name,
        llm: ModelChoice,
        react_mode: ReactMode,
        memories: Value => "Array<{ id: string, type: string, strategy?: string, retrieval?: string, embedderId?: string, flavor?: string }>",
        window: Option<Name>,
    }

    /// An agent took the user's message.
    AgentTurnStart { turn_index: u32, user_prompt: Text }

    /// An agent has its final answer.
    AgentTurnEnd {
        turn_index: u32,
        final_content: Text,
        total_input_tokens: f64,
        total_output_tokens: f64,
        iteration_count: u32,
        duration_ms: f64,
        stopped_early: Option<Value> => optional "StoppedEarly",
        /// The agent failed inside another runner, whose run may go on. It has no answer.
        failed: Option<bool>,
    }

    /// The context is composed and the model is about to be called.
    AgentIterationStart { turn_index: u32, iter_index: u32 }

    /// A model call and its tool calls are done.
    AgentIterationEnd {
        turn_index: u32,
        iter_index: u32,
        tool_call_count: usize,
        /// The conversation so far. Absent on the last iteration and in recordings.
        history: Option<Value> => optional "ReadonlyArray<LLMMessage>",
    }

    /// The agent chose what follows the model's reply.
    AgentRouteDecided { turn_index: u32, iter_index: u32, chosen: Route, rationale: Option<&'static str> }

    /// One agent of a swarm passed the work to another.
    AgentHandoff {
        from_agent_id: Name,
        to_agent_id: Name,
        reason: Option<Text>,
        via_protocol: Option<&'static str> => optional "'native' | 'mcp' | 'http'",
    }

    /// A limit stopped tool calls that the model had asked for.
    AgentBudgetExhausted {
        reason: StopLimit,
        iteration: u32,
        limit: Option<f64>,
        pending_tool_calls: usize,
        action: &'static str => "'wrapped-up' | 'cut-short'",
    }

    /// The answer failed the output schema, and the model is asked again.
    AgentOutputSchemaRetry {
        attempt: u32,
        retries_remaining: u32,
        iteration: u32,
        stage: &'static str => "'json-parse' | 'schema-validate'",
        error: Text,
        path: Option<Text>,
        corrective_message_hash: Value => "string",
    }

    /// The final answer fails the output schema.
    AgentOutputContractUnmet {
        stage: &'static str => "'json-parse' | 'schema-validate'",
        error: Text,
        path: Option<Text>,
        attempts: u32,
        retries_spent: u32,
        fallback_configured: bool,
        iteration: u32,
        broken_by: Option<Name>,
    }

    /// The thinking handler threw. The run goes on without the reasoning.
    AgentThinkingParseFailed { provider_name: Name, subflow_id: Name, error: Text, error_name: Name, iteration: u32 }

    CostTotal { tokens_input: f64, tokens_output: f64, estimated_usd: f64 }

    /// A model call was priced.
    CostTick {
        scope: &'static str => "'iteration'",
        model: Name,
        provider: Option<Name>,
        tokens_input: f64,
        tokens_output: f64,
        estimated_usd: f64,
        cumulative: CostTotal,
    }

    /// A limit on cost or iterations was reached.
    CostLimitHit {
        kind: &'static str => "'max_cost' | 'max_iterations' | 'max_tokens' | 'max_wallclock'",
        limit: f64,
        actual: f64,
        action: &'static str => "'warn' | 'abort' | 'degrade'",
    }

    /// Yours to emit: an evaluator scored something.
    EvalScore {
        metric_id: Name,
        value: f64,
        target: &'static str => "'iteration' | 'turn' | 'run' | 'toolCall'",
        target_ref: Name,
        threshold: Option<f64>,
        evaluator: Option<&'static str> => optional "'llm' | 'fn' | 'heuristic'",
        evidence: Option<Value>,
    }

    /// Yours to emit: a score crossed its threshold.
    EvalThresholdCrossed {
        metric_id: Name,
        direction: &'static str => "'above' | 'below'",
        value: f64,
        threshold: f64,
        action_taken: Option<Text>,
    }
}
