import { CircuitOpenError, withCircuitBreaker, withRetry } from 'agentfootprint-wasm/resilience';
import { beforeEach, expect, test, vi } from 'vitest';
import { collect, deferred, failureOf, response, setUp } from '../support/agents.js';
import { failure, opaque, playing, reporting, REQUEST } from './providers.js';

const DOWN = failure(500);

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['Date'], now: 1_000_000 });
  return () => vi.useRealTimers();
});

test('agents and direct calls share one circuit, which opens, lets trials through, and closes', async () => {
  const inner = playing('p', DOWN, DOWN, DOWN, DOWN, 'ok');
  const onStateChange = vi.fn();
  const provider = withCircuitBreaker(inner, { failureThreshold: 3, cooldownMs: 500, onStateChange });
  const [first, second] = [setUp([], undefined, { provider }), setUp([], undefined, { provider: opaque(provider) })];
  await failureOf(provider.complete(REQUEST));
  await failureOf(second.agent.run('go'));
  await failureOf(first.agent.run('go'));
  expect(first.payloads('error.circuit_changed')).toMatchObject([{ state: 'open', providerName: 'p' }]);

  vi.setSystemTime(1_000_499);
  for (const attempt of [first.agent.run('go'), second.agent.run('go'), withRetry(provider).complete(REQUEST)].map(
    failureOf,
  )) {
    const refusal = await attempt;
    expect(refusal).toBeInstanceOf(CircuitOpenError);
    expect(refusal).toMatchObject({ code: 'ERR_CIRCUIT_OPEN', retryAfter: 1_000_500 });
    expect(refusal.cause).toBe(DOWN);
  }
  expect(inner.calls).toHaveLength(3);

  vi.setSystemTime(1_000_500);
  expect(await failureOf(provider.complete(REQUEST))).toBe(DOWN);
  vi.setSystemTime(1_001_000);
  const { reports, hooks } = reporting();
  await provider.complete(REQUEST, hooks);
  expect(reports).toMatchObject([{ kind: 'circuit-changed', state: 'half-open', providerName: 'p' }]);
  expect(await second.agent.run('go')).toBe('ok');
  expect(second.payloads('error.circuit_changed')).toMatchObject([{ state: 'closed' }]);
  expect(onStateChange.mock.calls.map(([state]) => state)).toEqual([
    'open',
    'half-open',
    'open',
    'half-open',
    'closed',
  ]);
});

test.each([
  ['a streamed success', 'ok', {}, [DOWN]],
  ['a failure after output', ['a', DOWN], {}, []],
  ['an abort', new DOMException('stop', 'AbortError'), {}, []],
  ['a failure that the predicate excuses', failure(400), { shouldCount: ({ status }) => status >= 500 }, []],
])('%s does not help to open it', async (_, step, options, after) => {
  const steps = [DOWN, step, ...after];
  const provider = withCircuitBreaker(playing('p', ...steps, 'ok'), { failureThreshold: 2, ...options });
  for (let left = steps.length; left > 0; left--) await collect(provider.stream(REQUEST)).catch(() => {});
  expect((await provider.complete(REQUEST)).content).toBe('ok');
});

test('calls that began before it opened neither close it nor keep it open longer', async () => {
  const replies = [deferred(), deferred(), deferred()];
  const waiting = [...replies];
  const inner = { name: 'p', complete: () => waiting.shift().promise };
  const provider = withCircuitBreaker(inner, { failureThreshold: 1, halfOpenSuccessThreshold: 1, cooldownMs: 500 });
  const calls = replies.map(() => provider.complete(REQUEST).catch(() => {}));
  replies[0].reject(DOWN);
  await calls[0];
  vi.setSystemTime(1_000_400);
  replies[1].resolve(response('late'));
  replies[2].reject(DOWN);
  await Promise.all(calls);
  expect((await failureOf(provider.complete(REQUEST))).retryAfter).toBe(1_000_500);
});

test('a clock that is set back does not keep it open', async () => {
  const provider = withCircuitBreaker(playing('p', DOWN, 'ok'), { failureThreshold: 1 });
  await failureOf(provider.complete(REQUEST));
  vi.setSystemTime(0);
  expect((await provider.complete(REQUEST)).content).toBe('ok');
});
