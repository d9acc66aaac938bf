// The errors of guards, pauses and conversations.

import type { AgentRunCheckpoint } from '../agent/conversation.js';
import { AgentFootprintError } from '../errors.js';
import type { LLMMessage } from '../generated/types.js';
import type { ToolCallEntry } from './permissions.js';

/** A permission checker said `halt`. */
export class PolicyHaltError extends AgentFootprintError {
  override name = 'PolicyHaltError';
  /** Why the checker halted the run. */
  declare readonly reason: string;
  /** What the checker gave to tell the model. */
  declare readonly tellLLM?: string;
  /** The calls before the halted one. */
  declare readonly sequence: readonly ToolCallEntry[];
  /** The iteration of the halted call, counted from 1. */
  declare readonly iteration: number;
  /** The conversation when the run was halted. */
  declare readonly history: readonly LLMMessage[];
  /** The halted call, which did not run. */
  declare readonly proposed: Pick<ToolCallEntry, 'name' | 'args'>;
  /** Which checker halted the run. */
  declare readonly checkerId?: string;
}

/** Middleware denied the user's message or the model's answer. If it threw, `cause` is what it threw. */
export class MessageDeniedError extends AgentFootprintError {
  override name = 'MessageDeniedError';
  /** Why it was denied. */
  declare readonly reason: string;
  /** `input` for the user's message, and `output` for the model's answer. */
  declare readonly phase: 'input' | 'output';
  /** The `name` of the middleware that denied it. */
  declare readonly middleware: string;
}

/** A pause for consent was resumed with something other than a decision. */
export class DecisionRequiredError extends AgentFootprintError {
  override name = 'DecisionRequiredError';
  /** What paused: a tool's `checkIn`, or a middleware's `ask`. */
  declare readonly gate: 'checkIn' | 'ask';
  declare readonly toolName?: string;
  /** For an `ask`, the `name` of the middleware. */
  declare readonly middleware?: string;
  /** The type of the answer. */
  declare readonly received: string;
}

/** A pause that needs an answer was resumed without one. */
export class PauseAnswerRequiredError extends AgentFootprintError {
  override name = 'PauseAnswerRequiredError';
  declare readonly toolName: string;
  /** The call that waits for the answer. */
  declare readonly toolCallId: string;
}

/** `run()` was called while the agent's last run is paused. */
export class PendingQuestionError extends AgentFootprintError {
  override name = 'PendingQuestionError';
  declare readonly toolName?: string;
  /** The call at which the last run is paused. */
  declare readonly toolCallId?: string;
}

/** `followUp()` has no conversation to continue. */
export class NoConversationError extends AgentFootprintError {
  override name = 'NoConversationError';
}

/** The conversation is another agent's. */
export class ConversationMismatchError extends AgentFootprintError {
  override name = 'ConversationMismatchError';
  /** The id of the agent that held the conversation. */
  declare readonly storedAgentId: string;
  /** The id of the agent that was asked to continue it. */
  declare readonly agentId: string;
}

/** A window goes by token counts, and the provider reports none. */
export class CompactionUnmeasurableError extends AgentFootprintError {
  override name = 'CompactionUnmeasurableError';
}

/** The answer is not JSON, or fails the output schema. */
export class OutputSchemaError extends AgentFootprintError {
  override name = 'OutputSchemaError';
  /** The answer, as text. */
  declare readonly rawOutput: string;
  /** Which of the two checks it failed. */
  declare readonly stage: 'json-parse' | 'schema-validate';
}

/** Never thrown as such: `instanceof` holds for any failure of a run that has a `checkpoint`. */
export abstract class RunCheckpointError extends AgentFootprintError {
  declare readonly checkpoint: AgentRunCheckpoint;

  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof AgentFootprintError && value.checkpoint !== undefined;
  }
}
