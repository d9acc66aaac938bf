// The part of a recording that explanations are made from.

import { toJson } from '../check.js';
import { AgentFootprintError } from '../errors.js';
import type { JournalData } from '../generated/types.js';
import { journalRow, open } from '../observe/open.js';
import type { Recording } from '../observe/record-run.js';

const MAX_JSON_CHARS = 500 * 2 ** 20;
/** Deeper than a packed recording can be. */
const MAX_DEPTH = 1300;

/** A recording in any form: as `toRecording()` or `pack()` gave it, or as JSON text. Of several runs, the latest is explained. */
export type SavedRecording = Recording | Uint8Array | ArrayBuffer | string;

export function journalOf(saved: SavedRecording): { readonly data: JournalData; readonly json: string } {
  const { snapshot } = open(saved, true);
  const data = journalRow(snapshot)?.data as JournalData | undefined;
  if (data == null) {
    const why = snapshot
      ? 'it was not made by recordRun() of agentfootprint-wasm'
      : 'its recorder saw no run. Call recordRun() before run()';
    throw new AgentFootprintError('ERR_NO_JOURNAL', `The recording has no journal to explain from: ${why}.`);
  }
  if (leastJsonLength(data, new Map(), 0) > MAX_JSON_CHARS)
    throw new AgentFootprintError('ERR_RECORDING_TOO_LARGE', "The recording's journal is too large to explain from.");
  return { data, json: toJson("The recording's journal", data) };
}

/** Measures what is shared once. `JSON.stringify` would follow every reference, which in a small file can take for ever. */
function leastJsonLength(value: unknown, known: Map<object, number>, depth: number): number {
  if (typeof value === 'string') return value.length + 2;
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return 1;
  let length = known.get(value);
  if (length === undefined) {
    known.set(value, (length = 2));
    for (const [key, inner] of Object.entries(value))
      length += (Array.isArray(value) ? 0 : key.length) + leastJsonLength(inner, known, depth + 1);
    known.set(value, length);
  }
  return length;
}
