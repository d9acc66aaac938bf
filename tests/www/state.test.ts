// The viewer's fold of a commit log, against the final states that a recording holds and against footprintjs.

import { openRecording, Parallel } from 'agentfootprint-wasm';
import { stateAt as oracle } from 'footprintjs/trace';
import { expect, test } from 'vitest';
import { readRun } from '../../www/src/run/run.js';
import { stateAt } from '../../www/src/run/state.js';
import { reader, recorded, referenceRecording } from './recordings.js';

const plain = (value) => JSON.parse(JSON.stringify(value));

function expectEveryStateToAgree(recording) {
  const before = JSON.stringify(recording);
  const { steps } = readRun(recording);
  expect(steps.length).toBeGreaterThan(20);
  for (const step of steps) {
    const { initialState, commits } = step.log;
    const expected = oracle({ initialState, commitLog: commits }, step.commitCount - 1).state;
    expect(plain(stateAt(step.log, step).state), step.id).toEqual(plain(expected));
  }
  const last = steps.find(({ log, commitCount }) => log.subflow === undefined && commitCount === log.commits.length);
  expect(plain(stateAt(last.log, last).state)).toEqual(plain(recording.snapshot.sharedState));
  expect(JSON.stringify(recording)).toBe(before);
}

test('the state after each step of an agent and of a composition', async () => {
  const both = Parallel.create()
    .branch('a', reader(2).build())
    .branch('b', reader(1).build())
    .mergeWithFn(({ a }) => a);
  for (const runner of [reader(3).build(), both.build()])
    expectEveryStateToAgree(openRecording((await recorded(runner)).pack()));
});

test.skipIf(!referenceRecording)('the state after each step of the reference’s recording', () => {
  expectEveryStateToAgree(openRecording(referenceRecording));
});

test('a merge, a delete, and a key named __proto__', () => {
  const trace = [
    { path: 'a', verb: 'merge' },
    { path: 'b', verb: 'delete' },
    { path: '__proto__\u001fpolluted', verb: 'set' },
  ];
  const commit = {
    runtimeStageId: 's#0',
    trace,
    updates: { a: { y: 2 } },
    overwrite: JSON.parse('{"__proto__":{"polluted":1}}'),
  };
  const { state } = stateAt({ initialState: { a: { x: 1 }, b: 1 }, commits: [commit] }, { id: 's#0', commitCount: 1 });
  expect(JSON.stringify(state)).toBe('{"a":{"x":1,"y":2},"__proto__":{"polluted":1}}');
  expect({}.polluted).toBeUndefined();
});
