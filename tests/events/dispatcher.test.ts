import { getEventListeners } from 'node:events';
import { ALL_EVENT_TYPES, EVENT_NAMES, EventDispatcher } from 'agentfootprint-wasm/events';
import { describe, expect, test, vi } from 'vitest';
import { call, nextTurn, setUp, tool } from '../support/agents.js';

const TYPE = 'agentfootprint.error.fatal';
const DOMAIN = 'agentfootprint.error.*';

// Each source sends one event of TYPE for each `send`.
describe.each([
  [
    'a dispatcher',
    (source = new EventDispatcher()) => [source, () => source.dispatch({ type: TYPE, payload: {}, meta: {} })],
  ],
  ['emit', ({ agent } = setUp()) => [agent, () => agent.emit(TYPE, {})]],
  [
    'a run',
    ({ agent } = setUp(Array(9).fill(() => Promise.reject(new Error('down'))))) => [
      agent,
      () => agent.run('go').catch(() => {}),
    ],
  ],
])('through %s', (_, make) => {
  function scene() {
    const [source, send] = make();
    source.removeAllListeners();
    const heard = [];
    const note = (name, then) => (event) => event.type === TYPE && (heard.push(name), then?.(event));
    return { source, note, round: async () => (await send(), heard.splice(0)) };
  }

  test('exact listeners come first, then the domain, then all, and each gets the same object', async () => {
    const { source, note, round } = scene();
    const events = new Set();
    ['*', DOMAIN, TYPE, '*', DOMAIN, TYPE].forEach((pattern, at) =>
      source.on(
        pattern,
        note(at, (event) => events.add(event)),
      ),
    );
    expect([await round(), events.size]).toEqual([[2, 5, 1, 4, 0, 3], 1]);
  });

  test('other patterns are accepted and match nothing', async () => {
    const { source, note, round } = scene();
    for (const pattern of [
      'agentfootprint.*',
      'agentfootprint.error',
      'agentfootprint.err.*',
      `${TYPE}.*`,
      'agentfootprint.cost.*',
      '.*',
      '',
      '__proto__',
    ])
      source.on(pattern, note(pattern));
    expect([await round(), source.listenerCount()]).toEqual([[], 8]);
  });

  test('a change to the group that is firing counts from the next event', async () => {
    const { source, note, round } = scene();
    source.once(
      TYPE,
      note('first', () => (remove(), source.on(TYPE, note('added')))),
    );
    const remove = source.on(TYPE, note('removed'));
    expect([await round(), await round()]).toEqual([['first', 'removed'], ['added']]);
  });

  test('a change to a later group counts at once', async () => {
    const { source, note, round } = scene();
    source.on(
      TYPE,
      note('first', () => (remove(), source.on(DOMAIN, note('added')))),
    );
    const remove = source.on('*', note('removed'));
    expect(await round()).toEqual(['first', 'added']);
  });

  test('removing all from a listener lets its group finish', async () => {
    const { source, note, round } = scene();
    source.on(
      TYPE,
      note('first', () => source.removeAllListeners()),
    );
    source.on(TYPE, note('second'));
    source.on('*', note('all'));
    expect([await round(), await round()]).toEqual([['first', 'second'], []]);
  });

  test('a throw, a rejection and a promise that never settles stop no other listener', async () => {
    const { source, note, round } = scene();
    source.on(
      TYPE,
      note('throws', () => {
        throw new WebAssembly.RuntimeError('unreachable');
      }),
    );
    source.on(
      TYPE,
      note('rejects', () => Promise.reject(new Error('no'))),
    );
    source.on(
      TYPE,
      note('hangs', () => new Promise(() => {})),
    );
    source.on('*', note('last'));
    expect(await round()).toEqual(['throws', 'rejects', 'hangs', 'last']);
    await nextTurn();
  });

  test('once is removed before it is called', async () => {
    const { source, note, round } = scene();
    const counts = [];
    source.once(
      TYPE,
      note('once', () => counts.push(source.listenerCount(TYPE))),
    );
    source.on(
      DOMAIN,
      note('option', () => counts.push(source.listenerCount(DOMAIN))),
      { once: true },
    );
    expect([await round(), await round(), counts]).toEqual([['once', 'option'], [], [0, 0]]);
  });

  test('one function fires for each subscription, and off removes the earliest under that string', async () => {
    const { source, note, round } = scene();
    const twice = note('twice');
    for (const listener of [twice, note('other'), twice]) source.on(TYPE, listener);
    source.off('*', twice);
    expect(await round()).toEqual(['twice', 'other', 'twice']);
    source.off(TYPE, twice);
    expect(await round()).toEqual(['other', 'twice']);
  });

  test('unsubscribing twice removes one subscription', async () => {
    const { source, note, round } = scene();
    const listener = note('kept');
    const unsubscribe = source.on(TYPE, listener);
    source.on(TYPE, listener);
    unsubscribe();
    unsubscribe();
    expect(await round()).toEqual(['kept']);
  });

  test('a signal unsubscribes, and an aborted one subscribes nothing', async () => {
    const { source, note, round } = scene();
    const controller = new AbortController();
    source.on(TYPE, note('live'), { signal: controller.signal });
    source.once(TYPE, note('dead'), { signal: AbortSignal.abort() });
    expect(await round()).toEqual(['live']);
    controller.abort();
    expect([await round(), source.listenerCount()]).toEqual([[], 0]);
  });

  test.each(['unsubscribe', 'off', 'removeAllListeners', 'once'])(
    'leaving by %s releases the hook on the signal',
    async (route) => {
      const { source, note, round } = scene();
      const [{ signal }, listener] = [new AbortController(), note('x')];
      const unsubscribe = source.on(TYPE, listener, { signal, once: true });
      expect(getEventListeners(signal, 'abort')).toHaveLength(1);
      await {
        unsubscribe,
        off: () => source.off(TYPE, listener),
        removeAllListeners: () => source.removeAllListeners(),
        once: round,
      }[route]();
      expect(getEventListeners(signal, 'abort')).toEqual([]);
    },
  );

  test('nothing is replayed, and a count is of one string or of all', async () => {
    const { source, note, round } = scene();
    await round();
    for (const pattern of [TYPE, TYPE, DOMAIN, '*']) source.on(pattern, note(pattern));
    expect([TYPE, DOMAIN, '*', 'other', undefined].map((type) => source.listenerCount(type))).toEqual([2, 1, 1, 0, 4]);
    expect(await round()).toHaveLength(4);
  });
});

