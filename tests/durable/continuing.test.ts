import { Agent, checkInApproved, checkInDeclined, isPaused, mock, Sequence } from 'agentfootprint-wasm';
import { Chart } from 'agentfootprint-wasm/engine';
import { describe, expect, test, vi } from 'vitest';
import { answering, using } from '../compose/runners.ts';
import { call, collect, failureOf, listen, naming, setUp, stall, tool } from '../support/agents.js';
import { memoryStore, recordsOf } from './memory-store.ts';

const fresh = () => ({ store: memoryStore(), key: 'k' });
const approved = checkInApproved({ by: 'ops' });

/** A run that was aborted while `make(hang)`'s function was in flight. */
async function interrupt(make, durable = fresh()) {
  const { entered, hang } = stall();
  const handle = make(hang).start('go', { durable });
  await entered;
  handle.abort();
  await failureOf(handle.result);
  return durable;
}

test('an outcome is stored before the run goes on, and a start before the tool executes', async () => {
  const durable = fresh();
  const stored = () => recordsOf(durable.store.runs.get('k')).map(({ type, kind = '' }) => `${type} ${kind}`.trim());
  const seen = [];
  const look = (reply) => () => (seen.push(stored().at(-1)), reply);
  await setUp([look([call('pay')]), look('done')], (builder) => builder.tool(tool('pay', look('ok')))).agent.run('go', {
    durable,
  });
  expect(seen).toEqual(['run', 'started tool', 'outcome tool']);
  expect(stored()).toEqual(['run', 'outcome model', 'started tool', 'outcome tool', 'outcome model', 'finished']);
});

test('a finished key gives its result and its conversation, whatever the agent is like by now', async () => {
  const durable = fresh();
  await using(tool('pay')).run('go', { durable });
  const lines = [...durable.store.runs.get('k')];
  const [pay, same] = [tool('pay'), setUp([], (builder) => builder.system('New.').tool(tool('pay')))];
  const handle = same.agent.start('go', { durable });
  expect(await collect(handle.textStream)).toEqual(['pay ran']);
  expect(handle.checkpoint().history).toHaveLength(4);
  expect([same.requests, same.types()]).toEqual([[], ['agent.run_configured']]);

  const guarded = setUp([], (builder) => builder.tool(pay), { permissionChecker: { name: 'new', check: vi.fn() } });
  expect(await guarded.agent.run('go', { durable })).toBe('pay ran');
  expect(durable.store.runs.get('k')).toEqual(lines);
});

test('after a failed model call the key tries that call again, and announces nothing twice', async () => {
  const [durable, pay] = [fresh(), tool('pay')];
  const scene = setUp([[call('pay')], () => Promise.reject(new Error('down')), 'back'], (builder) => builder.tool(pay));
  await failureOf(scene.agent.run('go', { durable }));
  const again = listen(scene.agent);
  expect(await scene.agent.run('go', { durable })).toBe('back');
  expect(pay.execute).toHaveBeenCalledOnce();
  expect(again.types(/^stream|turn_/)).toEqual(['stream.llm_start', 'stream.llm_end', 'agent.turn_end']);
  expect(again.payloads('agent.turn_end')).toMatchObject([{ totalInputTokens: 6, iterationCount: 2 }]);
});

describe('a tool that was in flight', () => {
  const withPay = (traits) => (execute) => using(tool('pay', execute, traits));

  test('runs again if it is idempotent, under the same call id', async () => {
    const durable = await interrupt(withPay({ idempotent: true }));
    expect(await withPay({ idempotent: true })((_, { toolCallId }) => toolCallId).run('go', { durable })).toBe('c1');
  });

  test.each([
    [{ result: { paid: true } }, '{"paid":true}', 0],
    [{ error: 'bounced' }, 'bounced', 0],
    [{ retry: true }, 'paid again', 1],
  ])('otherwise pauses the run, and takes the report %j', async (report, answer, calls) => {
    const [durable, execute] = [await interrupt(withPay()), vi.fn(() => 'paid again')];
    const agent = withPay()(execute);
    const outcome = await agent.run('go', { durable });
    expect(outcome.pauses).toMatchObject([
      { kind: 'interrupted', pauseData: { toolName: 'pay', toolCallId: 'c1', args: { message: 'go' } } },
    ]);
    expect((await agent.run('go', { durable })).pauses).toEqual(outcome.pauses);
    for (const wrong of [undefined, 'paid', approved, { result: 1, retry: true }]) {
      expect(await failureOf(agent.resume(outcome.checkpoint, wrong, { durable }))).toMatchObject({
        code: 'ERR_PAUSE_ANSWER_REQUIRED',
      });
    }
    expect(await agent.resume(outcome.checkpoint, report, { durable })).toBe(answer);
    expect(execute).toHaveBeenCalledTimes(calls);
  });

  test('is not retried twice on the strength of one report', async () => {
    const durable = await interrupt(withPay());
    const { checkpoint } = await withPay()().run('go', { durable });
    await interrupt(
      (hang) => ({ start: () => withPay()(hang).start({ checkpoint, input: { retry: true } }, { durable }) }),
      durable,
    );
    const execute = vi.fn();
    expect(isPaused(await withPay()(execute).resume(checkpoint, { retry: true }, { durable }))).toBe(true);
    expect(execute).not.toHaveBeenCalled();
  });
});

