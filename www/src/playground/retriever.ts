// Retrieval over the playground's documents, with an embedder that needs no model.

import {
  defineRAG,
  type Embedder,
  indexDocuments,
  InMemoryStore,
  type MemoryDefinition,
} from 'agentfootprint-wasm/slim';
import type { AgentSetup } from './setup.js';
import { stemsOf } from './words.js';

const DIMENSIONS = 1024;

/** Each word is hashed to a dimension, so texts are alike as far as they share words. */
const wordEmbedder: Embedder = {
  id: 'shared-words',
  dimensions: DIMENSIONS,
  embed({ text }) {
    const vector = new Float32Array(DIMENSIONS);
    for (const stem of stemsOf(text))
      vector[[...stem].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 65_521, 0) % DIMENSIONS] = 1;
    return Promise.resolve(vector);
  },
};

export async function retrieverOf({ documents, threshold }: AgentSetup): Promise<MemoryDefinition> {
  const store = new InMemoryStore();
  await indexDocuments(
    store,
    wordEmbedder,
    documents.map(({ id, text }) => ({ id, content: text })),
  );
  return defineRAG({ id: 'docs', store, embedder: wordEmbedder, topK: 3, threshold });
}
