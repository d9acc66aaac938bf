// A run is continued later, by other code, in a world that has moved on.

import { allow, ask, askHuman, checkInApproved, deny, Loop, Sequence } from 'agentfootprint-wasm';
import { Chart } from 'agentfootprint-wasm/engine';
import { headers, staticTokens } from 'agentfootprint-wasm/security';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { adding, branching, failing, parallelOf, sequenceOf, using } from '../compose/runners.ts';
import { call, failureOf, nextTurn, setUp, stall, tool } from '../support/agents.js';
import { memoryStore } from './memory-store.ts';

const approved = checkInApproved({ by: 'ops' });
const fresh = () => ({ store: memoryStore(), key: 'k' });
const question = tool('ask', () => askHuman({}));

test.each([
  ['one before it is removed', (asks, denies) => [asks, denies]],
  ['it is new, and comes first', (asks, denies, logs) => [denies, logs, asks]],
])('a guard that has not seen an approved call still does, when %s', async (_, later) => {
  const [logs, asks] = [
    { name: 'log', onToolCall: () => allow() },
    { name: 'ask', onToolCall: () => ask({ question: '?' }) },
  ];
  const [denies, pay] = [{ name: 'deny', onToolCall: () => deny('no') }, tool('pay')];
  const make = (replies, middleware) => setUp(replies, (builder) => builder.tool(pay).toolMiddleware(...middleware));
  const { checkpoint } = await make([[call('pay')]], [logs, asks, denies]).agent.run('go');
  const { agent, told } = make([], later(asks, denies, logs));
  await agent.resume(checkpoint, approved);
  expect(told()).toEqual(['no']);
});

test("timing decides nothing in a chart's fork, so a resumed chart has the same state", async () => {
  const effect = (work) => ({ effect: async (scope) => (await nextTurn(), work(scope)) });
  const chart = Chart.create()
    .fork('all', {
      slow: effect(async (scope) => (await nextTurn(), scope.set('winner', 'slow'), scope.set('a', 1))),
      quick: { effect: (scope) => (scope.set('winner', 'quick'), scope.set('saw', scope.get('a') ?? 'nothing')) },
    })
    .mount('wait', using(question), { into: 'said', message: (scope) => scope.get('winner') })
    .build((scope) => `${['winner', 'saw', 'said'].map(scope.get)}`);
  expect(await chart.resume((await chart.run('go')).checkpoint, 'yes')).toBe('quick,nothing,yes');
});

test('a pause in a branch that has failed for good is not offered', async () => {
  const doomed = parallelOf(using(question), sequenceOf(using(tool('wait', nextTurn)), failing()));
  const runner = branching([doomed, using(question)])
    .mergeOutcomesWithFn(({ b0, b1 }) => `${b0.ok} ${b1.value}`)
    .build();
  const { checkpoint, pauses } = await runner.run('go');
  expect(pauses).toMatchObject([{ stageId: 'b1/tool-calls' }]);
  expect(await runner.resume(checkpoint, 'yes')).toBe('false yes');
});

test("a durable run goes on although a finished call's arguments hold part of its credential", async () => {
  const [durable, account] = [fresh(), 'account-1234567890'];
  const tools = [tool('pay', undefined, { needs: { credential: 'bank' } }), question];
  const credentials = staticTokens({ bank: headers({ 'x-account': account }) });
  const make = (replies) => setUp(replies, (builder) => builder.tools(tools), { credentials }).agent;
  const { checkpoint } = await make([[call('pay', { account })], [call('ask')]]).run('go', { durable });
  expect(await make([]).resume(checkpoint, 'yes', { durable })).toBe('done');
});

describe('a schema that depends on the world', () => {
  function scene(replies, traits) {
    const world = { isOpen: true };
    const pay = tool('pay', undefined, { inputSchema: z.object({}).refine(() => world.isOpen, 'closed'), ...traits });
    return { world, pay, ...setUp(replies, (builder) => builder.tools([pay, question])) };
  }

  test.each([
    [true, 'pay ran'],
    [false, expect.stringContaining('closed')],
  ])('that gave %s before the pause is not asked again', async (wasOpen, result) => {
    const { world, agent, told } = scene([[call('pay')], [call('ask')]]);
    world.isOpen = wasOpen;
    const { checkpoint } = await agent.run('go');
    world.isOpen = !wasOpen;
    await agent.resume(checkpoint, 'yes');
    expect(told()).toEqual([result, 'yes']);
  });

  test('can still stop a call that was approved and has yet to run', async () => {
    const { world, agent, told, pay } = scene([[call('pay')]], { checkIn: 'always' });
    const { checkpoint } = await agent.run('go');
    world.isOpen = false;
    await agent.resume(checkpoint, approved);
    expect(told()).toEqual([expect.stringContaining('closed')]);
    expect(pay.execute).not.toHaveBeenCalled();
  });
});

