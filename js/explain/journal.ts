// The part of a recording that explanations are made from.

import { toJson } from '../check.js';
import { AgentFootprintError } from '../errors.js';
import type { JournalData } from '../generated/types.js';
import { journalRow, open } from '../observe/open.js';
import type { Recording } from '../observe/record-run.js';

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
  return { data, json: toJson("The recording's journal", data) };
}
