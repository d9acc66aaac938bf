// What `toSSE` takes.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import type { AgentfootprintEvent } from '../events/types.js';
import { RunHandle } from '../runner/handle.js';
import { type Runner, RunnerBase } from '../runner/runner.js';

/** Which events are sent, and how. */
export interface SSEOptions {
  /** Only the events for which it gives true are sent. */
  readonly filter?: (event: AgentfootprintEvent) => boolean;
  /** `full`, the default, frames each event. `text` is the model's bare text. */
  readonly format?: 'full' | 'text';
  /** The name of an event's frame. Its `type` by default. */
  readonly eventName?: (event: AgentfootprintEvent) => string;
  /** Sends a comment this often, so that proxies keep the connection. Never by default. */
  readonly heartbeatMs?: number;
  /** How many characters may wait for a slow client before the stream fails. 2²⁴ by default. */
  readonly maxBufferedChars?: number;
}

export function checkSSE(source: Runner | RunHandle, options: SSEOptions): void {
  if (!(source instanceof RunnerBase || source instanceof RunHandle)) {
    throw invalidArgument(`toSSE() needs a built runner or a handle from start(), but got ${is.describe(source)}.`);
  }
  is.checkOptions('toSSE()', options, {
    filter: is.func,
    format: is.oneOf('full', 'text'),
    eventName: is.func,
    heartbeatMs: is.count,
    maxBufferedChars: is.positiveInteger,
  });
  const framed = options.eventName ? 'eventName' : options.heartbeatMs ? 'heartbeatMs' : undefined;
  if (framed && options.format === 'text') throw is.unsupported("The format 'text'", framed, 'It has no frames.');
}
