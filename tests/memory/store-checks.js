// What each of our stores is put through. It uses no test runner, so that a browser and another Node can run it.

import {
  Agent,
  cosineSimilarity,
  defineMemory,
  defineRAG,
  indexDocuments,
  mock,
  mockEmbedder,
} from 'agentfootprint-wasm';
import { memoryStoreContract } from 'agentfootprint-wasm/memory-contract';
import fc from 'fast-check';

function same(found, expected) {
  const [a, b] = [found, expected].map((value) => JSON.stringify(value));
  if (a !== b) throw new Error(`Expected ${b}, but got ${a}`);
}

const someone = () => ({ tenant: crypto.randomUUID(), conversationId: 'c' });
const entry = (id, fields) => ({
  id,
  value: id,
  version: 1,
  createdAt: 1,
  updatedAt: 1,
  lastAccessedAt: 1,
  accessCount: 0,
  ...fields,
});
const agentWith = (memory, respond) =>
  Agent.create({ provider: mock({ respond, chunkDelayMs: 0 }), model: 'm' })
    .memory(memory)
    .build();
const echo = ({ messages }) => `re ${messages.at(-1).content}`;

const FRAGMENTS = [
  '/',
  '_',
  '%',
  '*',
  ':',
  ':e',
  ':fb',
  ':idx',
  '%2F',
  '%3A',
  '%5F',
  '?',
  '[a]',
  '\\',
  'a',
  'A',
  'é',
  '😀',
  '\0',
  ' ',
];
const awkward = (minLength) => fc.string({ unit: fc.constantFrom(...FRAGMENTS), minLength, maxLength: 2 });
const identity = fc.record(
  {
    tenant: fc.constantFrom('', '_', '/', '*'),
    principal: fc.constantFrom('', '_', '/', ':'),
    conversationId: awkward(0),
  },
  { requiredKeys: ['conversationId'] },
);
const keyOf = ({ tenant = '', principal = '', conversationId }) => JSON.stringify([tenant, principal, conversationId]);

/** Each is given a function that opens the store, as another process would. */
const OWN_CHECKS = {
  async 'lets no read, search, list or forget cross identities'(open, { hasVectors, runs }) {
    const store = open();
    // A longer conversation id that begins like a shorter one is what most often collides.
    const family = fc
      .tuple(identity, fc.array(awkward(1), { maxLength: 3 }))
      .map(([one, more]) => [one, ...more.map((suffix) => ({ ...one, conversationId: one.conversationId + suffix }))]);
    const people = fc
      .array(family, { minLength: 1, maxLength: 3 })
      .map((all) => [...new Map(all.flat().map((who) => [keyOf(who), who])).values()]);
    const property = fc.asyncProperty(people, fc.uniqueArray(awkward(1), { maxLength: 2 }), async (everyone, more) => {
      const ids = [...new Set(['idx', 'sig', 'e:idx', ...more])];
      const fill = async (who) => {
        await store.putMany(
          who,
          ids.map((id) => entry(id, { value: keyOf(who), embedding: [1, 2] })),
        );
        await Promise.all([store.recordSignature(who, keyOf(who)), store.feedback(who, ids.at(-1), 1)]);
      };
      const expectOwn = async (who, count) => {
        const own = Array(count).fill(keyOf(who));
        same(
          (await store.list(who)).entries.map(({ value }) => value),
          own,
        );
        same((await store.get(who, ids.at(-1)))?.value, own[0]);
        if (hasVectors)
          same(
            (await store.search(who, [1, 2])).map((hit) => hit.entry.value),
            own,
          );
        same(
          await Promise.all(everyone.map((other) => store.seen(who, keyOf(other)))),
          everyone.map((other) => other === who && count > 0),
        );
        same((await store.getFeedback(who, ids.at(-1)))?.count, count > 0 ? 1 : undefined);
      };
      await Promise.all(everyone.map(fill));
      for (const [at, who] of everyone.entries()) {
        await expectOwn(who, ids.length);
        await store.forget(who);
        await expectOwn(who, 0);
        if (everyone[at + 1]) await expectOwn(everyone.at(-1), ids.length);
      }
    });
    await fc.assert(property, { seed: 8, numRuns: runs });
  },

  async 'loses no turn of overlapping runs'(open, { isShared }) {
    const [identity, first] = [someone(), open()];
    const agents = [first, isShared ? open() : first].map((store) =>
      agentWith(defineMemory({ id: 'chat', type: 'episodic', strategy: { kind: 'window', size: 4 }, store }), echo),
    );
    const questions = Array.from({ length: 24 }, (_, n) => `q${n}`);
    await Promise.all(questions.map((message, n) => agents[n % 2].run({ message, identity })));
    const stored = new Map((await first.list(identity)).entries.map(({ id, value }) => [id, value.content]));
    const turns = questions.map((_, n) => [stored.get(`msg-${n + 1}-0`), stored.get(`msg-${n + 1}-1`)]);
    same([stored.size, turns.sort()], [48, questions.map((question) => [question, `re ${question}`]).sort()]);
  },

  async 'recalls the last turns in order, however quickly they came'(open) {
    const [identity, store] = [someone(), open()];
    const memory = defineMemory({ id: 'chat', type: 'episodic', strategy: { kind: 'window', size: 3 }, store });
    for (let n = 1; n <= 11; n++) await agentWith(memory, echo).run({ message: `q${n}`, identity });
    const prompt = await agentWith(memory, ({ systemPrompt }) => systemPrompt).run({ message: 'now', identity });
    same(prompt.match(/(?<=>\n).+/g), ['re q10', 'q11', 're q11']);
  },

  async 'lists by kind'(open) {
    const [who, store] = [someone(), open()];
    const ids = {
      message: 'msg-1-0',
      summary: 'msg-summary-1-2',
      fact: 'fact:a-b',
      beat: 'beat-1-0',
      run: 'snap-1',
      document: 'msg',
    };
    await store.putMany(
      who,
      Object.values(ids).map((id) => entry(id)),
    );
    for (const [kind, id] of Object.entries(ids))
      same(
        (await store.list(who, { kind, limit: 1 })).entries.map((found) => found.id),
        [id],
      );
  },

  async 'is as it was after entries that it refuses'(open) {
    const [who, store, cycle] = [someone(), open(), {}];
    cycle.self = cycle;
    for (const bad of [{ value: cycle }, { value: 1n }, { embedding: [1, NaN] }, { id: '\ud800' }, { tier: 'tepid' }]) {
      same(
        await store.putMany(who, [entry('good'), entry('bad', bad)]).catch(({ code }) => code),
        'ERR_INVALID_ARGUMENT',
      );
    }
    same((await store.list(who)).entries, []);
    await store.put(who, entry('odd', { value: 'half \ud800 a pair' }));
    same(
      [(await store.get(who, 'odd')).value, await store.putIfVersion(who, entry('odd'), 0)],
      ['half \ud800 a pair', { applied: false, currentVersion: 1 }],
    );
  },
};

