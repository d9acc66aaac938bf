// Generated from the Rust types. Rewrite it with `npm run generate`.

import type * as payloads from './types.js';

/** The payload of each of the library's events, by type. */
export interface EventPayloads {
  /** A composition began. */
  'agentfootprint.composition.enter': payloads.CompositionEnter;
  /** A composition ended. */
  'agentfootprint.composition.exit': payloads.CompositionExit;
  /** A Parallel is about to start its branches. */
  'agentfootprint.composition.fork_start': payloads.CompositionForkStart;
  /** A branch of a Parallel settled. */
  'agentfootprint.composition.branch_complete': payloads.CompositionBranchComplete;
  /** A Parallel merged its branches. */
  'agentfootprint.composition.merge_end': payloads.CompositionMergeEnd;
  /** A Conditional picked a branch. */
  'agentfootprint.composition.route_decided': payloads.CompositionRouteDecided;
  /** A Loop is about to run its body. */
  'agentfootprint.composition.iteration_start': payloads.CompositionIterationStart;
  /** A pass of a Loop ended. */
  'agentfootprint.composition.iteration_exit': payloads.CompositionIterationExit;
  /** An agent is about to run with this configuration. */
  'agentfootprint.agent.run_configured': payloads.AgentRunConfigured;
  /** An agent took the user's message. */
  'agentfootprint.agent.turn_start': payloads.AgentTurnStart;
  /** An agent has its final answer. */
  'agentfootprint.agent.turn_end': payloads.AgentTurnEnd;
  /** The context is composed and the model is about to be called. */
  'agentfootprint.agent.iteration_start': payloads.AgentIterationStart;
  /** A model call and its tool calls are done. */
  'agentfootprint.agent.iteration_end': payloads.AgentIterationEnd;
  /** The agent chose what follows the model's reply. */
  'agentfootprint.agent.route_decided': payloads.AgentRouteDecided;
  /** One agent of a swarm passed the work to another. */
  'agentfootprint.agent.handoff': payloads.AgentHandoff;
  /** A limit stopped tool calls that the model had asked for. */
  'agentfootprint.agent.budget_exhausted': payloads.AgentBudgetExhausted;
  /** The answer failed the output schema, and the model is asked again. */
  'agentfootprint.agent.output_schema_retry': payloads.AgentOutputSchemaRetry;
  /** The final answer fails the output schema. */
  'agentfootprint.agent.output_contract_unmet': payloads.AgentOutputContractUnmet;
  /** The thinking handler threw. The run goes on without the reasoning. */
  'agentfootprint.agent.thinking_parse_failed': payloads.AgentThinkingParseFailed;
  /** A request is about to go to the provider. */
  'agentfootprint.stream.llm_start': payloads.StreamLlmStart;
  /** The provider's reply is complete. */
  'agentfootprint.stream.llm_end': payloads.StreamLlmEnd;
  /** A piece of the reply's text arrived. */
  'agentfootprint.stream.token': payloads.StreamToken;
  /** A piece of the model's reasoning arrived. */
  'agentfootprint.stream.thinking_delta': payloads.StreamThinkingDelta;
  /** The reply held reasoning. */
  'agentfootprint.stream.thinking_end': payloads.StreamThinkingEnd;
  /** The model asked for a tool. This comes before any check, so the tool may not run. */
  'agentfootprint.stream.tool_start': payloads.StreamToolStart;
  /** A tool called `ctx.progress`. */
  'agentfootprint.stream.tool_progress': payloads.StreamToolProgress;
  /** A tool call has its result. */
  'agentfootprint.stream.tool_end': payloads.StreamToolEnd;
  /** Every injection's trigger was evaluated for this iteration. */
  'agentfootprint.context.evaluated': payloads.ContextEvaluated;
  /** A piece of context is in the next request. Fires for every piece on every iteration. */
  'agentfootprint.context.injected': payloads.ContextInjected;
  /** A window strategy removed a message. */
  'agentfootprint.context.evicted': payloads.ContextEvicted;
  /** A slot is complete for this iteration. */
  'agentfootprint.context.slot_composed': payloads.ContextSlotComposed;
  /** A slot is over its budget. */
  'agentfootprint.context.budget_pressure': payloads.ContextBudgetPressure;
  /** A memory strategy chose or distilled entries. */
  'agentfootprint.memory.strategy_applied': payloads.MemoryStrategyApplied;
  /** A store was searched. */
  'agentfootprint.memory.retrieved': payloads.MemoryRetrieved;
  /** An entry was recalled. */
  'agentfootprint.memory.attached': payloads.MemoryAttached;
  /** An entry was left out. */
  'agentfootprint.memory.detached': payloads.MemoryDetached;
  /** An entry was stored. */
  'agentfootprint.memory.written': payloads.MemoryWritten;
  /** Text was embedded. */
  'agentfootprint.embedding.generated': payloads.EmbeddingGenerated;
  /** The tools of this iteration's request, and those that were held back. */
  'agentfootprint.tools.offered': payloads.ToolsOffered;
  /** A tool joined the list after the first iteration. */
  'agentfootprint.tools.activated': payloads.ToolsActivated;
  /** A tool left the list. */
  'agentfootprint.tools.deactivated': payloads.ToolsDeactivated;
  /** The tool provider is asked for its list. */
  'agentfootprint.tools.discovery_started': payloads.ToolsDiscoveryStarted;
  /** The tool provider gave its list. */
  'agentfootprint.tools.discovery_completed': payloads.ToolsDiscoveryCompleted;
  /** The tool provider threw, which fails the run. */
  'agentfootprint.tools.discovery_failed': payloads.ToolsDiscoveryFailed;
  /** Two tools share a name. The first is both offered and run. */
  'agentfootprint.tools.shadowed': payloads.ToolsShadowed;
  /** The model repeated a call, and was told so. */
  'agentfootprint.tools.repeated_call': payloads.ToolsRepeatedCall;
  /** A result was over the tool's `resultCeiling`. */
  'agentfootprint.tools.result_refused': payloads.ToolsResultRefused;
  /** A skill became active. */
  'agentfootprint.skill.activated': payloads.SkillActivated;
  /** A skill stopped being active, which at the latest is when the run ends. */
  'agentfootprint.skill.deactivated': payloads.SkillDeactivated;
  /** A call's arguments failed the tool's schema. */
  'agentfootprint.validation.args_invalid': payloads.ValidationArgsInvalid;
  /** A permission checker answered. */
  'agentfootprint.permission.check': payloads.PermissionCheck;
  /** A permission checker stopped the run. */
  'agentfootprint.permission.halt': payloads.PermissionHalt;
  /** Yours to emit: someone opened a gate. */
  'agentfootprint.permission.gate_opened': payloads.PermissionGateOpened;
  /** Yours to emit: a gate closed. */
  'agentfootprint.permission.gate_closed': payloads.PermissionGateClosed;
  /** A middleware hook ran. The values it saw are never included. */
  'agentfootprint.middleware.decision': payloads.MiddlewareDecision;
  /** A tool needs a person's consent. */
  'agentfootprint.checkin.request': payloads.CheckinRequest;
  /** A person gave or refused consent. */
  'agentfootprint.checkin.decision': payloads.CheckinDecision;
  /** A credential is about to be fetched. */
  'agentfootprint.credential.requested': payloads.CredentialRequested;
  /** A credential was issued. The secret is never included. */
  'agentfootprint.credential.acquired': payloads.CredentialAcquired;
  /** A credential needs the user's authorization. */
  'agentfootprint.credential.authorization_required': payloads.CredentialAuthorizationRequired;
  /** The credential provider threw. */
  'agentfootprint.credential.failed': payloads.CredentialFailed;
  /** Yours to emit: a guardrail saw a risk. */
  'agentfootprint.risk.flagged': payloads.RiskFlagged;
  /** A model call was priced. */
  'agentfootprint.cost.tick': payloads.CostTick;
  /** A limit on cost or iterations was reached. */
  'agentfootprint.cost.limit_hit': payloads.CostLimitHit;
  /** Yours to emit: an evaluator scored something. */
  'agentfootprint.eval.score': payloads.EvalScore;
  /** Yours to emit: a score crossed its threshold. */
  'agentfootprint.eval.threshold_crossed': payloads.EvalThresholdCrossed;
  /** A fallback took over. */
  'agentfootprint.fallback.triggered': payloads.FallbackTriggered;
  /** A failed request is about to be sent again. */
  'agentfootprint.error.retried': payloads.ErrorRetried;
  /** A request succeeded after it had failed. */
  'agentfootprint.error.recovered': payloads.ErrorRecovered;
  /** A circuit breaker changed state. */
  'agentfootprint.error.circuit_changed': payloads.ErrorCircuitChanged;
  /** The run failed. This is its last event. */
  'agentfootprint.error.fatal': payloads.ErrorFatal;
  /** The answer failed the output schema, and the fallback is about to run. */
  'agentfootprint.resilience.output_fallback_triggered': payloads.ResilienceOutputFallbackTriggered;
  /** The output fallback failed too, so the canned value is used. */
  'agentfootprint.resilience.output_canned_used': payloads.ResilienceOutputCannedUsed;
  /** The run is about to pause. */
  'agentfootprint.pause.request': payloads.PauseRequest;
  /** A paused run goes on. */
  'agentfootprint.pause.resume': payloads.PauseResume;
}

