export { Agent, type OutputContractUnmet, type PendingQuestion } from '../agent/agent.js';
export { type ActOptions, AgentBuilder } from '../agent/builder.js';
export { LLMCall, LLMCallBuilder, type LLMCallOptions } from '../agent/llm-call.js';
export type { CostBudget, ModelOptions, PricingTable } from '../agent/model.js';
export type { AgentOptions, RunConfig, RunConfigContext } from '../agent/options.js';
export {
  AgentFootprintError,
  ContextWindowExceededError,
  type ErrorCode,
  InvalidRunInputError,
  isContextWindowExceeded,
  ProviderError,
  RunAbortedError,
} from '../errors.js';
export type {
  ArgumentValidation,
  ContextBudget,
  MemoryIdentity,
  ReactMode,
  ResultCeiling,
  StoppedEarly,
} from '../generated/types.js';
export type { RunHandle } from '../runner/handle.js';
export { makeRunId, type ResumeInput, type ResumeOptions, type RunInput, type RunOptions } from '../runner/input.js';
export { type GroupMetadata, type Runner, RunnerBase, type RunnerOptions, type RunResult } from '../runner/runner.js';
export type { ToolExecutionContext } from '../tools/tool-context.js';
export {
  assertValidToolName,
  type CheckInContext,
  defineTool,
  type DefineToolOptions,
  isTruncatedToolResult,
  type Tool,
  type ToolTraits,
  type TruncatedToolResult,
} from '../tools/tool.js';
export { type AgentRunCheckpoint, canResume, type FoldedSpan, type StoredMessage } from '../agent/conversation.js';
export {
  applyOutputSchema,
  type OutputFallbackOptions,
  type OutputParser,
  type OutputSchemaOptions,
} from '../agent/output.js';
export {
  type CompactionOptions,
  isCompactedSummary,
  isDropNotice,
  slidingWindow,
  summarizeOldest,
  tokenBudget,
  type TokenBudgetOptions,
  type WindowStrategy,
} from '../agent/window.js';
export type { OutputStrategy, PauseKind } from '../generated/types.js';
export * from '../guards/errors.js';
export {
  type Allow,
  allow,
  type Ask,
  ask,
  type Deny,
  deny,
  type MessageMiddleware,
  type MessageMiddlewareContext,
  type ToolMiddleware,
  type ToolMiddlewareContext,
  type ToolResultContext,
} from '../guards/middleware.js';
export * from '../guards/pause.js';
