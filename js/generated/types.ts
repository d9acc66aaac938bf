// Generated from the Rust types. Rewrite it with `npm run generate`.

/**
 * A limit stopped tool calls that the model had asked for.
 */
export type AgentBudgetExhausted = { reason: StopLimit, iteration: number, limit?: number, pendingToolCalls: number, action: 'wrapped-up' | 'cut-short', };

export type AgentDefinition = { id: string, model: ModelDefinition, context: ContextDefinition, reactMode: ReactMode, maxIterations?: number, wrapUpAtMaxIterations?: boolean, toolArgValidation?: ArgumentValidation, toolConcurrency?: number, maxToolResultChars?: number, repeatedCallNudge?: boolean, caches: boolean, configure?: HostSlot, 
/**
 * An `ExtrasDefinition`.
 */
extras: unknown, };

/**
 * One agent of a swarm passed the work to another.
 */
export type AgentHandoff = { fromAgentId: string, toAgentId: string, reason?: string, viaProtocol?: 'native' | 'mcp' | 'http', };

/**
 * A model call and its tool calls are done.
 */
export type AgentIterationEnd = { turnIndex: number, iterIndex: number, toolCallCount: number, 
/**
 * The conversation so far. Absent on the last iteration and in recordings.
 */
history?: ReadonlyArray<LLMMessage>, };

/**
 * The context is composed and the model is about to be called.
 */
export type AgentIterationStart = { turnIndex: number, iterIndex: number, };

/**
 * The final answer fails the output schema.
 */
export type AgentOutputContractUnmet = { stage: 'json-parse' | 'schema-validate', error: string, path?: string, attempts: number, retriesSpent: number, fallbackConfigured: boolean, iteration: number, brokenBy?: string, };

/**
 * The answer failed the output schema, and the model is asked again.
 */
export type AgentOutputSchemaRetry = { attempt: number, retriesRemaining: number, iteration: number, stage: 'json-parse' | 'schema-validate', error: string, path?: string, correctiveMessageHash: string, };

/**
 * The agent chose what follows the model's reply.
 */
export type AgentRouteDecided = { turnIndex: number, iterIndex: number, chosen: Route, rationale?: string, };

/**
 * An agent is about to run with this configuration.
 */
export type AgentRunConfigured = { agentId: string, llm: ModelChoice, reactMode: ReactMode, memories: Array<{ id: string, type: string, strategy?: string, retrieval?: string, embedderId?: string, flavor?: string }>, window?: string, };

/**
 * The thinking handler threw. The run goes on without the reasoning.
 */
export type AgentThinkingParseFailed = { providerName: string, subflowId: string, error: string, errorName: string, iteration: number, };

/**
 * An agent has its final answer.
 */
export type AgentTurnEnd = { turnIndex: number, finalContent: string, totalInputTokens: number, totalOutputTokens: number, iterationCount: number, durationMs: number, stoppedEarly?: StoppedEarly, 
/**
 * The agent failed inside another runner, whose run may go on. It has no answer.
 */
failed?: boolean, };

/**
 * An agent took the user's message.
 */
export type AgentTurnStart = { turnIndex: number, userPrompt: string, };

export type AnthropicFormat = { parallelToolCalls?: boolean, 
/**
 * Whether the version of the API has `temperature`.
 */
takesTemperature: boolean, };

/**
 * One way in which arguments fail their schema. `got` describes the value and never repeats it.
 */
export type ArgumentIssue = { path: string, expected: string, got: string, };

/**
 * What happens to a call whose arguments fail the tool's schema.
 */
export type ArgumentValidation = "enforce" | "warn" | "off";

export type AsideDefinition = { provider: ProviderDefinition, model: string, };

export type AwsCredentialsDefinition = { accessKeyId: string, secretAccessKey: string, sessionToken?: string, };

export type BackEdgeDefinition = { target: string, condition: HostSlot, maxPasses?: number, };

export type BacktrackDefinition = { provider: ProviderDefinition, model?: string, wrong: WrongDefinition, call?: number, noise?: number, maxCalls: number, narrow: boolean, follow: boolean, onProgress?: HostSlot, };

/**
 * What a probe is for: finding causes, missing pieces or sentences, or following a cause to its own.
 */
export type BacktrackPhase = "search" | "missing" | "narrow" | "follow";

/**
 * Reported after each probe.
 */
export type BacktrackProgress = { phase: BacktrackPhase, call: number, calls: number, maxCalls: number, usage: Usage, 
/**
 * The pieces or sentences that are still in question.
 */
suspects: Array<string>, };

/**
 * Why a model gave a wrong answer.
 */
export type BacktrackResult = { verdict: BacktrackVerdict, 
/**
 * The verdict in a sentence or two.
 */
summary: string, 
/**
 * The model call that was examined.
 */
call: number, 
/**
 * The minimal sets of pieces that each suffice for the wrong answer.
 */
causes: Array<Array<Piece>>, 
/**
 * Pieces that were left out, and whose return fixes the answer.
 */
missing: Array<Piece>, 
/**
 * When it is inconclusive: sets that suffice, but whose removal was not shown to fix the answer.
 */
suspects: Array<Array<Piece>>, 
/**
 * What caused the causes, nearest first.
 */
chain: Array<ChainLink>, 
/**
 * How often the wrong answer remains once the causes are taken out.
 */
residual?: Residual, 
/**
 * Pieces that redaction changed, so that the probes were not quite the real request.
 */
masked: Array<Piece>, 
/**
 * Replies whose signed reasoning stayed in every probe, and could carry a cause.
 */
carriers: Array<Piece>, 
/**
 * What was left undone, and why.
 */
notes: Array<string>, evidence: Array<Evidence>, probes: Array<Probe>, 
/**
 * How many model calls were made, and their tokens.
 */
calls: number, usage: Usage, 
/**
 * The rate of chance flips that was declared or estimated.
 */
noise: number, };

/**
 * `confirmed`: the causes or the missing pieces decide the answer. `not-reproducible`: the model does not give it
 * again. `not-context`: the model gives it from the question alone. `inconclusive`: the search could not tell.
 */
export type BacktrackVerdict = "confirmed" | "not-reproducible" | "not-context" | "inconclusive";

/**
 * Without credentials, the endpoint's key is a bearer token.
 */
export type BedrockFormat = { region: string, credentials?: AwsCredentialsDefinition, 
/**
 * A function that gives credentials, called for each request.
 */
credentialsSource?: HostSlot, };

/**
 * What happened between a boundary's entry and its exit.
 */
export type BoundaryAggregate = { runtimeStageId: string, subflowId: string, subflowPath: ReadonlyArray<string>, 
/**
 * The kind of runner, if the boundary is one.
 */
primitiveKind?: string, label: string, tokens: TokenTotals, llmCalls: number, toolCalls: number, 
/**
 * The highest iteration that a model call had.
 */
iterations: number, startedAtMs: number, 
/**
 * Absent while it is still open.
 */
endedAtMs?: number, durationMs?: number, };

export type BranchName = { id: string, name: string, };

export type BreakerDefinition = { failureThreshold?: number, cooldownMs?: number, halfOpenSuccessThreshold?: number, shouldCount?: HostSlot, onStateChange?: HostSlot, 
/**
 * A function that keeps the value it is given, and gives the one it keeps. The host holds the circuit,
 * so that all who use the provider share it.
 */
circuit: HostSlot, 
/**
 * A function that keeps the error that opened the circuit, and one that throws it again.
 */
keepFailure: HostSlot, throwFailure: HostSlot, };

export type BudgetDefinition = { reserveTokens?: number, minimumTokens?: number, maxEntries?: number, };

/**
 * Where a provider may cache the request up to.
 */
