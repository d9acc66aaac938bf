// The strategy that prints a trace.

import * as is from '../check.js';
import { plain } from '../cli/format.js';
import type { AgentfootprintEvent } from '../events/types.js';
import { traceLines } from './trace-lines.js';
import type { ObservabilityStrategy } from './types.js';

/** What `consoleObservability` takes. */
export interface ConsoleObservabilityOptions {
  /** Where the lines go. `console` by default. */
  readonly logger?: { log(line: string): unknown };
  /** Gives an event's line in place of the built-in one, or nothing to leave the event out. */
  readonly format?: (event: AgentfootprintEvent) => string | null | undefined;
  /** Adds the start of each message, argument list, result and error to the built-in lines. Off by default. */
  readonly captureContent?: boolean;
}

/** A strategy for `enable.observability` that prints a line for each step. Control characters are printed as escapes. */
export function consoleObservability(options: ConsoleObservabilityOptions = {}): ObservabilityStrategy {
  const logs: is.Rule = [(value) => is.has(value, 'log'), 'an object with a log method'];
  is.checkOptions('consoleObservability()', options, { logger: logs, format: is.func, captureContent: is.boolean });
  if (options.format && options.captureContent !== undefined)
    throw is.unsupported('consoleObservability() with `format`', 'captureContent', '`format` decides what is shown.');
  const { logger = console, captureContent = false, format = traceLines(captureContent) } = options;
  return {
    name: 'console',
    capabilities: { events: true, logs: true },
    exportEvent(event) {
      const line = format(event);
      return line == null ? undefined : logger.log(plain(String(line)));
    },
  };
}