/** The type of each event, as in `EVENT_NAMES.stream.llmStart`. */
export const EVENT_NAMES = {
  agent: {
    runConfigured: 'agentfootprint.agent.run_configured',
    turnStart: 'agentfootprint.agent.turn_start',
    turnEnd: 'agentfootprint.agent.turn_end',
    iterationStart: 'agentfootprint.agent.iteration_start',
    iterationEnd: 'agentfootprint.agent.iteration_end',
    routeDecided: 'agentfootprint.agent.route_decided',
    handoff: 'agentfootprint.agent.handoff',
    budgetExhausted: 'agentfootprint.agent.budget_exhausted',
    outputSchemaRetry: 'agentfootprint.agent.output_schema_retry',
    outputContractUnmet: 'agentfootprint.agent.output_contract_unmet',
    thinkingParseFailed: 'agentfootprint.agent.thinking_parse_failed',
  },
  checkin: {
    request: 'agentfootprint.checkin.request',
    decision: 'agentfootprint.checkin.decision',
  },
  composition: {
    enter: 'agentfootprint.composition.enter',
    exit: 'agentfootprint.composition.exit',
    forkStart: 'agentfootprint.composition.fork_start',
    branchComplete: 'agentfootprint.composition.branch_complete',
    mergeEnd: 'agentfootprint.composition.merge_end',
    routeDecided: 'agentfootprint.composition.route_decided',
    iterationStart: 'agentfootprint.composition.iteration_start',
    iterationExit: 'agentfootprint.composition.iteration_exit',
  },
  context: {
    evaluated: 'agentfootprint.context.evaluated',
    injected: 'agentfootprint.context.injected',
    evicted: 'agentfootprint.context.evicted',
    slotComposed: 'agentfootprint.context.slot_composed',
    budgetPressure: 'agentfootprint.context.budget_pressure',
  },
  cost: {
    tick: 'agentfootprint.cost.tick',
    limitHit: 'agentfootprint.cost.limit_hit',
  },
  credential: {
    requested: 'agentfootprint.credential.requested',
    acquired: 'agentfootprint.credential.acquired',
    authorizationRequired: 'agentfootprint.credential.authorization_required',
    failed: 'agentfootprint.credential.failed',
  },
  embedding: {
    generated: 'agentfootprint.embedding.generated',
  },
  error: {
    retried: 'agentfootprint.error.retried',
    recovered: 'agentfootprint.error.recovered',
    circuitChanged: 'agentfootprint.error.circuit_changed',
    fatal: 'agentfootprint.error.fatal',
  },
  eval: {
    score: 'agentfootprint.eval.score',
    thresholdCrossed: 'agentfootprint.eval.threshold_crossed',
  },
  fallback: {
    triggered: 'agentfootprint.fallback.triggered',
  },
  memory: {
    strategyApplied: 'agentfootprint.memory.strategy_applied',
    retrieved: 'agentfootprint.memory.retrieved',
    attached: 'agentfootprint.memory.attached',
    detached: 'agentfootprint.memory.detached',
    written: 'agentfootprint.memory.written',
  },
  middleware: {
    decision: 'agentfootprint.middleware.decision',
  },
  pause: {
    request: 'agentfootprint.pause.request',
    resume: 'agentfootprint.pause.resume',
  },
  permission: {
    check: 'agentfootprint.permission.check',
    halt: 'agentfootprint.permission.halt',
    gateOpened: 'agentfootprint.permission.gate_opened',
    gateClosed: 'agentfootprint.permission.gate_closed',
  },
  resilience: {
    outputFallbackTriggered: 'agentfootprint.resilience.output_fallback_triggered',
    outputCannedUsed: 'agentfootprint.resilience.output_canned_used',
  },
  risk: {
    flagged: 'agentfootprint.risk.flagged',
  },
  skill: {
    activated: 'agentfootprint.skill.activated',
    deactivated: 'agentfootprint.skill.deactivated',
  },
  stream: {
    llmStart: 'agentfootprint.stream.llm_start',
    llmEnd: 'agentfootprint.stream.llm_end',
    token: 'agentfootprint.stream.token',
    thinkingDelta: 'agentfootprint.stream.thinking_delta',
    thinkingEnd: 'agentfootprint.stream.thinking_end',
    toolStart: 'agentfootprint.stream.tool_start',
    toolProgress: 'agentfootprint.stream.tool_progress',
    toolEnd: 'agentfootprint.stream.tool_end',
  },
  tools: {
    offered: 'agentfootprint.tools.offered',
    activated: 'agentfootprint.tools.activated',
    deactivated: 'agentfootprint.tools.deactivated',
    discoveryStarted: 'agentfootprint.tools.discovery_started',
    discoveryCompleted: 'agentfootprint.tools.discovery_completed',
    discoveryFailed: 'agentfootprint.tools.discovery_failed',
    shadowed: 'agentfootprint.tools.shadowed',
    repeatedCall: 'agentfootprint.tools.repeated_call',
    resultRefused: 'agentfootprint.tools.result_refused',
  },
  validation: {
    argsInvalid: 'agentfootprint.validation.args_invalid',
  },
} as const;