export type CacheMarker = { field: 'system' | 'tools' | 'messages', 
/**
 * The last piece of that field that may be cached.
 */
boundaryIndex: number, 
/**
 * How much of `systemPrompt` that piece and those before it make up, unless it is all.
 */
boundaryChars?: number, ttl: 'short' | 'long', reason: string, };

export type CachePolicyDefinition = "cached" | "never" | { "until": HostSlot };

/**
 * One model call of a recorded run.
 */
export type CallContext = { call: number, runtimeStageId: string, 
/**
 * In the order of the request: system prompt, messages, tools.
 */
pieces: Array<Piece>, leftOut: Array<Piece>, request: unknown, 
/**
 * Absent if the call failed or had not ended.
 */
reply?: LLMResponse, };

/**
 * A model call in brief.
 */
export type CallSummary = { call: number, 
/**
 * The steps and branches that lead to its agent. Empty at the top.
 */
path: string, iteration: number, model: string, pieces: number, reply?: LLMResponse, };

/**
 * Something that a tool or an agent may be allowed to do.
 */
export type Capability = "tool_call" | "skill_read" | "memory_read" | "memory_write" | "external_net" | "user_data";

/**
 * A piece, traced back to the earlier model call that it came from.
 */
export type ChainLink = { pieceId: string, fromCall: number, call: number, 
/**
 * What that call was examined for: writing the wrong text, or making the tool call.
 */
question: 'reply' | 'tool-call', verdict: BacktrackVerdict, causes: Array<Array<Piece>>, };

export type ChangeKind = "added" | "removed" | "changed" | "moved";

export type ChartDefinition = { id: string, name: string, stages: Array<StageDefinition>, answer: HostSlot, };

export type ChatFormat = { reasoning?: boolean, };

/**
 * When a person must consent to a call.
 */
export type CheckInDefinition = "always" | { "when": HostSlot };

export type CheckerDefinition = { "policy": PolicyDefinition } | { "hosted": HostSlot };

/**
 * A person gave or refused consent.
 */
export type CheckinDecision = { toolName: string, toolCallId: string, iteration: number, approved: boolean, by: string, note?: string, };

/**
 * A tool needs a person's consent.
 */
export type CheckinRequest = { toolName: string, toolCallId: string, iteration: number, request: unknown, };

/**
 * A runner in its parent. What `function` is for depends on the parent.
 */
export type ChildDefinition = { id: string, name: string, runner: number, function?: HostSlot, required?: boolean, };

/**
 * What one stage wrote.
 */
export type Commit = { idx: number, stage: string, stageId: string, runtimeStageId: string, trace: ReadonlyArray<{ path: string, verb: 'set' | 'merge' | 'append' | 'delete' }>, 
/**
 * The value of each `set`, and the new items of each `append`.
 */
overwrite: Readonly<Record<string, unknown>>, updates: Readonly<Record<string, unknown>>, redactedPaths: ReadonlyArray<string>, untrackedSources?: ReadonlyArray<'args' | 'env' | 'silent'>, };

export type CompositionBoundary = { type: 'composition.start' | 'composition.end', runtimeStageId: string, 
/**
 * Starts with `__root__`.
 */
subflowPath: ReadonlyArray<string>, depth: number, ts: number, 
/**
 * The length of the root commit log at that moment.
 */
commitIdxBefore: number, commitIdxAfter: number, kind: CompositionKind, compositionId: string, name: string, status?: string, durationMs?: number, };

/**
 * A branch of a Parallel settled.
 */
export type CompositionBranchComplete = { parentId: string, branchId: string, status: 'ok' | 'err', durationMs: number, };

/**
 * A composition began.
 */
export type CompositionEnter = { kind: CompositionKind, id: string, name: string, childCount: number, };

/**
 * A composition ended.
 */
export type CompositionExit = { kind: CompositionKind, id: string, name: string, status: 'ok' | 'err' | 'break' | 'budget_exhausted', durationMs: number, };

/**
 * A Parallel is about to start its branches.
 */
export type CompositionForkStart = { parentId: string, branches: Array<BranchName>, };

/**
 * A pass of a Loop ended.
 */
export type CompositionIterationExit = { loopId: string, iteration: number, reason: 'body_complete' | 'budget' | 'guard_false' | 'break', };

/**
 * A Loop is about to run its body.
 */
export type CompositionIterationStart = { loopId: string, iteration: number, };

export type CompositionKind = "Sequence" | "Parallel" | "Conditional" | "Loop";

/**
 * A Parallel merged its branches.
 */
export type CompositionMergeEnd = { parentId: string, strategy: 'llm' | 'fn' | 'outcomes-fn', resultSummary: string, mergedBranchCount: number, totalBranchCount: number, };

/**
 * A Conditional picked a branch.
 */
export type CompositionRouteDecided = { conditionalId: string, chosen: string, rationale?: string, evidence?: unknown, };

/**
 * A branch's function is its predicate. The last has none.
 */
export type ConditionalDefinition = { identity: Identity, branches: Array<ChildDefinition>, };

/**
 * A piece entered a slot. It is not listed again while it stays.
 */
export type ContextBoundary = { type: 'context.injected', runtimeStageId: string, 
/**
 * Starts with `__root__`.
 */
subflowPath: ReadonlyArray<string>, depth: number, ts: number, 
/**
 * The length of the root commit log at that moment.
 */
commitIdxBefore: number, commitIdxAfter: number, slot: ContextSlot, source: ContextSource, sourceId?: string, asRole?: Role, contentSummary?: string, reason: string, };

/**
 * The size of each slot, in characters, above which `context.budget_pressure` fires. Nothing is
 * cut, and 0 turns the check off.
 */
export type ContextBudget = { 
/**
 * 4,000 by default.
 */
systemPrompt?: number, 
/**
 * 10,000 by default.
 */
messages?: number, 
/**
 * 2,000 by default.
 */
tools?: number, };

/**
 * A slot is over its budget.
 */
export type ContextBudgetPressure = { slot: ContextSlot, cap: number, projected: number, overflowBy: number, unit: 'chars' | 'tokens', planAction: 'none' | 'evict' | 'summarize' | 'abort', };

export type ContextDefinition = { systemPrompt: string, systemCache?: CachePolicyDefinition, injections: Array<InjectionDefinition>, tools: Array<ToolDefinition>, toolProvider?: ToolProviderDefinition, budget: ContextBudget, };

/**
 * Every injection's trigger was evaluated for this iteration.
 */
export type ContextEvaluated = { iteration: number, activeCount: number, skippedCount: number, evaluatedTotal: number, activeIds: ReadonlyArray<string>, skippedDetails: Array<SkippedInjection>, triggerKindCounts: Readonly<Record<string, number>>, skillCatalog: ReadonlyArray<{ id: string, description: string }>, };

/**
 * A window strategy removed a message.
 */
export type ContextEvicted = { slot: ContextSlot, contentHash: string, reason: 'budget' | 'stale' | 'low_score' | 'policy' | 'user_revoked', survivalMs: number, };

/**
 * A piece of context is in the next request. Fires for every piece on every iteration.
 */
export type ContextInjected = { slot: ContextSlot, source: ContextSource, sourceId?: string, contentSummary: string, contentHash: string, rawContent?: string, reason: string, asRole?: Role, asRecency?: 'latest' | 'earlier', position?: number, retrievalScore?: number, rankPosition?: number, threshold?: number, };

/**
 * One of the three parts of a model request.
 */
export type ContextSlot = "system-prompt" | "messages" | "tools";

/**
 * A slot is complete for this iteration.
 */
export type ContextSlotComposed = { slot: ContextSlot, iteration: number, budget: SlotBudget, sourceBreakdown: Partial<Record<ContextSource, { chars: number, count: number }>>, orderingStrategy?: string, droppedCount: number, droppedSummaries: Array<string>, };

