// Where a program written for agentfootprint, 2.5 or 9.62, imports each value from.

const list = (names: string) => names.trim().split(/\s+/);

const CORE = list(`
  Agent AgentBuilder LLMCall LLMCallBuilder RunnerBase Sequence SequenceBuilder Parallel ParallelBuilder Conditional
  ConditionalBuilder Loop LoopBuilder selfConsistency reflection debate mapReduce tot swarm defineTool pauseHere askHuman
  isPaused isPauseRequest OutputSchemaError applyOutputSchema contextEngineering allow deny ask checkInApproved
  checkInDeclined slidingWindow summarizeOldest tokenBudget providerFromEnv canResume`);
const MODELS = list('mock MockProvider browserAnthropic browserOpenai createProvider');
const VENDORS = list('anthropic openai ollama bedrock');
const TOOLS = list('staticTools gatedTools skillScopedTools mcpClient mockMcpClient');
const INJECTIONS = list(`
  defineSkill defineSteering defineInstruction defineFact evaluateInjections SkillRegistry resolveSurfaceMode
  buildReadSkillTool buildListSkillsTool`);
const RETRIEVAL = list('defineRAG indexDocuments topK');
const MEMORY = list(`
  defineMemory MEMORY_TYPES MEMORY_STRATEGIES MEMORY_TIMING SNAPSHOT_PROJECTIONS InMemoryStore mockEmbedder
  identityNamespace`);
const SSE = list('toSSE SSEFormatter encodeSSE');
const EVENTS = list('EventDispatcher EVENT_NAMES ALL_EVENT_TYPES');

export const PROMISED = {
  '.': [
    ...CORE,
    ...MODELS,
    ...TOOLS,
    ...INJECTIONS,
    ...RETRIEVAL,
    ...MEMORY,
    ...EVENTS,
    'PermissionPolicy',
    'boundaryRecorder',
  ],
  './providers': [...MODELS, ...VENDORS, ...TOOLS, 'gemini', 'azureOpenai'],
  './llm-providers': [...MODELS, ...VENDORS],
  './tool-providers': TOOLS,
  './context': [...INJECTIONS, 'defineInjection'],
  './injection-engine': INJECTIONS,
  './memory': [...MEMORY, 'RedisStore', 'AgentCoreStore'],
  './memory-providers': ['RedisStore', 'AgentCoreStore'],
  './memory-redis': ['RedisStore'],
  './memory-agentcore': ['AgentCoreStore'],
  './security': ['PermissionPolicy', 'PolicyHaltError', 'staticTokens'],
  './resilience': ['withRetry', 'withFallback', 'fallbackProvider', 'withCircuitBreaker', 'CircuitOpenError'],
  './stream': SSE,
  './observe': [...SSE, ...EVENTS, 'boundaryRecorder', 'recordRun'],
  './events': EVENTS,
};
