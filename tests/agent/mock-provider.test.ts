import { mock, MockProvider } from 'agentfootprint-wasm/providers';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { call, collect, failureOf, naming, ran, tool } from '../support/agents.js';

const request = { model: 'm', messages: [{ role: 'user', content: 'hi' }] };
const quick = (options) => mock({ chunkDelayMs: 0, ...options });

describe('the reply', () => {
  test.each([
    [{ replies: ['listed'], reply: 'fixed', respond: () => 'computed' }, 'listed'],
    [{ reply: 'fixed', respond: () => 'computed' }, 'fixed'],
    [{ reply: '', respond: () => 'computed' }, ''],
    [{ respond: ({ model, messages }) => ({ content: model + messages[0].content }) }, 'mgo'],
    [{}, 'echo: go'],
  ])('of %o is %j, directly and in an agent', async (options, content) => {
    expect((await quick(options).complete({ model: 'm', messages: [{ role: 'user', content: 'go' }] })).content).toBe(
      content,
    );
    expect((await ran([], undefined, { provider: quick(options) })).answer).toBe(content);
  });

  test.each([
    [['user', 'user', 'assistant'], 'echo: 1'],
    [['system'], ''],
    [[], ''],
  ])('to the roles %j is %j', async (roles, content) => {
    const messages = roles.map((role, at) => ({ role, content: String(at) }));
    expect((await mock().complete({ model: 'm', messages })).content).toBe(content);
  });

  test('comes from one list for direct calls and agents, until it is used up or rewound', async () => {
    const provider = quick({ replies: ['one', 'two', 'three'] });
    expect((await provider.complete(request)).content).toBe('one');
    expect((await collect(provider.stream(request))).at(-1).response.content).toBe('two');
    expect((await ran([], undefined, { provider })).answer).toBe('three');
    await expect(provider.complete(request)).rejects.toThrow(/replies/);
    await expect(collect(provider.stream(request))).rejects.toThrow(/replies/);
    await expect(ran([], undefined, { provider })).rejects.toThrow(/replies/);
    provider.resetReplies();
    expect((await provider.complete(request)).content).toBe('one');
  });

  const toolCalls = [call('a', { n: 1 })];
  test.each([
    [{ reply: 'x' }, { stopReason: 'stop', toolCalls: [] }],
    [{ stopReason: 'length' }, { stopReason: 'length' }],
    [{ replies: [{ toolCalls }] }, { content: '', toolCalls, stopReason: 'tool_use' }],
    [{ replies: [{ toolCalls, stopReason: 'own' }], stopReason: 'length' }, { stopReason: 'own' }],
    [
      { replies: [{ rawThinking: [{ type: 'thinking', content: 'hm' }], providerRef: 'r' }] },
      { rawThinking: [{ type: 'thinking', content: 'hm' }], providerRef: 'r' },
    ],
  ])('of %j has %j', async (options, expected) => {
    expect(await mock(options).complete(request)).toMatchObject(expected);
  });

  test.each([
    [{ reply: '😀😀a' }, { input: 3, output: 2 }],
    [
      { reply: 'abcd', usage: { input: 0, cacheRead: 4 } },
      { input: 0, output: 1, cacheRead: 4 },
    ],
    [
      { replies: [{ usage: { input: 8, output: 9 } }], usage: { input: 1, cacheRead: 4 } },
      { input: 8, output: 9 },
    ],
  ])('of %j uses %j', async (options, usage) => {
    expect((await mock(options).complete({ ...request, systemPrompt: '語'.repeat(7) })).usage).toStrictEqual(usage);
  });

  test('respond sees the whole request', async () => {
    const respond = vi.fn(() => 'ok');
    const full = {
      ...request,
      systemPrompt: 'S',
      tools: [tool('a').schema],
      temperature: 0.5,
      maxTokens: 9,
      stop: ['x'],
      thinking: { budget: 5 },
      toolChoice: { type: 'tool', name: 'a' },
    };
    await mock({ respond }).complete(full);
    expect(respond.mock.calls[0][0]).toMatchObject(full);
  });

  test('what respond throws comes back', async () => {
    const thrown = new Error('scripted');
    const error = await failureOf(
      mock({
        respond() {
          throw thrown;
        },
      }).complete(request),
    );
    expect([error, error.cause]).toContain(thrown);
  });
});

