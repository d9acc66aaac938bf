// A conversation as plain JSON, which a later run can continue.

import * as is from '../check.js';
import { invalidArgument, isContextWindowExceeded } from '../errors.js';
import type { LLMMessage, MemoryIdentity } from '../generated/types.js';
import { ConversationMismatchError } from '../guards/errors.js';
import type { AttachmentJson } from '../providers/attachments.js';

/** A message in which the data of attachments is base64. */
export interface StoredMessage extends Omit<LLMMessage, 'attachments'> {
  /** Its images and PDFs. */
  readonly attachments?: readonly AttachmentJson[];
}

/** Messages that a window replaced by a summary. */
export interface FoldedSpan {
  /** The iteration in which they were replaced. */
  readonly iteration: number;
  /** The summarizer's model. */
  readonly model: string;
  /** How many were replaced. */
  readonly messageCount: number;
  /** Absent with `retain: 'discard'`. */
  readonly messages?: readonly StoredMessage[];
}

/** An agent's conversation, as plain JSON. Each tool call in it has its result. */
export interface AgentRunCheckpoint {
  /** The version of this format. */
  readonly version: 1;
  /** The run that it was taken from. */
  readonly runId: string;
  /** The messages, the oldest first. */
  readonly history: readonly StoredMessage[];
  /** How many iterations that run had finished. */
  readonly lastCompletedIteration: number;
  /** What that run began with. */
  readonly originalInput: { readonly message: string };
  /** When it was taken, in ms since the epoch. */
  readonly checkpointedAt: number;
  /** Whose conversation this is, if the run was told. */
  readonly identity?: MemoryIdentity;
  /** Only if the agent was given an id. */
  readonly agent?: { readonly id: string };
  /** What a window has replaced by summaries. */
  readonly folded?: readonly FoldedSpan[];
  /** Only on the checkpoint of an error. */
  readonly failurePoint?: {
    readonly iteration: number;
    readonly phase: 'iteration' | 'tool' | 'llm' | 'unknown';
    readonly stage?: string;
  };
}

/** Says what was passed in place of a conversation or a checkpoint, and what to do with it. */
export function misplaced(value: unknown): string {
  if (typeof value === 'string' || ArrayBuffer.isView(value))
    return 'text or bytes. Pass them through JSON.parse first';
  if (!is.isObject(value)) return is.describe(value);
  if ('checkpoint' in value) return 'an object that has one. Pass its `checkpoint`';
  if ('history' in value) return 'a conversation, which goes to resumeOnError() or in `continueFrom`';
  return 'journal' in value
    ? "a paused run's checkpoint, which goes to resume() as it was given"
    : 'an object that is none';
}

export function checkConversation(conversation: AgentRunCheckpoint, agentId: string | undefined): void {
  if (!is.isObject(conversation) || !('history' in conversation)) {
    throw invalidArgument(
      `\`continueFrom\` and resumeOnError() need what checkpoint() gave, but got ${misplaced(conversation)}.`,
    );
  }
  const version: is.Rule = [(value) => value === 1, '1, which is the newest that this release reads'];
  const history: is.Rule = [(value) => Array.isArray(value) && value.length > 0, 'an array of messages'];
  const rules = { version, history, originalInput: is.object, agent: is.object, folded: is.listOf(is.object) };
  is.checkFields('The conversation', conversation, rules, 'version', 'history');
  const storedAgentId = conversation.agent?.id;
  if (agentId !== undefined && storedAgentId !== undefined && storedAgentId !== agentId) {
    const message = `The conversation is that of the agent '${storedAgentId}', not of '${agentId}'.`;
    throw Object.assign(new ConversationMismatchError('ERR_CONVERSATION_MISMATCH', message), {
      storedAgentId,
      agentId,
    });
  }
}

/** Names the agent in a conversation that the core gave. */
export function signed(conversation: AgentRunCheckpoint, id: string | undefined): AgentRunCheckpoint {
  return id === undefined ? conversation : { ...conversation, agent: { id } };
}

export function readConversation(
  json: string | undefined,
  agentId: string | undefined,
): AgentRunCheckpoint | undefined {
  return json ? signed(JSON.parse(json) as AgentRunCheckpoint, agentId) : undefined;
}

const FINAL_STATUSES = [400, 401, 403, 404, 422];
const FINAL_CODES = ['ERR_POLICY_HALT', 'ERR_MESSAGE_DENIED', 'ERR_INVALID_ARGUMENT', 'ERR_COMPACTION_UNMEASURABLE'];

/** Whether trying again could help: not after an overflow, a refused key or request, or a guard's verdict. */
export function canResume(error: unknown): boolean {
  const seen = new Set<unknown>();
  for (let at = error; is.isObject(at) && !seen.has(at); at = at.cause) {
    seen.add(at);
    const status = Number(at.status ?? at.statusCode);
    if (FINAL_STATUSES.includes(status) || FINAL_CODES.includes(at.code as string)) return false;
    if (isContextWindowExceeded(at)) return false;
  }
  return true;
}
