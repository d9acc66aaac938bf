// Agents with a memory, for behaviour tests.

import { defineMemory, InMemoryStore } from 'agentfootprint-wasm/memory';
import { response, setUp } from '../support/agents.js';

export const identity = { tenant: 'acme', principal: 'ada', conversationId: 'c' };

const TOPICS = ['refund', 'shipping', 'bees', 'tea', 'weather'];

/** Texts are alike by the topics that they name. */
export function topicEmbedder(more = {}) {
  const texts = [];
  const embed = async ({ text }) => (texts.push(text), [...TOPICS.map((topic) => text.split(topic).length - 1), 0.01]);
  return { id: 'topics', texts, embed, ...more };
}

/** A provider that keeps its requests, and answers each with `reply`. */
export function answering(reply) {
  const requests = [];
  const complete = async (request) => (
    requests.push(request),
    response(typeof reply === 'function' ? reply(request) : reply)
  );
  return { name: 'helper', requests, complete };
}

/** `say` runs a turn, and gives its last system prompt. The model answers "Noted." unless it is given `replies`. */
export function withMemory(definition, { replies = undefined, extend = (builder) => builder, ...options } = {}) {
  const { store = new InMemoryStore() } = definition;
  const memory = defineMemory({ id: 'm', type: 'episodic', ...definition, store });
  const scene = setUp(replies, (builder) => extend(builder.memory(memory)), {
    provider: replies ? undefined : answering('Noted.'),
    ...options,
  });
  async function say(...messages) {
    for (const message of messages) await scene.agent.run({ message, identity });
    return scene.prompts().at(-1) ?? '';
  }
  const stored = async () => (await store.list(identity)).entries.toReversed();
  return { ...scene, store, memory, say, stored, ids: async () => (await stored()).map(({ id }) => id) };
}

/** The texts of a prompt's blocks and lines. */
export const bodies = (prompt) => prompt.match(/(?<=">\n)[^]*?(?=\n<\/)|(?<=^- ).+/gm) ?? [];

export const message = (turn, at, content, more = {}) => ({
  id: `msg-${turn}-${at}`,
  value: { role: at === 0 ? 'user' : 'assistant', content },
  updatedAt: turn * 10 + at,
  source: { turn },
  ...more,
});

/** A store of the user's own: no `kind`, no `strict`, and a log of its calls. */
export function plainStore(inner = new InMemoryStore()) {
  const calls = [];
  const store = { calls, inner };
  for (const method of ['get', 'put', 'putMany', 'putIfVersion', 'delete', 'forget'])
    store[method] = (...args) => (calls.push(method), inner[method](...args));
  store.list = (who, { limit, cursor } = {}) => (calls.push('list'), inner.list(who, { limit, cursor }));
  store.search = (who, vector, { k, embedderId }) => (
    calls.push('search'),
    inner.search(who, vector, { k, embedderId })
  );
  return store;
}
