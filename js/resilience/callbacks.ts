// The user's callbacks, in the form in which the core calls them.

import type * as is from '../check.js';
import { AgentFootprintError, errorOf, type Fault } from '../errors.js';
import { contain, messageOf } from '../host/values.js';

/** A failure, and the callback's other arguments. */
interface Setback {
  readonly fault: Fault;
  readonly cause?: unknown;
  readonly more: readonly number[];
}

type Callback = (error: unknown, ...more: number[]) => unknown;

export const duration: is.Rule = [
  (value) => Number.isFinite(value) && (value as number) >= 0,
  'a number of milliseconds',
];

/** What a user's provider threw, if `error` only wraps that. */
export function unwrapped(error: unknown): unknown {
  return error instanceof AgentFootprintError && error.code === 'ERR_PROVIDER' && 'cause' in error
    ? error.cause
    : error;
}

function call(callback: Callback, setback: Setback): unknown {
  const error = errorOf(setback.fault, 'cause' in setback ? { cause: setback.cause } : undefined);
  return callback(unwrapped(error), ...setback.more);
}

export function predicate(callback: Callback | undefined): ((setback: Setback) => Promise<boolean>) | undefined {
  return callback && (async (setback) => Boolean(await call(callback, setback)));
}

export function observer(callback: Callback | undefined): ((setback: Setback) => void) | undefined {
  return callback && ((setback) => contain((told) => call(callback, told), setback));
}

/** What the core wants to know of a thrown value. */
export function inspect(thrown: unknown): object {
  const { name, code, retryable, retryAfterMs } = Object(thrown) as Record<string, unknown>;
  const only = (type: string, value: unknown): unknown => (typeof value === type ? value : undefined);
  return {
    name: only('string', name),
    message: messageOf(thrown).slice(0, 2 ** 20),
    code: only('string', code),
    retryable: only('boolean', retryable),
    retryAfterMs: only('number', retryAfterMs),
  };
}
