import { replay } from 'agentfootprint-wasm/explain';
import { openRecording } from 'agentfootprint-wasm/observe';
import { expect, test } from 'vitest';
import { adding, delegating, parallelOf, recorded, sequenceOf } from './runners.ts';

const other = { run: () => '' };
const nested = (wrap, depth) => Array.from({ length: depth - 1 }).reduce((inner) => wrap(inner), adding('a'));
const chain = (steps) => sequenceOf(...Array(steps).fill(adding('a')));
const WRAPPERS = [
  ['Sequences', sequenceOf, 'goa'],
  ['Parallels', (inner) => parallelOf(inner, other), `goa${'|'.repeat(63)}`],
  ['tools', delegating, 'goa'],
];
const overLimit = expect.objectContaining({ code: 'ERR_LIMIT' });

test.each(WRAPPERS)('%s nested 65 deep are refused', (_, wrap) => {
  const deepest = nested(wrap, 64);
  expect(() => wrap(deepest)).toThrow(overLimit);
});

test('too long a chain is refused', () => {
  expect(() => chain(1000)).toThrow(overLimit);
});

function longestChain(make) {
  for (let steps = 1000; ; steps--) {
    try {
      return [make(steps), steps];
    } catch (error) {
      if (error.code !== 'ERR_LIMIT' || steps < 500) throw error;
    }
  }
}

async function expectWhole(runner, output) {
  const run = await recorded(runner);
  expect(run.error ?? run.output).toBe(output);
  expect(openRecording(run.packed).events).toHaveLength(run.recording.events.length);
  for (const saved of [run.packed, JSON.parse(JSON.stringify(run.recording))]) {
    expect(await replay(runner, saved)).toEqual({ ok: true, output });
  }
  expect(JSON.stringify(runner.getSpec())).toContain('call-llm');
}

test.each(WRAPPERS)('%s nested 64 deep run, record and reopen', (_, wrap, output) =>
  expectWhole(nested(wrap, 64), output),
);

test('the longest chain runs, records and reopens', async () => {
  const [runner, steps] = longestChain(chain);
  await expectWhole(runner, `go${'a'.repeat(steps)}`);
});

test('1,000 branches run, record and reopen', () =>
  expectWhole(parallelOf(...Array(1000).fill(adding('a'))), Array(1000).fill('goa').join('|')));
