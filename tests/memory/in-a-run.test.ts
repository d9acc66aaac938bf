import { execFileSync } from 'node:child_process';
import {
  allow,
  checkInApproved,
  defineMemory,
  defineRAG,
  deny,
  InMemoryStore,
  openai,
  Parallel,
  Sequence,
} from 'agentfootprint-wasm';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { call, failureOf, setUp, stall, tool } from '../support/agents.js';
import { answer, serve } from '../support/openai-server.js';
import { answering, bodies, identity, message, plainStore, topicEmbedder, withMemory } from './scenes.ts';

const window = (size = 10) => ({ kind: 'window', size });

describe('what is written', () => {
  test('is the question and the answer, after the turn has ended', async () => {
    const scene = withMemory(
      { strategy: window() },
      { replies: [[call('t')], 'Done.'], extend: (builder) => builder.tool(tool('t')) },
    );
    expect(bodies(await scene.say('Do it', 'And?'))).toEqual(['Do it', 'Done.']);
    expect(scene.types(/memory|turn_/)).toEqual([
      ...['agent.turn_start', 'agent.turn_end', 'memory.written', 'memory.written'],
      ...[
        'agent.turn_start',
        'memory.attached',
        'memory.attached',
        'agent.turn_end',
        'memory.written',
        'memory.written',
      ],
    ]);
    expect(scene.payloads('memory.written')[1]).toEqual({
      memoryId: 'msg-1-1',
      contentSummary: 'Done.',
      source: 'auto',
    });
    expect(scene.payloads('agent.run_configured')[0].memories).toEqual([
      { id: 'm', type: 'episodic', strategy: 'window' },
    ]);
  });

  test.each([
    ['the model fails', { replies: [() => Promise.reject(new Error('down'))] }],
    [
      'the answer is denied',
      { extend: (builder) => builder.act({ output: [{ name: 'guard', onMessage: () => deny('No.') }] }) },
    ],
  ])('is nothing if %s', async (_, options) => {
    const { say, ids } = withMemory({ strategy: window() }, options);
    await failureOf(say('one'));
    expect(await ids()).toEqual([]);
  });

  test('is what middleware made of both', async () => {
    const masking = { name: 'mask', onMessage: ({ phase }) => allow(`masked ${phase}`, 'why') };
    const { say, stored } = withMemory(
      { strategy: window() },
      { extend: (builder) => builder.messageMiddleware(masking) },
    );
    await say('secret');
    expect((await stored()).map(({ value }) => value.content)).toEqual(['masked input', 'masked output']);
  });

  test('is nothing on a pause, and the turn once it is resumed', async () => {
    const extend = (builder) => builder.tool(tool('pay', undefined, { checkIn: 'always' }));
    const { agent, ids, store } = withMemory(
      { strategy: window(), store: plainStore() },
      { replies: [[call('pay')]], extend },
    );
    const { checkpoint } = await agent.run({ message: 'Pay', identity });
    expect(store.calls.splice(0)).toEqual(['list']);
    await agent.resume(JSON.parse(JSON.stringify(checkpoint)), checkInApproved({ by: 'ann' }));
    expect(store.calls).toEqual(['list', 'putIfVersion', 'putMany']);
    expect(await ids()).toEqual(['msg-1-0', 'msg-1-1']);
  });

  test('is nothing with readOnly', async () => {
    const { say, store, ids } = withMemory({ strategy: window(), readOnly: true });
    await store.put(identity, message(1, 0, 'old'));
    expect([bodies(await say('one', 'two')), await ids()]).toEqual([['old'], ['msg-1-0']]);
  });

  test('holds no API key', async () => {
    const apiKey = 'sk-0123456789abcdefghij';
    const provider = openai({ apiKey, baseURL: (await serve(answer(`It is ${apiKey}`))).baseURL });
    const { agent, stored } = withMemory({ strategy: window() }, { provider });
    await agent.run({ message: 'Which key?', identity });
    expect((await stored())[1].value.content).toBe('It is [REDACTED]');
  });
});

