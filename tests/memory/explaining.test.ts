import { readFileSync } from 'node:fs';
import {
  Agent,
  backtrack,
  checkInApproved,
  contextAt,
  defineMemory,
  defineRAG,
  fork,
  indexDocuments,
  InMemoryStore,
  mock,
  openRecording,
  recordRun,
  replay,
  Sequence,
} from 'agentfootprint-wasm';
import { describe, expect, test } from 'vitest';
import { memoryStore } from '../durable/memory-store.ts';
import { call, failureOf, tool } from '../support/agents.js';
import { expectViewersAccept } from '../support/viewers/index.ts';
import { answering, bodies, identity, plainStore, topicEmbedder, withMemory } from './scenes.ts';

const provider = mock({
  chunkDelayMs: 0,
  respond: ({ systemPrompt = '', messages }) =>
    messages.length === 1
      ? { toolCalls: [call('t', {}, 'c1')] }
      : (systemPrompt.match(/90 days/)?.[0] ?? systemPrompt.match(/\d+ days/)?.[0] ?? 'unknown'),
});

/** An agent with every kind of effect that memory has, and all that they reach. */
async function scene({
  timing = 'turn-start',
  threshold = 0.7,
  documents = ['A refund is easy. Any refund is open for 90 days.', 'A refund needs a receipt.'],
} = {}) {
  const [store, embedder] = [plainStore(), topicEmbedder()];
  const [summarizer, extractor] = [answering('gist'), answering('{"facts":[{"key":"topic","value":"refunds"}]}')];
  await indexDocuments(
    store,
    embedder,
    [...documents, 'On shipping.'].map((content, n) => ({ id: `d${n}`, content })),
  );
  const strategies = [
    { kind: 'summarize', recent: 2, size: 4, llm: summarizer, model: 's' },
    { kind: 'topK', topK: 1, threshold: 0.999, embedder },
  ];
  const build = () =>
    Agent.create({ provider, model: 'm' })
      .tool(tool('t', undefined, { idempotent: true }))
      .rag(defineRAG({ id: 'docs', store, embedder, timing, threshold }))
      .memory(defineMemory({ id: 'chat', type: 'episodic', store, timing, strategy: { kind: 'hybrid', strategies } }))
      .memory(
        defineMemory({
          id: 'facts',
          type: 'semantic',
          store,
          strategy: { kind: 'extract', extractor: 'llm', llm: extractor },
        }),
      )
      .build();
  for (const message of ['About the weather, at some length', 'About bees']) await build().run({ message, identity });
  const touches = () =>
    [store.calls, embedder.texts, summarizer.requests, extractor.requests].map(({ length }) => length);
  const contents = async () =>
    (await store.inner.list(identity)).entries.map(({ id, value, version }) => [id, value, version]).sort();
  return { store, build, touches, contents };
}

async function recorded(runner, options?) {
  const recorder = recordRun(runner, options);
  return { output: await runner.run({ message: 'My refund?', identity }), packed: recorder.pack() };
}

test('contextAt names each entry, and says why others were left out', async () => {
  const { pieces, leftOut } = contextAt((await recorded((await scene()).build())).packed);
  const told = (list) =>
    list.filter(({ id }) => id.includes('#')).map(({ id, source, reason }) => `${source} ${id}: ${reason}`);
  expect(told(pieces)).toEqual([
    'rag memory:docs#d1: it is like the question: rank 1, score 1.00',
    'rag memory:docs#d0: it is like the question: rank 2, score 1.00',
    'memory memory:chat#msg-summary-1-1: it summarizes earlier turns',
    'memory memory:chat#msg-2-0: it is among the latest entries',
    'memory memory:chat#msg-2-1: it is among the latest entries',
    'memory memory:facts#fact:topic: it is among the latest entries',
  ]);
  expect(told(leftOut)).toContain('rag memory:docs#d2: its score of 0.00 is under the threshold of 0.7');
  expect(told(leftOut)).toHaveLength(3);
});

test('backtrack pins a wrong answer on the sentence of one passage', async () => {
  const { causes } = await backtrack((await recorded((await scene()).build())).packed, {
    provider,
    wrong: '90 days',
    noise: 0,
  });
  expect(causes).toMatchObject([[{ id: 'memory:docs#d0', sentences: [{ text: 'Any refund is open for 90 days.' }] }]]);
});

test('backtrack finds the passage that the threshold kept out', async () => {
  const { build } = await scene({ threshold: 0.9, documents: ['A refund, with shipping, takes 30 days.'] });
  const { missing } = await backtrack((await recorded(build())).packed, { provider, wrong: 'unknown', noise: 0 });
  expect(missing).toMatchObject([{ id: 'memory:docs#d0', reason: 'its score of 0.71 is under the threshold of 0.9' }]);
});

