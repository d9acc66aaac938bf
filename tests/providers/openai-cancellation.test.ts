import { LLMCall } from 'agentfootprint-wasm';
import { describe, expect, test, vi } from 'vitest';
import { answer, completion, silent, sse, stalled, text } from '../support/openai-server.ts';
import { agentOn, connect, failureOf, REQUEST, streamed } from './clients.ts';

const HALF = sse(text('Half'));
const arrived = (requests) => vi.waitUntil(() => requests.length > 0, { timeout: 20_000, interval: 5 });

describe.each([
  ['before the headers', silent],
  ['in the stream', stalled(HALF)],
])('%s', (_, reply) => {
  test.each([
    ['a run', (provider, signal) => agentOn(provider).agent.run('Hello', { signal })],
    ['a run on a wrapper', (provider, signal) => agentOn({ ...provider }).agent.run('Hello', { signal })],
    ['an LLMCall', (provider, signal) => LLMCall.create({ provider, model: 'm' }).build().run('Hello', { signal })],
    ['complete()', (provider, signal) => provider.complete({ ...REQUEST, signal })],
    ['stream()', (provider, signal) => streamed(provider, { ...REQUEST, signal })],
  ])('aborting %s closes the request, and the next call works', async (_, call) => {
    const { provider, requests } = await connect([reply, answer('Hi.')], { maxRetries: 2 });
    const [controller, cause] = [new AbortController(), new Error('user left')];
    const failure = failureOf(call(provider, controller.signal));
    await arrived(requests);
    controller.abort(cause);
    expect(await failure).toMatchObject({ name: 'AbortError', code: 'ERR_RUN_ABORTED', cause });
    await requests[0].closed;
    await call(provider, undefined);
    expect(requests).toHaveLength(2);
  });

  test("a run's timeout closes the request, and the next run works", async () => {
    const { agent, requests } = await connect([reply, answer('Hi.')], { maxRetries: 2 });
    await expect(agent.run('Hello', { timeoutMs: 1000 })).rejects.toMatchObject({
      name: 'TimeoutError',
      code: 'ERR_RUN_TIMEOUT',
    });
    await requests[0].closed;
    expect(await agent.run('Hello')).toBe('Hi.');
  });
});

test('an abort from a token listener stops the tokens and reports the answer so far', async () => {
  const { agent, requests, payloads } = await connect([stalled(sse(text('One '), text('two '), text('three')))]);
  const run = agent.start('Hello');
  run.on('agentfootprint.stream.token', () => run.abort());
  const error = await failureOf(run.result);
  await requests[0].closed;
  expect(payloads('stream.token')).toHaveLength(1);
  expect(error.name).toBe('AbortError');
  expect(JSON.stringify({ ...error })).toContain('"One "');
});

test('aborting one run leaves the request of another open', async () => {
  let open;
  const { agent, requests } = await connect([(response) => stalled(HALF)((open = response)), stalled(HALF)]);
  const kept = agent.start('kept');
  await arrived(requests);
  const aborted = agent.start('aborted');
  aborted.on('agentfootprint.stream.token', () => aborted.abort());
  await failureOf(aborted.result);
  await requests[1].closed;
  open.end(answer(' way'));
  expect(await kept.result).toBe('Half way');
});

test('an abort before the request, or while the key is fetched, sends nothing', async () => {
  const controller = new AbortController();
  const fetch = vi.fn();
  const { provider } = await connect([], { fetch, apiKey: async () => (controller.abort(), 'test') });
  for (const signal of [AbortSignal.abort(), controller.signal]) {
    await expect(provider.complete({ ...REQUEST, signal })).rejects.toMatchObject({ name: 'AbortError' });
  }
  await new Promise(setImmediate);
  expect(fetch).not.toHaveBeenCalled();
});

test.each([
  ['an error in its stream', sse({ error: { message: 'No.' } }), 'No.'],
  ['[DONE]', answer('Hi.'), 'Hi.'],
])('a request that the server leaves open after %s is closed', async (_, start, said) => {
  const { agent, requests } = await connect([stalled(start)]);
  expect(await agent.run('Hello').catch((error) => error.message)).toContain(said);
  await requests[0].closed;
});

describe('called directly', () => {
  test('complete() gives a plain response', async () => {
    const call = { id: 'a', function: { name: 'time', arguments: '{"zone":"UTC"}' } };
    const { provider } = await connect([completion({ content: 'Wait.', tool_calls: [call] }, 'tool_calls')]);
    expect(await provider.complete(REQUEST)).toStrictEqual({
      content: 'Wait.',
      toolCalls: [{ id: 'a', name: 'time', args: { zone: 'UTC' } }],
      usage: { input: 7, output: 3 },
      stopReason: 'tool_use',
      providerRef: 'chatcmpl-1',
    });
  });

  test('stream() numbers its chunks, and ends with the response', async () => {
    const { provider } = await connect([answer('One ', '', 'two')]);
    expect((await streamed(provider)).chunks).toEqual([
      { tokenIndex: 0, content: 'One ', done: false },
      { tokenIndex: 1, content: 'two', done: false },
      { tokenIndex: 2, content: '', done: true, response: expect.objectContaining({ content: 'One two' }) },
    ]);
  });

  test('stream() gives what came before a failure', async () => {
    const { provider } = await connect([HALF]);
    const chunks = provider.stream(REQUEST)[Symbol.asyncIterator]();
    expect((await chunks.next()).value.content).toBe('Half');
    await expect(chunks.next()).rejects.toMatchObject({ code: 'ERR_STREAM_CUT_OFF' });
  });

  test('leaving a stream early closes the request', async () => {
    const { provider, requests } = await connect([stalled(HALF)]);
    for await (const chunk of provider.stream(REQUEST)) {
      expect(chunk.content).toBe('Half');
      break;
    }
    await requests[0].closed;
  });

  test.each([undefined, {}, { model: 'm', messages: 'Hello' }])(
    'the request %j is refused, and not sent',
    async (request) => {
      const { provider, requests } = await connect([answer('Hi.')]);
      await expect(provider.complete(request)).rejects.toMatchObject({ code: 'ERR_INVALID_ARGUMENT' });
      expect(requests).toEqual([]);
    },
  );
});