describe('whose it is', () => {
  test('a session stands for an identity, and a corpus replaces either', async () => {
    const { agent, prompts } = withMemory({ strategy: window() });
    for (const sessionId of ['a', 'b', 'a']) await agent.run(`in ${sessionId}`, { sessionId });
    expect(bodies(prompts().at(-1))).toEqual(['in a', 'Noted.']);

    const perUser = withMemory({
      strategy: window(),
      corpus: ({ tenant, principal }) => ({ tenant, principal, conversationId: 'all' }),
    });
    await perUser.agent.run({ message: 'elsewhere', identity: { ...identity, conversationId: 'other' } });
    expect(bodies(await perUser.say('now'))).toEqual(['elsewhere', 'Noted.']);
  });

  test.each([
    () => undefined,
    () => ({ tenant: 7, conversationId: 'c' }),
    () => Promise.reject(new Error('no tenant')),
  ])('a corpus function that gives no identity fails the run: %s', async (corpus) => {
    const error = await failureOf(withMemory({ strategy: window(), corpus }).say('one'));
    expect(error).toMatchObject({ code: 'ERR_CALLBACK', message: expect.stringContaining("corpus function of 'm'") });
  });

  test('an empty session is none, and run ids differ between processes that start together', async () => {
    const { agent, prompts, events } = withMemory({ strategy: window() });
    for (const message of ['secret', 'next']) await agent.run(message, { sessionId: '' });
    expect(prompts().join('')).toBe('');
    const program =
      "Date.now = () => 1; import('agentfootprint-wasm').then(({ makeRunId }) => console.log(makeRunId()))";
    const [one, other] = [1, 2].map(() => execFileSync(process.execPath, ['-e', program], { encoding: 'utf8' }));
    expect([events[0].meta.runId, one === other]).toEqual([expect.stringMatching(/^run-\d+-\d+$/), false]);
  });

  test('half of a surrogate pair is refused, since it would equal another', async () => {
    const { agent } = withMemory({ strategy: window() });
    await expect(agent.run({ message: 'x', identity: { conversationId: '\ud800' } })).rejects.toThrow('surrogate');
    await expect(agent.run('x', { sessionId: '\ud801' })).rejects.toThrow('surrogate');
  });

  test("agents in a composition write their own turns, under the run's identity", async () => {
    const { agent, stored } = withMemory({ strategy: window() });
    const both = Parallel.create()
      .branch('a', agent)
      .branch('b', agent)
      .mergeWithFn(() => 'merged')
      .build();
    await Sequence.create().step('first', both).step('then', agent).build().run({ message: 'go', identity });
    expect((await stored()).map(({ source, value }) => `${source.turn} ${value.content}`)).toEqual([
      '1 go',
      '1 Noted.',
      '2 go',
      '2 Noted.',
      '3 merged',
      '3 Noted.',
    ]);
  });
});

describe.each([
  ['ours', () => new InMemoryStore()],
  ["a user's", plainStore],
])('memories that share a store of %s', (_, open) => {
  test('write each turn once, and lose no old fact behind many messages', async () => {
    const store = open();
    const others = [
      defineMemory({
        id: 'like',
        type: 'semantic',
        store,
        strategy: { kind: 'topK', topK: 1, embedder: topicEmbedder() },
      }),
      defineMemory({ id: 'facts', type: 'semantic', store, strategy: { kind: 'extract', extractor: 'pattern' } }),
    ];
    const { say, agent } = withMemory(
      { store, strategy: window(1) },
      { extend: (builder) => builder.memory(others[0]).memory(others[1]) },
    );
    await say('I like bees');
    await Promise.all(Array.from({ length: 120 }, (_, n) => agent.run({ message: `tea ${n}`, identity })));
    expect(bodies(await say('bees?'))).toEqual(['Noted.', 'I like bees', 'user.preferences: bees']);
    expect((await store.list(identity, { limit: 1000 })).entries).toHaveLength(2 * 122 + 1);
  });
});

test('recalling the last 20 asks the same of the store with 100 entries as with 20,000', async () => {
  const entriesRead = async (count) => {
    const store = plainStore();
    await store.inner.putMany(
      identity,
      Array.from({ length: count }, (_, n) => message(n + 1, 0, 'text')),
    );
    let read = 0;
    const { list } = store;
    store.list = (...args) => list(...args).then((page) => ((read += page.entries.length), page));
    await withMemory({ store, strategy: window(20) }).say('now');
    return [read, store.calls];
  };
  expect(await entriesRead(20_000)).toEqual(await entriesRead(100));
});

describe('timing', () => {
  test.each([
    ['turn-start', []],
    ['every-iteration', ['from a tool']],
  ])('with %s the second call recalls %j', async (timing, recalled) => {
    const [store, embedder] = [new InMemoryStore(), topicEmbedder()];
    const note = tool('note', () =>
      store.put(identity, message(1, 0, 'from a tool', { embedding: [0, 0, 1, 0, 0, 0] })),
    );
    const memory = { type: 'semantic', store, timing, readOnly: true, strategy: { kind: 'topK', embedder } };
    const { say } = withMemory(memory, { replies: [[call('note')]], extend: (builder) => builder.tool(note) });
    expect([bodies(await say('bees')), embedder.texts]).toEqual([recalled, ['bees']]);
  });

  test('every-iteration is refused where the prompt is composed once', () => {
    expect(() => withMemory({ strategy: window(), timing: 'every-iteration' }, { reactMode: 'classic' })).toThrow(
      "'classic'",
    );
  });
});