const VECTOR_CHECKS = {
  async 'searches as a plain scan does, while another writer changes the entries'(open, { isShared, runs }) {
    const reader = open();
    const writer = isShared ? open() : reader;
    const vector = fc.array(
      fc.integer({ min: -999, max: 999 }).map((part) => part / 1000),
      { minLength: 19, maxLength: 19 },
    );
    const id = fc.nat(25).map(String);
    const change = fc.oneof(fc.array(fc.tuple(id, fc.option(vector, { nil: undefined })), { maxLength: 20 }), id);
    const property = fc.asyncProperty(fc.array(fc.tuple(change, vector), { maxLength: 8 }), async (steps) => {
      const [who, model] = [someone(), new Map()];
      for (const [change, query] of steps) {
        if (typeof change === 'string') await writer.delete(who, (model.delete(change), change));
        else
          await writer.putMany(
            who,
            change.map(([id, embedding]) => (model.set(id, embedding), entry(id, { embedding }))),
          );
        const scan = [...model].flatMap(([id, embedding]) =>
          embedding ? [[id, cosineSimilarity(query, embedding)]] : [],
        );
        scan.sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
        same(
          (await reader.search(who, query, { k: 3 })).map((hit) => [hit.entry.id, hit.score]),
          scan.slice(0, 3),
        );
      }
    });
    await fc.assert(property, { seed: 8, numRuns: runs });
  },

  async 'serves a retriever from a corpus of several pages, and reports another embedder'(open, { isShared }) {
    const [corpus, store, embedder] = [someone(), open(), mockEmbedder()];
    const documents = Array.from({ length: 1100 }, (_, n) => ({
      id: `d${n}`,
      content: n === 1050 ? 'zzz zzz' : `text ${n}`,
    }));
    await indexDocuments(store, embedder, documents, { identity: corpus });
    const agent = agentWith(defineRAG({ id: 'docs', store, embedder, corpus }), ({ systemPrompt }) => systemPrompt);
    same((await agent.run('zzz z')).match(/id="\w+"/g), ['id="d1050"']);

    const other = isShared ? open() : store;
    await indexDocuments(other, mockEmbedder({ dimensions: 8 }), [{ id: 'late', content: 'zzz' }], {
      identity: corpus,
    });
    same(await agent.run('zzz z').catch(({ code }) => code), 'ERR_EMBEDDER_MISMATCH');
    await other.delete(corpus, 'late');
    same((await agent.run('zzz z')).match(/id="\w+"/g), ['id="d1050"']);
  },
};

/** `isShared` says that two stores that are opened see the same entries. */
export function checksFor({ hasVectors = true, isShared = true, runs = 30 } = {}) {
  const own = Object.entries({ ...OWN_CHECKS, ...(hasVectors && VECTOR_CHECKS) });
  return new Map([
    ...memoryStoreContract({ vectorSearch: hasVectors }).map(({ name, run }) => [name, (open) => run(open())]),
    ...own.map(([name, check]) => [name, (open) => check(open, { hasVectors, isShared, runs })]),
  ]);
}