/**
 * Where a piece of context came from.
 */
export type ContextSource = "rag" | "skill" | "memory" | "instructions" | "steering" | "fact" | "custom" | "user" | "tool-result" | "assistant" | "base" | "registry";

export type CorpusDefinition = { "fixed": MemoryIdentity } | { "chosen": HostSlot };

/**
 * A limit on cost or iterations was reached.
 */
export type CostLimitHit = { kind: 'max_cost' | 'max_iterations' | 'max_tokens' | 'max_wallclock', limit: number, actual: number, action: 'warn' | 'abort' | 'degrade', };

/**
 * A model call was priced.
 */
export type CostTick = { scope: 'iteration', model: string, provider?: string, tokensInput: number, tokensOutput: number, estimatedUsd: number, cumulative: CostTotal, };

export type CostTotal = { tokensInput: number, tokensOutput: number, estimatedUsd: number, };

/**
 * A credential was issued. The secret is never included.
 */
export type CredentialAcquired = { service: string, kind: string, expiresAt?: number, };

/**
 * A credential needs the user's authorization.
 */
export type CredentialAuthorizationRequired = { service: string, sessionId: string, };

/**
 * The credential provider threw.
 */
export type CredentialFailed = { service: string, reason: string, tool?: string, errorClass?: string, };

export type CredentialMode = "machine" | "user";

/**
 * The credential that is fetched before a tool runs.
 */
export type CredentialNeed = { 
/**
 * The service's name.
 */
credential: string, scopes?: Array<string>, 
/**
 * Whether the tool acts for the application or for the user.
 */
mode?: CredentialMode, };

/**
 * A credential is about to be fetched.
 */
export type CredentialRequested = { service: string, mode?: CredentialMode, };

export type CredentialsDefinition = { provider: HostSlot, 
/**
 * A credential that needs the user's authorization pauses the run. Otherwise the call fails.
 */
pauses: boolean, };

export type DebateDefinition = { proposerPrompt: string, criticPrompt: string, judgePrompt: string, rounds: number, };

export type DecayDefinition = { halfLifeMs: number, minScore: number, };

export type DeciderDefinition = { choose: HostSlot, branches: Array<StageDefinition>, };

export type DecisionBoundary = { type: 'decision.branch', runtimeStageId: string, 
/**
 * Starts with `__root__`.
 */
subflowPath: ReadonlyArray<string>, depth: number, ts: number, 
/**
 * The length of the root commit log at that moment.
 */
commitIdxBefore: number, commitIdxAfter: number, decider: string, chosen: string, isAgentInternal: boolean, };

/**
 * Where a replay first parted from its recording.
 */
export type Divergence = { kind: 'context' | 'settings' | 'route' | 'output', 
/**
 * The model call at which it shows, counted from 1.
 */
call?: number, summary: string, change?: ChangeKind, piece?: Piece, 
/**
 * The text in the recording, and the text now.
 */
recorded?: string, current?: string, };

export type EmbedderDefinition = { 
/**
 * Gives the vectors of `{texts}`.
 */
slot: HostSlot, id?: string, 
/**
 * The user named the id, and so means to pass over the vectors of other embedders.
 */
isIdChosen: boolean, };

/**
 * Text was embedded.
 */
export type EmbeddingGenerated = { model: string, provider: string, inputKind: 'query' | 'document', dimension: number, count: number, durationMs: number, tokensSpent?: number, };

export type EmbeddingsRequest = { endpoint: EndpointDefinition, vendorUrl: string, model: string, dimensions?: number, texts: Array<string>, };

/**
 * An event of the run, for a recorder.
 */
export type EmitEvent = { runId: string, name: string, payload: unknown, stageName: string, runtimeStageId: string, subflowPath: ReadonlyArray<string>, timestamp: number, };

/**
 * The options that all HTTP providers share.
 */
export type EndpointDefinition = { baseUrl?: string, apiKey?: string, 
/**
 * A function that gives the key, called for each request.
 */
apiKeySource?: HostSlot, headers: Array<[string, string]>, fetch?: HostSlot, maxRetries?: number, timeoutMs?: number, };

/**
 * A circuit breaker changed state.
 */
export type ErrorCircuitChanged = { state: 'closed' | 'open' | 'half-open', reason: string, providerName: string, };

/**
 * The run failed. This is its last event.
 */
export type ErrorFatal = { error: string, stage: string, scope: 'run', };

/**
 * A request succeeded after it had failed.
 */
export type ErrorRecovered = { attempt: number, totalDurationMs: number, };

/**
 * A failed request is about to be sent again.
 */
export type ErrorRetried = { 
/**
 * The attempt that is about to start.
 */
attempt: number, maxAttempts: number, lastError: string, backoffMs: number, reason: 'http-429' | 'http-5xx' | 'http-4xx' | 'no-status', };

/**
 * Yours to emit: an evaluator scored something.
 */
export type EvalScore = { metricId: string, value: number, target: 'iteration' | 'turn' | 'run' | 'toolCall', targetRef: string, threshold?: number, evaluator?: 'llm' | 'fn' | 'heuristic', evidence?: unknown, };

/**
 * Yours to emit: a score crossed its threshold.
 */
export type EvalThresholdCrossed = { metricId: string, direction: 'above' | 'below', value: number, threshold: number, actionTaken?: string, };

/**
 * When and where an event happened.
 */
export type EventMeta = { wallClockMs: number, runOffsetMs: number, 
/**
 * `[subflow/…]stage#n`. It joins an event to the commit log and to the boundaries.
 */
runtimeStageId: string, subflowPath: ReadonlyArray<string>, compositionPath: ReadonlyArray<string>, runId: string, traceId?: string, correlationId?: string, sessionId?: string, principal?: string, tenant?: string, };

/**
 * A claim, and the probes that it rests on.
 */
export type Evidence = { phase: BacktrackPhase, call: number, 
/**
 * That the answer is wrong with these alone, or right without them. In the `missing` phase, right with them back.
 */
claim: 'suffices' | 'necessary', 
/**
 * Ids of pieces, with `#n` for a sentence.
 */
pieces: Array<string>, 
/**
 * Positions in `probes`.
 */
probes: Array<number>, };

/**
 * One executed stage. Walk the tree as node, children, next.
 */
export type ExecutionNode = { id: string, runtimeStageId?: string, name?: string, description?: string, isDecider?: boolean, isFork?: boolean, subflowId?: string, logs: Readonly<Record<string, unknown>>, errors: { stageExecutionError?: string }, metrics: Readonly<Record<string, unknown>>, evals: Readonly<Record<string, unknown>>, 
/**
 * The keys that the stage read.
 */
stageReads?: Readonly<Record<string, unknown>>, 
/**
 * Only on a `continued` node: the state at that point.
 */
stageWrites?: Readonly<Record<string, unknown>>, children?: ReadonlyArray<ExecutionNode>, next?: ExecutionNode, };

/**
 * Without a model, it goes by patterns.
 */
export type ExtractDefinition = { llm?: AsideDefinition, minConfidence?: number, maxPerTurn?: number, };

export type ExtrasDefinition = { middleware?: MiddlewareDefinition, permissions?: PermissionDefinition, credentials?: CredentialsDefinition, output?: OutputDefinition, window?: WindowDefinition, memories?: Array<MemoryDescription>, };

export type FallbackDefinition = { shouldFallback?: HostSlot, onFallback?: HostSlot, };

/**
 * A fallback took over.
 */
export type FallbackTriggered = { kind: 'provider' | 'tool' | 'skill', primary: string, fallback: string, reason: string, };

export type ForeignDefinition = { id: string, slot: HostSlot, };

