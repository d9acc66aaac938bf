import {
  DEFAULT_CORPUS_IDENTITY,
  defineRAG,
  indexDocuments,
  InMemoryStore,
  mockEmbedder,
  openaiEmbedder,
  removeDocuments,
} from 'agentfootprint-wasm';
import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { failureOf, nextTurn, setUp, stall } from '../support/agents.js';
import { refusal, serve, silent } from '../support/openai-server.js';
import { bodies, plainStore, topicEmbedder, withMemory } from './scenes.ts';

const DOCUMENTS = [
  {
    id: 'refunds',
    content: 'A refund takes 30 days.',
    metadata: { source: 'terms.pdf', page: 3, heading: 'Money & "more"' },
  },
  { id: 'shipping', text: 'All shipping is free.' },
];

const corpusOf = async (store) => (await store.list(DEFAULT_CORPUS_IDENTITY, { limit: 1000 })).entries;

function retriever(store, options = {}) {
  const scene = setUp([], (builder) =>
    builder.rag(defineRAG({ id: 'docs', store, embedder: topicEmbedder(), ...options })),
  );
  const ask = async (message, identity?) => (
    await scene.agent.run({ message, identity }),
    scene.prompts().at(-1) ?? ''
  );
  return { ...scene, ask };
}

describe('a retriever', () => {
  test('shows any caller the passages over its threshold, and writes nothing', async () => {
    const store = new InMemoryStore();
    expect(await indexDocuments(store, topicEmbedder(), DOCUMENTS)).toBe(2);
    const { ask, payloads } = retriever(store);
    expect((await ask('My refund?', { tenant: 't', conversationId: 'c' })).split('\n\n')[1]).toBe(
      '<source id="refunds" doc="terms.pdf" page="3" heading="Money &amp; &quot;more&quot;" score="1.00">\nA refund takes 30 days.\n</source>',
    );
    expect(payloads('context.injected')[1]).toMatchObject({
      source: 'rag',
      sourceId: 'memory:docs#refunds',
      retrievalScore: 1,
      rankPosition: 1,
      threshold: 0.7,
    });
    expect([await ask('The weather?'), payloads('memory.written')]).toEqual(['', []]);
  });

  test("shows nothing of a conversation that took its corpus's identity", async () => {
    const store = new InMemoryStore();
    await indexDocuments(
      store,
      topicEmbedder(),
      ['snap-install', 'msg-format', 'fact:a'].map((id) => ({ id, content: 'refund' })),
    );
    const { agent } = withMemory({ store, strategy: { kind: 'topK', embedder: topicEmbedder() } });
    await agent.run('My refund, pin 1234', { sessionId: '_global' });
    expect(bodies(await retriever(store, { topK: 9 }).ask('refund'))).toEqual(['refund', 'refund', 'refund']);
  });

  test('holds a long heading to a few hundred characters', async () => {
    const [store, content] = [new InMemoryStore(), `# ${'refund '.repeat(4000)}`];
    await indexDocuments(store, topicEmbedder(), [{ id: 'flat', content, metadata: { source: content } }], {
      maxChunkChars: 500,
    });
    expect((await retriever(store, { maxChars: 1500 }).ask('refund')).length).toBeLessThan(3500);
    expect((await corpusOf(store))[0].value.metadata.heading).toHaveLength(200);
  });

  test("reads each tenant's own corpus", async () => {
    const [store, corpus] = [new InMemoryStore(), ({ tenant }) => ({ tenant, conversationId: 'docs' })];
    for (const tenant of ['a', 'b'])
      await indexDocuments(store, topicEmbedder(), [{ id: 'policy', content: `The refund of ${tenant}.` }], {
        identity: corpus({ tenant }),
      });
    const { ask } = retriever(store, { corpus });
    const seenBy = async (tenant) => bodies(await ask('refund', { tenant, conversationId: 'c' }));
    expect([await seenBy('a'), await seenBy('b'), await seenBy(undefined)]).toEqual([
      ['The refund of a.'],
      ['The refund of b.'],
      [],
    ]);
  });

  describe.each([
    ['ours', () => new InMemoryStore()],
    ["a user's", plainStore],
  ])('on a store of %s', (_, open) => {
    test.each([
      ['embedder', topicEmbedder({ id: 'newer' }), /'newer' in 6 dimensions.*'topics' in 6/],
      ['embedder, which has no id', topicEmbedder({ id: undefined }), /'default-embedder'.*'topics'/],
      ['dimension', { ...mockEmbedder({ dimensions: 8 }), id: 'topics' }, /in 8 dimensions.*in 6/],
    ])('reports another %s', async (_, embedder, words) => {
      const store = open();
      await indexDocuments(store, topicEmbedder(), DOCUMENTS);
      const mismatch = { code: 'ERR_EMBEDDER_MISMATCH', message: expect.stringMatching(words) };
      expect(await failureOf(retriever(store, { embedder }).ask('refund'))).toMatchObject(mismatch);
      await withMemory({ store, strategy: { kind: 'topK', embedder: topicEmbedder() } }).say('refund');
      expect(await failureOf(withMemory({ store, strategy: { kind: 'topK', embedder } }).say('refund'))).toMatchObject(
        mismatch,
      );

      await indexDocuments(store, embedder, DOCUMENTS);
      expect(bodies(await retriever(store, { embedder, threshold: 0 }).ask('refund'))).toHaveLength(2);
    });
  });

  test('reports a corpus that is half indexed again, unless it names its embedder', async () => {
    const [store, embedder] = [new InMemoryStore(), topicEmbedder({ id: 'newer' })];
    await indexDocuments(store, topicEmbedder(), DOCUMENTS);
    await indexDocuments(store, embedder, DOCUMENTS.slice(0, 1));
    expect((await failureOf(retriever(store, { embedder }).ask('refund'))).message).toContain("'shipping'");
    expect(bodies(await retriever(store, { embedder, embedderId: 'newer' }).ask('refund'))).toHaveLength(1);
    expect((await failureOf(retriever(store, { embedderId: 'other' }).ask('refund'))).code).toBe(
      'ERR_EMBEDDER_MISMATCH',
    );
  });

  test.each([
    [{ embed: async () => [1, NaN] }, 'NaN at [1]'],
    [{ embed: async () => [] }, 'an empty vector'],
    [{ embed: async () => ({ embedding: [1] }) }, 'an object'],
    [{ dimensions: 3 }, '6 dimensions, and not 3'],
    [{ embedBatch: async () => [] }, '0 vectors for 1 texts'],
    [{ embed: () => Promise.reject(new Error('quota')) }, 'quota'],
  ])('names what is wrong with its embedder: %#', async (fault, words) => {
    const error = await failureOf(retriever(new InMemoryStore(), { embedder: topicEmbedder(fault) }).ask('refund'));
    expect(error).toMatchObject({ code: 'ERR_EMBEDDER', message: expect.stringContaining(words) });
  });

  test("passes the run's abort on to its embedder", async () => {
    const { entered, hang } = stall();
    const handle = retriever(new InMemoryStore(), { embedder: { embed: hang } }).agent.start('refund');
    const [{ signal }] = await entered;
    handle.abort();
    expect([(await failureOf(handle.result)).code, signal.aborted]).toEqual(['ERR_RUN_ABORTED', true]);
  });
});

