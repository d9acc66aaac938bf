import { AgentFootprintError, defineFact, defineInstruction, defineSkill, defineSteering } from 'agentfootprint-wasm';
import { describe, expect, test, vi } from 'vitest';
import { call, deferred, failureOf, nextTurn, ran, response, setUp, tool } from '../support/agents.js';

const chunk = (content, tokenIndex = 0) => ({ tokenIndex, content, done: false });
const last = (reply) => ({ tokenIndex: 9, content: '', done: true, ...(reply && { response: response(reply) }) });

function streaming(chunks) {
  const [closed, read, complete] = [vi.fn(), [], vi.fn(async () => response('completed'))];
  async function* stream() {
    try {
      for (const next of chunks) {
        if (next instanceof Error) throw next;
        read.push(next);
        yield next;
      }
    } finally {
      closed();
    }
  }
  return { closed, read, complete, ...setUp([], undefined, { provider: { name: 'own', complete, stream } }) };
}

describe('streaming', () => {
  test('is preferred, gives a token for each non-empty chunk, and stops at the first done', async () => {
    const { agent, payloads, complete, closed, read } = streaming([
      chunk('a', 0),
      chunk('', 1),
      chunk('b', 2),
      { ...last('whole'), content: 'c' },
      chunk('late'),
    ]);
    expect(await agent.run('go')).toBe('whole');
    await nextTurn();
    expect(payloads('stream.token').map(({ iteration, content }) => [iteration, content])).toEqual([
      [1, 'a'],
      [1, 'b'],
    ]);
    expect([complete.mock.calls.length, closed.mock.calls.length, read.length]).toEqual([0, 1, 4]);
  });

  test('tokens are numbered without gaps', async () => {
    const { agent, payloads } = streaming([chunk('a', 0), chunk('', 1), chunk('b', 2), last('ab')]);
    await agent.run('go');
    expect(payloads('stream.token').map(({ tokenIndex }) => tokenIndex)).toEqual([0, 1]);
  });

  test.each([
    ['a bare done chunk', [chunk('a'), last()]],
    ['no done chunk', [chunk('a')]],
    ['no chunks', []],
    ['a response before done', [{ ...chunk('a'), response: response('early') }]],
  ])('with %s, complete is called as well', async (_, chunks) => {
    const { agent, complete } = streaming(chunks);
    expect(await agent.run('go')).toBe('completed');
    expect(complete).toHaveBeenCalledOnce();
  });

  test('tokens arrive while the stream is open', async () => {
    const heard = deferred();
    async function* stream() {
      yield chunk('a');
      yield last((await heard.promise).payload.content);
    }
    const { agent } = setUp([], undefined, { provider: { name: 'own', complete() {}, stream } });
    agent.on('agentfootprint.stream.token', heard.resolve);
    expect(await agent.run('go')).toBe('a');
  });

  test.each([[chunk(7)], [chunk(null)], [chunk({})], [chunk(1n)], [{ done: false }], [null], ['text']])(
    'the chunk %o is a TypeError, and the stream is closed',
    async (bad) => {
      const chunks = [bad, last('fine')];
      const { agent, closed } = streaming(chunks);
      await expect(agent.run('go')).rejects.toBeInstanceOf(TypeError);
      await nextTurn();
      expect(closed).toHaveBeenCalledOnce();
      chunks.shift();
      expect(await agent.run('again')).toBe('fine');
    },
  );

  test('a stream that throws midway fails the run, with no second request', async () => {
    const thrown = new Error('connection lost');
    const { agent, complete } = streaming([chunk('a'), thrown]);
    expect((await failureOf(agent.run('go'))).cause).toBe(thrown);
    expect(complete).not.toHaveBeenCalled();
  });

  test('an iterator that fails to close does not cost the answer', async () => {
    const iterator = { next: async () => ({ value: last('fine') }), return: () => Promise.reject(new Error('stuck')) };
    const stream = () => ({ [Symbol.asyncIterator]: () => iterator });
    expect((await ran([], undefined, { provider: { name: 'own', complete() {}, stream } })).answer).toBe('fine');
  });

  test('a stream method that gives no iterable is named', async () => {
    await expect(ran([], undefined, { provider: { name: 'own', complete() {}, stream: () => 7 } })).rejects.toThrow(
      /stream/,
    );
  });
});

