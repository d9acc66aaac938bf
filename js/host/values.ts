// JavaScript values in the two forms that the core reads: text and JSON.

import { isObject, messageOf } from '../check.js';
import { isPauseRequest } from '../guards/pause.js';

export { messageOf };

/** The longest string, or JSON of a value, that may cross into wasm. */
export const MAX_VALUE_CHARS = 128 * 2 ** 20;

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | null | undefined)?.then === 'function';
}

export function ignore(): void {}

/** Runs an observer's code, whose throw or rejection must not reach the run or the process. */
export function contain<T>(observer: (event: T) => unknown, event: T): void {
  try {
    const result = observer(event);
    if (result !== undefined && isThenable(result)) result.then(undefined, ignore);
  } catch {
    // The library prints nothing, and there is nobody to tell.
  }
}

/** The JSON of a value that is not a string; empty for one that JSON has no form for. */
export function jsonOf(value: unknown): string {
  try {
    return JSON.stringify(value) ?? '';
  } catch (cause) {
    const reason = messageOf(cause).split('\n')[0];
    throw Object.assign(new TypeError(`the value cannot be written as JSON (${reason})`, { cause }), {
      name: 'UnserializableValue',
    });
  }
}

/** What the core needs to know of a thrown value, as JSON. */
export function describeThrown(thrown: unknown): string {
  const message = messageOf(thrown).slice(0, 2 ** 20);
  try {
    const { name, status = (thrown as { statusCode?: unknown }).statusCode } = Object(thrown) as Record<
      string,
      unknown
    >;
    return JSON.stringify({
      name: typeof name === 'string' ? name : 'Error',
      message,
      detail: withCauses(thrown),
      status: Number(status),
      question: isPauseRequest(thrown)
        ? JSON.stringify(isObject(thrown.data) ? thrown.data : { data: thrown.data })
        : undefined,
    });
  } catch {
    return JSON.stringify({ name: 'Error', message, detail: message });
  }
}

/** `fetch` says only "fetch failed", and gives the reason as a cause or a list of them. */
function withCauses(thrown: unknown): string {
  const found = new Set([thrown]);
  for (const each of found) {
    const { cause, errors } = Object(each) as { cause?: unknown; errors?: unknown };
    for (const inner of [cause, errors].flat()) if (inner && found.size < 1000) found.add(inner);
  }
  // Uncut, so that a key anywhere in them is recognised.
  return Array.from(found, messageOf).filter(Boolean).join(': ');
}