export type ForkBoundary = { type: 'fork.branch', runtimeStageId: string, 
/**
 * Starts with `__root__`.
 */
subflowPath: ReadonlyArray<string>, depth: number, ts: number, 
/**
 * The length of the root commit log at that moment.
 */
commitIdxBefore: number, commitIdxAfter: number, parentSubflowId: string, childName: string, };

export type ForkDefinition = { call?: number, without: Array<string>, replace: Array<[string, string]>, hasLiveTools: boolean, };

export type Hook = "onRunStart" | "onRunEnd" | "onRunFailed" | "onPause" | "onResume" | "onStageStart" | "onStageEnd" | "onStageExecuted" | "onRead" | "onWrite" | "onCommit" | "onNext" | "onDecision" | "onFork" | "onSelected" | "onSubflowEntry" | "onSubflowExit" | "onLoop" | "onBreak" | "onError" | "onEmit";

/**
 * What the core can ask of its host.
 */
export type HostOp = "call" | "consult" | "credential" | "claimRun" | "appendToRun" | "releaseRun" | "complete" | "openStream" | "nextChunk" | "closeStream" | "execute" | "validate" | "listTools" | "describeTools" | "checkRules" | "matches" | "parseDate" | "sleep" | "yield" | "notify" | "runStage" | "runForeign";

/**
 * An opaque handle to a value that belongs to the host, such as a callback or a thrown error.
 */
export type HostSlot = number;

export type HostedDefinition = { name: string, slot: HostSlot, streams: boolean, carriesInMessages: Array<Role>, carriesForcedTool: boolean, carriesOutputSchema: boolean, };

export type Identity = { id: string, name: string, };

/**
 * The injection that put a message into the conversation.
 */
export type InjectedBy = { injectionId: string, flavor: ContextSource, reason?: string, iteration: number, };

export type InjectionDefinition = { id: string, description?: string, flavor: ContextSource, trigger: TriggerDefinition, systemPrompt: string, templated: boolean, messages: Array<MessageDefinition>, tools: Array<ToolDefinition>, surfaceMode: SurfaceMode, 
/**
 * A skill's tools are offered only while it is active.
 */
autoActivate: boolean, cache?: CachePolicyDefinition, };

/**
 * The data of the `Journal` row.
 */
export type JournalData = { runner: { kind: string, id: string }, input: { message: string, attachments?: unknown, earlier?: unknown }, identity?: MemoryIdentity, sessionId?: string, 
/**
 * Absent if the run failed or was still going.
 */
output?: unknown, failure?: { code: string, message: string, fields?: unknown }, pieces: ReadonlyArray<RecordedPiece>, 
/**
 * In chart order, whatever the timing was.
 */
entries: ReadonlyArray<JournalEntry>, };

/**
 * One thing that the run asked of the outside. The first four fields are its key.
 */
export type JournalEntry = { path: string, iteration: number, kind: string, position: number, runtimeStageId: string, 
/**
 * A model call has `settings`, and a `ListChange` for each list of pieces that changed.
 */
request?: unknown, 
/**
 * Neither this nor `failure` is there while the effect is in flight.
 */
outcome?: unknown, failure?: { code: string, message: string, fields?: unknown }, 
/**
 * For a failure: how many others came before it in time, if any did.
 */
failureRank?: number, };

/**
 * One message of a conversation.
 */
export type LLMMessage = { role: Role, content: string, toolCallId?: string, toolName?: string, toolCalls?: ReadonlyArray<ToolCall>, thinkingBlocks?: ReadonlyArray<ThinkingBlock>, 
/**
 * Images and PDFs, on a user message.
 */
attachments?: ReadonlyArray<import('../providers/attachments.js').Attachment>, 
/**
 * In the agent's history only, never in a request.
 */
injectedBy?: InjectedBy, };

/**
 * A model's complete reply.
 */
export type LLMResponse = { content: string, toolCalls: ReadonlyArray<ToolCall>, usage: Usage, 
/**
 * `stop`, `tool_use`, `max_tokens`, or the vendor's own word.
 */
stopReason: string, 
/**
 * The vendor's id for the reply.
 */
providerRef?: string, 
/**
 * Reasoning, in the form that the agent's thinking handler reads.
 */
rawThinking?: unknown, 
/**
 * `usage.input` counts the cached tokens too, so they are not to be priced twice.
 */
inputIncludesCache?: boolean, 
/**
 * The fallback that answered, by which the call is priced.
 */
answeredBy?: { provider: string, model: string }, };

/**
 * A list of pieces, as a change to that of the previous model call on the same path.
 */
export type ListChange = { 
/**
 * How many of the previous list stay at its start.
 */
keep: number, 
/**
 * What follows them, as positions in `pieces`.
 */
add: Array<number>, 
/**
 * How many of the previous list stay at its end.
 */
tail?: number, 
/**
 * The stage that composed the list.
 */
by?: string, };

export type LlmCallDefinition = { id: string, model: ModelDefinition, context: ContextDefinition, };

export type LlmEndBoundary = { type: 'llm.end', runtimeStageId: string, 
/**
 * Starts with `__root__`.
 */
subflowPath: ReadonlyArray<string>, depth: number, ts: number, 
/**
 * The length of the root commit log at that moment.
 */
commitIdxBefore: number, commitIdxAfter: number, content?: string, toolCallCount: number, usage: Usage, stopReason: string, actorArrow: 'llm→tool' | 'llm→user', };

export type LlmMergeDefinition = { model: ModelDefinition, prompt: string, };

export type LlmStartBoundary = { type: 'llm.start', runtimeStageId: string, 
/**
 * Starts with `__root__`.
 */
subflowPath: ReadonlyArray<string>, depth: number, ts: number, 
/**
 * The length of the root commit log at that moment.
 */
commitIdxBefore: number, commitIdxAfter: number, provider: string, model: string, systemPromptChars: number, messagesCount: number, toolsCount: number, actorArrow: 'user→llm' | 'tool→llm', };

export type LoopBoundary = { type: 'loop.iteration', runtimeStageId: string, 
/**
 * Starts with `__root__`.
 */
subflowPath: ReadonlyArray<string>, depth: number, ts: number, 
/**
 * The length of the root commit log at that moment.
 */
commitIdxBefore: number, commitIdxAfter: number, target: string, iteration: number, };

/**
 * The body's function is the `until` condition.
 */
export type LoopDefinition = { identity: Identity, body: ChildDefinition, times?: number, forAtMostMs?: number, };

export type MapReduceDefinition = { prompt: string, shardCount: number, split: HostSlot, reduce: MergeDefinition, };

export type McpCall = { tool: string, 
/**
 * The arguments that are repeated as headers: each is a header's name, then the path to its argument.
 */
marked: Array<Array<string>>, args: unknown, };

export type McpDefinition = { name: string, clientName: string, clientVersion: string, timeoutMs?: number, transport: McpTransportDefinition, };

export type McpHttpDefinition = { url: string, headers: Array<[string, string]>, fetch?: HostSlot, maxAttempts?: number, maxWaitMs?: number, onRetry?: HostSlot, };

/**
 * One of a server's tools.
 */
export type McpListing = { 
/**
 * The name that the model is shown.
 */
name: string, description: string, 
/**
 * JSON Schema, as JSON text.
 */
inputSchema: string, 
/**
 * The server's name for it.
 */
tool: string, marked: Array<Array<string>>, };

export type McpOperation = "connect" | "list" | { "call": McpCall } | "cancel" | "close";

export type McpStdioDefinition = { 
/**
 * A function that starts the process, in place of any earlier one.
 */
start: HostSlot, 
/**
 * A function that writes a line to it.
 */
write: HostSlot, env: Array<[string, string]>, };