test.each([
  ['myapp.*', 'myapp.x', true],
  ['myapp.*', 'myapp.x.y', false],
  ['myapp.x.*', 'myapp.x.y', true],
  ['*', 'plain', true],
  ['plain.*', 'plain', false],
  ['é.*', 'é.語', true],
  ['*', '*', true],
  ['myapp.*', 'myapp.*', true],
])('%s hears %s once: %s', (pattern, type, hears) => {
  const [dispatcher, listener] = [new EventDispatcher(), vi.fn()];
  dispatcher.on(pattern, listener);
  dispatcher.dispatch({ type, payload: {}, meta: {} });
  expect([dispatcher.hasListenersFor(type), listener.mock.calls.length]).toEqual([hears, Number(hears)]);
});

test('a once listener fires once, even if an earlier one sends the event again', () => {
  const [{ agent }, later] = [setUp(), vi.fn()];
  agent.once('own.x', () => agent.emit('own.x', {}));
  agent.once('own.x', later);
  agent.emit('own.x', {});
  expect(later).toHaveBeenCalledOnce();
});

test('emit gives the payload itself to that runner alone, outside any run', () => {
  const [own, other, payload] = [setUp(), setUp(), { score: 1n }];
  own.agent.emit('myapp.scored', payload);
  const meta = {
    wallClockMs: expect.any(Number),
    runOffsetMs: 0,
    runId: 'consumer-scope',
    runtimeStageId: 'consumer-emit#0',
    subflowPath: [],
    compositionPath: [],
  };
  expect([own.events, other.events]).toEqual([[{ type: 'myapp.scored', payload, meta }], []]);
  expect(own.events[0].payload).toBe(payload);
});

describe('listeners harm no run', () => {
  const withTool = (replies) => setUp(replies, (b) => b.tool(tool('a')));

  test.each([
    [
      'throws',
      () => {
        throw new Error('no');
      },
    ],
    ['rejects', () => Promise.reject(new Error('no'))],
  ])('one that %s on every event', async (_, listener) => {
    const [plain, troubled] = [withTool([[call('a')]]), withTool([[call('a')]])];
    troubled.agent.on('*', listener);
    for (const { agent } of [plain, troubled])
      expect([await agent.run('go'), await agent.run('again')]).toEqual(['done', 'done']);
    expect(troubled.types()).toEqual(plain.types());
  });

  test('one that starts another run on every event of the first', async () => {
    const echo = ({ messages }) => (messages.length === 1 ? [call('a')] : messages[0].content);
    const { agent } = withTool(Array(999).fill(echo));
    const [started, outer] = [[], agent.start('outer')];
    outer.on('*', () => started.push(agent.run(`inner ${started.length}`)));
    expect(await outer.result).toBe('outer');
    expect(started.length).toBeGreaterThan(20);
    expect(await Promise.all(started)).toEqual(started.map((_, n) => `inner ${n}`));
    expect(await agent.run('after')).toBe('after');
  });

  test('one that reads the snapshot, emits and builds agents on every event', async () => {
    const { agent, types } = withTool([[call('a')]]);
    const outcomes = [];
    agent.on('*', ({ type }) => {
      if (type === 'own.echo') return;
      outcomes.push('entered');
      agent.getLastSnapshot();
      agent.emit('own.echo', {});
      setUp();
      outcomes[outcomes.length - 1] = 'returned';
    });
    expect(await agent.run('go')).toBe('done');
    expect(outcomes).toEqual(types(/^(?!own)/).map(() => 'returned'));
  });
});

test('every event has a name by domain, and is listed once', () => {
  const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const named = ALL_EVENT_TYPES.map((type) => type.split('.')).map(
    ([, domain, name]) => EVENT_NAMES[domain][camel(name)],
  );
  expect(named).toEqual([...new Set(ALL_EVENT_TYPES)]);
  expect(named.length).toBeGreaterThanOrEqual(47);
  expect(EVENT_NAMES.stream.llmStart).toBe('agentfootprint.stream.llm_start');
});