describe('indexDocuments', () => {
  const many = (count) => Array.from({ length: count }, (_, n) => ({ id: `d${n}`, content: `text ${n}` }));

  test('embeds and stores in batches, and tells of each', async () => {
    const [store, onProgress, onEmbedding] = [plainStore(), vi.fn(), vi.fn()];
    await indexDocuments(store, mockEmbedder(), many(5), {
      batchSize: 2,
      tier: 'hot',
      ttlMs: 60_000,
      embedderId: 'own',
      onProgress,
      onEmbedding,
    });
    expect(store.calls).toEqual(['list', 'putMany', 'putMany', 'putMany']);
    expect(onProgress.mock.calls.flat()).toEqual([2, 4, 5].map((done) => ({ done, total: 5 })));
    expect(onEmbedding.mock.calls[0][0]).toMatchObject({
      model: 'own',
      inputKind: 'document',
      dimension: 32,
      count: 2,
    });
    const [first] = await corpusOf(store);
    expect(first).toMatchObject({ tier: 'hot', ttl: first.createdAt + 60_000, embeddingModel: 'own' });
  });

  test.each([['embed'], ['embedBatch']])('holds %s to maxConcurrency, and takes typed arrays', async (method) => {
    let [open, most] = [0, 0];
    const embed = async () => ((most = Math.max(most, ++open)), await nextTurn(), open--, Float32Array.of(1, 0.5));
    const embedder =
      method === 'embed'
        ? { embed }
        : { embed, embedBatch: async ({ texts }) => Array(texts.length).fill(await embed()) };
    const store = new InMemoryStore();
    await indexDocuments(store, embedder, many(40), { maxConcurrency: 3, batchSize: 5 });
    expect([most, (await corpusOf(store))[39]]).toMatchObject([
      3,
      { embedding: [1, 0.5], embeddingModel: 'default-embedder' },
    ]);
  });

  test('stops at an abort', async () => {
    const [store, controller] = [new InMemoryStore(), new AbortController()];
    const options = {
      batchSize: 1,
      maxConcurrency: 1,
      signal: controller.signal,
      onProgress: ({ done }) => done === 2 && controller.abort(),
    };
    expect((await failureOf(indexDocuments(store, mockEmbedder(), many(9), options))).name).toBe('AbortError');
    expect(await corpusOf(store)).toHaveLength(2);
  });

  test.each([
    [[{ id: 'a', content: ' \n' }], {}, "'a': `content`"],
    [[{ id: 'a', content: Buffer.from('x') }], {}, 'Decode them'],
    [[{ id: 'a', content: Buffer.from('text', 'utf16le').toString() }], {}, 'UTF-16'],
    [[{ content: 'x' }], {}, '`id`'],
    [[{ id: 'd0', content: 'x' }], {}, "'d0' is there twice"],
    [[{ id: 'a#passage-2', content: 'x' }], {}, 'an id of the form'],
    [[{ id: 'snap-1', content: 'x' }], {}, 'an id of the form'],
    [[], { chunkOverlapChars: 6, maxChunkChars: 10 }, '`chunkOverlapChars`'],
    [[], { chunk: true }, '`chunk`'],
  ])('refuses %j with %j before it embeds anything', async (more, options, words) => {
    const embedder = topicEmbedder();
    await expect(indexDocuments(new InMemoryStore(), embedder, [...many(1), ...more], options)).rejects.toThrow(words);
    expect(embedder.texts).toEqual([]);
  });

  async function cut(content, options) {
    const store = new InMemoryStore();
    await indexDocuments(store, mockEmbedder(), [{ id: 'doc', content }], { batchSize: 1000, ...options });
    return (await corpusOf(store)).map(({ value }) => value);
  }

  const MANUAL =
    '# Bees\n\nThey fly. They sting.\n\n```sh\n# no heading\n```\n\n## Honey\n\nIt is sweet. It keeps for years. It sells well in the autumn.';

  test.each([MANUAL, `\uFEFF${MANUAL.replaceAll('\n', '\r\n')}\r\n`])(
    'cuts at headings and sentences, however the file was saved',
    async (text) => {
      expect(
        (await cut(text, { maxChunkChars: 60 })).map(({ id, content, metadata }) => [id, metadata.heading, content]),
      ).toEqual([
        ['doc', 'Bees', '# Bees\n\nThey fly. They sting.\n\n```sh\n# no heading\n```'],
        ['doc#passage-2', 'Honey', '## Honey\n\nIt is sweet. It keeps for years.'],
        ['doc#passage-3', 'Honey', 'It sells well in the autumn.'],
      ]);
    },
  );

  test('passages keep to their size and lose nothing', async () => {
    const text = fc.string({
      unit: fc.constantFrom('word', ' ', '\n', '\n\n', '. ', '\n# ', '😀', '漢。', 'x'),
      maxLength: 120,
      size: 'max',
    });
    const property = fc.asyncProperty(
      text,
      fc.integer({ min: 2, max: 60 }),
      fc.boolean(),
      async (text, maxChunkChars, overlaps) => {
        fc.pre(text.trim() !== '');
        const passages = (await cut(text, { maxChunkChars, chunkOverlapChars: overlaps ? maxChunkChars >> 1 : 0 })).map(
          ({ content }) => content,
        );
        expect(
          passages.filter(
            (one) => one.length > maxChunkChars || !one.isWellFormed() || !text.includes(one) || one.trim() === '',
          ),
        ).toEqual([]);
        const [kept, whole] = [passages.join(''), text].map((all) => all.replace(/\s/g, ''));
        if (overlaps)
          expect([kept.length >= whole.length, text.trim().endsWith(passages.at(-1).trim())]).toEqual([true, true]);
        else expect(kept).toBe(whole);
      },
    );
    await fc.assert(property, { seed: 8, numRuns: 300 });
  });

  test('with overlap, a passage begins with the end of the last', async () => {
    const passages = await cut('one two three four five six seven eight', { maxChunkChars: 24, chunkOverlapChars: 8 });
    expect(passages.map(({ content }) => content)).toEqual(['one two three four five', 'five six seven eight']);
  });

  test('stores no passage of a document whose first batch failed', async () => {
    const [store, { embed, embedBatch }] = [new InMemoryStore(), mockEmbedder()];
    const failing = { embed, embedBatch: vi.fn(embedBatch).mockRejectedValueOnce(new Error('quota')) };
    const indexing = indexDocuments(store, failing, [{ id: 'a', content: 'word '.repeat(50) }], {
      maxChunkChars: 5,
      batchSize: 5,
    });
    await expect(indexing).rejects.toThrow('quota');
    expect(await corpusOf(store)).toEqual([]);
  });

  test('leaves no passage of a document that has shrunk or was removed', async () => {
    const [store, embedder] = [new InMemoryStore(), { ...mockEmbedder(), maxInputChars: 10 }];
    const idsAfter = async (work) => (await work, (await corpusOf(store)).map(({ id }) => id).sort());
    const index = (words) =>
      indexDocuments(store, embedder, [
        { id: 'a', content: 'abcdefgh '.repeat(words) },
        { id: 'b', content: 'b' },
      ]);
    expect(await idsAfter(index(4))).toEqual(['a', 'a#passage-2', 'a#passage-3', 'a#passage-4', 'b']);
    expect(await idsAfter(index(2))).toEqual(['a', 'a#passage-2', 'b']);
    expect([await removeDocuments(store, ['a', 'missing']), await idsAfter(undefined)]).toEqual([1, ['b']]);
  });
});