export type McpTransportDefinition = { "http": McpHttpDefinition } | { "stdio": McpStdioDefinition } | { "hosted": HostSlot };

export type MemberDefinition = { provider: ProviderDefinition, model?: string, };

/**
 * An entry was recalled.
 */
export type MemoryAttached = { memoryId: string, contentSummary: string, source: 'store' | 'auto-extract' | 'manual', score?: number, rank?: number, };

export type MemoryDescription = { id: string, description?: string, memoryType: MemoryType, isRag: boolean, strategy: StrategyDefinition, timing: MemoryTiming, projection: SnapshotProjection, isReadOnly: boolean, corpus?: CorpusDefinition, 
/**
 * Calls a method of the store: `{method, args}`.
 */
store: HostSlot, 
/**
 * The same for all memories on one store.
 */
storeNumber: number, 
/**
 * Masks every text in a value.
 */
redact?: HostSlot, };

/**
 * An entry was left out.
 */
export type MemoryDetached = { memoryId: string, reason: 'stale' | 'budget' | 'score_low' | 'policy', };

/**
 * What an entry holds, which the start of its id tells.
 */
export type MemoryEntryKind = "message" | "fact" | "beat" | "run" | "summary" | "document";

/**
 * Whose conversation a run belongs to.
 */
export type MemoryIdentity = { tenant?: string, principal?: string, conversationId: string, };

/**
 * A store was searched.
 */
export type MemoryRetrieved = { strategy: string, queryHash: string, k: number, threshold?: number, maxChars?: number, charsUsed?: number, embedderId?: string, dimensions?: number, consideredCount: number, admittedCount: number, rejectedCount: number, candidates?: Array<RetrievalCandidate>, candidatesComplete: boolean, corpusEmpty: boolean, namespace: string, };

/**
 * A memory strategy chose or distilled entries.
 */
export type MemoryStrategyApplied = { strategyId: string, strategyKind: 'sliding-window' | 'summarizing' | 'semantic' | 'fact-extraction' | 'hybrid', reason: string, inputMemoryCount: number, outputMemoryCount: number, droppedIds: Array<string>, addedIds: Array<string>, scoreEvidence?: unknown, };

/**
 * When a memory is read: once in a run, or before each model call.
 */
export type MemoryTiming = "turn-start" | "every-iteration";

/**
 * What a memory writes: messages, facts, one-line beats, or whole runs.
 */
export type MemoryType = "episodic" | "semantic" | "narrative" | "causal";

/**
 * An entry was stored.
 */
export type MemoryWritten = { memoryId: string, contentSummary: string, source: 'auto' | 'manual', actor?: string, };

export type MergeDefinition = { "answers": HostSlot } | { "outcomes": HostSlot } | { "llm": LlmMergeDefinition };

export type MessageDefinition = { role: Role, content: string, };

/**
 * A middleware hook ran. The values it saw are never included.
 */
export type MiddlewareDecision = { middleware: string, moment: MiddlewareMoment, at: 'tool' | 'message', phase?: 'input' | 'output', toolName?: string, toolCallId?: string, iteration: number, outcome: MiddlewareVerdict, changed: boolean, why?: string, };

/**
 * The hooks of each moment, in the order in which they were added.
 */
export type MiddlewareDefinition = { input: Array<MiddlewareHook>, beforeTool: Array<MiddlewareHook>, afterTool: Array<MiddlewareHook>, output: Array<MiddlewareHook>, };

/**
 * One hook of one middleware.
 */
export type MiddlewareHook = { name: string, slot: HostSlot, };

export type MiddlewareMoment = "input" | "window" | "before-tool" | "after-tool" | "output";

export type MiddlewareVerdict = "allow" | "deny" | "ask";

export type MockDefinition = { name: string, 
/**
 * A provider whose `complete` gives a string or a partial response. Without one, the mock echoes.
 */
script?: HostSlot, 
/**
 * The least and the most to wait before answering.
 */
thinkingMs: [number, number], chunkDelayMs: [number, number], stopReason?: string, 
/**
 * Counts that replace the estimated ones, as JSON text.
 */
usage: string, };

export type ModelChoice = { provider: string, model: string, };

export type ModelDefinition = { provider: ProviderDefinition, model: string, temperature?: number, maxTokens?: number, recordSystemPrompt: boolean, thinkingBudget?: number, thinking: ThinkingDefinition, pricing?: PricingDefinition, };

export type MountDefinition = { runner: number, message?: HostSlot, into: string, };

/**
 * One sentence about a run.
 */
export type NarrativeEntry = { type: 'stage' | 'step' | 'condition' | 'fork' | 'subflow' | 'loop' | 'break' | 'error', text: string, depth: number, stageName: string, stageId: string, runtimeStageId: string, subflowId?: string, 
/**
 * The state key, for a `step`.
 */
key?: string, };

export type OllamaFormat = { 
/**
 * `think`, `keepAlive` and `numCtx`, as JSON text.
 */
options: string, };

export type OutputDefinition = { 
/**
 * Takes JSON text, and gives `{error, path?}` unless the user's parser accepts it.
 */
check: HostSlot, retries: number, strategy: OutputStrategy, 
/**
 * As JSON text.
 */
jsonSchema?: string, hasFallback: boolean, };

/**
 * How the model is made to answer in the schema's form.
 */
export type OutputStrategy = "instruct" | "tool-forced" | "native";

export type ParallelDefinition = { identity: Identity, branches: Array<ChildDefinition>, merge: MergeDefinition, concurrency?: number, };

export type Passage = { text: string, 
/**
 * The Markdown heading that it stands under.
 */
heading?: string, };

export type PatternDefinition = { identity: Identity, model: ModelDefinition, concurrency?: number, shape: PatternShape, };

export type PatternShape = { "selfConsistency": VoteDefinition } | { "reflection": ReflectionDefinition } | { "debate": DebateDefinition } | { "mapReduce": MapReduceDefinition } | { "tot": TreeDefinition };

/**
 * What a paused run waits for.
 */
export type PauseKind = "askHuman" | "ask" | "checkIn" | "authorization" | "interrupted";

/**
 * The run is about to pause.
 */
export type PauseRequest = { reason: string, questionPayload: unknown, };

/**
 * A paused run goes on.
 */
export type PauseResume = { resumeInput: unknown, pausedDurationMs: number, };

/**
 * A permission checker answered.
 */
export type PermissionCheck = { capability: Capability, actor: string, target?: string, result: Verdict, policyRuleId?: string, rationale?: string, reason?: string, };

/**
 * A permission checker's answer.
 */
export type PermissionDecision = { 
/**
 * `gate_open` allows. `halt` ends the run.
 */
result: Verdict, policyRuleId?: string, 
/**
 * Why. On a denial the model is told this, unless there is `tellLLM`.
 */
rationale?: string, 
/**
 * The reason of a `PolicyHaltError`.
 */
reason?: string, 
/**
 * What the model gets in place of the tool's result.
 */
tellLLM?: string, gateId?: string, };

export type PermissionDefinition = { name: string, 
/**
 * What it is asked about beside `tool_call`.
 */
governs: Array<Capability>, checker: CheckerDefinition, };

/**
 * Yours to emit: a gate closed.
 */
export type PermissionGateClosed = { gateId: string, reason: string, };

/**
 * Yours to emit: someone opened a gate.
 */
export type PermissionGateOpened = { gateId: string, openedBy: string, expiresAt?: number, };

/**
 * A permission checker stopped the run.
 */
export type PermissionHalt = { target: string, reason: string, tellLLM?: string, iteration: number, sequenceLength: number, checkerId?: string, };

/**
 * A piece of a model's context.
 */