describe.each(['turn-start', 'every-iteration'])('with the timing %s', (timing) => {
  test.each([[undefined], [['receipt', /bees|refund/]]])(
    'a replay, redacted by %j, touches no store, embedder or helping model',
    async (redact) => {
      const { build, touches } = await scene({ timing });
      const { packed } = await recorded(build(), { redact });
      const before = touches();
      for (const form of [packed, JSON.stringify(openRecording(packed))])
        expect(await replay(build(), form, { redact })).toEqual({ ok: true, output: '90 days' });
      expect(touches()).toEqual(before);
    },
  );

  test('a fork sees the memory as it was, and writes nothing', async () => {
    const { build, touches } = await scene({ timing });
    const twice = () =>
      Sequence.create()
        .step('a', build())
        .pipeVia(() => ({ message: 'My refund?' }))
        .step('b', build())
        .build();
    const { packed } = await recorded(twice());
    const before = touches();
    const forked = await fork(twice(), packed, { call: 1, replace: { 'memory:docs#d0': '30 days' }, tools: 'live' });
    expect(contextAt(forked.recording, 2).reply.content).toBe('30 days');
    expect(touches()).toEqual(before);
  });

  test('the viewers accept the recording', async () => {
    const { packed } = await recorded((await scene({ timing })).build());
    expectViewersAccept(openRecording(packed), { modelCalls: 2, toolCalls: 1 });
  });

  test.each([false, true])(
    'a run that crashes at any line, with its receipt lost: %s, writes its turn once',
    async (losesReceipt) => {
      const unbroken = await scene({ timing });
      const whole = memoryStore();
      await unbroken.build().run({ message: 'My refund?', identity }, { durable: { store: whole, key: 'k' } });
      for (let capacity = 0; capacity < whole.runs.get('k').length; capacity++) {
        const { build, contents, touches, store } = await scene({ timing });
        const journal = Object.assign(memoryStore(), { capacity, losesReceipt });
        const run = () => build().run({ message: 'My refund?', identity }, { durable: { store: journal, key: 'k' } });
        store.calls.length = 0;
        await failureOf(run());
        const stored = (journal.runs.get('k') ?? []).filter(
          (line) => line.includes('"memoryRead"') && line.includes('"hits":[{'),
        ).length;
        const searchesBefore = store.calls.filter((method) => method === 'search').length;
        journal.capacity = Infinity;
        expect(await run()).toBe('90 days');
        expect(await contents()).toEqual(await unbroken.contents());
        // Only a read whose outcome was lost in the crash is made again.
        const searches = store.calls.filter((method) => method === 'search').length;
        expect(searches - searchesBefore).toBe((timing === 'turn-start' ? 2 : 4) - stored);
        const finished = touches();
        await run();
        expect(touches()).toEqual(finished);
      }
    },
  );
});

test('a run that crashed halfway through its write finds its turn behind many later ones', async () => {
  const store = plainStore(new InMemoryStore());
  const memory = defineMemory({ id: 'chat', type: 'episodic', store, strategy: { kind: 'window', size: 2 } });
  const agent = Agent.create({ provider: answering('Noted.'), model: 'm' })
    .memory(memory)
    .build();
  const [durable, { putMany }] = [{ store: memoryStore(), key: 'k' }, store];
  store.putMany = () => Promise.reject(new Error('gone'));
  await failureOf(agent.run({ message: 'first', identity }, { durable }));
  store.putMany = putMany;
  for (let n = 0; n < 30; n++) await agent.run({ message: 'other', identity });
  await agent.run({ message: 'first', identity }, { durable });
  const { entries } = await store.list(identity, { limit: 100 });
  expect([entries.length, entries.filter(({ source }) => source.turn === 1).map(({ id }) => id)]).toEqual([
    62,
    ['msg-1-1', 'msg-1-0'],
  ]);
});

test('a checkpoint of format 1 resumes without reading its memory again', async () => {
  const checkpoint = JSON.parse(
    readFileSync(new URL('../fixtures/checkpoint-memory-v1.json', import.meta.url), 'utf8'),
  );
  const extend = (builder) => builder.tool(tool('pay', undefined, { checkIn: 'always' }));
  const { agent, prompts, ids } = withMemory({ strategy: { kind: 'window', size: 2 } }, { extend });
  await agent.resume(checkpoint, checkInApproved({ by: 'ann' }));
  expect([bodies(prompts()[0]), await ids()]).toEqual([
    ['Hello', 'Hi.'],
    ['msg-1-0', 'msg-1-1'],
  ]);
});

test('a replay says so if a memory now asks for more', async () => {
  const agentWith = (size) =>
    Agent.create({ provider: answering('ok'), model: 'm' })
      .memory(
        defineMemory({ id: 'chat', type: 'episodic', store: new InMemoryStore(), strategy: { kind: 'window', size } }),
      )
      .build();
  const { divergence } = await replay(agentWith(9), (await recorded(agentWith(2))).packed);
  expect(divergence.summary).toMatch(/the read of the memory 'chat' differs/);
});