test('mockEmbedder counts characters', async () => {
  expect(await mockEmbedder({ dimensions: 4 }).embed({ text: 'aab' })).toEqual([0, 2, 1, 0]);
});

describe('openaiEmbedder', () => {
  afterEach(() => vi.unstubAllEnvs());
  const vectors = {
    body: {
      data: [
        { index: 1, embedding: [0.3, 0.4] },
        { index: 0, embedding: [0.1, 0.2] },
      ],
    },
  };

  test('sends a batch, tries again, and puts the vectors in order', async () => {
    vi.stubEnv('OPENAI_API_KEY', 'sk-for-openai-alone');
    const { baseURL, requests } = await serve(refusal(429), vectors);
    expect(await openaiEmbedder({ baseURL, model: 'mini', dimensions: 2 }).embedBatch({ texts: ['a', 'é'] })).toEqual([
      [0.1, 0.2],
      [0.3, 0.4],
    ]);
    expect(requests[1]).toMatchObject({
      url: '/v1/embeddings',
      body: { model: 'mini', input: ['a', 'é'], dimensions: 2, encoding_format: 'float' },
    });
    expect(requests[1].headers.authorization).toBeUndefined();
  });

  test("by default it asks OpenAI, with the environment's key", async () => {
    vi.stubEnv('OPENAI_BASE_URL', '');
    vi.stubEnv('OPENAI_API_KEY', 'sk-from-the-environment');
    const fetch = vi.fn(async () => Response.json(vectors.body));
    const embedder = openaiEmbedder({ fetch });
    expect([await embedder.embed({ text: 'a' }), embedder.id, embedder.dimensions]).toEqual([
      [0.1, 0.2],
      'text-embedding-3-small',
      1536,
    ]);
    const [[url, { headers }]] = fetch.mock.calls;
    expect([url, new Headers(headers).get('authorization')]).toEqual([
      'https://api.openai.com/v1/embeddings',
      'Bearer sk-from-the-environment',
    ]);
    vi.stubEnv('OPENAI_API_KEY', '');
    await expect(openaiEmbedder({ fetch }).embed({ text: 'a' })).rejects.toThrow('No API key');
  });

  test.each([
    [refusal(401, { message: 'Bad key sk-0123456789abcdef' }), /401: Bad key \[REDACTED\]/],
    [{ body: { error: { message: 'No such model' } } }, /No such model/],
    [{ body: { data: [{ index: 0, embedding: [1] }] } }, /a vector for each of 2/],
    [{ body: { data: [{ embedding: [1] }, { embedding: [null] }] } }, /a vector for each of 2/],
    [{ body: '{"data":[' }, /a vector for each of 2/],
    [{ body: '<html>' }, /web page/],
  ])('names the cause of a failure: %#', async (reply, words) => {
    const embedder = openaiEmbedder({ baseURL: (await serve(reply)).baseURL, apiKey: 'sk-0123456789abcdef' });
    await expect(embedder.embedBatch({ texts: ['a', 'b'] })).rejects.toThrow(words);
  });

  test('an abort closes the request', async () => {
    const [{ baseURL, requests }, controller] = [await serve(silent), new AbortController()];
    const failure = failureOf(openaiEmbedder({ baseURL }).embed({ text: 'a', signal: controller.signal }));
    await vi.waitFor(() => expect(requests).toHaveLength(1));
    controller.abort();
    expect([(await failure).code, await requests[0].closed]).toEqual(['ERR_RUN_ABORTED', []]);
  });
});