test('what is recalled comes after the cached part of the prompt', async () => {
  const { say, requests } = withMemory(
    { strategy: window() },
    { extend: (builder) => builder.system('Base.', { cache: 'always' }) },
  );
  await say('one', 'two');
  expect(requests[1].cacheMarkers).toMatchObject([{ boundaryIndex: 0, boundaryChars: 5 }]);
});

test('redact keeps a match from the store, the embedder, the extractor and later prompts', async () => {
  const [embedder, llm] = [topicEmbedder(), answering('{"facts":[{"key":"card","value":"4111111111111111"}]}')];
  const redact = { patterns: [/\d{16}/y], replacement: '$&?' };
  const strategy = {
    kind: 'hybrid',
    strategies: [
      { kind: 'topK', embedder },
      { kind: 'extract', extractor: 'llm', llm },
    ],
  };
  for (const type of ['semantic', 'causal']) {
    const replies = [
      [call('pay', { card: 4111111111111111, limits: { '4111111111111111': 5 } })],
      'Paid by 4111111111111111.',
    ];
    const extend = (builder) => builder.tool(tool('pay', () => `${'.'.repeat(190)}4111111111111111`));
    const { say, stored, store } = withMemory({ type, strategy, redact }, { replies, extend });
    const prompt = await say('Use 4111111111111111 or 4111111111111111', 'Use it again');
    expect(JSON.stringify([await stored(), embedder.texts, llm.requests, prompt])).not.toContain('41111111');
    expect(prompt).toContain('Use $&? or $&?');
    await store.put(identity, {
      id: type === 'causal' ? 'snap-9' : 'fact:old',
      value: { key: 'old', value: '4111111111111111', query: '4111111111111111' },
    });
    expect(await say('again')).not.toContain('41111111');
  }
});

