import { getEventListeners } from 'node:events';
import { AgentFootprintError } from 'agentfootprint-wasm';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { call, deferred, failureOf, nextTurn, response, setUp, stall, tool } from '../support/agents.js';

const reason = new Error('user left');
afterEach(() => vi.useRealTimers());

const ways = {
  signal: (controller) => [
    { signal: controller.signal },
    () => controller.abort(reason),
    'AbortError',
    'ERR_RUN_ABORTED',
  ],
  'env.signal': (controller) => [
    { env: { signal: controller.signal } },
    () => controller.abort(reason),
    'AbortError',
    'ERR_RUN_ABORTED',
  ],
  timeoutMs: () => [{ timeoutMs: 500 }, () => vi.advanceTimersByTime(500), 'TimeoutError', 'ERR_RUN_TIMEOUT'],
  'env.timeoutMs': () => [
    { env: { timeoutMs: 500 } },
    () => vi.advanceTimersByTime(500),
    'TimeoutError',
    'ERR_RUN_TIMEOUT',
  ],
};
const places = {
  provider: (hang) => setUp([hang]),
  stream: (hang) => {
    const stream = vi
      .fn(async function* () {})
      .mockImplementationOnce(async function* (request) {
        yield await hang(request);
      });
    return setUp([], undefined, { provider: { name: 'own', complete: async () => response('done'), stream } });
  },
  tool: (hang) => setUp([[call('a')]], (b) => b.tool(tool('a', (_, context) => hang(context)))),
  'tool provider': (hang) => setUp([], (b) => b.toolProvider({ list: vi.fn(() => []).mockImplementationOnce(hang) })),
};

describe.each(Object.keys(ways))('%s', (way) => {
  test.each(Object.keys(places))(
    'reaches a %s that never answers, rejects the run, and the next run works',
    async (place) => {
      vi.useFakeTimers();
      const { hang, entered } = stall();
      const { agent, types } = places[place](hang);
      const [options, stop, name, code] = ways[way](new AbortController());
      const failure = failureOf(agent.run('go', options));
      const [{ signal }] = await entered;
      expect(signal.aborted).toBe(false);
      stop();
      expect(await failure).toBeInstanceOf(AgentFootprintError);
      expect(await failure).toMatchObject({ name, code });
      expect(signal.reason).toBe((await failure).cause);
      expect([signal.aborted, types(/turn_end/)]).toEqual([true, []]);
      expect(await agent.run('again')).toBe('done');
    },
  );
});

test('a signal that is already aborted calls nobody, and its reason is the cause', async () => {
  const { agent, requests } = setUp();
  expect((await failureOf(agent.run('go', { signal: AbortSignal.abort(reason) }))).cause).toBe(reason);
  expect(requests).toEqual([]);
});

test.each([
  ['agent.turn_start', 0, 0],
  ['context.injected', 0, 0],
  ['stream.llm_start', 0, 0],
  ['stream.llm_end', 1, 0],
  ['stream.tool_start', 1, 0],
  ['stream.tool_end', 1, 1],
  ['agent.iteration_end', 1, 2],
])('an abort from a listener of %s begins no further work', async (type, modelCalls, toolCalls) => {
  const [a, controller] = [tool('a'), new AbortController()];
  const { agent, requests } = setUp([[call('a'), call('a')]], (b) => b.tool(a));
  agent.once(`agentfootprint.${type}`, () => controller.abort());
  await expect(agent.run('go', { signal: controller.signal })).rejects.toMatchObject({ name: 'AbortError' });
  expect([requests.length, a.execute.mock.calls.length]).toEqual([modelCalls, toolCalls]);
});

test('an abort reaches every running call and starts no waiting one', async () => {
  const a = tool('a', stall().hang);
  const handle = setUp([[call('a'), call('a'), call('a')]], (b) => b.tool(a), { toolConcurrency: 2 }).agent.start('go');
  await nextTurn();
  handle.abort();
  await failureOf(handle.result);
  expect(a.execute.mock.calls.map(([, { signal }]) => signal.aborted)).toEqual([true, true]);
});

test.each(['resolve', 'reject'])('a tool that goes on to %s after the abort is not heard', async (settle) => {
  const late = deferred();
  const a = tool('a', () => late.promise);
  const { agent, events, requests } = setUp([[call('a')]], (b) => b.tool(a));
  const handle = agent.start('go');
  await nextTurn();
  handle.abort();
  await failureOf(handle.result);
  const count = events.length;
  a.execute.mock.calls[0][1].progress('late');
  late[settle]('late');
  await nextTurn();
  expect([events.length, requests.length]).toEqual([count, 1]);
});

test('an abort closes an endless stream', async () => {
  const closed = deferred();
  async function* stream() {
    try {
      for (;;) yield { tokenIndex: 0, content: 'more ', done: false };
    } finally {
      closed.resolve('closed');
    }
  }
  const handle = setUp([], undefined, { provider: { name: 'own', complete() {}, stream } }).agent.start('go');
  handle.on('agentfootprint.stream.token', () => handle.abort());
  expect([(await failureOf(handle.result)).name, await closed.promise]).toEqual(['AbortError', 'closed']);
});

test('a timeout ends a run that never yields to timers', async () => {
  const provider = { name: 'own', complete: () => response([call('a')]) };
  const { agent } = setUp([], (b) => b.tool(tool('a')), { provider, maxIterations: 1e9 });
  agent.removeAllListeners();
  await expect(agent.run('go', { timeoutMs: 20 })).rejects.toMatchObject({ name: 'TimeoutError' });
});

test('a finished run leaves no timer and no hook on its signal', async () => {
  vi.useFakeTimers();
  const { signal } = new AbortController();
  await setUp().agent.run('go', { signal, timeoutMs: 1000 });
  expect([vi.getTimerCount(), getEventListeners(signal, 'abort')]).toEqual([0, []]);
});
