import { cosineSimilarity, identityNamespace, InMemoryStore } from 'agentfootprint-wasm/memory';
import { memoryStoreContract } from 'agentfootprint-wasm/memory-contract';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checksFor } from './store-checks.js';

const who = { conversationId: 'c' };

test.each([...checksFor({ isShared: false, runs: 200 })])('InMemoryStore %s', (_, check) =>
  check(() => new InMemoryStore()),
);

test('get counts as an access, and what is given out is a copy', async () => {
  const [store, value] = [new InMemoryStore(), { list: [1] }];
  await store.put(who, { id: 'a', value, updatedAt: 5 });
  value.list.push(2);
  (await store.get(who, 'a')).value.list.push(3);
  const entry = await store.get(who, 'a');
  expect(entry).toMatchObject({ value: { list: [1] }, accessCount: 2, updatedAt: 5 });
  expect(entry.lastAccessedAt).toBeGreaterThan(1e12);
});

test('a page has 100 entries by default, and 1,000 at most', async () => {
  const store = new InMemoryStore();
  await store.putMany(
    who,
    Array.from({ length: 1200 }, (_, n) => ({ id: `${n}`, value: n })),
  );
  expect((await store.list(who)).entries).toHaveLength(100);
  expect((await store.list(who, { limit: 5000 })).entries).toHaveLength(1000);
  await expect(store.list(who, { cursor: 'made up' })).rejects.toThrow('`cursor`');
});

test.each([
  [{ conversationId: 'c' }, '_/_/c'],
  [{ tenant: '', principal: '_', conversationId: 'a/b%2F' }, '_/%5F/a%2Fb%252F'],
])('the namespace of %j is %s', (identity, namespace) => expect(identityNamespace(identity)).toBe(namespace));

test.each([
  { conversationId: 7 },
  { tenant: null, conversationId: 'c' },
  { conversationId: '\ud800' },
  { user: 'u', conversationId: 'c' },
  {},
])('%j is no identity', (identity) => expect(() => identityNamespace(identity)).toThrow(TypeError));

test('cosineSimilarity', () => {
  expect([cosineSimilarity([3, 4], [6, 8]), cosineSimilarity([0, 0], [1, 1]), cosineSimilarity([], [])]).toEqual([
    1, 0, 0,
  ]);
  expect(() => cosineSimilarity([1], [1, 2])).toThrow('1 and 2');
});

describe('the search is that of a plain scan', () => {
  const plainCosine = (a, b) => {
    const dot = (x, y) => x.reduce((sum, part, at) => sum + part * y[at], 0);
    return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)) || 0;
  };
  const SHAPES = {
    spread: (next) => next(),
    'nearly equal': (next, at) => Math.sin(at + 1) + next() * 1e-3,
    'one large part': (next, at) => (at === 0 ? 1000 : next()),
    sparse: (next) => (next() > 0.8 ? next() : 0),
    'all at the limit': (next) => Math.sign(next() + 0.9) * 127,
    huge: (next) => next() * 1e30,
    tiny: (next) => next() * 1e-30,
  };

  test.each(Object.entries(SHAPES))('for vectors that are %s', async (_, part) => {
    const property = fc.asyncProperty(
      fc.constantFrom(2, 17, 384, 1537),
      fc.integer({ min: 1, max: 2 ** 30 }),
      async (dimensions, seed) => {
        const next = () => ((seed = (seed * 48271) % 2147483647) / 2147483647) * 2 - 1;
        const [query, ...vectors] = Array.from({ length: 400 }, () =>
          Array.from({ length: dimensions }, (_, at) => part(next, at)),
        );
        const store = new InMemoryStore();
        await store.putMany(
          who,
          vectors.map((embedding, n) => ({ id: `${n}`, value: n, embedding })),
        );
        const best = vectors.map((vector) => plainCosine(query, vector)).sort((a, b) => b - a);
        const hits = await store.search(who, query);
        expect(hits).toHaveLength(10);
        for (const [rank, { entry, score }] of hits.entries()) {
          expect(score).toBe(plainCosine(query, entry.embedding));
          expect(Math.abs(plainCosine(query, vectors[entry.value]) - best[rank])).toBeLessThan(1e-7);
        }
      },
    );
    await fc.assert(property, { seed: 8, numRuns: 8 });
  });

  test('a vector that is written with up to seven decimals comes back exactly', async () => {
    const vector = fc.array(
      fc.integer({ min: -1e7, max: 1e7 }).map((part) => part / 1e7),
      { minLength: 1, maxLength: 40 },
    );
    const property = fc.asyncProperty(vector, async (embedding) => {
      const store = new InMemoryStore();
      await store.put(who, { id: 'a', value: 1, embedding });
      expect((await store.get(who, 'a')).embedding).toEqual(embedding);
    });
    await fc.assert(property, { seed: 8 });
  });
});

test.each([
  [
    'lists oldest first',
    /lists newest first/,
    (store) => ({ list: async (...args) => ({ entries: (await store.list(...args)).entries.toReversed() }) }),
  ],
  ['forgets nothing', /identities apart/, () => ({ forget: async () => {} })],
  [
    'ignores case',
    /identities apart/,
    (store) => ({ list: (one) => store.list({ ...one, conversationId: one.conversationId.toLowerCase() }) }),
  ],
  [
    'always applies',
    /racing/,
    (store) => ({ putIfVersion: async (one, entry) => (await store.put(one, entry), { applied: true }) }),
  ],
])('the contract catches a store that %s', async (_, name, fault) => {
  const store = new InMemoryStore();
  const faults = fault(store);
  const faulty = new Proxy(store, { get: (_, key) => faults[key] ?? store[key].bind(store) });
  await expect(
    memoryStoreContract()
      .find((check) => name.test(check.name))
      .run(faulty),
  ).rejects.toThrow(/expected .* but got/);
});
