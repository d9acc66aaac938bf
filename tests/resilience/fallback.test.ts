import { allow, anthropic, azureOpenai, mock, ollama, openai, recordRun } from 'agentfootprint-wasm';
import {
  fallbackProvider,
  resilientProvider,
  withCircuitBreaker,
  withFallback,
  withRetry,
} from 'agentfootprint-wasm/resilience';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { collect, failureOf, ran, scripted, setUp } from '../support/agents.js';
import { answer, refusal, serve } from '../support/openai-server.js';
import { failure, opaque, playing, QUICK, reporting, REQUEST } from './providers.js';

test('it goes from left to right, and says so', async () => {
  const [first, onFallback] = [failure(400), vi.fn()];
  const provider = fallbackProvider(
    { onFallback },
    playing('a', first),
    playing('b', failure(500)),
    playing('c', 'ok'),
  );
  const { answer, payloads } = await ran([], undefined, { provider });
  expect([provider.name, answer]).toEqual(['a|b|c', 'ok']);
  expect(payloads('fallback.triggered')).toEqual([
    { kind: 'provider', primary: 'a', fallback: 'b', reason: 'failed with 400' },
    { kind: 'provider', primary: 'b', fallback: 'c', reason: 'failed with 500' },
  ]);
  expect(onFallback.mock.calls[0][0]).toBe(first);

  const { reports, hooks } = reporting();
  await provider.complete(REQUEST, hooks);
  expect(reports[0]).toEqual({ kind: 'fell-back', primary: 'a', fallback: 'b', reason: 'failed with 400' });
});

test.each([
  ['after output', ['a', failure(500)], {}],
  ['after an abort', new DOMException('stop', 'AbortError'), {}],
  ['against the predicate', failure(500), { shouldFallback: () => false }],
])('it does not fall back %s', async (_, step, options) => {
  const fallback = playing('b', 'ok');
  const thrown = await failureOf(collect(withFallback(playing('a', step), fallback, options).stream(REQUEST)));
  expect(thrown).toBe([step].flat().at(-1));
  expect(fallback.calls).toEqual([]);
});

test('a primary that does not stream is still asked first', async () => {
  const chunks = await collect(withFallback(scripted(['first']), playing('b', 'second')).stream(REQUEST));
  expect(chunks).toMatchObject([{ content: 'first' }, { done: true, response: { content: 'first' } }]);
});

test.each([
  ['its defaultModel', 'own', (baseURL) => [openai({ baseURL }), withRetry(openai({ baseURL, defaultModel: 'own' }))]],
  [
    'the one given with it',
    'given',
    (baseURL) => [openai({ baseURL }), { provider: opaque(openai({ baseURL })), model: 'given' }],
  ],
  ["the runner's, from the same vendor", 'm', (baseURL) => [withRetry(openai({ baseURL })), openai({ baseURL })]],
  ["its vendor's, after another's", 'gpt-4o-mini', (baseURL) => [opaque(openai({ baseURL })), openai({ baseURL })]],
])("a fallback's model is %s", async (_, model, providersOf) => {
  const { baseURL, requests } = await serve(refusal(400), answer('ok'));
  await ran([], undefined, { provider: withFallback(...providersOf(baseURL)) });
  expect(requests.map(({ body }) => body.model)).toEqual(['m', model]);
});

test("Anthropic's overload inside a 200 is retried, and each further vendor is asked for its own model", async () => {
  const overloaded = `event: error\ndata: {"type":"error","error":{"type":"overloaded_error","message":"Busy"}}\n\n`;
  const { baseURL, requests } = await serve(overloaded, overloaded, ...Array(2).fill(refusal(400)), answer('ok'));
  const azure = (deployment) => azureOpenai({ endpoint: baseURL, apiKey: 'k', apiVersion: 'v', deployment });
  const providers = [
    anthropic({ baseURL, apiKey: 'k' }),
    ollama('qwen3', { baseURL: new URL(baseURL).origin }),
    azure('east'),
    azure('west'),
  ];
  const provider = resilientProvider(providers, { retry: { ...QUICK, maxAttempts: 2 } });
  expect((await ran([], undefined, { provider })).answer).toBe('ok');
  expect(requests.map(({ url, body }) => /deployments.(\w+)/.exec(url)?.[1] ?? body.model)).toEqual([
    'm',
    'm',
    'qwen3',
    'east',
    'west',
  ]);
});

test('a wrapper can do what all its providers can', () => {
  const can = (provider) => [
    provider.carriesInMessages,
    provider.carriesForcedToolChoice,
    provider.carriesOutputSchema,
  ];
  expect(can(withCircuitBreaker(withRetry(openai())))).toEqual([['system', 'user', 'assistant'], true, true]);
  expect(can(withFallback(openai(), mock()))).toEqual([['system', 'user', 'assistant'], true, false]);
  expect(can(withFallback(openai(), scripted()))).toEqual([['user', 'assistant'], false, false]);
});

