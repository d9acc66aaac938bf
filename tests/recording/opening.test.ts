import { existsSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { AgentFootprintError } from 'agentfootprint-wasm';
import { openRecording } from 'agentfootprint-wasm/observe';
import { beforeAll, describe, expect, test } from 'vitest';
import { lookupAgent, record, rowOf, throughJson } from './scripted-runs.ts';

const [VERSION_AT, LENGTH_AT, HEADER_BYTES] = [8, 12, 24];
const WORDS = {
  ERR_RECORDING_TRUNCATED: /truncated|empty/,
  ERR_NOT_A_RECORDING: /not a recording/,
  ERR_RECORDING_TOO_LARGE: /too large/,
  ERR_RECORDING_TOO_NEW: /newer.*version 2/,
  ERR_RECORDING_DAMAGED: /damaged/,
};

let recording, packed, json;
beforeAll(async () => {
  const run = await record(lookupAgent(() => ({ text: 'é 日本 😀\r\n"\u0001', numbers: [-1.5e-7, true, null] })));
  [recording, packed, json] = [run.recording, Buffer.from(run.recorder.pack()), JSON.stringify(run.recording)];
});

/** The code of the error, which must be one of ours and say the same in words. */
function refusalOf(data) {
  try {
    openRecording(data);
  } catch (error) {
    return error instanceof AgentFootprintError && WORDS[error.code]?.test(error.message) ? error.code : error;
  }
}

function withHeaderField(at, value) {
  const copy = Buffer.from(packed);
  copy.writeUInt32LE(value, at);
  return copy;
}

const pretty = () => JSON.stringify(recording, null, 2);
const envelope = (version) => ({ format: `agentfootprint.recording.v${version}`, recording });

test.each([
  ['packed bytes', () => new Uint8Array(packed)],
  [
    'a view into a larger buffer',
    () => Buffer.concat([Buffer.from('abc'), packed, Buffer.from('xyz')]).subarray(3, -3),
  ],
  ['an ArrayBuffer', () => new Uint8Array(packed).buffer],
  ['JSON text', () => json],
  ['JSON bytes', () => Buffer.from(json)],
  ['parsed JSON', () => JSON.parse(json)],
  ['pretty-printed JSON', () => `\n${pretty()}\n`],
  ['JSON with CRLF', () => pretty().replaceAll('\n', '\r\n')],
  ['text with a BOM', () => `\uFEFF${json}`],
  ['bytes with a BOM and CRLF', () => Buffer.from(`\uFEFF${pretty().replaceAll('\n', '\r\n')}\r\n`)],
  ['the optional wrapper', () => JSON.stringify(envelope(1))],
  ['the old name for the chart', () => ({ ...recording, structure: undefined, blueprint: recording.structure })],
])('%s opens', (_, saved) => {
  expect(openRecording(saved())).toEqual(recording);
});

test('a packed recording cut anywhere is truncated', () => {
  const refusals = new Set(Array.from(packed, (_, length) => refusalOf(packed.subarray(0, length))));
  expect([...refusals]).toEqual(['ERR_RECORDING_TRUNCATED']);
});

test.each([
  ['text', () => json],
  ['pretty-printed text with a BOM', () => `\uFEFF${pretty()}`],
  ['bytes', () => Buffer.from(json)],
])('JSON %s cut anywhere is truncated', (_, whole) => {
  const saved = whole();
  const awkward = saved.indexOf('-1.5e-7');
  const lengths = Array.from({ length: saved.length }, (_, length) => length).filter(
    (length) => length < 50 || length % 211 === 0 || Math.abs(length - awkward) < 80 || length > saved.length - 50,
  );
  expect([...new Set(lengths.map((length) => refusalOf(saved.slice(0, length))))]).toEqual(['ERR_RECORDING_TRUNCATED']);
});

test('a packed recording with any byte of its content changed is damaged', () => {
  const refusals = new Set();
  for (let at = HEADER_BYTES - 8; at < packed.length; at++)
    refusals.add(refusalOf(packed.map((byte, place) => (place === at ? byte ^ 1 : byte))));
  expect([...refusals]).toEqual(['ERR_RECORDING_DAMAGED']);
});

describe.each(
  Object.entries({
    ERR_NOT_A_RECORDING: {
      prose: () => 'Dear reader',
      'a web page': () => '<!doctype html><title>404</title>',
      'a PNG': () => Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex'),
      'a gzip file': () => gzipSync(json),
      'UTF-16': () => Buffer.from(`\uFEFF${json}`, 'utf16le'),
      'other JSON': () => '{"name":"a package"}',
      'a JSON array': () => '[]',
      'JSON null': () => 'null',
      nothing: () => undefined,
      'a number': () => 7,
      'a snapshot alone': () => recording.snapshot,
      'events that are not events': () => ({ ...recording, events: [null] }),
      'a snapshot without a log': () => ({ ...recording, snapshot: {} }),
    },
    ERR_RECORDING_TOO_LARGE: {
      'a header that declares 4 GB': () => withHeaderField(LENGTH_AT, 2 ** 32 - 1),
      'a file of 600 MB': () => new Uint8Array(600e6),
    },
    ERR_RECORDING_TOO_NEW: {
      'a newer packed format': () => withHeaderField(VERSION_AT, 2),
      'a newer wrapper': () => envelope(2),
      'a newer journal': () => {
        const copy = throughJson(recording);
        rowOf(copy, 'Journal').meta.version = 2;
        return copy;
      },
    },
    ERR_RECORDING_DAMAGED: {
      'extra bytes': () => Buffer.concat([packed, Buffer.from('\n')]),
      'packed bytes with converted line ends': () =>
        Buffer.from(packed.toString('latin1').replaceAll('\n', '\r\n'), 'latin1'),
      'packed bytes read as text': () => packed.toString(),
      'packed bytes saved as text': () => Buffer.from(packed.toString()),
      'broken JSON': () => json.replace('"events":', '"events";'),
    },
  }),
)('%s', (code, cases) => {
  test.each(Object.entries(cases))('is the error for %s, and the next file opens', (_, saved) => {
    expect(refusalOf(saved())).toBe(code);
    expect(openRecording(packed)).toEqual(recording);
  });
});

// That recording is not part of this project.
const referenceFile = new URL('../../../shared/spec/reference-recording.json', import.meta.url);
test.skipIf(!existsSync(referenceFile))("the reference's own recording opens unchanged", () => {
  const bytes = readFileSync(referenceFile);
  expect(openRecording(bytes)).toEqual(JSON.parse(bytes));
});