test.each([
  [
    'effect',
    (work) =>
      Chart.create()
        .effect('send', work)
        .build((scope) => scope.get('id')),
    { id: 'mail-1' },
  ],
  ['runner', (run) => Sequence.create().step('own', { run }).build(), 'mail-1'],
])('an interrupted %s of your own is not repeated either', async (_, make, result) => {
  const [durable, work] = [await interrupt(make), vi.fn()];
  const { checkpoint, pauses } = await make(work).run('go', { durable });
  expect(pauses).toMatchObject([{ kind: 'interrupted' }]);
  expect(await make(work).resume(checkpoint, { result }, { durable })).toBe('mail-1');
  expect(work).not.toHaveBeenCalled();
});

describe('an approval', () => {
  async function waiting(durable = fresh()) {
    const pay = tool('pay', undefined, { checkIn: 'always' });
    const agent = using(pay);
    return { durable, pay, agent, ...(await agent.run('go', { durable })) };
  }

  test('takes effect once, and the first answer stands', async () => {
    const { agent, checkpoint, durable, pay } = await waiting();
    for (const decision of [approved, approved, checkInDeclined({ by: 'late' })]) {
      expect(await agent.resume(checkpoint, decision, { durable })).toBe('pay ran');
    }
    expect(pay.execute).toHaveBeenCalledOnce();
  });

  test('blocks no other run of the agent', async () => {
    const { agent } = await waiting();
    expect(isPaused(await agent.run('another'))).toBe(true);
  });

  test('cannot be given past the store, or to another run', async () => {
    const { agent, checkpoint, durable, pay } = await waiting();
    const codeWith = async (options) => (await failureOf(agent.resume(checkpoint, approved, options))).code;
    expect(await codeWith({})).toBe('ERR_RESUME_MISMATCH');
    expect(await codeWith({ durable: { ...durable, key: 'other' } })).toBe('ERR_RESUME_MISMATCH');
    expect(await codeWith({ durable: fresh() })).toBe('ERR_RESUME_MISMATCH');
    expect(await codeWith({ durable: (await waiting()).durable })).toBe('ERR_KEY_REUSED');
    expect(pay.execute).not.toHaveBeenCalled();
  });
});

test('no key is stored, even if a tool returns it', async () => {
  const [durable, secret] = [fresh(), 'sk-"stored"-nowhere-123'];
  const credential = { kind: 'bearer', toHeaders: () => ({ authorization: `Bearer ${secret}` }) };
  const credentials = { id: 'vault', getCredential: async () => ({ status: 'issued', credential }) };
  const echo = tool('echo', (_, context) => context.credential.toHeaders(), { needs: { credential: 'bank' } });
  await setUp([[call('echo')]], (builder) => builder.tool(echo), { credentials }).agent.run('go', { durable });
  expect(durable.store.runs.get('k').join()).toMatch(/REDACTED/);
  expect(durable.store.runs.get('k').join()).not.toMatch(/nowhere/);
});

test('arguments that are nested as deeply as a reply may be are stored and read back', async () => {
  const args = JSON.stringify({ deep: Array.from({ length: 125 }).reduce((inner) => [inner], 1) });
  const [durable, pay] = [fresh(), tool('pay', undefined, { checkIn: 'always' })];
  const agent = setUp([[call('pay', args)]], (builder) => builder.tool(pay)).agent;
  const { checkpoint } = await agent.run('go', { durable });
  expect(await agent.resume(checkpoint, approved, { durable })).toBe('done');
  expect(pay.execute.mock.calls[0][0]).toEqual(JSON.parse(args));
});

test('an abort does not wait for a store that hangs', async () => {
  const agent = Agent.create({ provider: mock(), model: 'm' }).build();
  const durable = { store: { claim: stall().hang }, key: 'k' };
  expect(await failureOf(agent.run('go', { durable, timeoutMs: 10 }))).toMatchObject({ code: 'ERR_RUN_TIMEOUT' });
});

test.each([
  ['store', { key: 'k' }],
  ['key', { store: memoryStore() }],
  ['key', { store: memoryStore(), key: '\ud800' }],
  ['ttl', { ...fresh(), ttl: 1 }],
])('a wrong `durable` is refused, naming %s', async (word, durable) => {
  const provider = answering(() => 'x');
  await expect(setUp([], undefined, { provider }).agent.run('go', { durable })).rejects.toThrow(naming(word));
  expect(provider.requests).toEqual([]);
});
