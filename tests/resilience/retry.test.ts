import { openai, recordRun, replay } from 'agentfootprint-wasm';
import { withFallback, withRetry } from 'agentfootprint-wasm/resilience';
import { expect, test, vi } from 'vitest';
import { collect, failureOf, naming, ran, setUp } from '../support/agents.js';
import { answer, broken, DONE, refusal, serve, sse, text } from '../support/openai-server.js';
import { failure, opaque, playing, QUICK, reporting, REQUEST } from './providers.js';

const RESILIENCE = /^(error|fallback)\./;

test('in a run it retries a stream, with events, and the run replays without the provider', async () => {
  const inner = playing('p', failure(503), ['', failure(429)], ['a', 'b']);
  const { agent, payloads, types } = setUp([], undefined, { provider: withRetry(inner, QUICK) });
  const recorder = recordRun(agent);
  expect(await agent.run('go')).toBe('ab');
  expect(payloads('stream.token').map(({ content }) => content)).toEqual(['a', 'b']);
  expect(payloads('stream.llm_start')).toMatchObject([{ provider: 'p+retry' }]);
  expect(payloads('error.retried')).toEqual([
    { attempt: 2, maxAttempts: 3, lastError: 'failed with 503', backoffMs: 1, reason: 'http-5xx' },
    { attempt: 3, maxAttempts: 3, lastError: 'failed with 429', backoffMs: 2, reason: 'http-429' },
  ]);
  expect(types(RESILIENCE).at(-1)).toBe('error.recovered');
  expect(await replay(agent, recorder.pack())).toMatchObject({ ok: true, output: 'ab' });
  expect(inner.calls).toHaveLength(3);
});

test('called directly, it reports to the hooks and throws the very error', async () => {
  const [first, last] = [failure(500), failure(502)];
  const [onRetry, shouldRetry] = [vi.fn(() => Promise.reject(new Error('ignored'))), vi.fn(async () => 1)];
  const options = { maxAttempts: 4, initialDelayMs: 1, backoffFactor: 3, maxDelayMs: 5, onRetry, shouldRetry };
  const provider = withRetry(playing('p', first, first, first, last, first, 'ok'), options);
  const { reports, hooks } = reporting();
  expect(await failureOf(provider.complete(REQUEST, hooks))).toBe(last);
  expect(onRetry.mock.calls).toEqual([
    [first, 2, 1],
    [first, 3, 3],
    [first, 4, 5],
  ]);
  expect(shouldRetry.mock.calls[0][0]).toBe(first);
  expect(shouldRetry.mock.calls.map(([, attempt]) => attempt)).toEqual([1, 2, 3]);

  expect(await collect(provider.stream(REQUEST, hooks))).toMatchObject([{ content: 'ok' }, { done: true }]);
  expect(reports.slice(3)).toMatchObject([
    { kind: 'retried', attempt: 2 },
    { kind: 'recovered', attempt: 2 },
  ]);
});

test.each([
  [3, new Error('plain')],
  [3, null],
  [3, failure(undefined, { statusCode: 429 })],
  [3, failure(400, { retryable: true })],
  [1, failure(400)],
  [1, failure(undefined, { statusCode: 404 })],
  [1, failure(500, { retryable: false })],
  [1, new DOMException('stop', 'AbortError')],
  [1, failure(undefined, { code: 'ABORT_ERR' })],
])('by default it makes %i attempts for %o', async (attempts, thrown) => {
  const inner = playing('p', thrown);
  expect(await failureOf(collect(withRetry(inner, QUICK).stream(REQUEST)))).toBe(thrown);
  expect(inner.calls).toHaveLength(attempts);
});

test.each([
  ['the transport', (p) => withRetry(p, { ...QUICK, maxAttempts: 4 }), 4],
  ['the transport, for one attempt', (p) => withRetry(p, { maxAttempts: 1 }), 1],
  ['another withRetry', (p) => withRetry(withRetry(p, QUICK), { ...QUICK, maxAttempts: 2 }), 2],
  ['a wrapper of the user', (p) => withRetry(opaque(withRetry(opaque(p), QUICK)), { ...QUICK, maxAttempts: 2 }), 2],
  ['a fallback', (p) => withRetry(withFallback(withRetry(p), p), { ...QUICK, maxAttempts: 2 }), 4],
])('retries do not multiply with %s', async (_, wrap, count) => {
  const { baseURL, requests } = await serve(refusal(503));
  const { agent } = setUp([], undefined, { provider: wrap(openai({ baseURL })) });
  expect(await failureOf(agent.run('go'))).toMatchObject({ name: 'OpenAIProviderError', status: 503 });
  expect(requests).toHaveLength(count);
});