describe('the stream', () => {
  test.each([
    ['one two', ['one ', 'two']],
    ['  a \n\tb ', ['  ', 'a \n\t', 'b ']],
    [' ', [' ']],
    ['', []],
    ['語\u3000😀\u00a0x', ['語\u3000', '😀\u00a0', 'x']],
  ])('of %j is %j, directly and in an agent', async (reply, words) => {
    const provider = quick({ reply });
    const done = { tokenIndex: words.length, content: '', done: true, response: await provider.complete(request) };
    expect(await collect(provider.stream(request))).toEqual([
      ...words.map((content, tokenIndex) => ({ tokenIndex, content, done: false })),
      done,
    ]);
    expect((await ran([], undefined, { provider })).payloads('stream.token')).toEqual(
      words.map((content, tokenIndex) => ({ iteration: 1, tokenIndex, content })),
    );
  });

  test('can be wrapped by spreading, or spied on', async () => {
    const provider = quick();
    expect((await ran([], undefined, { provider: { ...provider, name: 'wrapped' } })).answer).toBe('echo: go');
    const spy = vi.spyOn(provider, 'stream');
    await ran([], undefined, { provider });
    expect(spy).toHaveBeenCalledOnce();
  });
});

describe('on a fake clock', () => {
  afterEach(() => vi.useRealTimers());

  test.each([
    ['no wait by default', () => quick({ reply: 'a b' }), 0, 0],
    ['thinkingMs', () => quick({ thinkingMs: 500 }), 500, 500],
    ['delayMs', () => quick({ delayMs: 400 }), 400, 400],
    ['a range', () => quick({ thinkingMs: [100, 200] }), 100, 200],
    ['30 after each word by default', () => mock({ reply: 'a b c' }), 90, 90],
    ['a range after each word', () => mock({ reply: 'a b', chunkDelayMs: [10, 20] }), 20, 40],
    ['realistic', () => MockProvider.realistic({ reply: 'a' }), 3030, 8080],
    ['realistic, overridden', () => MockProvider.realistic({ thinkingMs: 5, chunkDelayMs: 0 }), 5, 5],
  ])('%s', async (_, make, least, most) => {
    vi.useFakeTimers({ now: 0 });
    const ended = collect(make().stream(request)).then(() => Date.now());
    await vi.runAllTimersAsync();
    expect(await ended).toBeGreaterThanOrEqual(least);
    expect(await ended).toBeLessThanOrEqual(most);
  });

  test('an abort ends the wait and leaves no timer', async () => {
    vi.useFakeTimers();
    const controller = new AbortController();
    const failure = failureOf(mock({ thinkingMs: 1000 }).complete({ ...request, signal: controller.signal }));
    controller.abort();
    expect([(await failure).name, vi.getTimerCount()]).toEqual(['AbortError', 0]);
  });

  test('leaving a stream leaves no timer', async () => {
    vi.useFakeTimers();
    const chunks = mock({ reply: 'a b c' }).stream(request)[Symbol.asyncIterator]();
    await chunks.next();
    await chunks.return();
    await vi.advanceTimersByTimeAsync(0);
    expect(vi.getTimerCount()).toBe(0);
  });
});

test('a mock has a name, and carries every role and a forced tool choice', () => {
  expect(mock()).toBeInstanceOf(MockProvider);
  expect(new MockProvider()).toMatchObject({
    name: 'mock',
    carriesInMessages: ['system', 'user', 'assistant'],
    carriesForcedToolChoice: true,
  });
  expect(mock({ name: 'other' }).name).toBe('other');
});

test.each([
  ['replies', 'a'],
  ['reply', 1],
  ['respond', 'a'],
  ['thinkingMs', [1]],
  ['latency', 1],
])('an unusable %s is refused by name', (name, value) => {
  expect(() => mock({ [name]: value })).toThrow(naming(name));
});