export type Piece = { 
/**
 * `base`, `<source>:<injection id>`, `memory:<memory id>#<entry id>`, `message:<position>` or `tool:<name>`.
 */
id: string, slot: ContextSlot, source: ContextSource, 
/**
 * The injection's id, the tool's name, or the id of the call that a result answers.
 */
sourceId?: string, text: string, 
/**
 * Why it was let in, or why it was left out.
 */
reason: string, trigger?: 'always' | 'rule' | 'on-tool-return' | 'llm-activated', role?: Role, 
/**
 * For a tool result: the tool that gave it.
 */
toolName?: string, 
/**
 * The stage that put it there. For a piece that was left out, the model call's.
 */
runtimeStageId: string, 
/**
 * Redaction changed it, so it is not quite what the model saw.
 */
masked?: boolean, 
/**
 * From `backtrack`: the sentences of it that matter.
 */
sentences?: Array<Sentence>, };

/**
 * What one role may use. A list that is absent restricts nothing.
 */
export type PolicyDefinition = { role: string, tools: Array<string>, capabilities?: Array<string>, skills?: Array<string>, };

export type PricingDefinition = { 
/**
 * Gives the price of one token for each of `{model, kinds}`.
 */
prices: HostSlot, budgetUsd?: number, halts: boolean, };

/**
 * One time that the model was asked.
 */
export type Probe = { phase: BacktrackPhase, call: number, 
/**
 * Of the pieces or sentences under test, those that were in the request.
 */
with: Array<string>, outcome: ProbeOutcome, 
/**
 * The start of the reply, or of the error.
 */
text: string, };

/**
 * Only `wrong` and `right` are evidence.
 */
export type ProbeOutcome = "wrong" | "right" | "error" | "cut-off" | "tool-call";

export type ProviderDefinition = { "hosted": HostedDefinition } | { "mock": MockDefinition } | { "remote": RemoteDefinition } | { "resilient": ResilientDefinition };

/**
 * Whether the system prompt and the tools are composed on every iteration or only on the first.
 */
export type ReactMode = "dynamic" | "classic" | "dynamic-grouped";

/**
 * A piece of context that was in a request, or was left out of one.
 */
export type RecordedPiece = { slot: ContextSlot, source: ContextSource, sourceId?: string, text: string, reason: string, trigger?: string, 
/**
 * A message's place in the conversation.
 */
position?: number, 
/**
 * A window removed the message. `position` then counts the evicted ones.
 */
evicted?: boolean, 
/**
 * The stage that wrote a message.
 */
runtimeStageId?: string, message?: LLMMessage, tool?: { name: string, description: string, inputSchema: unknown }, };

export type RecorderDefinition = { kind: RecorderKind, 
/**
 * The id of its row.
 */
id: string, maxEvents?: number, lean?: boolean, recordEmbeddings?: boolean, trust?: TrustDefinition, 
/**
 * Strings to mask. The host holds any regular expressions.
 */
redact?: Array<string>, };

export type RecorderKind = "recording" | "boundaries" | "narrative" | "metrics";

/**
 * What one recorder adds to a snapshot.
 */
export type RecorderRow = { id: string, name: string, description?: string, preferredOperation?: string, meta?: Readonly<Record<string, unknown>>, data: unknown, };

export type ReflectionDefinition = { proposerPrompt: string, criticPrompt: string, marker: string, passes: number, };

export type RemoteDefinition = { name: string, format: WireFormat, endpoint: EndpointDefinition, 
/**
 * Stands in for the endpoint's base URL.
 */
vendorUrl: string, path: string, 
/**
 * In `authorization`, the key goes as a bearer token.
 */
keyHeader: string, 
/**
 * How to supply a key, if one is needed.
 */
keyAdvice?: string, defaultModel: string, 
/**
 * The user named that model.
 */
isModelChosen: boolean, defaultMaxTokens?: number, 
/**
 * More fields for the request body, as JSON text.
 */
extraBody: string, carriesSystemMessages: boolean, carriesForcedTool: boolean, carriesOutputSchema: boolean, };

/**
 * `atMost` is a 95% upper bound on the rate. With `noise: 0` it is the rate itself.
 */
export type Residual = { wrong: number, probes: number, atMost: number, };

/**
 * The output fallback failed too, so the canned value is used.
 */
export type ResilienceOutputCannedUsed = { rawOutputPreview: string, fallbackErrorMessage: string, retriesSpent?: number, };

/**
 * The answer failed the output schema, and the fallback is about to run.
 */
export type ResilienceOutputFallbackTriggered = { stage: 'json-parse' | 'schema-validate', rawOutputPreview: string, primaryErrorMessage: string, retriesSpent?: number, };

export type ResiliencePolicy = { "retry": RetryDefinition } | { "fallback": FallbackDefinition } | { "breaker": BreakerDefinition };

export type ResilientDefinition = { name: string, primary: MemberDefinition, fallbacks: Array<MemberDefinition>, policy: ResiliencePolicy, 
/**
 * A function that gives the `name`, `message`, `code`, `retryable` and `retryAfterMs` of a thrown value.
 */
inspect: HostSlot, };

export type ResponsesFormat = { reasoning?: boolean, };

export type ResultCeiling = { 
/**
 * A longer result is replaced by a refusal.
 */
maxChars: number, 
/**
 * The arguments by which the model can ask for less.
 */
narrowBy?: Array<string>, };

export type ResumeDefinition = { version: unknown, 
/**
 * The checkpoint's lines.
 */
journal: string, 
/**
 * As JSON text, since it may hold arguments of the greatest depth.
 */
pauseData?: string, 
/**
 * The answer to the first pause.
 */
input: unknown, 
/**
 * Answers by the id of their pause.
 */
answers?: unknown, };

/**
 * An entry that a search found.
 */
export type RetrievalCandidate = { id: string, score: number, rank: number, admitted: boolean, reason?: 'below-threshold' | 'over-max-entries' | 'over-char-budget' | 'over-budget', };

export type RetryDefinition = { maxAttempts?: number, initialDelayMs?: number, backoffFactor?: number, maxDelayMs?: number, shouldRetry?: HostSlot, onRetry?: HostSlot, };

/**
 * Yours to emit: a guardrail saw a risk.
 */
export type RiskFlagged = { severity: 'low' | 'medium' | 'high' | 'critical', category: 'pii' | 'prompt_injection' | 'runaway_loop' | 'cost_overrun' | 'hallucination_flag', detector: 'nemo_guardrails' | 'llama_guard' | 'custom' | 'heuristic', evidence: unknown, action: 'warn' | 'redact' | 'abort', };

/**
 * Who a message is from.
 */
export type Role = "system" | "user" | "assistant" | "tool";

export type Route = "tool-calls" | "final" | "output-retry" | "wrap-up";

export type RunBoundary = { type: 'run.entry' | 'run.exit', runtimeStageId: string, 
/**
 * Starts with `__root__`.
 */
subflowPath: ReadonlyArray<string>, depth: number, ts: number, 
/**
 * The length of the root commit log at that moment.
 */
commitIdxBefore: number, commitIdxAfter: number, isRoot: boolean, payload?: unknown, };

/**
 * One difference. A piece that stays different is reported only at the call where that began.
 */
export type RunChange = { kind: 'input' | 'settings' | 'context' | 'decision' | 'reply' | 'call' | 'output', change: ChangeKind, 
/**
 * The call's number in the first run, or in the second if only that has it.
 */
call?: number, summary: string, piece?: Piece, before?: string, after?: string, };

/**
 * What the caller says about one run.
 */
export type RunContext = { traceId?: string, correlationId?: string, sessionId?: string, identity?: MemoryIdentity, 
/**
 * Of the user's message, with their data as base64.
 */
attachments?: unknown, 
/**
 * The conversation that the run continues: `{history, folded?, isRetry?}`.
 */
earlier?: unknown, };

