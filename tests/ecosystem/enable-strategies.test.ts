// `enable.observability`, `enable.cost` and `enable.liveStatus`, with their stock strategies.

import { Agent, askHuman, mock, Parallel, recordRun, replay, Sequence } from 'agentfootprint-wasm';
import { chatBubbleLiveStatus, consoleObservability, inMemorySinkCost } from 'agentfootprint-wasm/observe';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { call, deferred, failureOf, listen, nextTurn, scripted, setUp, tool } from '../support/agents.ts';

const echoing = (options) => Agent.create({ provider: mock({ chunkDelayMs: 0 }), model: 'm', ...options }).build();
const pricingTable = { name: 'flat', pricePerToken: () => 0.5 };

function sink(more) {
  const events = [];
  return {
    name: 'sink',
    capabilities: {},
    events,
    exportEvent: (event) => events.push(event),
    flush: vi.fn(),
    stop: vi.fn(),
    ...more,
  };
}

describe('observability', () => {
  test.each([
    ['firehose', /./],
    [undefined, /^(?!.*stream\.token)/],
    ['minimal', /^agentfootprint\.(agent|error)\./],
  ])('the tier %s', async (tier, kept) => {
    const [agent, strategy] = [echoing(), sink()];
    const { events, types } = listen(agent);
    agent.enable.observability({ strategy, tier });
    await agent.run('Hi');
    agent.emit('shop.sold', { count: 1 });
    expect(types()).toContain('stream.token');
    expect(strategy.events).toEqual(events.filter(({ type }) => kept.test(type)));
  });

  test('relevantEventTypes narrows the tier, and a replay is not exported', async () => {
    const [agent, strategy] = [
      echoing(),
      sink({ relevantEventTypes: ['agentfootprint.agent.turn_end', 'agentfootprint.stream.token'] }),
    ];
    agent.enable.observability({ strategy });
    agent.removeAllListeners();
    const recorder = recordRun(agent);
    await agent.run('Hi');
    await replay(agent, recorder.pack());
    expect(strategy.events.map(({ type }) => type)).toEqual(['agentfootprint.agent.turn_end']);
  });

  test('sampling keeps or drops each of overlapping runs whole', async () => {
    const [agent, some, none] = [echoing(), sink(), sink()];
    const { events } = listen(agent);
    agent.enable.observability({ strategy: some, tier: 'firehose', sampleRate: 0.5 });
    agent.enable.observability({ strategy: none, sampleRate: 0 });
    await Promise.all(Array.from({ length: 60 }, () => agent.start('Hi').result));
    const kept = new Set(some.events.map(({ meta }) => meta.runId));
    expect([kept.size > 0, kept.size < 60]).toEqual([true, true]);
    expect(some.events).toEqual(events.filter(({ meta }) => kept.has(meta.runId)));
    expect(none.events).toEqual([]);
  });
});

