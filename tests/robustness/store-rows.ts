// Memory, and the stores of memories and of runs. A store always has a client of ours, so none connects.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as af from 'agentfootprint-wasm';
import { memoryStoreContract } from 'agentfootprint-wasm/memory-contract';
import { afterAll } from 'vitest';
import { whole } from './mutations.js';
import { refusingFetch } from './provider-rows.js';
import { agent, builder, id, identity, listener, provider, signal, text, watched } from './scenes.js';
import type { Row } from './trial.js';

const folder = mkdtempSync(join(tmpdir(), 'robustness-'));
afterAll(() => rmSync(folder, { recursive: true }));

const vector = [1, 2];
const stamps = { version: 1, createdAt: 1, updatedAt: 1, lastAccessedAt: 1, accessCount: 0 };
const entry = { id, value: { content: text }, ...stamps, embedding: vector, embeddingModel: id };
const fullEntry = {
  ...entry,
  metadata: { text },
  ttl: 2 ** 50,
  tier: 'hot',
  decayPolicy: { halfLifeMs: 1, accessBoost: 1 },
  source: { turn: 1 },
};
const embedder = { id, dimensions: 2, embed: async () => vector };
const store = new af.InMemoryStore();
const ownStore = {
  ...Object.fromEntries(
    ['put', 'putMany', 'delete', 'recordSignature', 'feedback', 'getFeedback', 'forget'].map((name) => [
      name,
      whole(async () => null),
    ]),
  ),
  get: async () => null,
  seen: async () => false,
  putIfVersion: async () => ({ applied: true }),
  list: async () => ({ entries: [{ ...entry, id: 'msg-1-0', value: { role: 'user', content: text } }] }),
  search: async () => [{ entry, score: 1 }],
};
const memory = whole(af.defineMemory({ id, type: 'episodic', strategy: { kind: 'window', size: 2 }, store }));
const redis = whole({ eval: async () => [], pipeline: listener, quit: listener });
const agentCore = whole({
  createEvent: listener,
  deleteEvent: listener,
  listEvents: async () => ({ events: [] }),
  retrieveRecords: async () => ({ records: [] }),
});
const database = whole({ exec: listener, prepare: () => ({ all: () => [], run: listener }) });

async function remembered(given, method = 'memory') {
  const built = builder()[method](given).build();
  await watched(built, () => built.run('go', { identity })).finally(() => store.forget(identity));
}

const withStrategy = (type, strategy): Row => [
  { strategy },
  (given) => remembered(af.defineMemory({ id, type, strategy: given, store })),
];

function onStore(name, args, owner = 'BaseMemoryStore') {
  const use = async (...given) => {
    const own = new af.InMemoryStore();
    await own.put(identity, entry);
    await own[name](...given);
    await Promise.all([own.list(identity), own.search(identity, vector)]);
  };
  return { [`${owner}.${name}`]: [{ identity, ...args }, use] };
}

function keyed(owner, own) {
  return {
    [`${owner}.claim`]: [{ key: id }, async (key) => (await own.claim(key)).release()],
    [`${owner}.delete`]: [{ key: id }, (key) => own.delete(key)],
  };
}

/** Node has no IndexedDB, so all that a valid name can reach here is the error that says so. */
const inBrowser = (Store): Row => [
  { name: id },
  (name) => (async () => new Store(name))().catch((error) => /browser/.test(error.message) || Promise.reject(error)),
];

const withClient = (Store, client, options): Row => [
  { options },
  (given) => new Store(typeof given === 'object' && given ? { ...given, client: given.client ?? client } : given),
];

