import { once } from 'node:events';
import { createServer } from 'node:http';
import { pipeline, Readable } from 'node:stream';
import { Agent, askHuman, LLMCall, mock, Sequence } from 'agentfootprint-wasm';
import { encodeSSE, SSEFormatter, toSSE } from 'agentfootprint-wasm/stream';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { memoryStore } from '../durable/memory-store.js';
import { call, collect, deferred, failureOf, listen, naming, nextTurn, setUp, stall, tool } from '../support/agents.js';

const speaking = (reply) => Agent.create({ provider: mock({ reply, chunkDelayMs: 0 }), model: 'm' }).build();
const textOf = (stream) => new Response(stream).text();
const framesIn = (text) =>
  Array.from(text.matchAll(/^event: (.*)\ndata: (.*)\n\n/gm), ([, , data]) => JSON.parse(data));

const RUNNERS = {
  'an agent': () => speaking('a b'),
  'an LLMCall': () => LLMCall.create({ provider: mock(), model: 'm' }).build(),
  'a sequence': () => Sequence.create().step('a', speaking('a')).step('b', speaking('b')).build(),
  'a run that fails': () => setUp([() => Promise.reject(new Error('down'))]).agent,
  'a run that times out': () => setUp([stall().hang]).agent,
};

describe.each(Object.entries(RUNNERS))('for %s', (name, make) => {
  const options = { timeoutMs: name.includes('times out') ? 20 : undefined };

  test('a stream has every event and ends, from the runner or the handle, as strings or bytes', async () => {
    const runner = make();
    const { events } = listen(runner);
    const listeners = runner.listenerCount();
    const [early, none] = [toSSE(runner), toSSE(runner, { filter: () => false })];
    const handle = runner.start('go', options);
    const [frames, text] = await Promise.all([collect(new SSEFormatter(runner).stream()), textOf(toSSE(handle))]);

    expect(frames).toEqual(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`));
    expect(frames.length).toBeGreaterThan(3);
    expect([text, await textOf(early), await textOf(none)]).toEqual([frames.join(''), text, '']);
    expect(await collect(toSSE(handle))).toEqual([]);
    expect(runner.listenerCount()).toBe(listeners);
  });
});

test('`text` is the bare tokens, or the answer of a model that does not stream', async () => {
  expect(await collect(toSSE(speaking('a\n\nb 😀').start('go'), { format: 'text' }))).toEqual(['a\n\n', 'b ', '😀']);
  const response = toSSE(setUp(['whole']).agent.start('go'), { format: 'text' }).toResponse({ status: 201 });
  expect([response.status, response.headers.get('content-type'), await response.text()]).toEqual([
    201,
    'text/plain; charset=utf-8',
    'whole',
  ]);
});

test('no name or text can break the framing', () => {
  const text = fc.string({ unit: fc.constantFrom('\n', '\r', '\r\n', 'data: x', ':', '\u2028', '\ud83d', '\0', 'é') });
  const property = fc.property(text, text, (name, value) => {
    const lines = Buffer.from(encodeSSE(name, value))
      .toString()
      .split(/\r\n|\r|\n/);
    expect(lines).toEqual([expect.stringMatching(/^event: /), expect.stringMatching(/^data: /), '', '']);
    expect(JSON.parse(lines[1].slice(6))).toBe(value);
  });
  fc.assert(property, { seed: 1 });
  expect(encodeSSE('done', undefined)).toBe('event: done\ndata: null\n\n');
});

test('it filters and renames, and survives a payload that JSON cannot hold', async () => {
  const agent = speaking('a');
  const frames = collect(
    toSSE(agent, { filter: ({ type }) => /token|^app/.test(type), eventName: ({ type }) => type.slice(-5) }),
  );
  agent.emit('app.count', { count: 1n });
  await agent.run('go');
  expect(await frames).toEqual([
    expect.stringMatching(/^event: count\n.*unserializable/),
    expect.stringMatching(/^event: token\n/),
  ]);
});

test.each([{ filter: () => JSON.parse('{') }, { filter: async () => false }, { eventName: () => 7 }])(
  'a broken callback fails the stream, and sends nothing',
  async (options) => {
    const frames = toSSE(speaking('a').start('go'), options)[Symbol.asyncIterator]();
    expect((await failureOf(frames.next())).code).toBe('ERR_CALLBACK');
  },
);

describe('when the client goes away', () => {
  test("over HTTP, the handle's run is aborted, and heartbeats came until then", async () => {
    const started = deferred();
    const server = createServer((_, response) => {
      const handle = setUp([stall().hang]).agent.start('go');
      const { headers, body } = toSSE(handle, { heartbeatMs: 5 }).toResponse();
      pipeline(Readable.fromWeb(body), response.writeHead(200, Object.fromEntries(headers)), () => {});
      started.resolve(handle);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    const response = await fetch(`http://127.0.0.1:${server.address().port}`);
    expect(response.headers.get('content-type')).toMatch('text/event-stream');
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) if (text.includes(': ping\n\n')) break;
    expect((await failureOf((await started.promise).result)).name).toBe('AbortError');
  });

  test('an iterator that is waiting ends at once', async () => {
    const handle = setUp([stall().hang]).agent.start('go');
    const frames = toSSE(handle, { format: 'text' })[Symbol.asyncIterator]();
    const waiting = frames.next();
    await frames.return();
    expect([(await waiting).done, (await failureOf(handle.result)).name]).toEqual([true, 'AbortError']);
  });

  test("a runner's run goes on, with no listener left", async () => {
    const agent = speaking('a b');
    const stream = toSSE(agent);
    expect(agent.listenerCount()).toBe(0);
    const answer = agent.run('go');
    await stream.cancel();
    expect([agent.listenerCount(), await answer]).toEqual([0, 'a b']);
  });
});