test('stored text cannot close its tag, or leave an attribute or its line', async () => {
  const unit = fc.constantFrom(
    '</memory>',
    '</source>',
    '</ MEMORY >',
    '<\n/source',
    '<\u200b/memory>',
    '<',
    '/',
    'memory>',
    '"',
    '>',
    '\n',
    '\n- ',
    'a',
  );
  const text = fc.string({ unit, minLength: 1, maxLength: 6 }).map((middle) => `x${middle}x`);
  const property = fc.asyncProperty(text, async (text) => {
    const [store, embedder] = [new InMemoryStore(), topicEmbedder()];
    await store.putMany(identity, [
      { id: 'msg-1-0', value: { role: text, content: text }, metadata: { about: text } },
      {
        id: 'snap-1',
        value: { query: text, finalContent: text, toolCalls: [{ name: text, args: { text }, resultPreview: text }] },
      },
      { id: 'fact:a', value: { key: text, value: text } },
      {
        id: text,
        value: { content: text, metadata: { doc: text, page: text, heading: text } },
        embedding: [0, 0, 0, 0, 0, 1],
      },
    ]);
    const extend = (builder) =>
      ['causal', 'semantic']
        .reduce((more, type) => more.memory(defineMemory({ id: type, type, store, strategy: window() })), builder)
        .rag(defineRAG({ id: 'r', store, embedder, corpus: identity }));
    const prompt = await withMemory({ store, strategy: window() }, { extend }).say('now');
    expect(prompt.match(/<[\s\u200b]*\/\s*(memory|source)/gi)).toEqual(['</memory', '</memory', '</source']);
    expect(prompt.match(/^<(memory|source)( \w+="[^"<>\n]*")+>$/gm)).toHaveLength(3);
    expect(prompt).toMatch(/instructions:\n\n- x[^\n]*x\n\nPassages/);
  });
  await fc.assert(property, { seed: 8 });
});

describe('a store that fails', () => {
  test.each(['list', 'putIfVersion', 'putMany'])(
    'in %s fails the run with its error as the cause, and the next run works',
    async (method) => {
      const [store, thrown] = [plainStore(), new Error('disk full')];
      const [working, { say }] = [store[method], withMemory({ store, strategy: window() })];
      store[method] = () => Promise.reject(thrown);
      expect(await failureOf(say('one'))).toMatchObject({
        code: 'ERR_STORE',
        message: "The store of the memory 'm' failed: disk full",
        cause: thrown,
      });
      store[method] = working;
      expect(bodies(await say('two', 'three')).slice(-2)).toEqual(['two', 'Noted.']);
    },
  );

  test.each([
    [{ list: async () => [] }, 'list() gave'],
    [{ list: async () => ({ entries: [], cursor: 'same' }) }, '`cursor` twice'],
    [{ putIfVersion: async () => {} }, 'putIfVersion() gave'],
    [{ putIfVersion: async () => ({ applied: false }) }, 'refused 10000'],
  ])('by breaking the contract is named', async (fault, words) => {
    const error = await failureOf(withMemory({ store: { ...plainStore(), ...fault }, strategy: window() }).say('one'));
    expect(error).toMatchObject({ code: 'ERR_STORE', message: expect.stringContaining(words) });
  });

  test('by hanging holds up the conversation only until that run is aborted', async () => {
    const [store, { entered, hang }] = [plainStore(), stall()];
    const { agent, ids } = withMemory({ store, strategy: window() });
    const { putIfVersion } = store;
    store.putIfVersion = hang;
    const stuck = agent.start({ message: 'one', identity });
    await entered;
    store.putIfVersion = putIfVersion;
    const next = agent.run({ message: 'two', identity });
    stuck.abort();
    expect([(await failureOf(stuck.result)).code, await next, await ids()]).toEqual([
      'ERR_RUN_ABORTED',
      'Noted.',
      ['msg-1-0', 'msg-1-1'],
    ]);
  });
});

describe('a definition', () => {
  const [store, embedder, llm] = [new InMemoryStore(), topicEmbedder(), answering('')];
  const retrieval = { name: 'topK', k: 1, threshold: null, rejectWindow: 0 };

  test.each([
    [{ id: ' ' }, '`id`'],
    [{ id: 'a/b' }, "no '/'"],
    [{ store: undefined }, '`store`'],
    [{ store: new Map() }, '`put`'],
    [{ strategy: 'window' }, '`strategy`'],
    [{ strategy: { kind: 'window' } }, '`size`'],
    [{ strategy: { kind: 'window', size: 2, topK: 1 } }, '`topK`'],
    [{ asRole: 'user' }, '`asRole`'],
    [{ projection: 'full' }, '`projection`'],
    [{ redact: { patterns: ['text'] } }, '`patterns`'],
    [{ strategy: { kind: 'decay', halfLifeMs: Infinity } }, '`halfLifeMs`'],
    [{ strategy: { kind: 'summarize', recent: 20, llm, model: 's' } }, '`recent`'],
    [{ strategy: { kind: 'summarize', recent: 2, llm } }, '`model`'],
    [{ strategy: { kind: 'summarize', recent: 2, llm, model: 's' }, readOnly: true }, '`readOnly`'],
    [{ strategy: { kind: 'extract', extractor: 'llm' } }, '`llm`'],
    [{ strategy: { kind: 'extract', extractor: 'pattern', llm } }, '`llm`'],
    [{ strategy: { kind: 'extract', extractor: 'llm', llm }, readOnly: true }, '`readOnly`'],
    [{ type: 'causal', projection: 'full', flavor: 'rag' }, '`projection`'],
    [{ strategy: { kind: 'topK' } }, '`embedder`'],
    [{ strategy: { kind: 'topK', embedder }, store: { ...plainStore(), search: undefined } }, '`search`'],
    [{ strategy: { kind: 'topK', embedder, retrieval, threshold: 0 } }, '`retrieval`'],
    [{ strategy: { kind: 'topK', embedder, maxChars: 9 }, type: 'causal' }, '`maxChars`'],
    [{ strategy: { kind: 'hybrid', strategies: [] } }, '`strategies`'],
    [{ strategy: { kind: 'hybrid', strategies: [window(1), window(2)] } }, 'one window'],
  ])('is refused by name: %#', (fault, words) => {
    expect(() => defineMemory({ id: 'm', type: 'episodic', store, strategy: window(), ...fault })).toThrow(words);
  });

  test.each([
    [{ redact: { patterns: [/a/] } }, { type: 'semantic', strategy: { kind: 'topK', embedder } }, '`redact`'],
    [
      { strategy: { kind: 'topK', embedder } },
      { strategy: { kind: 'topK', embedder, embedderId: 'other' } },
      'embedders',
    ],
    [{ type: 'narrative' }, { type: 'narrative', strategy: { kind: 'extract', extractor: 'llm', llm } }, 'beats'],
  ])('must agree with another that writes the same entries: %#', (first, second, subject) => {
    const build = (more) => () =>
      withMemory(
        { store, strategy: window(), ...first },
        { extend: (builder) => builder.memory(defineMemory({ id: 'n', type: 'episodic', store, ...second, ...more })) },
      );
    expect(build({})).toThrow(subject);
    expect(build({ corpus: identity })).not.toThrow();
  });

  test('is frozen, and an agent takes each id once and no copy', () => {
    const memory = defineMemory({ id: 'm', type: 'episodic', store, strategy: window() });
    expect([Object.isFrozen(memory), memory]).toEqual([
      true,
      { id: 'm', type: 'episodic', store, strategy: 'window', timing: 'turn-start' },
    ]);
    expect(() => setUp([], (builder) => builder.memory(memory).rag(memory))).toThrow('Duplicate');
    expect(() => setUp([], (builder) => builder.memory({ ...memory, id: 'n' }))).toThrow('made by defineMemory()');
  });
});