test.each([
  ['a context overflow sent as a 500', 1, refusal(500, { message: 'The request exceeds the available context size' })],
  ['an exhausted quota', 1, refusal(429, { message: 'Pay.', code: 'insufficient_quota' })],
  ['x-should-retry: false', 1, refusal(503, undefined, { 'x-should-retry': 'false' })],
  ['a 408', 2, refusal(408)],
  ["a model's bad tool call", 2, refusal(400, { message: 'Bad call.', code: 'tool_use_failed' })],
  ['an overload inside a 200', 2, sse({ error: { type: 'overloaded_error', message: 'Busy' } })],
  ['an overload after some text', 1, sse(text('a'), { error: { type: 'overloaded_error', message: 'Busy' } }, DONE)],
  ['a stream cut before any text', 2, broken(': hi\n\n')],
  ['a stream cut after some text', 1, broken(sse(text('a')))],
])('after %s there are %i requests, and no token comes twice', async (_, count, reply) => {
  const { baseURL, requests } = await serve(reply, answer('a'));
  const { agent, payloads } = setUp([], undefined, { provider: withRetry(openai({ baseURL }), QUICK) });
  expect(await agent.run('go').catch(() => 'failed')).toBe(count === 2 ? 'a' : 'failed');
  expect(requests).toHaveLength(count);
  expect(payloads('stream.token').length).toBeLessThan(2);
});

test('reasoning counts as output', async () => {
  const stream = vi.fn(async function* () {
    yield { tokenIndex: 0, content: '', thinkingDelta: 'hm', done: false };
    throw failure(500);
  });
  await failureOf(
    ran([], undefined, { provider: withRetry({ ...playing('p'), stream }, { shouldRetry: () => true }) }),
  );
  expect(stream).toHaveBeenCalledOnce();
});

test.each([(p) => p, opaque])("it waits as long as the server's hint, until it is aborted", async (wrap) => {
  const { baseURL, requests } = await serve(refusal(429, undefined, { 'retry-after': '50' }));
  const controller = new AbortController();
  const onRetry = vi.fn(() => controller.abort());
  const provider = withRetry(wrap(openai({ baseURL })), { onRetry, shouldRetry: () => true });
  expect((await failureOf(provider.complete({ ...REQUEST, signal: controller.signal }))).name).toBe('AbortError');
  expect(onRetry.mock.calls).toMatchObject([[{ status: 429 }, 2, 50_000]]);
  expect(requests).toHaveLength(1);
});

test.each([(p) => p, opaque])('a hint of over a minute fails at once, unless maxDelayMs allows it', async (wrap) => {
  const { baseURL, requests } = await serve(refusal(429, undefined, { 'retry-after': '90' }));
  const provider = wrap(openai({ baseURL }));
  expect(await failureOf(withRetry(provider).complete(REQUEST))).toMatchObject({ status: 429, retryAfterMs: 90_000 });
  expect(requests).toHaveLength(1);

  const controller = new AbortController();
  const onRetry = vi.fn(() => controller.abort());
  await failureOf(
    withRetry(provider, { maxDelayMs: 90_000, onRetry }).complete({ ...REQUEST, signal: controller.signal }),
  );
  expect(onRetry.mock.calls).toMatchObject([[{ status: 429 }, 2, 90_000]]);
});

test("a run's error has the long hint of a user's provider", async () => {
  const inner = playing('p', failure(429, { retryAfterMs: 90_000 }), 'ok');
  expect(await failureOf(ran([], undefined, { provider: withRetry(inner) }))).toMatchObject({ retryAfterMs: 90_000 });
  expect(inner.calls).toHaveLength(1);
});

test("reports pass through a user's wrapper into the run, and nonsense does not", async () => {
  const inner = withRetry(playing('p', failure(500), 'ok'), QUICK);
  const { types } = await ran([], undefined, { provider: opaque(inner) });
  expect(types(RESILIENCE)).toEqual(['error.retried', 'error.recovered']);

  const complete = (request, hooks) => {
    [null, 1n, { kind: 'new' }, { kind: 'fell-back', primary: 'a', fallback: 'b', reason: 'r' }].forEach(
      hooks.onResilience,
    );
    return inner.complete(request);
  };
  const scene = await ran([], undefined, { provider: { name: 'own', complete } });
  expect(scene.types(RESILIENCE)).toEqual(['fallback.triggered']);
  expect(scene.payloads('fallback.triggered')).toEqual([
    { kind: 'provider', primary: 'a', fallback: 'b', reason: 'r' },
  ]);
});

test('a predicate that throws fails the call, and a wrong option is named', async () => {
  const boom = new Error('boom');
  const provider = withRetry(playing('p', failure(500)), { shouldRetry: () => Promise.reject(boom) });
  expect(await failureOf(provider.complete(REQUEST))).toMatchObject({ code: 'ERR_CALLBACK', cause: boom });
  expect(() => withRetry(provider, { jitter: true })).toThrow(naming('jitter'));
  expect(() => withRetry(provider, { initialDelayMs: -1 })).toThrow(naming('initialDelayMs'));
  expect(() => withRetry(undefined)).toThrow(naming('provider'));
});
