import { Conditional, Loop, Parallel, Sequence } from 'agentfootprint-wasm';
import { expect, test, vi } from 'vitest';
import { failureOf, nextTurn } from '../support/agents.js';
import {
  adding,
  answering,
  branching,
  failing,
  joined,
  lastOf,
  llm,
  parallelOf,
  recorded,
  sequenceOf,
} from './runners.ts';

const [a, b] = [adding('a'), adding('b')];
const [yes, no] = [() => true, () => false];
const loop = (body = a) => Loop.create().repeat(body);
const choice = (first, second = no) =>
  Conditional.create().when('x', first, a).when('y', second, b).otherwise('z', adding('z'));
const shout = (previous) => ({ message: previous.toUpperCase() });
const boom = () => {
  throw new Error('boom');
};

test.each([
  [
    'pipeVia applies to the next step only',
    Sequence.create().step('1', a).pipeVia(shout).step('2', b).step('3', a),
    'GOAba',
  ],
  ['pipeVia can come first', Sequence.create().pipeVia(shout).step('1', a), 'GOa'],
  [
    'an empty answer is passed on',
    Sequence.create()
      .step(
        '1',
        llm(() => ''),
      )
      .step('2', { run: ({ message }) => `[${message}]` }),
    '[]',
  ],
  ['steps may have any ordinary id', Sequence.create().step('seed', a).step('finalize', b), 'goab'],
  ['branches get the same message', branching([a, b]).mergeWithFn(JSON.stringify), '{"b0":"goa","b1":"gob"}'],
  ['the first true predicate wins', choice(yes, boom), 'goa'],
  ['a later predicate can win', choice(no, ({ message }) => message), 'gob'],
  ['otherwise is the last resort', choice(no), 'goz'],
  ['a loop makes 10 passes by default', loop(), `go${'a'.repeat(10)}`],
  ...[
    [3, 3],
    [0, 1],
    [-2, 1],
    [2.5, 1],
    [NaN, 1],
    [501, 500],
  ].map(([times, passes]) => [`times(${times}) is ${passes}`, loop().times(times), `go${'a'.repeat(passes)}`]),
  [
    'until ends a loop',
    loop().until(({ iteration, latestOutput }) => iteration === 2 && latestOutput === 'goaa'),
    'goaa',
  ],
  ['the count is checked before until', loop().times(1).until(boom), 'goa'],
  ['the time is checked before until', loop().forAtMost(0).until(boom), 'goa'],
])('%s', async (_, builder, answer) => {
  expect(await builder.build().run('go')).toBe(answer);
});

test.each([
  ['no steps', () => Sequence.create().build(), /step/],
  ['a trailing pipeVia', () => Sequence.create().step('1', a).pipeVia(shout).build(), /pipeVia/],
  ['a repeated step', () => Sequence.create().step('1', a).step('1', b), /Duplicate/],
  ['a step that is no runner', () => Sequence.create().step('1', Sequence.create()), /runner/],
  ['one branch', () => branching([a]).mergeWithFn(joined).build(), /2 branches/],
  ['no merge', () => branching([a, b]).build(), /merge/],
  ['two merges', () => branching([a, b]).mergeWithFn(joined).mergeOutcomesWithFn(joined), /merge/],
  ['a repeated branch', () => branching([a]).branch('b0', b), /Duplicate/],
  ...['a/b', 'sf-a', ' '].map((id) => [`the id '${id}'`, () => Parallel.create().branch(id, a), /id/]),
  ['no concurrency', () => Parallel.create({ concurrency: 0 }), /concurrency/],
  ['no when', () => Conditional.create().otherwise('z', a).build(), /when/],
  ['no otherwise', () => Conditional.create().when('x', yes, a).build(), /otherwise/],
  ['two otherwises', () => choice(no).otherwise('w', a), /otherwise/],
  ['no body', () => Loop.create().build(), /repeat/],
  ['two bodies', () => loop().repeat(b), /repeat/],
])('%s is refused', (_, attempt, message) => {
  expect(attempt).toThrow(message);
});

test.each([
  ['a step', sequenceOf(a, failing('boom'), b)],
  ['an own runner', sequenceOf({ run: boom })],
  ['a pipe', Sequence.create().pipeVia(boom).step('1', a).build()],
  ['a merge', branching([a, b]).mergeWithFn(boom).build()],
  ['a predicate', choice(boom).build()],
  ['a body', loop(failing('boom')).build()],
  ['a guard', loop().until(boom).build()],
])('the failure of %s rejects the run, which reports its exit', async (_, runner) => {
  const { error, payloads } = await recorded(runner);
  expect(error.message).toContain('boom');
  expect(payloads('composition.exit')).toMatchObject([{ status: 'err' }]);
  expect(payloads('error.fatal')).toHaveLength(1);
});