describe('complete', () => {
  test('is called as a method, and may answer without a promise', async () => {
    const provider = new (class {
      name = 'own';
      #text = 'private';
      complete() {
        return response(this.#text);
      }
    })();
    const { answer, types } = await ran([], undefined, { provider });
    expect([answer, types(/token/)]).toEqual(['private', []]);
  });

  describe.each([
    [1, []],
    [2, [[call('a')]]],
  ])('on call %i', (_, before) => {
    test.each([[Object.assign(new Error('quota'), { status: 429 })], ['quota'], [{ message: 'quota' }]])(
      'the thrown value %o is the cause, and the next run works',
      async (thrown) => {
        const { agent, types, payloads, events } = setUp([...before, () => Promise.reject(thrown)], (b) =>
          b.tool(tool('a')),
        );
        const error = await failureOf(agent.run('go'));
        expect(error).toBeInstanceOf(AgentFootprintError);
        expect(error).toMatchObject({ code: 'ERR_PROVIDER', message: expect.stringContaining('quota') });
        expect(error.cause).toBe(thrown);
        expect(error.status).toBe(thrown.status);
        expect(types().slice(-2)).toEqual(['stream.llm_start', 'error.fatal']);
        expect(payloads('error.fatal')).toEqual([
          { error: expect.stringContaining('quota'), stage: expect.any(String), scope: 'run' },
        ]);
        expect(events.at(-1).meta).toMatchObject({ runtimeStageId: '__root__#0', runId: events[0].meta.runId });
        expect(await agent.run('again')).toBe('done');
      },
    );
  });

  test.each([
    [undefined],
    [null],
    ['text'],
    [[]],
    [response({ content: 7 })],
    [response({ toolCalls: 'a' })],
    [response([null])],
    [response([{ id: 'c' }])],
  ])('the response %j breaks the contract', async (bad) => {
    const complete = vi.fn(async () => response('fine')).mockResolvedValueOnce(bad);
    const { agent } = setUp([], undefined, { provider: { name: 'own', complete } });
    await expect(agent.run('go')).rejects.toMatchObject({ code: 'ERR_PROVIDER_CONTRACT' });
    expect(await agent.run('again')).toBe('fine');
  });

  test('a provider that edits its request does not change the next one', async () => {
    const edit = (request) => {
      Reflect.set(request.messages[0], 'content', 'edited');
      Reflect.set(request.messages, 'length', 0);
      Reflect.set(request.tools, 'length', 0);
      return [call('a')];
    };
    const { requests } = await ran([edit], (b) => b.tool(tool('a')));
    expect(requests[1]).toMatchObject({ messages: [{ content: 'go' }, {}, {}], tools: [{ name: 'a' }] });
  });
});

describe('thinking', () => {
  const blocks = [
    { type: 'thinking', content: 'h😀', signature: 'sig+/=' },
    { type: 'redacted_thinking', content: '', signature: 'opaque' },
  ];
  const think = (extend, rawThinking = blocks) =>
    ran([{ toolCalls: [call('a')], rawThinking, usage: { input: 1, output: 1, thinking: 7 } }], (b) =>
      extend(b.tool(tool('a'))),
    );

  test("a handler's blocks are announced and sent back unchanged", async () => {
    const normalize = vi.fn(() => blocks);
    const { requests, payloads, types } = await think(
      (b) => b.thinkingHandler({ id: 'h', providerNames: [], normalize }),
      { raw: 1 },
    );
    expect(normalize).toHaveBeenCalledExactlyOnceWith({ raw: 1 });
    expect(requests[1].messages[1].thinkingBlocks).toStrictEqual(blocks);
    expect(payloads('stream.thinking_end')).toEqual([
      { iteration: 1, blockCount: 2, totalChars: 3, blocks, tokens: 7 },
    ]);
    expect(types(/llm_end|thinking|route/).slice(0, 3)).toEqual([
      'stream.llm_end',
      'stream.thinking_end',
      'agent.route_decided',
    ]);
  });

  test("Anthropic's blocks keep their signatures with no handler given", async () => {
    const { requests } = await think(
      (b) => b,
      [
        { type: 'thinking', thinking: 'h😀', signature: 'sig+/=' },
        { type: 'redacted_thinking', data: 'opaque' },
      ],
    );
    expect(requests[1].messages[1].thinkingBlocks).toStrictEqual(blocks);
  });

  test('a null handler drops the reasoning', async () => {
    const { requests, types } = await think((b) => b.thinkingHandler(null));
    expect(requests[1].messages[1]).not.toHaveProperty('thinkingBlocks');
    expect(types(/thinking/)).toEqual([]);
  });

  test('a handler that throws costs the reasoning and not the run', async () => {
    const normalize = () => {
      throw new RangeError('odd shape');
    };
    const { answer, requests, payloads } = await think((b) => b.thinkingHandler({ id: 'h', normalize }));
    expect([answer, requests[1].messages[1].thinkingBlocks]).toEqual(['done', undefined]);
    expect(payloads('agent.thinking_parse_failed')).toMatchObject([
      { providerName: 'scripted', error: 'odd shape', errorName: 'RangeError', iteration: 1 },
    ]);
  });

  test('streamed reasoning is not a token', async () => {
    const { agent, payloads } = streaming([{ ...chunk(''), thinkingDelta: 'hm' }, chunk('a', 1), last('a')]);
    await agent.run('go');
    expect(payloads('stream.thinking_delta')).toEqual([{ iteration: 1, tokenIndex: 0, content: 'hm' }]);
    expect(payloads('stream.token')).toMatchObject([{ content: 'a' }]);
  });
});

describe('cache markers, once a policy is stated,', () => {
  const steering = (cache) => defineSteering({ id: 's', prompt: 'S', cache });
  const instruction = (cache) => defineInstruction({ id: 'i', prompt: 'I', cache });
  const fact = defineFact({ id: 'f', data: 'F' });
  const boundaries = (requests) =>
    requests.map(({ cacheMarkers }) => cacheMarkers?.find(({ field }) => field === 'system')?.boundaryIndex);

  test.each([
    ['the base prompt, steering and facts', 'always', [steering(), fact], [2, 2]],
    ['nothing after an instruction', 'always', [steering(), instruction(), fact], [1, 1]],
    ['an instruction that asks for it', undefined, [instruction('always'), fact], [2, 2]],
    ['nothing after a base prompt that declines', 'never', [steering()], [undefined, undefined]],
    ['a piece until its rule holds', undefined, [steering({ until: ({ iteration }) => iteration > 1 })], [1, 0]],
    ['a skill while it is active', 'always', [defineSkill({ id: 'k', description: 'd', body: 'K' })], [0, 1]],
  ])('cover %s', async (_, cache, injections, expected) => {
    const { requests } = await ran([[call('read_skill', { id: 'k' })]], (b) =>
      b.system('Base', { cache }).instructions(injections),
    );
    expect(boundaries(requests)).toEqual(expected);
  });
});
