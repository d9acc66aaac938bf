// The error that a caller gets for a fault of the core.

import { AgentFootprintError, type ErrorCode, errorOf, type Fault } from '../errors.js';
import {
  CompactionUnmeasurableError,
  DecisionRequiredError,
  MessageDeniedError,
  PauseAnswerRequiredError,
  PolicyHaltError,
} from '../guards/errors.js';

const CLASSES: Partial<Record<ErrorCode, typeof AgentFootprintError>> = {
  ERR_COMPACTION_UNMEASURABLE: CompactionUnmeasurableError,
  ERR_DECISION_REQUIRED: DecisionRequiredError,
  ERR_MESSAGE_DENIED: MessageDeniedError,
  ERR_PAUSE_ANSWER_REQUIRED: PauseAnswerRequiredError,
  ERR_POLICY_HALT: PolicyHaltError,
};

export function errorFor(fault: Fault, options?: ErrorOptions): AgentFootprintError {
  const { checkpoint, usage, ...fields } = (fault.fields ?? {}) as Record<string, unknown>;
  const Class = CLASSES[fault.code];
  // One of our stores has said it all already.
  const own = fault.code === 'ERR_STORE' && options?.cause instanceof AgentFootprintError ? options.cause : undefined;
  const error = Class
    ? Object.assign(new Class(fault.code, fault.message, options), fields)
    : (own ?? errorOf({ ...fault, fields }, options));
  // Several runs may have been given that same error, and none may get another's conversation.
  return withProgress(usage && error === options?.cause ? copyOf(error) : error, usage, checkpoint);
}

/** Adds how far the run got. */
export function withProgress(error: AgentFootprintError, usage: unknown, checkpoint: unknown): AgentFootprintError {
  // Not enumerable, so that logging the error does not print the conversation.
  if (checkpoint) Object.defineProperty(error, 'checkpoint', { value: checkpoint, writable: true, configurable: true });
  return usage ? Object.assign(error, { usage }) : error;
}

function copyOf(error: AgentFootprintError): AgentFootprintError {
  const copy = new AgentFootprintError(error.code, error.message, { cause: error.cause ?? error });
  return Object.setPrototypeOf(
    Object.assign(copy, error),
    Object.getPrototypeOf(error) as object,
  ) as AgentFootprintError;
}