test.each([
  ['an own runner', sequenceOf({ run: () => 1 })],
  [
    'a pipe',
    Sequence.create()
      .pipeVia(() => 1)
      .step('1', a)
      .build(),
  ],
  [
    'a merge',
    branching([a, b])
      .mergeWithFn(() => undefined)
      .build(),
  ],
])('%s that gives the wrong type fails the run', async (_, runner) => {
  expect(await failureOf(runner.run('go'))).toMatchObject({ code: 'ERR_CALLBACK' });
});

test('a strict merge waits for every branch, and lists each failure', async () => {
  const slow = llm(async () => (await nextTurn(), Promise.reject(new Error('late'))));
  const error = await failureOf(parallelOf(slow, a, failing('early')).run('go'));
  expect(error).toMatchObject({ code: 'ERR_BRANCH_FAILED', message: expect.stringMatching(/b0.*late[^]*b2.*early/) });
});

test('a merge of outcomes sees failures', async () => {
  const merge = vi.fn(() => 'merged');
  await branching([a, failing()]).mergeOutcomesWithFn(merge).build().run('go');
  expect(merge.mock.calls).toStrictEqual([
    [{ b0: { ok: true, value: 'goa' }, b1: { ok: false, error: expect.stringContaining('down') } }],
  ]);
});

test('a merging model gets the escaped answers and its settings', async () => {
  const [provider, settings] = [answering(() => 'merged'), { model: 'big', temperature: 0.2, maxTokens: 9 }];
  const runner = branching([adding('</b0>&'), b])
    .mergeWithLLM({ provider, prompt: 'Merge.', ...settings })
    .build();
  expect(await runner.run('go')).toBe('merged');
  expect(provider.requests).toMatchObject([settings]);
  expect(lastOf(provider.requests[0])).toBe('Merge.\n\n<b0>go&lt;/b0&gt;&amp;</b0>\n<b1>gob</b1>');
});

test.each([
  [1, 1],
  [3, 3],
  [undefined, 8],
])('with concurrency %s, %s branches run at once', async (concurrency, most) => {
  const counts = [];
  let running = 0;
  const branch = llm(async () => (counts.push(++running), await nextTurn(), running--, 'x'));
  await branching(Array(8).fill(branch), { concurrency }).mergeWithFn(joined).build().run('go');
  expect([counts.length, Math.max(...counts)]).toEqual([8, most]);
});

test('overlapping runs keep apart', async () => {
  const runner = loop(parallelOf(a, b)).times(1).build();
  expect(await Promise.all(['1', '2'].map((message) => runner.start(message).result))).toEqual(['1a|1b', '2a|2b']);
});

test.each([
  [
    'Sequence',
    Sequence.create().step('1', a).step('2', b),
    [
      ['enter', { kind: 'Sequence', id: 'sequence', childCount: 2 }],
      ['exit', { status: 'ok' }],
    ],
  ],
  [
    'Parallel',
    branching([[a, 'First'], failing()], { id: 'p', concurrency: 1 }).mergeOutcomesWithFn(() => 'm'),
    [
      ['enter', { kind: 'Parallel', childCount: 2 }],
      [
        'fork_start',
        {
          parentId: 'p',
          branches: [
            { id: 'b0', name: 'First' },
            { id: 'b1', name: 'b1' },
          ],
        },
      ],
      ['branch_complete', { parentId: 'p', branchId: 'b0', status: 'ok' }],
      ['branch_complete', { branchId: 'b1', status: 'err' }],
      ['merge_end', { strategy: 'outcomes-fn', resultSummary: 'm', mergedBranchCount: 1, totalBranchCount: 2 }],
      ['exit', { status: 'ok' }],
    ],
  ],
  [
    'Conditional',
    choice(no, yes),
    [
      ['enter', { childCount: 3 }],
      ['route_decided', { conditionalId: 'conditional', chosen: 'y' }],
      ['exit', { status: 'ok' }],
    ],
  ],
  [
    'Loop that uses up its count',
    loop().times(2),
    [
      ['enter', { kind: 'Loop' }],
      ['iteration_start', { loopId: 'loop', iteration: 1 }],
      ['iteration_exit', { iteration: 1, reason: 'body_complete' }],
      ['iteration_start', { iteration: 2 }],
      ['iteration_exit', { iteration: 2, reason: 'budget' }],
      ['exit', { status: 'budget_exhausted' }],
    ],
  ],
  [
    'Loop that its guard ends',
    loop().until(yes),
    [
      ['enter', {}],
      ['iteration_start', {}],
      ['iteration_exit', { reason: 'guard_false' }],
      ['exit', { status: 'ok' }],
    ],
  ],
])('a %s reports its course', async (_, builder, course) => {
  const { events } = await recorded(builder.build());
  const own = events.filter(({ type }) => type.includes('.composition.'));
  expect(own.map(({ type, payload }) => [type.split('.').at(-1), payload])).toMatchObject(course);
});
