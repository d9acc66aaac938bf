import { readFileSync } from 'node:fs';
import { Agent, defineMemory, identityNamespace, mock, RedisStore } from 'agentfootprint-wasm';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { startRedis } from '../../scripts/lib/redis.js';
import { failureOf } from '../support/agents.js';
import { checksFor } from './store-checks.js';
import { STORED } from './stored.ts';

let redis;
beforeAll(async () => void (redis = await startRedis()));
beforeEach(() => redis.client.flushall());
afterAll(() => redis.stop());

const open = (options?) => new RedisStore({ client: redis.client, ...options });
const who = { tenant: 'acme', conversationId: 'user:7' };

test.each([...checksFor()])('RedisStore %s', (_, check) => check(open));

/** Writes as agentfootprint does: the JSON under `e:`, and the id in `idx`. */
async function writeAsTheReference(entries) {
  const base = `agentfootprint:${identityNamespace(who)}`;
  for (const entry of entries) await redis.client.set(`${base}:e:${entry.id}`, JSON.stringify(entry));
  await redis.client.sadd(`${base}:idx`, ...entries.map(({ id }) => id));
  return base;
}

const turn = (number) =>
  ['user', 'assistant'].map((role, at) => ({
    id: `msg-${number}-${at}`,
    value: { role, content: `${role} ${number}` },
    ...{ version: 1, createdAt: number, updatedAt: number, lastAccessedAt: number, accessCount: 0 },
    source: { turn: number, identity: who },
    embedding: [1, number],
  }));

test('it reads what the reference wrote, in order, and goes on from there', async () => {
  const base = await writeAsTheReference(Array.from({ length: 150 }, (_, n) => turn(n + 1)).flat());
  await redis.client.sadd(`${base}:idx`, 'expired');
  await redis.client.sadd(`${base}:sig`, 'signature');
  await redis.client.hset(`${base}:fb:msg-1-0`, { sum: '1.5', count: '2' });
  const store = open({ scanCount: 7 });
  const memory = defineMemory({ id: 'chat', type: 'episodic', strategy: { kind: 'window', size: 3 }, store });
  const provider = mock({ chunkDelayMs: 0, respond: ({ systemPrompt }) => systemPrompt.match(/(?<=>\n).+/g).join() });
  const agent = Agent.create({ provider, model: 'm' }).memory(memory).build();

  expect(await agent.run({ message: 'next', identity: who })).toBe('assistant 149,user 150,assistant 150');
  expect(JSON.parse(await redis.client.get(`${base}:e:msg-151-0`)).value).toEqual({ role: 'user', content: 'next' });
  expect((await store.search(who, [1, 7], { k: 1 }))[0].entry.id).toBe('msg-7-0');
  expect([await store.seen(who, 'signature'), await store.getFeedback(who, 'msg-1-0')]).toEqual([
    true,
    { average: 0.75, count: 2 },
  ]);

  await writeAsTheReference(turn(9e12));
  expect((await store.list(who, { limit: 1 })).entries[0].source.turn).toBe(9e12);
  await store.forget(who);
  expect(await redis.client.keys('*')).toEqual([]);
});

test('it reads format 1', async () => {
  const commands = JSON.parse(readFileSync(new URL('../fixtures/memory-v1.redis.json', import.meta.url), 'utf8'));
  await redis.client.pipeline(commands).exec();
  const [store, identity] = [open(), { conversationId: 'c' }];
  const [{ entry, score }] = await store.search(identity, [3, 4]);
  const rest = { seen: await store.seen(identity, 's'), feedback: await store.getFeedback(identity, 'doc') };
  expect({ ...(await store.list(identity)), hit: [entry.id, score], ...rest }).toEqual(STORED);
});

test('listing the latest takes the same commands however many are stored', async () => {
  const commandsFor = async (count) => {
    const [store, identity] = [open(), { conversationId: `${count}` }];
    await store.putMany(
      identity,
      Array.from({ length: count }, (_, n) => ({ id: `msg-${n}-0`, value: n, updatedAt: n })),
    );
    await redis.client.config('RESETSTAT');
    await store.list(identity, { limit: 20, kind: 'message' });
    return (await redis.client.info('commandstats')).match(/cmdstat_\w+:calls=\d+/g).sort();
  };
  expect(await commandsFor(5000)).toEqual(await commandsFor(100));
});

test('Redis itself expires an entry', async () => {
  const store = open();
  await store.putMany(who, [
    { id: 'brief', value: 1, ttl: Date.now() + 30 },
    { id: 'kept', value: 2 },
  ]);
  await vi.waitFor(async () => expect(await redis.client.keys('*:e:*')).toHaveLength(1));
  expect((await store.list(who)).entries.map(({ id }) => id)).toEqual(['kept']);
});

test('a search sees what was written after the server lost everything', async () => {
  const store = open();
  await store.put(who, { id: 'before', value: 1, embedding: [1] });
  await store.search(who, [1]);
  await redis.client.flushall();
  await open().put(who, { id: 'after', value: 1, embedding: [1] });
  expect((await store.search(who, [1])).map(({ entry }) => entry.id)).toEqual(['after']);
});

test("its keys are under its prefix and the client's", async () => {
  const client = new Redis(redis.url, { keyPrefix: 'app:' });
  onTestFinished(() => client.disconnect());
  await new RedisStore({ _client: client, prefix: 'p' }).put(who, { id: 'a', value: 1 });
  expect((await redis.client.keys('*')).filter((key) => !key.startsWith('app:p:acme/_/user:7:'))).toEqual([]);
});

test('a damaged entry is named, and can be deleted', async () => {
  const store = open();
  await store.put(who, { id: 'a', value: 1 });
  await redis.client.set(`agentfootprint:${identityNamespace(who)}:e:a`, '{"id":');
  expect(await failureOf(store.list(who))).toMatchObject({
    code: 'ERR_STORE',
    message: expect.stringContaining("'a' is damaged"),
  });
  await store.delete(who, 'a');
  expect(await store.list(who)).toEqual({ entries: [] });
});

test("close quits only the store's own client, and later calls are refused", async () => {
  for (const store of [open(), new RedisStore({ url: redis.url })]) {
    await store.put(who, { id: 'a', value: 1 });
    await store.close();
    await expect(store.get(who, 'a')).rejects.toThrow('closed');
  }
  await vi.waitFor(async () => expect((await redis.client.client('LIST')).trim().split('\n')).toHaveLength(1));
  expect(() => new RedisStore({})).toThrow('either `client` or `url`');
});
