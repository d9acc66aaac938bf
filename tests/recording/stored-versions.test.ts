// Each fixture was written by the release that introduced its format. It must open for ever: never regenerate one.
import { readFileSync } from 'node:fs';
import { openRecording } from 'agentfootprint-wasm/observe';
import { expect, test } from 'vitest';
import { lookupAgent, record, throughJson } from './scripted-runs.ts';

const VERSIONS = [1];
const fixture = (version, extension) =>
  readFileSync(new URL(`../fixtures/recording-v${version}.${extension}`, import.meta.url));
const versionOf = (packed) => Buffer.from(packed).readUInt32LE(8);

test.each(VERSIONS)('a recording in format %i opens as it was saved', (version) => {
  const [packed, json] = [fixture(version, 'afr'), fixture(version, 'json')];
  expect(versionOf(packed)).toBe(version);
  expect(openRecording(packed)).toStrictEqual(JSON.parse(json));
  expect(throughJson(openRecording(json))).toStrictEqual(JSON.parse(json));
});

test('the format that pack() writes has a fixture', async () => {
  const { recorder } = await record(lookupAgent());
  expect(VERSIONS).toContain(versionOf(recorder.pack()));
});

test('the fixture of format 1 uses all 18 tags', () => {
  expect([...tagsIn(fixture(1, 'afr').subarray(24))].sort((a, b) => a - b)).toEqual([...Array(18).keys()]);
});

/** Walks a body in format 1 to its end. */
function tagsIn(body) {
  const [tags, listLengths] = [new Set(), []];
  let [at, shapes] = [0, 0];
  const number = () => (body[at] < 128 ? body[at++] : body[at++] - 128 + 128 * number());
  const skip = (bytes) => (at += bytes);
  const values = (count) => Array.from({ length: count }, value);
  const operands = {
    4: number,
    5: () => skip(8),
    6: () => skip(number()),
    7: number,
    8: () => values(number()),
    9: () => values(2 * number()),
    10() {
      if (number() === shapes) values(((shapes += 1), number()));
      values(number().toString(2).replaceAll('0', '').length);
    },
    11() {
      const [list, length] = [number(), number()];
      const known = listLengths[list] ?? 0;
      listLengths[list] = Math.max(known, length);
      values(length - known);
    },
    12: value,
    13: number,
    14: value,
    15: value,
    16: () => values(2),
    17: () => (number(), values(2)),
  };
  function value() {
    tags.add(body[at]);
    operands[body[at++]]?.();
  }
  value();
  expect(at).toBe(body.length);
  return tags;
}