test('a client that falls too far behind is cut off, and one that keeps up is not', async () => {
  const steps = Array.from({ length: 8 }, (_, n) => [call('wait', { n })]);
  const start = () => setUp(steps, (builder) => builder.tool(tool('wait', nextTurn))).agent.start('go');
  const options = { maxBufferedChars: 20_000 };
  const text = await textOf(toSSE(start(), options));
  expect(text.length).toBeGreaterThan(3 * options.maxBufferedChars);
  expect(framesIn(text).at(-1).type).toBe('agentfootprint.agent.turn_end');

  const handle = start();
  const unread = toSSE(handle, options);
  expect(await failureOf(handle.result)).toMatchObject({ name: 'AbortError', cause: { code: 'ERR_LIMIT' } });
  expect((await failureOf(collect(unread))).code).toBe('ERR_LIMIT');
});

test("a runner's stream never mixes two runs, and handles need not care", async () => {
  const agent = setUp([], undefined, { provider: mock({ chunkDelayMs: 1 }) }).agent;
  const shared = toSSE(agent);
  const handles = ['one', 'two'].map((message) => agent.start(message));
  expect(() => toSSE(agent)).toThrow(naming('start'));
  const texts = Promise.all(handles.map((handle) => textOf(toSSE(handle, { format: 'text' }))));
  expect((await failureOf(shared[Symbol.asyncIterator]().next())).code).toBe('ERR_AMBIGUOUS_RUN');
  expect(await texts).toEqual(['echo: one', 'echo: two']);

  const next = toSSE(agent, { format: 'text' });
  await agent.run('three');
  await agent.run('four');
  expect(await textOf(next)).toBe('echo: three');
});

test('a wrong argument is named', () => {
  expect(() => toSSE({})).toThrow(/runner or a handle/);
  expect(() => toSSE(speaking('a'), { format: 'json' })).toThrow(naming('format'));
  expect(() => toSSE(speaking('a'), { format: 'text', heartbeatMs: 5 })).toThrow(naming('heartbeatMs'));
});

test.each(['an agent', 'an LLMCall', 'a sequence'])(
  'a finished durable key of %s gives its answer as one token',
  async (name) => {
    const [runner, durable] = [RUNNERS[name](), { store: memoryStore(), key: 'k' }];
    const content = await runner.run('go', { durable });
    const filter = ({ type }) => type === 'agentfootprint.stream.token';
    const ofRunner = toSSE(runner, { filter });
    const handle = runner.start('go', { durable });
    const streams = [
      toSSE(handle),
      ofRunner,
      toSSE(handle, { format: 'text', filter }),
      toSSE(handle, { filter: () => false }),
    ];
    const [all, filtered, text, none] = await Promise.all(streams.map(textOf));
    const token = { payload: { iteration: 0, tokenIndex: 0, content }, meta: { runId: handle.id } };
    expect([framesIn(all).filter(filter), framesIn(filtered), text, none]).toMatchObject([
      [token],
      [token],
      content,
      '',
    ]);
  },
);

test('a run that pauses ends its stream with the request', async () => {
  const { agent } = setUp([[call('ask')]], (builder) =>
    builder.tool(tool('ask', () => askHuman({ question: 'Which?' }))),
  );
  const filter = ({ type }) => /stream\.token$|pause\.request$/.test(type);
  expect(framesIn(await textOf(toSSE(agent.start('go'), { filter })))).toMatchObject([
    { type: 'agentfootprint.pause.request' },
  ]);
});

test('a pipeline from Readable.from() aborts a silent run when its client goes away', async () => {
  const run = deferred();
  const server = createServer((_, response) => {
    const handle = setUp([stall().hang]).agent.start('go');
    run.resolve(handle);
    pipeline(Readable.from(toSSE(handle)), response, () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  await (await fetch(`http://127.0.0.1:${server.address().port}`)).body.cancel();
  expect((await failureOf((await run.promise).result)).name).toBe('AbortError');
});