test('no key is shown, not even that of a fallback that was never called', async () => {
  const keys = ['primary-0123456789', 'second-0123456789', 'unused-0123456789'];
  const { baseURL } = await serve(
    refusal(500, { message: `Bad ${keys[0]}` }),
    refusal(401, { message: keys[0] }),
    answer('ok'),
  );
  const provider = resilientProvider(
    keys.map((apiKey) => openai({ baseURL, apiKey })),
    { retry: QUICK },
  );
  const { agent, events, types } = setUp([], undefined, { provider });
  const recorder = recordRun(agent);
  await agent.run(`Is ${keys[2]} a key?`);
  expect(types(/^(error|fallback)\./)).toEqual(['error.retried', 'fallback.triggered']);
  expect(JSON.stringify(events)).not.toContain(keys[0]);
  expect(JSON.stringify(recorder.toRecording())).not.toContain('0123456789');
});

test('resilientProvider retries each provider, and its breaker then skips a dead one', async () => {
  const [dead, shaky] = [playing('a', failure(500)), playing('b', failure(500), 'ok')];
  const provider = resilientProvider([dead, shaky], { retry: QUICK, circuitBreaker: { failureThreshold: 1 } });
  for (let run = 0; run < 3; run++) expect((await ran([], undefined, { provider })).answer).toBe('ok');
  expect([dead.calls.length, shaky.calls.length]).toEqual([3, 4]);
});

test('one provider is returned as it is, and none is an error', () => {
  const only = mock();
  expect(fallbackProvider(only)).toBe(only);
  expect(fallbackProvider({ name: 'pool' }, only, only).name).toBe('pool');
  expect(() => fallbackProvider()).toThrow(/at least one/);
  expect(() => resilientProvider([only, 'openai'])).toThrow(/provider 2/);
});

test('in any arrangement, the tokens are those of one attempt, and no provider is tried more than three times', async () => {
  const step = fc.constantFrom('fails', 'fails', 'breaks', 'works');
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 4 },
      fc.record({ steps: fc.array(step, { minLength: 1, maxLength: 4 }) }),
      fc.record({ wrap: fc.constantFrom('retry', 'breaker', 'opaque'), inner: tie('tree') }),
      fc.record({ first: tie('tree'), second: tie('tree') }),
    ),
  }));
  const parts = { fails: [failure(500)], breaks: ['a', failure(500)], works: ['a', 'b'] };
  const wraps = { retry: (p) => withRetry(p, { initialDelayMs: 0 }), breaker: withCircuitBreaker, opaque };
  const property = fc.asyncProperty(tree, async (shape) => {
    const leaves = [];
    const build = ({ steps, wrap, inner, first, second }) => {
      if (steps) return leaves[leaves.push(playing('p', ...steps.map((name) => parts[name]))) - 1];
      return wrap ? wraps[wrap](build(inner)) : withFallback(build(first), build(second));
    };
    const { agent, payloads } = setUp([], undefined, { provider: build(shape) });
    const outcome = await agent.run('go').catch(() => undefined);
    const streamed = payloads('stream.token')
      .map(({ content }) => content)
      .join('');
    expect(outcome ? [outcome] : ['', 'a']).toContain(streamed);
    for (const { calls } of leaves) expect(calls.length).toBeLessThanOrEqual(3);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test.each([(p) => p, opaque])(
  "the error of a chain lists each member's failure, however it is nested",
  async (wrap) => {
    const apiKey = 'sk-0123456789abcdef';
    const { baseURL } = await serve(
      refusal(401, { message: `Bad key ${apiKey}` }),
      refusal(503),
      refusal(401),
      refusal(503),
    );
    const [first, last] = [anthropic, openai].map((create) => create({ baseURL, apiKey, maxRetries: 0 }));
    const provider = withFallback(withFallback(first, playing('mine', failure(500))), wrap(last));
    const errors = [await failureOf(provider.complete(REQUEST)), await failureOf(ran([], undefined, { provider }))];
    expect(errors[0].providerFailures[0].message).toContain('Bad key [REDACTED]');
    for (const error of errors) {
      expect(error).toMatchObject({ provider: 'openai', status: 503 });
      expect(error.providerFailures).toMatchObject([
        { provider: 'anthropic', code: 'ERR_PROVIDER', status: 401 },
        { provider: 'mine', status: 500, message: '[mine] failed with 500' },
        { status: 503, message: error.message },
      ]);
    }
  },
);

test('so does that of a fallback which fails after its output', async () => {
  const provider = withFallback(playing('a', failure(401)), playing('b', ['Half', failure(500)]));
  const { providerFailures } = await failureOf(ran([], undefined, { provider }));
  expect(providerFailures.map(({ status }) => status)).toEqual([401, 500]);
});

test('it falls back after tokens that middleware held back', async () => {
  const provider = withFallback(playing('a', ['Half', failure(500)]), playing('b', 'ok'));
  const guard = (builder) => builder.messageMiddleware({ name: 'm', onMessage: () => allow() });
  const { answer, payloads } = await ran([], guard, { provider });
  expect([answer, payloads('stream.token').map(({ content }) => content)]).toEqual(['ok', ['ok']]);
});
