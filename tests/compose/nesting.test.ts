import { Conditional, Loop, swarm } from 'agentfootprint-wasm';
import { Chart } from 'agentfootprint-wasm/engine';
import { replay } from 'agentfootprint-wasm/explain';
import { describe, expect, test, vi } from 'vitest';
import { failureOf, listen, stall, tool } from '../support/agents.js';
import {
  adding,
  branching,
  delegating,
  expectViewable,
  failing,
  joined,
  llm,
  parallelOf,
  recorded,
  sequenceOf,
  using,
} from './runners.ts';

const other = { run: () => 'other' };
const WRAPPERS = [
  ['a Sequence', sequenceOf],
  ['a Parallel', (child) => parallelOf(child, other)],
  [
    'a Conditional',
    (child) =>
      Conditional.create()
        .when('x', () => true, child)
        .otherwise('y', other)
        .build(),
  ],
  ['a Loop', (child) => Loop.create().repeat(child).times(1).build()],
  [
    'a swarm',
    (runner) =>
      swarm({
        agents: [
          { id: 'x', runner },
          { id: 'y', runner: other },
        ],
        route: () => 'x',
        maxHandoffs: 1,
      }),
  ],
  [
    'a Chart',
    (child) =>
      Chart.create()
        .mount('x', child, { into: 'x' })
        .build((scope) => scope.get('x')),
  ],
  ['a tool', (child) => delegating(sequenceOf(child))],
];

/** Runners that never finish, with a promise of the signal that each was given. */
const HANGING = [
  ['provider', (hang) => llm((_, { signal }) => hang(signal))],
  ['tool', (hang) => using(tool('wait', (_, { signal }) => hang(signal)))],
  ['own runner', (hang) => ({ run: (_, { signal }) => hang(signal) })],
];

describe.each(WRAPPERS)('inside %s', (_, wrap) => {
  test('tools and own runners get the identity and the session', async () => {
    const [identity, look, own] = [{ tenant: 't', conversationId: 'c' }, tool('look'), { run: vi.fn(() => 'x') }];
    await wrap(sequenceOf(using(look), own)).run({ message: 'go', identity }, { sessionId: 's' });
    expect([look.execute.mock.calls[0][1], own.run.mock.calls[0][1]]).toMatchObject(
      Array(2).fill({ identity, sessionId: 's' }),
    );
  });

  test.each(HANGING)('an abort reaches a %s', async (_, hanging) => {
    const [{ entered, hang }, controller] = [stall(), new AbortController()];
    const run = recorded(wrap(hanging(hang)), 'go', { signal: controller.signal });
    const [signal] = await entered;
    controller.abort();
    const { error, payloads } = await run;
    expect([error.code, signal.aborted]).toEqual(['ERR_RUN_ABORTED', true]);
    expect(payloads('composition.exit')).toHaveLength(payloads('composition.enter').length);
  });

  test('an agent tells the outermost runner all that it would tell alone', async () => {
    const agent = using(tool('look'));
    // Only the outermost runner announces its configuration.
    const alone = (await recorded(agent)).types(/^(?!agent.run_configured)/);
    const [own, nested] = [listen(agent), await recorded(wrap(agent))];
    const { subflowPath } = nested.events.find(({ payload }) => payload.toolName === 'look').meta;
    const inside = nested.events.filter(({ meta }) => subflowPath.every((part, at) => meta.subflowPath[at] === part));
    expectViewable(nested);
    expect(inside.map(({ type }) => type.replace('agentfootprint.', ''))).toEqual(alone);
    expect([own.events, new Set(nested.events.map(({ meta }) => meta.runId)).size]).toEqual([[], 1]);
  });
});

test.each(HANGING)("a required branch's failure aborts a sibling's %s, and replays", async (_, hanging) => {
  const [{ entered, hang }, waiting] = [stall(), { run: vi.fn() }];
  const required = llm(async () => (await entered, Promise.reject(new Error('down'))));
  const runner = branching([hanging(hang), [required, { required: true }], waiting], { concurrency: 2 })
    .mergeOutcomesWithFn(joined)
    .build();
  const { error, payloads, packed } = await recorded(runner);
  expect(error).toMatchObject({
    code: 'ERR_BRANCH_FAILED',
    failures: [{ branchId: 'b1' }],
    cause: { message: 'down' },
  });
  expect([(await entered)[0].aborted, waiting.run.mock.calls]).toEqual([true, []]);
  expect(payloads('composition.branch_complete')).toMatchObject(Array(3).fill({ status: 'err' }));
  expect(await replay(runner, packed)).toMatchObject({ ok: true, failure: { code: 'ERR_BRANCH_FAILED' } });
});

test("a child's error keeps its code", async () => {
  const { code, message } = await failureOf(failing().run('go'));
  expect(await failureOf(sequenceOf(sequenceOf(failing())).run('go'))).toMatchObject({
    message,
    ...(code && { code }),
  });
});

describe('a runner as a tool', () => {
  test('is a subflow of the one recording', async () => {
    const { output, recording, payloads } = await recorded(delegating(adding('a')));
    expect([output, payloads('stream.llm_start').length]).toEqual(['goa', 3]);
    expect(Object.keys(recording.snapshot.subflowResults)).toContainEqual(expect.stringContaining('delegate'));
  });

  test('tells the model of its failure', async () => {
    expect(await delegating(failing('no luck')).run('go')).toContain('no luck');
  });

  test('can be called directly', async () => {
    expect(await adding('a').asTool({ name: 'add', description: 'Adds.' }).execute({ message: 'go' })).toBe('goa');
  });
});
