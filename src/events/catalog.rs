//! Every event type, paired with the struct of its payload.

use super::payloads::*;
use crate::engine::Value;

pub trait Payload: Into<Value> {
    const TYPE: EventType;
}

macro_rules! catalog {
    ($($payload:ident = $name:literal,)*) => {
        words! { EventType { $($payload = $name),* } }

        $(impl Payload for $payload {
            const TYPE: EventType = EventType::$payload;
        })*

        /// Visits each payload type, in the order of [`EventType::ALL`].
        #[cfg(feature = "typescript")]
        pub fn visit_payloads(visitor: &mut impl ts_rs::TypeVisitor) {
            $(visitor.visit::<$payload>();)*
        }
    };
}

catalog! {
    CompositionEnter = "agentfootprint.composition.enter",
    CompositionExit = "agentfootprint.composition.exit",
    CompositionForkStart = "agentfootprint.composition.fork_start",
    CompositionBranchComplete = "agentfootprint.composition.branch_complete",
    CompositionMergeEnd = "agentfootprint.composition.merge_end",
    CompositionRouteDecided = "agentfootprint.composition.route_decided",
    CompositionIterationStart = "agentfootprint.composition.iteration_start",
    CompositionIterationExit = "agentfootprint.composition.iteration_exit",
    AgentRunConfigured = "agentfootprint.agent.run_configured",
    AgentTurnStart = "agentfootprint.agent.turn_start",
    AgentTurnEnd = "agentfootprint.agent.turn_end",
    AgentIterationStart = "agentfootprint.agent.iteration_start",
    AgentIterationEnd = "agentfootprint.agent.iteration_end",
    AgentRouteDecided = "agentfootprint.agent.route_decided",
    AgentHandoff = "agentfootprint.agent.handoff",
    AgentBudgetExhausted = "agentfootprint.agent.budget_exhausted",
    AgentOutputSchemaRetry = "agentfootprint.agent.output_schema_retry",
    AgentOutputContractUnmet = "agentfootprint.agent.output_contract_unmet",
    AgentThinkingParseFailed = "agentfootprint.agent.thinking_parse_failed",
    StreamLlmStart = "agentfootprint.stream.llm_start",
    StreamLlmEnd = "agentfootprint.stream.llm_end",
    StreamToken = "agentfootprint.stream.token",
    StreamThinkingDelta = "agentfootprint.stream.thinking_delta",
    StreamThinkingEnd = "agentfootprint.stream.thinking_end",
    StreamToolStart = "agentfootprint.stream.tool_start",
    StreamToolProgress = "agentfootprint.stream.tool_progress",
    StreamToolEnd = "agentfootprint.stream.tool_end",
    ContextEvaluated = "agentfootprint.context.evaluated",
    ContextInjected = "agentfootprint.context.injected",
    ContextEvicted = "agentfootprint.context.evicted",
    ContextSlotComposed = "agentfootprint.context.slot_composed",
    ContextBudgetPressure = "agentfootprint.context.budget_pressure",
    MemoryStrategyApplied = "agentfootprint.memory.strategy_applied",
    MemoryRetrieved = "agentfootprint.memory.retrieved",
    MemoryAttached = "agentfootprint.memory.attached",
    MemoryDetached = "agentfootprint.memory.detached",
    MemoryWritten = "agentfootprint.memory.written",
    EmbeddingGenerated = "agentfootprint.embedding.generated",
    ToolsOffered = "agentfootprint.tools.offered",
    ToolsActivated = "agentfootprint.tools.activated",
    ToolsDeactivated = "agentfootprint.tools.deactivated",
    ToolsDiscoveryStarted = "agentfootprint.tools.discovery_started",
    ToolsDiscoveryCompleted = "agentfootprint.tools.discovery_completed",
    ToolsDiscoveryFailed = "agentfootprint.tools.discovery_failed",
    ToolsShadowed = "agentfootprint.tools.shadowed",
    ToolsRepeatedCall = "agentfootprint.tools.repeated_call",
    ToolsResultRefused = "agentfootprint.tools.result_refused",
    SkillActivated = "agentfootprint.skill.activated",
    SkillDeactivated = "agentfootprint.skill.deactivated",
    ValidationArgsInvalid = "agentfootprint.validation.args_invalid",
    PermissionCheck = "agentfootprint.permission.check",
    PermissionHalt = "agentfootprint.permission.halt",
    PermissionGateOpened = "agentfootprint.permission.gate_opened",
    PermissionGateClosed = "agentfootprint.permission.gate_closed",
    MiddlewareDecision = "agentfootprint.middleware.decision",
    CheckinRequest = "agentfootprint.checkin.request",
    CheckinDecision = "agentfootprint.checkin.decision",
    CredentialRequested = "agentfootprint.credential.requested",
    CredentialAcquired = "agentfootprint.credential.acquired",
    CredentialAuthorizationRequired = "agentfootprint.credential.authorization_required",
    CredentialFailed = "agentfootprint.credential.failed",
    RiskFlagged = "agentfootprint.risk.flagged",
    CostTick = "agentfootprint.cost.tick",
    CostLimitHit = "agentfootprint.cost.limit_hit",
    EvalScore = "agentfootprint.eval.score",
    EvalThresholdCrossed = "agentfootprint.eval.threshold_crossed",
    FallbackTriggered = "agentfootprint.fallback.triggered",
    ErrorRetried = "agentfootprint.error.retried",
    ErrorRecovered = "agentfootprint.error.recovered",
    ErrorCircuitChanged = "agentfootprint.error.circuit_changed",
    ErrorFatal = "agentfootprint.error.fatal",
    ResilienceOutputFallbackTriggered = "agentfootprint.resilience.output_fallback_triggered",
    ResilienceOutputCannedUsed = "agentfootprint.resilience.output_canned_used",
    PauseRequest = "agentfootprint.pause.request",
    PauseResume = "agentfootprint.pause.resume",
}
