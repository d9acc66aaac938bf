import { Readable } from 'node:stream';
import { Agent, allow } from 'agentfootprint-wasm';
import { expect, test } from 'vitest';
import { answer, delta, refusal, silent, sse, stalled, text, toolCall } from '../support/openai-server.ts';
import { connect, failureOf } from './clients.ts';

const DEFAULT_RETRIES = { maxRetries: undefined };
const OVERLOADED = { error: { type: 'overloaded_error', message: 'Overloaded' } };
const told = (status, shouldRetry) =>
  refusal(status, undefined, { 'retry-after-ms': '1', 'x-should-retry': shouldRetry });

test.each([
  ...[408, 409].map((status) => [status, refusal(status), 'http-4xx']),
  [429, refusal(429), 'http-429'],
  ...[500, 503, 529].map((status) => [status, refusal(status), 'http-5xx']),
  ['a 400 that asks for it', told(400, 'true'), 'http-4xx'],
  ['a dropped connection', (response) => response.destroy(), 'no-status'],
  ['an overload inside a 200', sse(delta({ role: 'assistant', content: '' }), OVERLOADED), 'no-status'],
  ['a 503 inside a 200', sse({ error: { code: 503, message: 'Busy' } }), 'http-5xx'],
])('%s is retried with the same request', async (_, reply, reason) => {
  const { agent, requests, payloads } = await connect([reply, answer('Hi.')], DEFAULT_RETRIES);
  expect(await agent.run('Hello')).toBe('Hi.');
  expect(requests.map(({ body }) => body)).toEqual([requests[0].body, requests[0].body]);
  expect(payloads('error.retried')).toMatchObject([{ attempt: 2, maxAttempts: 3, reason }]);
  expect(payloads('error.recovered')).toMatchObject([{ attempt: 2 }]);
  expect(payloads('stream.llm_start')).toHaveLength(1);
});

test.each([
  ...[400, 401, 403, 404, 413, 422].map((status) => [status, refusal(status)]),
  ['a 500 that forbids it', told(500, 'false')],
  ['a used-up quota', refusal(429, { message: 'Pay up', code: 'insufficient_quota' })],
  ['an overload after text', sse(text('Half'), OVERLOADED)],
  ['an overload after reasoning', sse(delta({ reasoning: 'Hm' }), OVERLOADED)],
  ['a stream cut off after text', sse(text('Half'))],
])('%s is not retried', async (_, reply) => {
  const { agent, requests } = await connect([reply, answer('Hi.')], DEFAULT_RETRIES);
  await expect(agent.run('Hello')).rejects.toMatchObject({ provider: 'openai' });
  expect(requests).toHaveLength(1);
});

test.each([
  [undefined, 3],
  [0, 1],
  [5, 6],
])('maxRetries %s makes %i attempts, and gives the last error', async (maxRetries, attempts) => {
  const replies = Array.from({ length: 9 }, (_, at) => refusal(503, { message: `Attempt ${at + 1}` }));
  const { agent, requests, payloads } = await connect(replies, { maxRetries });
  await expect(agent.run('Hello')).rejects.toMatchObject({
    status: 503,
    message: expect.stringContaining(`Attempt ${attempts}`),
  });
  expect([requests.length, payloads('error.recovered')]).toEqual([attempts, []]);
});

test('each call has its own retries, and no tool runs twice', async () => {
  const { agent, ran } = await connect([refusal(500), toolCall('time'), refusal(500), answer('Noon.')], {
    maxRetries: 1,
  });
  expect([await agent.run('Hello'), ran]).toEqual(['Noon.', [['time', {}]]]);
});

/** The wait that is announced after `quickRetries` others, and that an abort then ends. */
async function waitAfter(headers, quickRetries = 0) {
  const { agent, requests } = await connect(
    [...Array(quickRetries).fill(refusal(429)), refusal(429, undefined, headers)],
    { maxRetries: 50 },
  );
  const run = agent.start('Hello');
  const waits = [];
  run.on(
    'agentfootprint.error.retried',
    ({ payload }) => waits.push(payload.backoffMs) > quickRetries && queueMicrotask(() => run.abort()),
  );
  expect(await failureOf(run.result)).toMatchObject({ name: 'AbortError' });
  expect(requests).toHaveLength(quickRetries + 1);
  return waits.at(-1);
}

test.each([
  [{ 'retry-after-ms': '59000', 'retry-after': '1' }, 59_000, 59_000],
  [{ 'retry-after': '60' }, 60_000, 60_000],
  [{ 'retry-after': '1.5' }, 1500, 1500],
  [{ 'retry-after-ms': 'soon', 'retry-after': '2' }, 2000, 2000],
  [{ 'retry-after': 'Wed, 21 Oct 2015 07:28:00 GMT' }, 375, 500],
  [{ 'retry-after-ms': '-1' }, 375, 500],
  [{ 'retry-after': 'soon' }, 375, 500],
  [{}, 375, 500],
])('the hint %j gives a wait of %i to %i ms, which can be aborted', async (headers, least, most) => {
  expect(await waitAfter(headers)).toSatisfy((wait) => wait >= least && wait <= most);
});

test.each([
  [refusal(429, undefined, { 'retry-after': '61' }), 61_000],
  [refusal(503, undefined, { 'retry-after-ms': '60001' }), 60_001],
  [refusal(429, { message: 'Later.', details: [{ retryDelay: '90s' }] }, {}), 90_000],
])('a hint of over a minute fails the call at once, and is on the error (%#)', async (reply, retryAfterMs) => {
  const { agent, requests, payloads } = await connect([reply], DEFAULT_RETRIES);
  expect(await failureOf(agent.run('Hello'))).toMatchObject({ status: reply.status, retryAfterMs });
  expect([requests.length, payloads('error.retried')]).toEqual([1, []]);
});

test('a failure after tokens that middleware held back is retried', async () => {
  const { provider } = await connect([sse(text('Half'), OVERLOADED), answer('Hi.')], DEFAULT_RETRIES);
  const agent = Agent.create({ provider, model: 'm' })
    .messageMiddleware({ name: 'm', onMessage: () => allow() })
    .build();
  expect(await Readable.from(agent.start('Hello').textStream).toArray()).toEqual(['Hi.']);
});

test('a date is a hint', async () => {
  const wait = await waitAfter({ 'retry-after': new Date(Date.now() + 55_000).toUTCString() });
  expect(wait).toSatisfy((wait) => wait > 8000 && wait <= 55_000);
});

test.each([
  [1, 1000],
  [2, 2000],
  [4, 8000],
  [40, 8000],
])('after %i retries the wait is %i ms, less up to a quarter', async (retries, most) => {
  expect(await waitAfter({}, retries)).toSatisfy((wait) => wait >= 0.75 * most && wait <= most);
});

test.each([
  ['before its headers', silent],
  ['in its stream', stalled(sse(text('Half')))],
])('a server that falls silent %s meets the timeout, and its request is closed', async (_, reply) => {
  const { agent, requests } = await connect([reply], { timeout: 500 });
  await expect(agent.run('Hello')).rejects.toMatchObject({
    code: 'ERR_PROVIDER_TIMEOUT',
    message: expect.stringMatching(/500 ms.*timeout/),
  });
  await requests[0].closed;
});

test('a timeout before any output is retried', async () => {
  const { agent, payloads } = await connect([silent, answer('Hi.')], { timeout: 500, maxRetries: 3 });
  expect(await agent.run('Hello')).toBe('Hi.');
  expect(payloads('error.retried')[0].lastError).toContain('timeout');
});
