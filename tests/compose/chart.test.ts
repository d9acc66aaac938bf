import { Chart } from 'agentfootprint-wasm/engine';
import { replay } from 'agentfootprint-wasm/explain';
import { expect, test, vi } from 'vitest';
import { failureOf, stall } from '../support/agents.js';
import { adding, expectViewable, recorded, sequenceOf } from './runners.ts';

const setting = (key, value) => (scope) => scope.set(key, value);
const count = (scope) => scope.set('n', (scope.get('n') ?? 0) + 1);
const answer = (scope) => String(scope.get('n'));
const chart = () => Chart.create();

test.each([
  ['stages', chart().stage('a', count).stage('b', count), '2'],
  ['a removed key', chart().stage('a', count).stage('b', setting('n', undefined)), 'undefined'],
  [
    'a changed copy',
    chart()
      .stage('a', setting('n', [1]))
      .stage('b', (scope) => scope.get('n').push(2)),
    '1',
  ],
  ['an effect', chart().effect('a', setting('n', 5)).stage('b', count), '6'],
  [
    'a decider',
    chart()
      .decider('pick', ({ message }) => message, { stay: setting('n', 1), go: setting('n', 7) })
      .stage('b', count),
    '8',
  ],
  [
    'a fork',
    chart()
      .fork('all', { x: setting('x', 1), y: { effect: setting('y', 2) }, z: { runner: adding('z'), into: 'z' } })
      .stage('join', (scope) => scope.set('n', ['x', 'y', 'z'].map(scope.get))),
    '1,2,goz',
  ],
  [
    'a loop',
    chart()
      .stage('a', count)
      .loop('again', { to: 'a', while: (scope) => scope.get('n') < 4 }),
    '4',
  ],
  ['a mount', chart().stage('a', count).mount('m', adding('!'), { into: 'n', message: answer }), '1!'],
  [
    'a mount in a loop',
    chart()
      .mount('m', adding('!'), { into: 'n', message: (scope) => scope.get('n') ?? 'x' })
      .loop('again', { to: 'm', while: (scope) => scope.get('n').length < 3 }),
    'x!!',
  ],
])('a chart with %s runs, replays and can be viewed', async (_, builder, output) => {
  for (const runner of [builder.build(answer), sequenceOf(builder.build(answer))]) {
    const run = await recorded(runner);
    expect(run.error ?? run.output).toBe(output);
    expect(await replay(runner, run.packed)).toEqual({ ok: true, output });
    expectViewable(run);
  }
});

test('a replay runs logic again, and not effects', async () => {
  const [effect, logic] = [vi.fn(setting('n', 5)), vi.fn(count)];
  const runner = chart().effect('a', effect).stage('b', logic).build(answer);
  expect(await replay(runner, (await recorded(runner)).packed)).toEqual({ ok: true, output: '6' });
  expect([effect.mock.calls.length, logic.mock.calls.length]).toEqual([1, 2]);
});

test('a replay notices changed logic', async () => {
  const { packed } = await recorded(chart().stage('a', count).build(answer));
  expect(await replay(chart().stage('a', setting('n', 9)).build(answer), packed)).toMatchObject({ ok: false });
});

test('reads and writes are recorded', async () => {
  const { recording } = await recorded(
    chart()
      .stage('a', setting('x', 1))
      .stage('b', (scope) => scope.set('n', scope.get('x') + 1))
      .build(answer),
  );
  const { commitLog, sharedState, executionTree } = recording.snapshot;
  let stage = executionTree;
  while (stage.id !== 'b') stage = stage.next;
  expect(Object.keys(stage.stageReads)).toEqual(['x']);
  expect(commitLog.find(({ stageId }) => stageId === 'b').overwrite).toEqual({ n: 2 });
  expect(sharedState).toMatchObject({ x: 1, n: 2 });
});

test('a stage can emit', async () => {
  const run = await recorded(
    chart()
      .stage('a', (scope) => scope.emit('shop.sold', { count: 2 }))
      .build(answer),
  );
  const sold = { type: 'shop.sold', payload: { count: 2 }, meta: { runtimeStageId: expect.stringMatching(/^a#/) } };
  for (const { events } of [run, run.recording])
    expect(events.filter(({ type }) => type === sold.type)).toMatchObject([sold]);
});

test('the first failure in a fork aborts the rest', async () => {
  const { entered, hang } = stall();
  const runner = chart()
    .fork('all', {
      x: { effect: ({ signal }) => hang(signal) },
      y: { effect: () => entered.then(() => Promise.reject(new Error('boom'))) },
    })
    .build(answer);
  const { error, packed } = await recorded(runner);
  expect([error.message, (await entered)[0].aborted]).toEqual([expect.stringContaining('boom'), true]);
  expect(await replay(runner, packed)).toMatchObject({ ok: true, failure: { message: error.message } });
});

test.each([
  ['an unknown choice', chart().decider('pick', () => 'nowhere', { x: count }), /nowhere/],
  [
    'an endless loop',
    chart()
      .stage('a', count)
      .loop('again', { to: 'a', while: () => true, maxPasses: 3 }),
    /again/,
  ],
  ['a value that is not JSON', chart().stage('a', setting('big', 1n)), /big/],
])('%s fails the run', async (_, builder, message) => {
  expect((await failureOf(builder.build(answer).run('go'))).message).toMatch(message);
});

test.each([
  ['a repeated id', () => chart().stage('a', count).stage('a', count), /Duplicate/],
  ["a branch with a stage's id", () => chart().stage('a', count).fork('all', { a: count }).build(answer), /'a'/],
  ['a loop to nowhere', () => chart().loop('again', { to: 'a', while: () => true }), /earlier/],
  ['an empty fork', () => chart().fork('all', {}), /branch/],
])('%s is refused', (_, attempt, message) => {
  expect(attempt).toThrow(message);
});