export const storeRows: Record<string, Row> = {
  defineMemory: [
    {
      options: {
        id,
        type: 'episodic',
        strategy: { kind: 'window', size: 2 },
        store,
        corpus: () => identity,
        redact: { patterns: [/go/], replacement: id },
      },
    },
    (given) => remembered(af.defineMemory(given)),
  ],
  'defineMemory: a store': [
    { store: ownStore },
    (given) =>
      remembered(af.defineMemory({ id, type: 'episodic', strategy: { kind: 'window', size: 2 }, store: given })),
  ],
  'defineMemory: budget': withStrategy('causal', { kind: 'budget' }),
  'defineMemory: summarize': withStrategy('narrative', { kind: 'summarize', recent: 1, llm: provider, model: 'small' }),
  'defineMemory: topK': withStrategy('semantic', { kind: 'topK', embedder, retrieval: af.topK() }),
  'defineMemory: extract': withStrategy('semantic', { kind: 'extract', extractor: 'pattern' }),
  'defineMemory: hybrid': withStrategy('episodic', { kind: 'hybrid', strategies: [{ kind: 'decay', halfLifeMs: 1 }] }),
  defineRAG: [
    { options: { id, store: ownStore, embedder, corpus: identity } },
    (given) => remembered(af.defineRAG(given)),
  ],
  'AgentBuilder.memory': [{ memory }, (given) => remembered(given)],
  'AgentBuilder.rag': [{ memory }, (given) => remembered(given, 'rag')],
  indexDocuments: [
    {
      store: ownStore,
      embedder: { ...embedder, embedBatch: async ({ texts }) => texts.map(() => vector) },
      documents: [{ id, content: text, metadata: { source: id } }],
      options: {
        identity,
        maxChunkChars: 8,
        signal: new AbortController().signal,
        onProgress: listener,
        onEmbedding: listener,
      },
    },
    af.indexDocuments,
    5,
  ],
  removeDocuments: [
    { store: { ...ownStore, get: async () => entry }, ids: [id], options: { identity } },
    af.removeDocuments,
  ],
  mockEmbedder: [
    { options: {}, argument: { text }, argument2: { texts: [text] } },
    (options, one, many) => ((own) => Promise.all([own.embed(one), own.embedBatch(many)]))(af.mockEmbedder(options)),
  ],
  openaiEmbedder: [
    {
      options: { baseURL: 'http://127.0.0.1/v1', apiKey: id, fetch: refusingFetch, maxRetries: 0 },
      argument: { text, signal },
    },
    (options, request) =>
      af
        .openaiEmbedder(options)
        .embed(request)
        .catch((error) => error?.status === 400 || Promise.reject(error)),
  ],
  memoryStoreContract: [{ options: {}, store }, (options, given) => memoryStoreContract(options)[0].run(given)],
  cosineSimilarity: [{ first: vector, second: vector }, af.cosineSimilarity],
  identityNamespace: [{ identity }, af.identityNamespace],
  memoryEntryKind: [{ id }, af.memoryEntryKind],
  memoryStrategyInfo: [{ kind: 'window' }, af.memoryStrategyInfo],
  topK: [{ options: {} }, af.topK],
  ...onStore('get', { id }),
  ...onStore('delete', { id }),
  ...onStore('getFeedback', { id }),
  ...onStore('feedback', { id, usefulness: 1 }),
  ...onStore('seen', { signature: id }),
  ...onStore('recordSignature', { signature: id }),
  ...onStore('forget', {}),
  ...onStore('put', { entry: fullEntry }),
  ...onStore('putMany', { entries: [whole({ ...entry })] }),
  ...onStore('putIfVersion', { entry: whole({ ...entry }), expected: 1 }),
  ...onStore('list', { options: { tiers: ['hot'] } }),
  ...onStore('search', { vector, options: { tiers: ['hot'], kinds: ['fact'] } }, 'VectorMemoryStore'),
  'new SqliteStore': [{ options: { database } }, (given) => new af.SqliteStore(given)],
  'new RedisStore': withClient(af.RedisStore, redis, {}),
  'new AgentCoreStore': withClient(af.AgentCoreStore, agentCore, { memoryId: id }),
  'AgentCoreStore.sessionOf': [
    { identity },
    (given) => new af.AgentCoreStore({ memoryId: id, client: agentCore }).sessionOf(given),
  ],
  'AgentCoreStore.search': [
    { identity, vector, options: { text }, searchNamespace: () => id },
    (who, near, options, searchNamespace) =>
      new af.AgentCoreStore({ memoryId: id, client: agentCore, searchNamespace }).search(who, near, options),
  ],
  'new IndexedDbStore': inBrowser(af.IndexedDbStore),

  'RunnerBase.run: durable': [
    { durable: { key: id, store: { claim: async () => ({ lines: [], append: listener, release: listener }) } } },
    (durable) => agent().run('go', { durable }),
  ],
  // It touches no file until it is used.
  'new FileRunStore': [{ directory: folder, options: {} }, (...given) => new af.FileRunStore(...given)],
  ...keyed('FileRunStore', new af.FileRunStore(folder)),
  'new RedisRunStore': withClient(af.RedisRunStore, redis, {}),
  ...keyed('RedisRunStore', new af.RedisRunStore({ client: redis })),
  'new IndexedDbRunStore': inBrowser(af.IndexedDbRunStore),
};
