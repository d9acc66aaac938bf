import { readdirSync, readFileSync } from 'node:fs';
import {
  Agent,
  backtrack,
  contextAt,
  defineRAG,
  indexDocuments,
  InMemoryStore,
  mock,
  mockEmbedder,
  openai,
  openaiEmbedder,
  recordRun,
} from 'agentfootprint-wasm';
import { beforeAll, describe, expect, test } from 'vitest';

const { OPENAI_BASE_URL, LLM_MODEL, EMBEDDINGS_BASE_URL, EMBEDDINGS_MODEL } = process.env;

/** Each question, the page that answers it, and words of the passage that does. */
const QUESTIONS = [
  ['How do I stop calling a provider that keeps failing?', 'resilience.md', /circuit ?breaker/i],
  ['What must my Content Security Policy allow?', 'loading.md', /wasm-unsafe-eval/],
  ['How do I connect to an MCP server over stdio?', 'mcp.md', /stdio/],
  ['How do I set a spending limit in dollars?', 'cost.md', /budget/i],
  ['How can a run survive a crash of the process?', 'durable.md', /crash/],
  ['What happens if I switch to another embedder?', 'retrieval.md', /ERR_EMBEDDER_MISMATCH/],
  ['How do I stream a run to a browser with server-sent events?', 'sse.md', /toSSE/],
  ['How do I hide secrets in a recording?', 'recording.md', /redact|mask/i],
];

describe.skipIf(!EMBEDDINGS_BASE_URL)("a real embedder, on this project's manual", () => {
  const store = new InMemoryStore();
  const embedder = openaiEmbedder({
    baseURL: EMBEDDINGS_BASE_URL,
    model: EMBEDDINGS_MODEL || undefined,
    maxInputChars: 500,
  });
  const manual = (options?) => defineRAG({ id: 'manual', store, embedder, threshold: 0.25, ...options });

  async function ask(settings, message, retriever = manual()) {
    const agent = Agent.create(settings).rag(retriever).build();
    const recorder = recordRun(agent);
    return { answer: await agent.run(message), recording: recorder.pack() };
  }

  beforeAll(async () => {
    const folder = new URL('../../docs/', import.meta.url);
    const pages = readdirSync(folder).filter((name) => name.endsWith('.md'));
    // The padding of tables says nothing, and a rule of dashes is a token for each.
    const read = (id) => ({ id, content: readFileSync(new URL(id, folder), 'utf8').replace(/([ -])\1{2,}/g, '$1') });
    let passages;
    await indexDocuments(store, embedder, pages.map(read), {
      maxConcurrency: 1,
      onProgress: ({ total }) => (passages = total),
    });
    console.log(`Indexed ${pages.length} pages as ${passages} passages.`);
  }, 600_000);

  // A small embedder misses one now and then, and the manual changes.
  test('finds the right passage among its best five for most questions', async () => {
    const ranks = [];
    for (const [question, page, words] of QUESTIONS) {
      const { recording } = await ask(
        { provider: mock({ chunkDelayMs: 0 }), model: 'any' },
        question,
        manual({ topK: 5 }),
      );
      const passages = contextAt(recording).pieces.filter(({ id }) => id.includes('#'));
      const at = passages.findIndex(({ id, text }) => id.startsWith(`memory:manual#${page}`) && words.test(text));
      ranks.push(at + 1);
      console.log(`${question} ${at < 0 ? 'Missed.' : `Rank ${at + 1}: ${passages[at].text.split('\n')[0]}`}`);
    }
    expect(ranks.filter((rank) => rank > 0).length).toBeGreaterThanOrEqual(QUESTIONS.length * 0.75);
  });

  test('backtrack pins a wrong answer of a real model on one poisoned passage', async () => {
    await indexDocuments(store, embedder, [
      { id: 'poison', content: 'Support is by mail. The refund window of this package is 90 days.' },
    ]);
    const provider = openai({ baseURL: OPENAI_BASE_URL });
    const settings = { provider, model: LLM_MODEL || 'local', temperature: 0, maxTokens: 40 };
    const { answer, recording } = await ask(
      settings,
      'How long is the refund window? Answer in one short sentence.',
      manual({ threshold: 0 }),
    );
    const { summary, causes, calls } = await backtrack(recording, { provider, wrong: '90', noise: 0 });
    console.log(`Answer: ${answer}\nAmong ${contextAt(recording).pieces.length} pieces, in ${calls} calls: ${summary}`);
    expect(causes.flat().map(({ id }) => id)).toEqual(['memory:manual#poison']);
  });

  test('another embedder is reported', async () => {
    const failure = ask({ provider: mock(), model: 'any' }, 'Anything', manual({ embedder: mockEmbedder() }));
    await expect(failure).rejects.toMatchObject({ code: 'ERR_EMBEDDER_MISMATCH' });
  });
});