describe('the life of a strategy', () => {
  test('its errors reach onError, and neither the run nor another strategy', async () => {
    const [agent, errors, healthy] = [echoing({ pricingTable }), new Set(), sink()];
    const [throws, rejects] = [
      (what) => () => {
        throw what;
      },
      (what) => () => Promise.reject(what),
    ];
    const onError = (error) => (errors.add(error), Promise.reject(error));
    agent.enable.observability({
      strategy: { exportEvent: throws('export'), flush: rejects('flush'), stop: throws('stop') },
      onError,
    });
    agent.enable.cost({ strategy: { recordCost: rejects('cost') }, onError });
    agent.enable.liveStatus({ strategy: { renderStatus: throws('status') }, onError });
    agent.enable.observability({ strategy: healthy });
    expect(await agent.run('Hi')).toBe('echo: Hi');
    await agent.shutdown();
    expect([...errors].sort()).toEqual(['cost', 'export', 'flush', 'status', 'stop']);
    expect(healthy.stop).toHaveBeenCalledOnce();
  });

  test('shutdown waits for exports in flight, flushes, and stops once', async () => {
    const [agent, gate] = [echoing(), deferred()];
    const strategy = sink({ exportEvent: vi.fn(() => gate.promise) });
    const handle = agent.enable.observability({ strategy });
    await agent.run('Hi');
    const flushing = agent.shutdown({ stop: false });
    await nextTurn();
    expect(strategy.flush).not.toHaveBeenCalled();
    gate.resolve();
    await flushing;
    expect([strategy.flush.mock.calls.length, strategy.stop.mock.calls.length]).toEqual([1, 0]);

    await agent.shutdown();
    await handle[Symbol.asyncDispose]();
    expect([strategy.flush.mock.calls.length, strategy.stop.mock.calls.length]).toEqual([2, 1]);
    strategy.exportEvent.mockClear();
    expect(await agent.run('Hi')).toBe('echo: Hi');
    expect(strategy.exportEvent).not.toHaveBeenCalled();
  });

  test('calling the handle unsubscribes without stopping, and disposing flushes and stops', async () => {
    const [agent, strategy] = [echoing(), sink()];
    const handle = agent.enable.observability({ strategy });
    handle();
    await agent.run('Hi');
    await agent.shutdown();
    expect([strategy.events, strategy.stop.mock.calls]).toEqual([[], []]);
    await handle[Symbol.asyncDispose]();
    expect(strategy.flush).toHaveBeenCalledBefore(strategy.stop);
  });

  test('flushOn flushes after an answer, a pause and a failure', async () => {
    const replies = ['ok', [call('ask')], () => Promise.reject(new Error('down'))];
    const { agent } = setUp(replies, (builder) => builder.tool(tool('ask', () => askHuman({}))));
    const lastAtFlush = [];
    const strategy = sink({ flush: () => lastAtFlush.push(strategy.events.at(-1).type) });
    agent.enable.observability({ strategy, flushOn: 'run-end' });
    for (let run = 0; run < 3; run++) await Promise.allSettled([agent.start('Hi').result]).then(nextTurn);
    expect(lastAtFlush).toEqual(
      ['agent.turn_end', 'pause.request', 'error.fatal'].map((name) => `agentfootprint.${name}`),
    );
  });

  test('a strategy that fails its own validate is not enabled, and none at all is no error', async () => {
    const [agent, strategy] = [echoing(), sink({ validate: () => JSON.parse('{') })];
    expect(() => agent.enable.observability({ strategy })).toThrow(SyntaxError);
    await agent.enable.observability().flush();
    await agent.enable.cost({}).stop();
    await agent.run('Hi');
    expect(strategy.events).toEqual([]);
  });

  test.each([
    [(enable) => enable.observability({ detach: true }), /does not support `detach`/],
    [(enable) => enable.observability({ tier: 'all' }), /`tier` must be one of/],
    [(enable) => enable.observability({ sampleRate: 2 }), /`sampleRate` must be a number from 0 to 1/],
    [(enable) => enable.observability({ strategy: inMemorySinkCost() }), /`exportEvent` must be a function/],
    [(enable) => enable.cost({ flushOn: 'exit' }), /`flushOn`/],
    [(enable) => enable.liveStatus({}), /`strategy` must be an object/],
    [
      (enable) => enable.liveStatus({ strategy: { renderStatus() {} }, templates: { busy: '' } }),
      /does not support `busy`/,
    ],
    [() => consoleObservability({ format: String, captureContent: true }), /does not support `captureContent`/],
    [() => chatBubbleLiveStatus({}), /`onLine` must be a function/],
    [() => inMemorySinkCost({ maxTicks: 0 }), /`maxTicks`/],
  ])('misuse is named (%#)', (misuse, message) => {
    expect(() => misuse(echoing().enable)).toThrow(message);
  });
});

