import { allow, askHuman, checkInApproved, checkInDeclined, isPaused, Sequence } from 'agentfootprint-wasm';
import { replay } from 'agentfootprint-wasm/explain';
import { metrics, recordRun } from 'agentfootprint-wasm/observe';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { adding, branching, delegating, failing, joined, parallelOf, sequenceOf, using } from '../compose/runners.ts';
import { call, failureOf, listen, nextTurn, setUp, tool } from '../support/agents.js';
import { answerTo, ledger, office, unbroken } from './office.js';

const asking = () => using(tool('ask', () => askHuman({ question: 'Which?' })));
const throughJson = (value) => JSON.parse(JSON.stringify(value));
const approved = checkInApproved({ by: 'ops' });

test('a pause surfaces from any depth, and another instance resumes it', async () => {
  const make = () => sequenceOf(adding('1'), delegating(delegating(asking())), adding('!'));
  const outcome = await make().run('go');
  expect(throughJson(outcome)).toStrictEqual(outcome);
  expect(outcome.checkpoint).toMatchObject({
    pausedStageId: 'step-s1/tool-delegate/tool-delegate/tool-calls',
    subflowPath: ['step-s1', 'tool-delegate', 'tool-delegate'],
    pauseData: { toolName: 'ask', toolCallId: 'c1', question: 'Which?' },
  });
  expect(await make().resume(throughJson(outcome.checkpoint), 'blue')).toBe('blue!');
});

describe('branches that are paused at once, with one call id,', () => {
  const make = () => parallelOf(asking(), adding('+'), asking());

  test('get their own answers, and are merged', async () => {
    const { checkpoint, pauses } = await make().run('go');
    expect(pauses.map(({ stageId }) => stageId)).toEqual(['b0/tool-calls', 'b2/tool-calls']);
    expect(await make().resume(checkpoint, undefined, { answers: { [pauses[1].id]: 'b', [pauses[0].id]: 'a' } })).toBe(
      'a|go+|b',
    );
  });

  test('can be answered one at a time, and keep their ids', async () => {
    const first = await make().run('go');
    const second = await make().resume(first.checkpoint, 'a');
    expect(second.pauses).toEqual([first.pauses[1]]);
    expect(await make().start({ checkpoint: second.checkpoint, input: 'b' }).result).toBe('a|go+|b');
  });

  test('refuse an answer to no pause, and two to one', async () => {
    const { checkpoint, pauses } = await make().run('go');
    await expect(make().resume(checkpoint, 'a', { answers: { other: 1 } })).rejects.toThrow(/'other'/);
    await expect(make().resume(checkpoint, 'a', { answers: { [pauses[0].id]: 1 } })).rejects.toThrow(/twice/);
  });
});

test.each([
  ['fails first', () => [failing(), asking()]],
  ['fails later', () => [asking(), sequenceOf(using(tool('wait', nextTurn)), failing())]],
])('nobody is asked when a sibling %s and dooms the merge', async (_, branches) => {
  expect(await failureOf(parallelOf(...branches()).run('go'))).toMatchObject({ code: 'ERR_BRANCH_FAILED' });
});

test('a paused branch keeps its place under the concurrency limit', async () => {
  const runner = branching([asking(), asking(), adding('+')], { concurrency: 2 })
    .mergeWithFn(joined)
    .build();
  const heard = listen(runner);
  const first = await runner.run('go');
  expect(heard.payloads('composition.branch_complete')).toEqual([]);
  expect(await runner.resume((await runner.resume(first.checkpoint, 'a')).checkpoint, 'b')).toBe('a|b|go+');
  expect(heard.payloads('composition.branch_complete').map(({ branchId }) => branchId)).toEqual(['b0', 'b2', 'b1']);
});

test('over all legs of a run, each piece of work is announced once, and the last recording replays the whole', async () => {
  const world = ledger(nextTurn);
  const runner = office(world);
  const [heard, recorder, measured] = [listen(runner), recordRun(runner), metrics()];
  runner.attach(measured);
  let outcome = await runner.run('job');
  expect(measured.all().totalPauses).toBe(1);
  while (isPaused(outcome)) outcome = await runner.resume(outcome.checkpoint, answerTo(outcome.pauses[0], world));

  const count = (type) => heard.payloads(type).length;
  expect({ answer: outcome, acts: world.acts.sort() }).toEqual(await unbroken('job'));
  expect(new Set(world.thoughts).size).toBe(world.thoughts.length);
  // Two calls go to the provider that is down.
  expect([count('stream.llm_start'), count('stream.llm_end')]).toEqual([
    world.thoughts.length + 2,
    world.thoughts.length + 2,
  ]);
  expect([count('stream.tool_start'), count('stream.tool_end')]).toEqual([14, 14]);
  expect([count('agent.turn_start'), count('agent.turn_end')]).toEqual([6, 6]);
  expect([count('composition.enter'), count('composition.exit'), count('composition.branch_complete')]).toEqual([
    3, 3, 4,
  ]);
  expect([count('cost.tick'), count('skill.activated'), count('error.fatal')]).toEqual([7, 1, 0]);

  const untouched = ledger();
  expect(await replay(office(untouched), recorder.pack())).toEqual({ ok: true, output: outcome });
  expect([untouched.acts, untouched.thoughts]).toEqual([[], []]);
});

test('work that needs the host while catching up is still not announced again', async () => {
  const checked = tool('checked', undefined, { inputSchema: z.object({}).refine(() => nextTurn().then(() => true)) });
  const ask = tool('ask', () => askHuman({}));
  const listed = (builder) => builder.toolProvider({ list: () => nextTurn().then(() => [checked]) });
  const runner = parallelOf(using(ask), setUp([[call('checked')]], listed).agent);
  const { checkpoint } = await runner.run('go');
  const heard = listen(runner);
  expect(await runner.resume(checkpoint, 'a')).toBe('a|done');
  expect(heard.events.filter(({ meta }) => meta.subflowPath[0] === 'b1')).toEqual([]);
});

