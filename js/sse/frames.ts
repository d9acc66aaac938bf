// The text of server-sent events.

import * as is from '../check.js';

export const HEARTBEAT = ': ping\n\n';

/** One event, whose data is the JSON of `value`. A line break in `name` becomes a space, so it cannot start a field. */
export function encodeSSE(name: string, value: unknown): string {
  is.check('The name of a server-sent event', name, is.string);
  return `event: ${name.replace(/[\r\n]/g, ' ')}\ndata: ${is.toJson('The data of a server-sent event', value)}\n\n`;
}
