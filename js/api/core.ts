export { Agent, AgentBuilder } from '../agent/agent.js';
export { LLMCall, LLMCallBuilder, type LLMCallOptions } from '../agent/llm-call.js';
export type { ModelOptions } from '../agent/model.js';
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
export { makeRunId, type RunInput, type RunOptions } from '../runner/input.js';
export { type GroupMetadata, type Runner, RunnerBase, type RunnerOptions } from '../runner/runner.js';
export type { ToolExecutionContext } from '../tools/tool-context.js';
export {
  assertValidToolName,
  defineTool,
  type DefineToolOptions,
  isTruncatedToolResult,
  type Tool,
  type ToolTraits,
  type TruncatedToolResult,
} from '../tools/tool.js';