/**
 * The differences between two runs, in the order in which they arose. Clocks and ids do not count.
 */
export type RunDiff = { same: boolean, changes: Array<RunChange>, };

/**
 * The start, end, pause or resumption of a run, for a recorder.
 */
export type RunEvent = { runId: string, timestamp: number, 
/**
 * The input, the output, the question or the answer.
 */
payload?: unknown, message?: string, };

export type RunnerDefinition = { "agent": AgentDefinition } | { "llmCall": LlmCallDefinition } | { "sequence": SequenceDefinition } | { "parallel": ParallelDefinition } | { "conditional": ConditionalDefinition } | { "loop": LoopDefinition } | { "pattern": PatternDefinition } | { "swarm": SwarmDefinition } | { "chart": ChartDefinition } | { "foreign": ForeignDefinition };

/**
 * A part of a piece's text. `start` and `end` index it as JavaScript does.
 */
export type Sentence = { text: string, start: number, end: number, };

/**
 * A step's function turns the previous answer into its input.
 */
export type SequenceDefinition = { identity: Identity, steps: Array<ChildDefinition>, };

/**
 * A skill became active.
 */
export type SkillActivated = { skillId: string, reason: 'autoActivate' | 'read_skill_result' | 'manual', injectedTools?: Array<string>, injectedSystemPromptChars?: number, };

/**
 * A skill stopped being active, which at the latest is when the run ends.
 */
export type SkillDeactivated = { skillId: string, reason: string, };

/**
 * An injection whose trigger could not be evaluated.
 */
export type SkippedInjection = { id: string, reason: 'predicate-threw' | 'unknown-trigger-kind' | 'unknown-fact', error?: string, };

export type SlotBudget = { cap: number, used: number, headroomChars: number, };

/**
 * The state of a run, and how it came about.
 */
export type Snapshot = { 
/**
 * The engine's id for the run, which is not the `runId` of its events.
 */
runId: string, initialState: Readonly<Record<string, unknown>>, sharedState: Readonly<Record<string, unknown>>, 
/**
 * Applied in order to `initialState`, these give `sharedState`.
 */
commitLog: ReadonlyArray<Commit>, commitValues: 'delta' | 'full', writeProvenance: 'off' | 'reads-prefix', executionTree: ExecutionNode, 
/**
 * By the `runtimeStageId` of the mount, and the latest of each again by its path.
 */
subflowResults?: Readonly<Record<string, SubflowResult>>, recorders?: ReadonlyArray<RecorderRow>, };

/**
 * How much of a past run a causal memory shows.
 */
export type SnapshotProjection = "decisions" | "commits" | "narrative" | "full";

export type SplitDefinition = { branches: Array<StageDefinition>, concurrency?: number, };

export type StageDefinition = { id: string, work: StageWork, };

/**
 * What every stage hook of a recorder is told.
 */
export type StageEvent = { runId: string, stageName: string, stageId: string, runtimeStageId: string, subflowPath: ReadonlyArray<string>, timestamp: number, };

/**
 * All executions of the stages that have one name.
 */
export type StageMetrics = { stageName: string, totalDuration: number, readCount: number, writeCount: number, commitCount: number, invocationCount: number, };

export type StageWork = { "logic": HostSlot } | { "effect": HostSlot } | { "decider": DeciderDefinition } | { "fork": SplitDefinition } | { "mount": MountDefinition } | { "backEdge": BackEdgeDefinition };

/**
 * One execution of a stage. A subflow's duration includes that of its stages.
 */
export type StepMetrics = { stageName: string, duration: number, readCount: number, writeCount: number, commitCount: number, };

export type StopLimit = "max-iterations" | "cost-budget";

/**
 * Why a run ended while the model still wanted tools.
 */
export type StoppedEarly = { reason: StopLimit, iteration: number, pendingToolCalls: number, answerWasEmpty: boolean, 
/**
 * The model was asked for a closing answer.
 */
wrappedUp?: boolean, };

/**
 * A hybrid has several of these parts, and any other strategy has one.
 */
export type StrategyDefinition = { kind: string, window?: number, budget: BudgetDefinition, summarize?: SummarizeDefinition, topK?: TopKDefinition, extract?: ExtractDefinition, decay?: DecayDefinition, };

/**
 * The provider's reply is complete.
 */
export type StreamLlmEnd = { iteration: number, content: string, toolCallCount: number, usage: Usage, 
/**
 * `error` if the call failed inside another runner, whose run may go on.
 */
stopReason: string, durationMs: number, };

/**
 * A request is about to go to the provider.
 */
export type StreamLlmStart = { iteration: number, provider: string, model: string, systemPromptChars: number, messagesCount: number, toolsCount: number, tools?: ReadonlyArray<{ name: string, description?: string }>, temperature?: number, 
/**
 * Only with the option `recordSystemPrompt`.
 */
systemPromptText?: string, };

/**
 * A piece of the model's reasoning arrived.
 */
export type StreamThinkingDelta = { iteration: number, tokenIndex: number, content: string, };

/**
 * The reply held reasoning.
 */
export type StreamThinkingEnd = { iteration: number, blockCount: number, totalChars: number, blocks?: ReadonlyArray<ThinkingBlock>, tokens?: number, };

/**
 * A piece of the reply's text arrived.
 */
export type StreamToken = { iteration: number, tokenIndex: number, content: string, };

/**
 * A tool call has its result.
 */
export type StreamToolEnd = { toolCallId: string, result: unknown, durationMs: number, error?: boolean, status?: string, };

/**
 * A tool called `ctx.progress`.
 */
export type StreamToolProgress = { toolCallId: string, toolName: string, iteration: number, payload: unknown, };

/**
 * The model asked for a tool. This comes before any check, so the tool may not run.
 */
export type StreamToolStart = { toolName: string, toolCallId: string, args: Readonly<Record<string, unknown>>, 
/**
 * The size of the batch, if it is more than one.
 */
parallelCount?: number, };

/**
 * A node of the chart as it was built. Ids are local to their subflow.
 */
export type StructureNode = { id: string, name: string, type: 'stage' | 'decider' | 'selector' | 'fork' | 'loop', 
/**
 * On a runner's first node it starts with the kind of runner and a colon.
 */
description?: string, hasDecider?: boolean, hasSelector?: boolean, branchIds?: Array<string>, children?: ReadonlyArray<StructureNode>, isSubflowRoot?: boolean, subflowId?: string, subflowName?: string, subflowStructure?: StructureNode, loopTarget?: string, isLoopReference?: boolean, 
/**
 * Under a fork, this is the join.
 */
next?: StructureNode, };

export type SubflowBoundary = { type: 'subflow.entry' | 'subflow.exit', runtimeStageId: string, 
/**
 * Starts with `__root__`.
 */
subflowPath: ReadonlyArray<string>, depth: number, ts: number, 
/**
 * The length of the root commit log at that moment.
 */
commitIdxBefore: number, commitIdxAfter: number, subflowId: string, localSubflowId: string, subflowName: string, description?: string, 
/**
 * The kind of runner, if the subflow is one.
 */
primitiveKind?: string, slotKind?: ContextSlot, isAgentInternal: boolean, payload?: unknown, };

/**
 * One execution of a subflow. One that shares its parent's state shows only what it changed.
 */
export type SubflowResult = { subflowId: string, subflowName: string, parentStageId: string, treeContext: TreeContext, };

export type SummarizeDefinition = { recent: number, size: number, llm?: AsideDefinition, systemPrompt?: string, };

export type SummarizerDefinition = { llm: AsideDefinition, 
/**
 * The originals stay in the conversation's checkpoint.
 */
retains: boolean, };

