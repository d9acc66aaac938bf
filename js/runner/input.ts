// What a run is started with.

import * as is from '../check.js';
import { AgentFootprintError, InvalidRunInputError } from '../errors.js';
import type { MemoryIdentity, RunContext } from '../generated/types.js';
import { MAX_VALUE_CHARS } from '../host/values.js';

/** The input of a run. A plain string means `{ message }`. */
export interface RunInput {
  readonly message: string;
  /** Whose conversation this is. Tools and events are told. */
  readonly identity?: MemoryIdentity;
}

/** How a run may be stopped, and what its events are labelled with. */
export interface RunOptions {
  /** Aborting it closes the model's request, aborts each tool's `signal`, and rejects the run. */
  readonly signal?: AbortSignal;
  /** Aborts the run after this long. */
  readonly timeoutMs?: number;
  readonly traceId?: string;
  readonly correlationId?: string;
  readonly sessionId?: string;
  /** Used if the input has none. */
  readonly identity?: MemoryIdentity;
  /** Another place for three of the options. */
  readonly env?: Pick<RunOptions, 'signal' | 'timeoutMs' | 'traceId'>;
}

export interface Launch {
  readonly message: string;
  readonly context?: RunContext;
  readonly signals?: readonly (AbortSignal | undefined)[];
  readonly timeoutMs?: number;
}

const duration: is.Rule = [(value) => typeof value === 'number' && value >= 0, 'a number of milliseconds'];
const INPUT_RULES = { message: is.anything, identity: is.object };
const ENV_RULES = { signal: is.abortSignal, timeoutMs: duration, traceId: is.string };

export function readLaunch(caller: string, input: RunInput | string, options: RunOptions | undefined): Launch {
  const message: unknown = is.isObject(input) ? input.message : input;
  if (typeof message !== 'string' || !/\S/.test(message)) {
    throw new InvalidRunInputError(
      caller,
      is.isObject(input) ? `an object whose message is ${is.describe(message)}` : is.describe(input),
    );
  }
  if (message.length > MAX_VALUE_CHARS) {
    throw new AgentFootprintError('ERR_LIMIT', `The message is over the limit of ${MAX_VALUE_CHARS} characters.`);
  }
  if (typeof input !== 'string') is.checkOptions(caller, input, INPUT_RULES);
  const ownIdentity = typeof input === 'string' ? undefined : input.identity;
  if (options === undefined && ownIdentity === undefined) return { message };

  const rules = { ...ENV_RULES, correlationId: is.string, sessionId: is.string, identity: is.object, env: is.object };
  is.checkOptions(caller, (options ??= {}), rules);
  const { signal, timeoutMs = Infinity, correlationId, sessionId, env = {}, traceId = env.traceId } = options;
  is.checkOptions(`${caller}'s env`, env, ENV_RULES);
  const identity = ownIdentity ?? options.identity;
  if (identity) {
    is.checkOptions(
      'The identity',
      identity,
      { tenant: is.string, principal: is.string, conversationId: is.string },
      'conversationId',
    );
  }
  return {
    message,
    context: { traceId, correlationId, sessionId, identity: identity && Object.freeze({ ...identity }) },
    signals: [signal, env.signal],
    timeoutMs: Math.min(timeoutMs, env.timeoutMs ?? Infinity),
  };
}

let runsBegun = 0;

/** `run-<epoch ms>-<counter>`. */
export function makeRunId(): string {
  return `run-${Date.now()}-${++runsBegun}`;
}
