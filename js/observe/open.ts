// Opening a saved recording, in whichever form it was saved.

import * as is from '../check.js';
import { AgentFootprintError } from '../errors.js';
import { instance } from '../wasm/instance.js';
import type { Recording } from './record-run.js';

const ENVELOPE = /^agentfootprint\.recording\.v(\d+)$/;
const MAGIC_BYTES = 8;

/**
 * Opens what `pack()` gave, the JSON of `toRecording()` as text or bytes, or that JSON parsed.
 * A file that is truncated, damaged, too large, too new or no recording at all gets an error that says so.
 */
export function openRecording(data: Uint8Array | ArrayBuffer | string | object): Recording {
  return open(data, false);
}

/** @internal With `isForJournal`, it may leave out all else. */
export function open(data: unknown, isForJournal: boolean): Recording {
  return checked(read(data, isForJournal));
}

function read(data: unknown, isForJournal: boolean): unknown {
  if (typeof data === 'string') {
    instance().call((exports) => exports.isPacked(data.length, new Uint8Array()));
    return parse(data.replace(/^\uFEFF/, ''));
  }
  const bytes = bytesIn(data);
  if (bytes === undefined) return data;
  const isPacked = instance().call((exports) => exports.isPacked(bytes.length, bytes.subarray(0, MAGIC_BYTES)));
  return isPacked
    ? instance().call((exports): unknown => (isForJournal ? exports.unpackJournal(bytes) : exports.unpack(bytes)))
    : parse(new TextDecoder().decode(bytes));
}

function bytesIn(data: unknown): Uint8Array | undefined {
  const isView = ArrayBuffer.isView(data);
  if (!isView && Object.prototype.toString.call(data) !== '[object ArrayBuffer]') return undefined;
  // A buffer that was transferred reads as empty, but no view of it can be made.
  if ((data as ArrayBuffer).byteLength === 0) return new Uint8Array();
  return isView ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data as ArrayBuffer);
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return instance().call((exports) => exports.diagnoseJson(text));
  }
}

function checked(value: unknown): Recording {
  const envelopeVersion =
    is.isObject(value) && typeof value.format === 'string' ? ENVELOPE.exec(value.format)?.[1] : undefined;
  refuseNewer('envelope', Number(envelopeVersion), 1);
  const recording = envelopeVersion === undefined ? value : (value as { recording?: unknown }).recording;
  if (!is.isObject(recording)) throw notARecording(`it is ${is.describe(recording)}, not an object`);

  const { snapshot, events, structure = recording.blueprint } = recording;
  if (is.has(recording, 'toRecording')) throw notARecording('it is a recorder. Call its pack() or toRecording()');
  if (!Array.isArray(events)) throw notARecording('it has no `events` array');
  if (!events.every((event) => is.isObject(event) && typeof event.type === 'string' && is.isObject(event.meta))) {
    throw notARecording('its `events` do not each have a `type` and a `meta`');
  }
  if (!is.isObject(structure) || typeof structure.id !== 'string') throw notARecording('it has no `structure`');
  if (snapshot !== undefined && snapshot !== null && !(is.isObject(snapshot) && Array.isArray(snapshot.commitLog))) {
    throw notARecording('its `snapshot` has no `commitLog`');
  }
  const journal = journalRow(snapshot);
  if (is.isObject(journal?.meta) && typeof journal.meta.version === 'number') {
    refuseNewer(
      'journal',
      journal.meta.version,
      instance().call((exports) => exports.journalVersion()),
    );
  }
  return { snapshot: snapshot ?? undefined, events, structure } as unknown as Recording;
}

/** @internal */
export function journalRow(snapshot: unknown): Record<string, unknown> | undefined {
  const rows: unknown[] = is.isObject(snapshot) && Array.isArray(snapshot.recorders) ? snapshot.recorders : [];
  return rows.filter(is.isObject).find((row) => row.id === 'journal' && row.name === 'Journal');
}

function refuseNewer(part: string, version: number, known: number): void {
  if (!(version > known)) return;
  const message = `The recording's ${part} is in a newer format, version ${version}; this release reads up to ${known}. Upgrade agentfootprint-wasm.`;
  throw new AgentFootprintError('ERR_RECORDING_TOO_NEW', message);
}

function notARecording(why: string): AgentFootprintError {
  return new AgentFootprintError('ERR_NOT_A_RECORDING', `This is not a recording: ${why}.`);
}
