import { BedrockAgentCoreClient } from '@aws-sdk/client-bedrock-agentcore';
import { AgentCoreStore, defineMemory, defineRAG, indexDocuments, mockEmbedder } from 'agentfootprint-wasm/memory';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { failureOf, setUp } from '../support/agents.js';
import { MEMORY_ID, startAgentCore } from './agentcore-server.js';
import { checksFor } from './store-checks.js';

const service = await startAgentCore();
const credentials = { accessKeyId: 'AKIDEXAMPLE', secretAccessKey: 'secret' };
const client = new BedrockAgentCoreClient({ region: 'us-east-1', endpoint: service.endpoint, credentials });
afterAll(() => (client.destroy(), service.stop()));
afterEach(() => vi.unstubAllEnvs());

const open = (options?) => new AgentCoreStore({ memoryId: MEMORY_ID, client, ...options });
const CHECKS = [...checksFor({ hasVectors: false, isShared: false, runs: 8 })];

test.each(CHECKS)('through the AWS SDK, AgentCoreStore %s', (_, check) => check(() => open({ pageSize: 10 })), 90_000);

function ownClient() {
  let [events, made] = [[], 0];
  const isIn =
    ({ actorId, sessionId }) =>
    (event) =>
      event.actorId === actorId && event.sessionId === sessionId;
  return {
    createEvent: async (request) => events.push({ ...request, eventId: `${++made}` }),
    listEvents: async (request) => ({ events: events.filter(isIn(request)) }),
    deleteEvent: async ({ eventId }) => (events = events.filter((event) => event.eventId !== eventId)),
  };
}

test.each(CHECKS)("through a user's client, AgentCoreStore %s", (_, check) =>
  check(() => open({ client: undefined, _client: ownClient() })),
);

test('with a region it makes a client of its own, from the environment', async () => {
  vi.stubEnv('AWS_ENDPOINT_URL', service.endpoint);
  vi.stubEnv('AWS_ACCESS_KEY_ID', 'AKIDFROMENV');
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'secret');
  const store = new AgentCoreStore({ memoryId: MEMORY_ID, region: 'eu-west-1' });
  await store.put({ conversationId: 'env' }, { id: 'a', value: 1 });
  expect(service.requests.at(-1).authorization).toMatch(/AKIDFROMENV\/\d+\/eu-west-1\/bedrock-agentcore/);
  await store.close();
  await expect(store.list({ conversationId: 'env' })).rejects.toThrow('closed');
});

test("a retriever finds the service's long-term records by text, until they are forgotten", async () => {
  const [store, identity] = [open({ searchStrategyId: 'facts' }), { principal: 'ada', conversationId: 'records' }];
  const chat = defineMemory({ id: 'chat', type: 'episodic', strategy: { kind: 'window', size: 1 }, store });
  const writer = setUp([], (builder) => builder.memory(chat)).agent;
  for (const message of ['I keep bees', 'It rains']) await writer.run({ message, identity });

  const { agent, prompts } = setUp([], (builder) =>
    builder.rag(defineRAG({ id: 'records', store, corpus: (who) => who })),
  );
  await agent.run({ message: 'bees?? bees', identity });
  expect(service.requests.at(-1).body.searchCriteria).toEqual({
    searchQuery: 'bees?? bees',
    memoryStrategyId: 'facts',
    topK: 13,
  });
  await agent.run({ message: 'bees', identity: { ...identity, principal: 'bob' } });
  await store.forget(identity);
  await agent.run({ message: 'bees', identity });
  expect(prompts().map((prompt) => prompt?.match(/(?<=>\n).+/g) ?? [])).toEqual([['I keep bees'], [], []]);
});

test("another program's events are passed over, and its namespace can be named", async () => {
  const [store, identity] = [open({ searchNamespace: '/users/{actorId}' }), { conversationId: 'foreign' }];
  const { actorId, sessionId } = await store.sessionOf(identity);
  service
    .eventsOf(actorId, sessionId)
    .set('9#f', { eventId: '9#f', eventTimestamp: 1, payload: [{ blob: { theirs: true } }] });
  expect(await store.list(identity)).toEqual({ entries: [] });
  await store.search(identity, [], { text: 'x' });
  expect(service.requests.at(-1).body.namespace).toBe(`/users/${actorId}`);
});

test("the service's refusal fails the run, and is its cause", async () => {
  const memory = defineMemory({
    id: 'chat',
    type: 'episodic',
    strategy: { kind: 'budget' },
    store: open({ memoryId: 'unknown' }),
  });
  const error = await failureOf(setUp([], (builder) => builder.memory(memory)).agent.run('go'));
  expect([error.code, error.cause.name]).toEqual(['ERR_STORE', 'ValidationException']);
});

test('what it cannot do is refused at once', async () => {
  const [store, embedder] = [open(), mockEmbedder()];
  expect(() => new AgentCoreStore({})).toThrow('`memoryId`');
  expect(() => defineRAG({ id: 'r', store, embedder })).toThrow('takes no `embedder`');
  expect(() => defineMemory({ id: 'm', type: 'semantic', strategy: { kind: 'topK' }, store })).toThrow('`readOnly`');
  await expect(indexDocuments(store, embedder, [{ id: 'a', content: 'a' }])).rejects.toThrow(
    'does not search by vector',
  );
  await expect(store.search({ conversationId: 'c' }, [1])).rejects.toThrow('`text`');
});