/**
 * Where a skill's body appears: in the system prompt, in the result of `read_skill`, or in both.
 */
export type SurfaceMode = "auto" | "system-prompt" | "tool-only" | "both";

export type SwarmDefinition = { identity: Identity, agents: Array<ChildDefinition>, route: HostSlot, maxHandoffs: number, };

/**
 * A part of a model's reasoning. It goes back to the provider with its signature unchanged.
 */
export type ThinkingBlock = { type: 'thinking' | 'redacted_thinking', content: string, signature?: string, summary?: boolean, providerMeta?: Readonly<Record<string, unknown>>, };

/**
 * How a reply's raw reasoning becomes thinking blocks.
 */
export type ThinkingDefinition = "builtIn" | "off" | { "handler": HostSlot };

export type TokenTotals = { input: number, output: number, };

/**
 * A model's request to run a tool.
 */
export type ToolCall = { id: string, name: string, args: Readonly<Record<string, unknown>>, 
/**
 * What the model sent, if that was not a JSON object. Such a call is never run.
 */
malformedArgs?: string, 
/**
 * The provider's own data, which goes back to it unchanged.
 */
providerMeta?: Readonly<Record<string, unknown>>, };

export type ToolDefinition = { name: string, description: string, 
/**
 * JSON Schema, as JSON text.
 */
inputSchema: string, 
/**
 * The host's tool. Absent for one that the core runs itself.
 */
slot?: HostSlot, 
/**
 * The place of the runner that the tool stands for, which then runs as a subflow.
 */
runner?: number, 
/**
 * The host validates the arguments, with the tool's Standard Schema.
 */
hostValidates: boolean, resultCeiling?: ResultCeiling, 
/**
 * A call counts as repeated even if its result differs.
 */
repeatsOnArguments: boolean, 
/**
 * A durable run may repeat a call that was interrupted.
 */
isIdempotent: boolean, isStrict: boolean, source?: string, capabilities?: Array<Capability>, needs?: CredentialNeed, checkIn?: CheckInDefinition, };

export type ToolEndBoundary = { type: 'tool.end', runtimeStageId: string, 
/**
 * Starts with `__root__`.
 */
subflowPath: ReadonlyArray<string>, depth: number, ts: number, 
/**
 * The length of the root commit log at that moment.
 */
commitIdxBefore: number, commitIdxAfter: number, toolCallId: string, result?: unknown, durationMs: number, error?: boolean, };

export type ToolProviderDefinition = { id?: string, slot: HostSlot, };

export type ToolStartBoundary = { type: 'tool.start', runtimeStageId: string, 
/**
 * Starts with `__root__`.
 */
subflowPath: ReadonlyArray<string>, depth: number, ts: number, 
/**
 * The length of the root commit log at that moment.
 */
commitIdxBefore: number, commitIdxAfter: number, toolCallId: string, toolName: string, args?: unknown, };

/**
 * A tool joined the list after the first iteration.
 */
export type ToolsActivated = { toolId: string, reason: 'skill_activated' | 'autoActivate' | 'permission_granted', source?: string, };

/**
 * A tool left the list.
 */
export type ToolsDeactivated = { toolId: string, reason: 'skill_deactivated' | 'permission_revoked', };

/**
 * The tool provider gave its list.
 */
export type ToolsDiscoveryCompleted = { providerId?: string, iteration: number, durationMs: number, toolCount: number, };

/**
 * The tool provider threw, which fails the run.
 */
export type ToolsDiscoveryFailed = { providerId?: string, iteration: number, durationMs: number, error: string, errorName: string, };

/**
 * The tool provider is asked for its list.
 */
export type ToolsDiscoveryStarted = { providerId?: string, iteration: number, };

/**
 * The tools of this iteration's request, and those that were held back.
 */
export type ToolsOffered = { availableIds: ReadonlyArray<string>, withheldIds: ReadonlyArray<string>, withheldReasons: Readonly<Record<string, WithheldReason>>, reason: string, };

/**
 * The model repeated a call, and was told so.
 */
export type ToolsRepeatedCall = { toolName: string, toolCallId: string, iteration: number, occurrences: number, argsFingerprint: string, resultFingerprint: string, mode?: 'arguments', };

/**
 * A result was over the tool's `resultCeiling`.
 */
export type ToolsResultRefused = { toolName: string, toolCallId: string, iteration: number, sizeChars: number, maxChars: number, narrowBy?: Array<string>, };

/**
 * Two tools share a name. The first is both offered and run.
 */
export type ToolsShadowed = { toolName: string, iteration: number, schemaFrom: string, schemaFromId?: string, dispatchTo: string, dispatchToId?: string, };

export type TopKDefinition = { k: number, threshold?: number, 
/**
 * How many more are asked for, to report what was nearly recalled.
 */
rejectWindow: number, maxChars?: number, 
/**
 * Absent if the store ranks by text.
 */
embedder?: EmbedderDefinition, };

export type TreeContext = { initialState: Readonly<Record<string, unknown>>, history: ReadonlyArray<Commit>, globalContext: Readonly<Record<string, unknown>>, stageContexts: ExecutionNode, };

export type TreeDefinition = { prompt: string, depth: number, branchingFactor: number, beamWidth: number, score: HostSlot, };

export type TriggerDefinition = "always" | { "rule": HostSlot } | { "toolName": string } | { "toolPattern": HostSlot } | "llmActivated" | "unknown";

/**
 * What became of the trust events. `observed` is the sum of the others.
 */
export type TrustCounters = { observed: number, retained: number, evicted: number, invalid: number, oversized: number, pending: number, };

/**
 * The data of the `TrustBoundaries` row.
 */
export type TrustData = { captureId: string, facts: ReadonlyArray<{ seq: number, eventType: string, runId: string, runtimeStageId: string, wallClockMs: number } & Readonly<Record<string, unknown>>>, counters: TrustCounters, firstObservedSeq: number | null, lastObservedSeq: number | null, firstRetainedSeq: number | null, lastRetainedSeq: number | null, };

export type TrustDefinition = { id: string, maxFacts: number, captureId: string, };

/**
 * Token counts of one model call.
 */
export type Usage = { input: number, output: number, cacheRead?: number, cacheWrite?: number, thinking?: number, };

/**
 * A call's arguments failed the tool's schema.
 */
export type ValidationArgsInvalid = { toolName: string, toolCallId: string, iteration: number, issues: Array<ArgumentIssue>, enforced: boolean, };

export type VectorQuery = { k: number, minScore?: number, tiers?: Array<number>, kinds?: Array<MemoryEntryKind>, embedderId?: string, 
/**
 * Look for a vector that cannot be compared with the query, too.
 */
isStrict: boolean, now: number, };

export type VectorsFound = { 
/**
 * Best first, and equals by id.
 */
ids: Array<string>, scores: Array<number>, incomparable?: { id: string, dimensions: number, embeddingModel?: string }, };

export type Verdict = "allow" | "deny" | "halt" | "gate_open";

export type VoteDefinition = { prompt: string, samples: number, extract?: HostSlot, };

export type WindowDefinition = { name: string, keepRecentTurns: number, keepLastToolResults: number, 
/**
 * Without it, the number of turns decides.
 */
thresholdTokens?: number, summarizer?: SummarizerDefinition, };

export type WireFormat = { "chat": ChatFormat } | { "responses": ResponsesFormat } | { "anthropic": AnthropicFormat } | "gemini" | { "ollama": OllamaFormat } | { "bedrock": BedrockFormat };

export type WithheldReason = "permission" | "skill_inactive" | "gated" | "cost_guard";

/**
 * How a wrong reply is recognised.
 */
export type WrongDefinition = { "text": string } | { "pattern": HostSlot } | { "judge": HostSlot };