describe('a checkpoint is refused, and nothing runs,', () => {
  const tools = { look: tool('look'), pay: tool('pay', undefined, { checkIn: 'always' }) };
  const make = (extend = (builder) => builder.tools(Object.values(tools)), options = {}) =>
    setUp([[call('look')], [call('pay', { usd: 5 })]], extend, options);

  test.each([
    ['by an agent with another id', () => make(undefined, { id: 'other' })],
    ['by another kind of runner', () => ({ agent: sequenceOf(make().agent), requests: [] })],
    [
      'by an agent with other runners in it',
      () =>
        make((builder) =>
          builder.tools(Object.values(tools)).tool(adding('x').asTool({ name: 'x', description: 'x' })),
        ),
    ],
    ['if the tool is gone', () => make((builder) => builder.tool(tools.look))],
    ['if an earlier tool is gone', () => make((builder) => builder.tool(tools.pay))],
    [
      'if the tool would no longer wait for the answer',
      () => make((builder) => builder.tools([tools.look, { ...tools.pay, checkIn: undefined }])),
    ],
    [
      'if new middleware would rule on what is done',
      () =>
        make((builder) =>
          builder.tools(Object.values(tools)).toolMiddleware({ name: 'new', onToolCall: () => allow() }),
        ),
    ],
    [
      'if the agent would have stopped before',
      () => make(undefined, { maxIterations: 1, wrapUpAtMaxIterations: false }),
    ],
  ])('%s', async (_, other) => {
    const { checkpoint } = await make().agent.run('go');
    const { agent, requests } = other();
    expect(await failureOf(agent.resume(checkpoint, checkInDeclined({ by: 'ops' })))).toMatchObject({
      code: 'ERR_RESUME_MISMATCH',
    });
    expect(requests).toEqual([]);
    expect(tools.pay.execute).not.toHaveBeenCalled();
  });

  test('if the approved call would now have other arguments', async () => {
    const capped = { name: 'cap', onToolCall: ({ args }) => allow({ ...args, usd: 1 }, 'capped') };
    const { checkpoint } = await make((builder) =>
      builder.tools(Object.values(tools)).toolMiddleware(capped),
    ).agent.run('go');
    expect(await failureOf(make().agent.resume(checkpoint, approved))).toMatchObject({ code: 'ERR_RESUME_MISMATCH' });
  });

  test('for another identity', async () => {
    const identity = { tenant: 'a', conversationId: 'c' };
    const { checkpoint } = await make().agent.run({ message: 'go', identity });
    const error = await failureOf(
      make().agent.resume(checkpoint, approved, { identity: { ...identity, tenant: 'b' } }),
    );
    expect(error.code).toBe('ERR_RESUME_MISMATCH');
  });

  test.each([
    ['ERR_JOURNAL_DAMAGED', ({ journal }) => ({ journal: journal.map((line) => line.replace(':5}', ':500}')) })],
    ['ERR_JOURNAL_DAMAGED', ({ journal }) => ({ journal: journal.slice(0, -1) })],
    ['ERR_JOURNAL_DAMAGED', ({ journal }) => ({ journal: journal.slice(1) })],
    ['ERR_JOURNAL_DAMAGED', ({ journal }) => ({ journal: journal.toSpliced(2, 1) })],
    ['ERR_JOURNAL_DAMAGED', () => ({ journal: [] })],
    ['ERR_JOURNAL_DAMAGED', ({ pauseData }) => ({ pauseData: { ...pauseData, args: { usd: 1 } } })],
    ['ERR_JOURNAL_DAMAGED', () => ({ version: undefined })],
    ['ERR_JOURNAL_TOO_NEW', () => ({ version: 2 })],
    ['ERR_INVALID_ARGUMENT', () => ({ journal: undefined })],
  ])('with %s when it is damaged (%#), after which the real one still works', async (code, damage) => {
    const execute = vi.fn();
    const { agent } = make((builder) => builder.tools([tools.look, { ...tools.pay, execute }]));
    const { checkpoint } = await agent.run('go');
    expect(await failureOf(agent.resume({ ...checkpoint, ...damage(checkpoint) }, approved))).toMatchObject({ code });
    expect(execute).not.toHaveBeenCalled();
    expect(await agent.resume(checkpoint, approved)).toBe('done');
  });
});

test('an edited prompt or model does not block a resume, and applies from then on', async () => {
  const ask = tool('ask', () => askHuman({}));
  const { checkpoint } = await setUp([[call('ask')]], (builder) => builder.system('Old.').tool(ask)).agent.run('go');
  const { agent, requests } = setUp([], (builder) => builder.system('New.').tools([ask, tool('more')]), {
    model: 'newer',
  });
  expect(await agent.resume(checkpoint, 'a')).toBe('done');
  expect(requests).toMatchObject([{ systemPrompt: 'New.', model: 'newer', messages: { length: 3 } }]);
});

test('a runner that pauses where its pause cannot be kept fails, and shows the model no checkpoint', async () => {
  const inner = asking().asTool({ name: 'delegate', description: 'Delegates.' });
  expect(await using({ ...inner, execute: (...args) => inner.execute(...args) }).run('go')).toMatch(
    /^The runner behind 'delegate' paused/,
  );
  const wrapped = Sequence.create()
    .step('own', { run: (input) => asking().run(input) })
    .build();
  expect(await failureOf(wrapped.run('go'))).toMatchObject({ code: 'ERR_CALLBACK' });
});