describe('cost', () => {
  test('overlapping runs keep their own totals', async () => {
    const provider = scripted([[call('look')], [call('look')]]);
    const { agent } = setUp([], (builder) => builder.tool(tool('look', nextTurn)), { provider, pricingTable });
    const strategy = inMemorySinkCost();
    agent.enable.cost({ strategy });
    const runs = [agent.start('a'), agent.start('b')];
    await Promise.all(runs.map(({ result }) => result));
    const tick = (runId, calls) => ({
      runId,
      runtimeStageId: expect.stringMatching(/^call-llm#/),
      model: 'm',
      provider: 'scripted',
      recentInputTokens: 3,
      recentOutputTokens: 2,
      recentCostUsd: 2.5,
      cumulativeInputTokens: 3 * calls,
      cumulativeOutputTokens: 2 * calls,
      cumulativeCostUsd: 2.5 * calls,
    });
    for (const { id } of runs)
      expect(strategy.getTicks().filter(({ runId }) => runId === id)).toEqual([tick(id, 1), tick(id, 2)]);
  });

  test('the sink keeps the newest ticks', async () => {
    const [agent, seen] = [echoing({ pricingTable }), []];
    const strategy = inMemorySinkCost({ maxTicks: 2, onRecord: (tick) => seen.push(tick) });
    agent.enable.cost({ strategy });
    for (const message of ['a', 'b', 'c']) await agent.run(message);
    expect([strategy.getTicks(), strategy.getTicksSince(1), strategy.getTicksCount()]).toEqual([
      seen.slice(1),
      seen.slice(2),
      2,
    ]);
    strategy.clear();
    expect(strategy.getTicks()).toEqual([]);
  });
});

describe('liveStatus', () => {
  function statusOf(runner, options) {
    const updates = [];
    runner.enable.liveStatus({
      strategy: chatBubbleLiveStatus({ onLine: (line, update) => updates.push({ ...update, line }) }),
      ...options,
    });
    return (runId) =>
      updates.filter((update) => !runId || update.runId === runId).map(({ state, line }) => `${state}: ${line}`);
  }
  const helpdesk = () =>
    Agent.create({
      name: 'Desk',
      provider: mock({
        replies: [{ toolCalls: [call('look'), call('look'), call('ask')] }, 'All done'],
        chunkDelayMs: 0,
      }),
      model: 'm',
    })
      .tool(tool('look'))
      .tool(tool('ask', () => askHuman({ reason: 'Which order?' })))
      .build();

  test('a line is given when it changes', async () => {
    const agent = helpdesk();
    const lines = statusOf(agent);
    await agent.resume((await agent.run('Hi')).checkpoint, '7');
    const thinking = 'idle: Desk is thinking…';
    expect(lines()).toEqual([
      thinking,
      'tool: Using look…',
      'tool: Using ask…',
      'paused: Waiting for you',
      thinking,
      'streaming: All ',
      'streaming: All done',
    ]);
  });

  test('templates and appName', async () => {
    const agent = helpdesk();
    const templates = {
      idle: '{{appName}} {{constructor}}',
      tool: '[{{toolName}}]',
      'tool.look': 'Looking',
      paused: '{{question}}',
    };
    const lines = statusOf(agent, { appName: 'Shop', templates });
    await agent.run('Hi');
    expect(lines()).toEqual(['idle: Shop {{constructor}}', 'tool: Looking', 'tool: [ask]', 'paused: Which order?']);
  });

  test('the text of overlapping runs, and of parallel branches, is not mixed', async () => {
    const slow = (reply) => Agent.create({ provider: mock({ reply, chunkDelayMs: 1 }), model: 'm' }).build();
    const agent = slow(undefined);
    const lines = statusOf(agent);
    const [first, second] = [agent.start('a b'), agent.start('x y')];
    await Promise.all([first.result, second.result]);
    expect(lines(first.id).slice(1)).toEqual(['streaming: echo: ', 'streaming: echo: a ', 'streaming: echo: a b']);
    expect(lines(second.id).slice(1)).toEqual(['streaming: echo: ', 'streaming: echo: x ', 'streaming: echo: x y']);

    const both = Parallel.create()
      .branch('p', slow('a b'))
      .branch('q', slow('x y'))
      .mergeWithFn(() => 'ok')
      .build();
    const branchLines = statusOf(both);
    await both.run('go');
    expect(
      branchLines()
        .filter((line) => line.startsWith('streaming'))
        .sort(),
    ).toEqual(['a ', 'a b', 'x ', 'x y'].map((text) => `streaming: ${text}`));
  });
});

describe('the console trace', () => {
  function traceOf(runner, options) {
    const lines = [];
    runner.enable.observability({
      strategy: consoleObservability({ logger: { log: (line) => lines.push(line) }, ...options }),
    });
    return {
      raw: lines,
      lines: () => lines.map((line) => line.replace(/^\S+( \d+)? +\d+ ms {2}/, '').replace(/\d+ ms/, 'T')),
    };
  }
  const shop = (last = 'SECRET answer') =>
    setUp([[call('look', { q: 'SECRET query' })], last], (builder) => builder.tool(tool('look', () => 'SECRET result')))
      .agent;

  test('has a line for each step, and no content', async () => {
    const all = Sequence.create({ id: 'desk' }).step('shop', shop()).build();
    const { lines, raw } = traceOf(all);
    const run = all.start('SECRET question');
    await run.result;
    all.emit('shop.sold', { count: 2, name: 'SECRET name' });
    expect(lines()).toEqual([
      'Sequence desk begins',
      '  [step-shop] turn begins',
      '  [step-shop] → scripted m: 1 message, 1 tool',
      '  [step-shop] ← stop: 3 tokens in, 2 out, T',
      '  [step-shop] → tool look',
      '  [step-shop] ← tool look: T',
      '  [step-shop] → scripted m: 3 messages, 1 tool',
      '  [step-shop] ← stop: 3 tokens in, 2 out, T',
      '  [step-shop] turn ends: 2 iterations, 6 tokens in, 4 out, T',
      'Sequence desk ends: ok, T',
      'shop.sold count=2',
    ]);
    expect(raw[0]).toMatch(new RegExp(`^run ${run.id.slice(-4)} `));
  });

  test.each([false, true])('captureContent: %s', async (captureContent) => {
    const agent = shop(() => Promise.reject(new Error('SECRET error')));
    const { raw } = traceOf(agent, { captureContent });
    await failureOf(agent.run(`SECRET question ${'long '.repeat(99)}`));
    const shown = ['question', 'query', 'result', 'error'].map((what) => `SECRET ${what}`);
    expect(raw.join().match(/SECRET \w+/g) ?? []).toEqual(captureContent ? shown : []);
    expect(Math.max(...raw.map(({ length }) => length))).toBeLessThan(160);
  });

  test('text from a user or a model cannot steer the terminal or forge a line', async () => {
    const hostile = '\u001b[2J\u009b\r\n\u202e';
    const { agent } = setUp([[call(hostile)], hostile]);
    const { raw } = traceOf(agent, { captureContent: true });
    const own = traceOf(agent, { format: ({ payload }) => payload.userPrompt });
    await agent.run(hostile);
    expect(raw.join('')).toContain('tool \\u001b[2J');
    expect(raw.join('')).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(own.raw).toEqual(['\\u001b[2J\\u009b\\u000d\n\\u202e']);
  });

  test('goes to the console by default', async () => {
    const log = vi.spyOn(console, 'log').mockImplementation(() => {});
    onTestFinished(() => log.mockRestore());
    const agent = echoing();
    agent.enable.observability({ strategy: consoleObservability(), tier: 'minimal' });
    await agent.run('Hi');
    expect(log.mock.calls).toEqual([[expect.stringContaining('turn begins')], [expect.stringContaining('turn ends')]]);
  });
});
