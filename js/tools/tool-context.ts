// What a tool is told about its call.

import { invalidArgument } from '../errors.js';
import type { MemoryIdentity } from '../generated/types.js';
import { withSignal } from '../host/lazy-signal.js';
import type { Task } from '../host/task.js';

/** The second argument of a tool's `execute`. */
export interface ToolExecutionContext {
  readonly toolCallId: string;
  readonly iteration: number;
  readonly runId: string;
  readonly sessionId?: string;
  /** Only if the caller gave one. */
  readonly identity?: MemoryIdentity;
  /** Aborts when the run is aborted or times out. */
  readonly signal: AbortSignal;
  /** Fires `stream.tool_progress`. It never throws. */
  readonly progress: (payload: unknown) => void;
  /** Whether the agent has a credential provider. Without one, `getCredential` rejects. */
  readonly hasCredentials: boolean;
  readonly credentials: { getCredential(request: { readonly service: string }): Promise<unknown> };
}

const NO_CREDENTIALS: ToolExecutionContext['credentials'] = {
  getCredential: () => Promise.reject(invalidArgument('This agent has no credential provider.')),
};

/** @internal */
export function toolContext(task: Task, ticket: number, toolCallId: string, iteration: number): ToolExecutionContext {
  const { runId = '', sessionId, identity } = task.parts;
  const progress = (payload: unknown): void => task.note(ticket, payload);
  const context = { toolCallId, iteration, runId, progress, hasCredentials: false, credentials: NO_CREDENTIALS };
  if (sessionId !== undefined) Object.assign(context, { sessionId });
  if (identity !== undefined) Object.assign(context, { identity });
  return withSignal(context, task, ticket);
}