test.each([
  [
    'a merge that gave nothing',
    (work) =>
      branching([adding('a'), adding('b')])
        .mergeWithFn(work)
        .build(),
    () => {},
    () => 'done',
  ],
  [
    'middleware that threw',
    (onMessage) => setUp([], (builder) => builder.act({ output: [{ name: 'm', onMessage }] })).agent,
    () => Promise.reject(new Error('down')),
    () => allow(),
  ],
])('a durable run that failed on %s asks it again', async (_, make, broken, mended) => {
  const durable = fresh();
  await failureOf(make(broken).run('go', { durable }));
  expect(await make(mended).run('go', { durable })).toBe('done');
});

test('a call that ends as the run is aborted is still announced', async () => {
  const controller = new AbortController();
  const claim = async () => ({
    lines: [],
    release() {},
    append: async ([line]) => line.includes('"model"') && controller.abort(),
  });
  const { agent, payloads } = setUp();
  await failureOf(agent.run('go', { durable: { store: { claim }, key: 'k' }, signal: controller.signal }));
  expect(payloads('stream.llm_end')).toHaveLength(1);
});

test('an interrupted runner that was reported as failed cannot be retried afterwards', async () => {
  const [durable, { entered, hang }, run] = [fresh(), stall(), vi.fn()];
  const make = (run) => Sequence.create().step('own', { run }).build();
  const handle = make(hang).start('go', { durable });
  await entered.then(() => (handle.abort(), failureOf(handle.result)));
  const { checkpoint } = await make(run).run('go', { durable });
  for (const report of [{ error: 'bounced' }, { retry: true }]) {
    await expect(make(run).resume(checkpoint, report, { durable })).rejects.toThrow(/bounced/);
  }
  expect(run).not.toHaveBeenCalled();
});

test('an effect never gets a masked secret in place of the real one', async () => {
  const [secret, send] = ['kept-in-state-1234567890', vi.fn()];
  const credentials = staticTokens({ bank: secret });
  const waits = setUp([[call('ask')]], (builder) => builder.tool({ ...question, needs: { credential: 'bank' } }), {
    credentials,
  });
  const chart = Chart.create()
    .stage('keep', (scope) => scope.set('key', secret))
    .mount('wait', waits.agent, { into: 'said' })
    .effect('send', send)
    .build(() => 'sent');
  expect(await failureOf(chart.resume((await chart.run('go')).checkpoint, 'yes'))).toMatchObject({
    code: 'ERR_RESUME_MISMATCH',
  });
  expect(send).not.toHaveBeenCalled();
});

test('a loop that would now end before the pass that is paused refuses', async () => {
  const make = (times) => Loop.create().repeat(using(question)).times(times).build();
  const second = await make(2).resume((await make(2).run('go')).checkpoint, 'one');
  expect(await failureOf(make(1).resume(second.checkpoint, 'two'))).toMatchObject({ code: 'ERR_RESUME_MISMATCH' });
});

test.each([
  [/JSON\.parse/, (outcome) => JSON.stringify(outcome.checkpoint)],
  [/Pass its `checkpoint`/, (outcome) => outcome],
  [/null/, () => null],
])('what is passed in place of a checkpoint gets advice: %s', async (advice, mistake) => {
  const agent = using(question);
  const outcome = await agent.start('go').result;
  await expect(agent.resume(mistake(outcome), 'yes')).rejects.toThrow(advice);
  await expect(agent.run({ message: 'go', continueFrom: mistake(outcome) })).rejects.toThrow(advice);
});

test('a guard that says nothing, or is misspelt, does not let a call through', async () => {
  expect(await using(tool('pay', undefined, { checkIn: () => {} })).run('go')).toMatchObject({ kind: 'checkIn' });
  const misspelt = { name: 'm', onToolcall: () => deny('no'), onToolResult: () => allow() };
  expect(() => setUp([], (builder) => builder.toolMiddleware(misspelt))).toThrow(/onToolcall/);
});
