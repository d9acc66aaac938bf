// What a tool is told about its call.

import { invalidArgument } from '../errors.js';
import type { HostSlot, MemoryIdentity } from '../generated/types.js';
import { type Credential, type CredentialProvider, fetchCredential } from '../guards/credentials.js';
import { withSignal } from '../host/lazy-signal.js';
import type { Task } from '../host/task.js';

/** The second argument of a tool's `execute`. */
export interface ToolExecutionContext {
  /** The id of the call. */
  readonly toolCallId: string;
  /** Counts model calls from 1. */
  readonly iteration: number;
  /** The id of the run, as in its events' `meta`. */
  readonly runId: string;
  /** The run's, if it was given one. */
  readonly sessionId?: string;
  /** Only if the caller gave one. */
  readonly identity?: MemoryIdentity;
  /** Aborts when the run is aborted or times out. */
  readonly signal: AbortSignal;
  /** Fires `stream.tool_progress`. It never throws. */
  readonly progress: (payload: unknown) => void;
  /** Whether the agent has a credential provider. Without one, `getCredential` rejects. */
  readonly hasCredentials: boolean;
  /** Asks the agent's provider, for this run's user. */
  readonly credentials: Pick<CredentialProvider, 'getCredential'>;
  /** What the tool's `needs` asked for. */
  readonly credential?: Credential;
}

/** @internal Where the agent's credential provider is, and the credential that was fetched for this call. */
export interface CredentialSlots {
  readonly provider: HostSlot;
  readonly issued?: number;
}

const NO_CREDENTIALS: ToolExecutionContext['credentials'] = {
  getCredential: () => Promise.reject(invalidArgument('This agent has no credential provider.')),
};

/** @internal */
export function toolContext(
  task: Task,
  ticket: number,
  toolCallId: string,
  iteration: number,
  slots?: CredentialSlots,
): ToolExecutionContext {
  const { runId = '', sessionId, identity } = task.parts;
  const progress = (payload: unknown): void => task.note(ticket, payload);
  const context = { toolCallId, iteration, runId, progress, hasCredentials: false, credentials: NO_CREDENTIALS };
  if (sessionId !== undefined) Object.assign(context, { sessionId });
  if (identity !== undefined) Object.assign(context, { identity });
  if (slots !== undefined) {
    context.hasCredentials = true;
    context.credentials = { getCredential: (request) => fetchCredential(task, task.slot(slots.provider), request) };
    if (slots.issued !== undefined) Object.assign(context, { credential: task.take(slots.issued) });
  }
  return withSignal(context, task, ticket);
}
