// The errors of guards, pauses and conversations.

import type { AgentRunCheckpoint } from '../agent/conversation.js';
import { AgentFootprintError } from '../errors.js';
import type { LLMMessage } from '../generated/types.js';
import type { ToolCallEntry } from './permissions.js';

/** A permission checker said `halt`. */
export class PolicyHaltError extends AgentFootprintError {
  override name = 'PolicyHaltError';
  declare readonly reason: string;
  declare readonly tellLLM?: string;
  /** The calls before the halted one. */
  declare readonly sequence: readonly ToolCallEntry[];
  declare readonly iteration: number;
  declare readonly history: readonly LLMMessage[];
  declare readonly proposed: Pick<ToolCallEntry, 'name' | 'args'>;
  declare readonly checkerId?: string;
}

/** Middleware denied the user's message or the model's answer. If it threw, `cause` is what it threw. */
export class MessageDeniedError extends AgentFootprintError {
  override name = 'MessageDeniedError';
  declare readonly reason: string;
  declare readonly phase: 'input' | 'output';
  declare readonly middleware: string;
}

/** A pause for consent was resumed with something other than a decision. */
export class DecisionRequiredError extends AgentFootprintError {
  override name = 'DecisionRequiredError';
  declare readonly gate: 'checkIn' | 'ask';
  declare readonly toolName?: string;
  declare readonly middleware?: string;
  /** The type of the answer. */
  declare readonly received: string;
}

/** A pause that needs an answer was resumed without one. */
export class PauseAnswerRequiredError extends AgentFootprintError {
  override name = 'PauseAnswerRequiredError';
  declare readonly toolName: string;
  declare readonly toolCallId: string;
}

/** `run()` was called while the agent's last run is paused. */
export class PendingQuestionError extends AgentFootprintError {
  override name = 'PendingQuestionError';
  declare readonly toolName?: string;
  declare readonly toolCallId?: string;
}

/** `followUp()` has no conversation to continue. */
export class NoConversationError extends AgentFootprintError {
  override name = 'NoConversationError';
}

/** The conversation is another agent's. */
export class ConversationMismatchError extends AgentFootprintError {
  override name = 'ConversationMismatchError';
  declare readonly storedAgentId: string;
  declare readonly agentId: string;
}

/** A window goes by token counts, and the provider reports none. */
export class CompactionUnmeasurableError extends AgentFootprintError {
  override name = 'CompactionUnmeasurableError';
}

/** The answer is not JSON, or fails the output schema. */
export class OutputSchemaError extends AgentFootprintError {
  override name = 'OutputSchemaError';
  declare readonly rawOutput: string;
  declare readonly stage: 'json-parse' | 'schema-validate';
}

/** Never thrown as such: `instanceof` holds for any failure of a run that has a `checkpoint`. */
export abstract class RunCheckpointError extends AgentFootprintError {
  declare readonly checkpoint: AgentRunCheckpoint;

  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof AgentFootprintError && value.checkpoint !== undefined;
  }
}
