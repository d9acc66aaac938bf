// A recording says which passages the model read, and why it did not read the others.

import { Agent, contextAt, defineRAG, indexDocuments, InMemoryStore, mock, recordRun } from 'agentfootprint-wasm';

// It stands in for a real one, such as openaiEmbedder().
const embedder = { embed: async ({ text }) => [/refund/i, /ship/i].map((topic) => Number(topic.test(text))) };
const store = new InMemoryStore();
await indexDocuments(store, embedder, [
  { id: 'refunds', content: 'Refunds are open for 30 days.' },
  { id: 'shipping', content: 'Shipping is free.' },
]);

const agent = Agent.create({ provider: mock(), model: 'scripted' })
  .rag(defineRAG({ id: 'terms', store, embedder }))
  .build();
const recorder = recordRun(agent);
await agent.run('Can I get a refund?');

const { pieces, leftOut } = contextAt(recorder.pack());
for (const { id, reason } of [...pieces, ...leftOut].filter(({ id }) => id.includes('#')))
  console.log(`${id}: ${reason}`);

// It prints:
// memory:terms#refunds: it is like the question: rank 1, score 1.00
// memory:terms#shipping: its score of 0.00 is under the threshold of 0.7
