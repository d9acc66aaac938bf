import { defineInstruction, listMemoryStrategies, MEMORY_TYPES, memoryStrategyInfo, topK } from 'agentfootprint-wasm';
import { describe, expect, test } from 'vitest';
import { call, tool } from '../support/agents.js';
import { answering, bodies, identity, message, topicEmbedder, withMemory } from './scenes.ts';

const STRATEGIES = {
  window: () => ({ size: 6 }),
  budget: () => ({}),
  summarize: () => ({ recent: 1, size: 3, model: 's', llm: answering('Fond of bees.') }),
  topK: () => ({ topK: 2, threshold: 0.5, embedder: topicEmbedder() }),
  extract: () => ({ extractor: 'pattern' }),
  decay: () => ({ halfLifeMs: 1e9 }),
  hybrid: () => ({
    strategies: [
      { kind: 'window', size: 1 },
      { kind: 'topK', embedder: topicEmbedder() },
    ],
  }),
};
const WRITES = { episodic: /^msg-/, semantic: /^(fact:|msg-)/, narrative: /^beat-/, causal: /^snap-/ };

describe.each(Object.values(MEMORY_TYPES))('a memory that is %s', (type) => {
  test.each(listMemoryStrategies().map(({ kind }) => kind))(
    'recalls with %s, for its own identity alone',
    async (kind) => {
      const { say, ids, agent, prompts } = withMemory({ type, strategy: { kind, ...STRATEGIES[kind]() } });
      expect(await say('I like bees.')).toBe('');
      expect((await ids()).some((id) => WRITES[type].test(id))).toBe(true);
      expect(await say('I live in Oslo.', 'My name is Ada.', 'What of bees?')).toMatch(/bees/);
      await agent.run({ message: 'What of bees?', identity: { ...identity, principal: 'bob' } });
      await agent.run('What of bees?');
      expect(prompts().slice(-2).join('')).toBe('');
    },
  );
});

test('the list of strategies says that each works with all types', () => {
  expect(listMemoryStrategies().flatMap(({ types }) => types)).toHaveLength(28);
  expect([memoryStrategyInfo('topK').requirements, memoryStrategyInfo('other')]).toEqual([
    ['embedder', 'vector-store'],
    undefined,
  ]);
});

describe('window', () => {
  test('shows the last messages, each question before its answer', async () => {
    const { say, stored } = withMemory({ strategy: { kind: 'window', size: 3 } });
    const prompt = await say('one', 'two', 'three');
    const entries = await stored();
    const blocks = entries
      .slice(1, 4)
      .map(
        ({ value: { role, content }, source, updatedAt }) =>
          `<memory role="${role}" turn="${source.turn}" updated="${new Date(updatedAt).toISOString()}">\n${content}\n</memory>`,
      );
    expect(prompt.split('\n\n').slice(1)).toEqual(blocks);
    expect(entries[0]).toMatchObject({
      id: 'msg-1-0',
      value: { role: 'user', content: 'one' },
      version: 1,
      accessCount: 0,
      source: { turn: 1, identity },
    });
  });

  test.each([0, 951_782_400_000, 1_709_251_199_999, 1_735_689_599_999, 4_107_542_400_000])(
    'dates %d as JavaScript does',
    async (updatedAt) => {
      const { say, store } = withMemory({ strategy: { kind: 'window', size: 1 } });
      await store.put(identity, message(1, 0, 'x', { updatedAt }));
      expect(await say('now')).toContain(new Date(updatedAt).toISOString());
    },
  );

  test('takes an entry that was put by hand for as new as it is', async () => {
    const { say, store } = withMemory({ type: 'semantic', strategy: { kind: 'window', size: 2 } });
    await say('I live in Oslo', 'I like tea');
    await store.put(identity, { id: 'fact:plan', value: { key: 'plan', value: 'gold' }, updatedAt: Date.now() + 1000 });
    expect(bodies(await say('now'))).toEqual(['plan: gold', 'user.preferences: tea']);
  });

  test('numbers a turn after those of the conversation that it continues', async () => {
    const { agent, ids } = withMemory({ strategy: { kind: 'window', size: 2 } });
    await agent.run('one');
    await agent.followUp('two');
    await agent.run({ message: 'three', identity, continueFrom: agent.checkpoint() });
    expect(await ids()).toEqual(['msg-3-0', 'msg-3-1']);
  });
});

describe('budget', () => {
  async function recalled(strategy) {
    const scene = withMemory({ strategy: { kind: 'budget', ...strategy } });
    await scene.store.putMany(
      identity,
      ['a'.repeat(40), 'b'.repeat(40), 'c'.repeat(400), 'd'.repeat(320)].map((text, n) => message(n + 1, 0, text)),
    );
    return bodies(await scene.say('now'))
      .map((text) => text[0])
      .join('');
  }

  test.each([
    [{}, 'abcd'],
    [{ reserveTokens: 31_900 }, 'abd'],
    [{ reserveTokens: 31_905 }, ''],
    [{ reserveTokens: 31_905, minimumTokens: 10 }, 'bd'],
    [{ maxEntries: 2 }, 'cd'],
  ])('with %j takes %j', async (strategy, expected) => expect(await recalled(strategy)).toBe(expected));
});

describe('decay', () => {
  test("drops what has faded, by the entry's own policy if it has one", async () => {
    const { say, store, payloads } = withMemory({ strategy: { kind: 'decay', halfLifeMs: 3_600_000, minScore: 0.3 } });
    const aged = (hours, more = {}) => ({ lastAccessedAt: Date.now() - hours * 3_600_000, ...more });
    await store.putMany(identity, [
      message(1, 0, 'faded', aged(2)),
      message(2, 0, 'fresh', aged(1)),
      message(3, 0, 'lasting', aged(9, { decayPolicy: { halfLifeMs: 1e9, accessBoost: 1 } })),
      message(
        4,
        0,
        'often used',
        aged(2, { accessCount: 2, decayPolicy: { halfLifeMs: 3_600_000, accessBoost: 1.2 } }),
      ),
    ]);
    expect(bodies(await say('now'))).toEqual(['fresh', 'lasting', 'often used']);
    expect(payloads('memory.detached')).toEqual([{ memoryId: 'msg-1-0', reason: 'stale' }]);
  });
});

describe('summarize', () => {
  const summarizing = (llm, more = {}) =>
    withMemory({ strategy: { kind: 'summarize', recent: 3, size: 6, llm, model: 'small', ...more } });
  const long = (n) => `question ${n} `.repeat(5).trim();

  test('folds whole turns into a stored summary, and later folds that in', async () => {
    const llm = answering(() => `gist ${llm.requests.length}`);
    const { say, stored, payloads } = summarizing(llm, { systemPrompt: 'Shorten.', size: 8 });
    expect(bodies(await say(...[1, 2, 3, 4, 5].map(long)))).toEqual([
      '[summary of earlier turns 1 to 2]\ngist 1',
      long(3),
      'Noted.',
      long(4),
      'Noted.',
    ]);
    expect(llm.requests[0]).toMatchObject({ model: 'small', systemPrompt: 'Shorten.' });
    expect((await stored()).find(({ id }) => id === 'msg-summary-1-2').metadata.summarizes).toMatchObject({
      ...{ fromTurn: 1, toTurn: 2, entryCount: 4, model: 'small' },
      coveredIds: ['msg-1-0', 'msg-1-1', 'msg-2-0', 'msg-2-1'],
    });
    expect(payloads('memory.strategy_applied')).toMatchObject([
      { inputMemoryCount: 8, outputMemoryCount: 5, addedIds: ['msg-summary-1-2'] },
    ]);

    expect(bodies(await say(long(6)))).toHaveLength(7);
    expect(bodies(await say(long(7)))).toEqual([
      '[summary of earlier turns 1 to 4]\ngist 2',
      long(5),
      'Noted.',
      long(6),
      'Noted.',
    ]);
    expect(llm.requests.map(({ messages }) => messages[0].content.includes('gist 1'))).toEqual([false, true]);
    expect((await stored()).filter(({ id }) => /^msg-\d/.test(id))).toHaveLength(14);
  });

  test.each([
    [
      'fails',
      () => {
        throw new Error('down');
      },
    ],
    ['saves nothing', () => 'long '.repeat(200)],
    ['is cut off', () => ({ content: 'half', stopReason: 'max_tokens' })],
  ])('shows the entries as they are while its model %s, and then catches up', async (_, fail) => {
    let reply = fail;
    const llm = answering(() => reply());
    const { say } = summarizing(llm);
    expect(bodies(await say(...[1, 2, 3, 4, 5, 6, 7, 8, 9].map(long)))).toEqual(
      [6, 7, 8].flatMap((n) => [long(n), 'Noted.']),
    );
    reply = () => 'gist';
    expect(bodies(await say('now'))[0]).toBe('[summary of earlier turns 1 to 7]\ngist');
    expect(llm.requests.at(-1).messages[0].content).toContain('question 1');
  });

  test('leaves no turn out while too few are old enough to fold', async () => {
    const { say } = summarizing(answering('gist'), { recent: 8, size: 9 });
    for (let turn = 1; turn <= 20; turn++) {
      const shown = bodies(await say(long(turn)));
      const folded = Number(shown[0]?.match(/turns 1 to (\d+)/)?.[1] ?? 0);
      expect(folded + shown.filter((text) => text.startsWith('question')).length).toBe(turn - 1);
    }
  });

  test('stores no summary of what was forgotten meanwhile', async () => {
    const scene = summarizing(
      answering(() => (void scene.store.forget(identity), 'gist')),
      { recent: 2, size: 4 },
    );
    await scene.say(long(1), long(2), 'now');
    expect(await scene.ids()).toEqual(['msg-1-0', 'msg-1-1']);
  });

  test("counts towards the run's cost", async () => {
    const strategy = { kind: 'summarize', recent: 2, size: 4, llm: answering('x'), model: 'small' };
    const { say, payloads } = withMemory({ strategy }, { pricingTable: { name: 'flat', pricePerToken: () => 1 } });
    await say('one', 'two', 'three');
    expect(payloads('cost.tick').slice(-2)).toMatchObject([
      { model: 'small' },
      { model: 'm', cumulative: { estimatedUsd: 10 } },
    ]);
  });
});

describe('topK', () => {
  const searching = (strategy) =>
    withMemory({ type: 'semantic', strategy: { kind: 'topK', embedder: topicEmbedder(), ...strategy } });
  const SAID = ['bees', 'bees and tea', 'weather', 'bees, bees and tea'];

  test.each([
    [{ topK: 2 }, ['bees', 'bees, bees and tea']],
    [{ topK: 9, threshold: 0.7 }, ['bees', 'bees, bees and tea', 'bees and tea']],
    [{ threshold: 1 }, ['bees']],
    [{ maxChars: 20 }, ['bees']],
    [{ retrieval: topK({ k: 1, threshold: null }) }, ['bees']],
  ])('with %j shows hits by rank', async (strategy, expected) => {
    expect(bodies(await searching(strategy).say(...SAID, 'bees'))).toEqual(expected);
  });

  test('embeds a question once, and reports what it rejected', async () => {
    const embedder = topicEmbedder();
    const { say, payloads } = searching({ embedder, retrieval: topK({ k: 1, threshold: 0.8, rejectWindow: 2 }) });
    await say(...SAID, 'bees');
    expect(embedder.texts).toEqual([...SAID, 'bees'].flatMap((text) => [text, 'Noted.']));
    expect(payloads('memory.retrieved')[0]).toMatchObject({
      corpusEmpty: true,
      candidatesComplete: true,
      namespace: 'acme/ada/c',
    });
    expect(payloads('memory.retrieved').at(-1)).toMatchObject({
      ...{
        k: 1,
        threshold: 0.8,
        embedderId: 'topics',
        dimensions: 6,
        consideredCount: 3,
        admittedCount: 1,
        candidatesComplete: false,
      },
      candidates: [
        { id: 'msg-1-0', rank: 1, admitted: true },
        { reason: 'over-max-entries' },
        { reason: 'below-threshold' },
      ],
    });
    expect(payloads('embedding.generated').slice(-2)).toMatchObject([
      { inputKind: 'query', count: 1 },
      { inputKind: 'document', model: 'topics' },
    ]);
  });
});

describe('extract', () => {
  const extracting = (strategy, type = 'semantic') =>
    withMemory({ type, strategy: { kind: 'extract', extractor: 'pattern', ...strategy } });

  test.each([
    ['my name is ada and I live in New York, near the park.', ['user.name: ada', 'user.location: New York']],
    [
      'Hi, I’m Ada Lovelace. Reach me at <ada@example.org>!',
      ['user.name: Ada Lovelace', 'user.email: ada@example.org'],
    ],
    ['I prefer salt and vinegar but not today', ['user.preferences: salt and vinegar']],
    [
      'I live in St. Louis.\r\nI like tea and I am Émile',
      ['user.location: St. Louis', 'user.preferences: tea', 'user.name: Émile'],
    ],
    ["I'm tired. I'm Sorry. I like it. Do I like tea? I don't like milk. Send it to bob@example.org", []],
    ["What does help@shop.com do? Send my invoice to bob@corp.com. I'm Canadian. I don't think I like cats", []],
    ['Email: ada@example.org', ['user.email: ada@example.org']],
    ['Change my address to new@example.org', ['user.email: new@example.org']],
  ])('reads %j', async (text, facts) => expect(bodies(await extracting({}).say(text, 'now'))).toEqual(facts));

  test('a newer fact takes the place of an older', async () => {
    const { say, stored } = extracting({});
    expect(bodies(await say('I live in Oslo', 'I live in Rome', 'now'))).toEqual(['user.location: Rome']);
    expect(await stored()).toMatchObject([
      { id: 'fact:user.location', version: 2, value: { confidence: 0.8, refs: ['msg-2-0'] } },
    ]);
  });

  test.each([
    [{ minConfidence: 0.85 }, ['user.name: Ada', 'user.email: a@b.org']],
    [{ maxPerTurn: 1 }, ['user.email: a@b.org']],
  ])('heeds %j', async (strategy, facts) => {
    expect(bodies(await extracting(strategy).say("I like tea. I'm Ada. My mail is a@b.org", 'now'))).toEqual(facts);
  });

  test('weighs beats', async () => {
    const { say, stored } = extracting({}, 'narrative');
    await say("I'm Ada", 'Why?', 'Thanks');
    expect((await stored()).map(({ value }) => value.importance)).toEqual([0.9, 0.5, 0.75, 0.5, 0.6, 0.5]);
    expect(bodies(await extracting({ minConfidence: 0.7 }, 'narrative').say('Thanks', 'Why?', 'now'))).toEqual([
      'The user asked: Why?',
    ]);
  });

  test.each([
    ['episodic', ['msg-1-0', 'msg-1-1']],
    ['causal', ['snap-1']],
  ])('keeps only the %s turns that hold a fact', async (type, kept) => {
    const { say, ids } = extracting({}, type);
    expect(await say('Hello', 'I live in Oslo', 'Bye')).toContain('about="user.location"');
    expect(await ids()).toEqual(kept);
  });

  test('asks a model, whose JSON may be fenced', async () => {
    const facts = [
      { key: 'order.id', value: 42, confidence: 0.9 },
      { key: 'mood', value: 'calm', confidence: 0.2 },
      { value: 'no key' },
    ];
    const llm = answering(
      `Sure:\n\`\`\`json\n${JSON.stringify({ facts, beats: [{ summary: 'An order\nwas lost.', importance: 1 }] })}\n\`\`\``,
    );
    const strategy = { extractor: 'llm', llm, model: 'small', minConfidence: 0.5 };
    expect(bodies(await extracting(strategy).say('Order 42 is lost', 'now'))).toEqual(['order.id: 42']);
    expect(llm.requests[0]).toMatchObject({
      model: 'small',
      messages: [{ content: '{"user":"Order 42 is lost","assistant":"Noted."}' }],
    });
    expect(bodies(await extracting(strategy, 'narrative').say('Order 42 is lost', 'now'))).toEqual([
      'An order was lost.',
    ]);
  });

  test('goes by patterns if the model gives no JSON, and says so', async () => {
    const { say, payloads } = extracting({ extractor: 'llm', llm: answering('I cannot.') });
    expect(bodies(await say('I live in Oslo', 'now'))).toEqual(['user.location: Oslo']);
    expect(payloads('memory.strategy_applied')[0].reason).toMatch(/patterns, because the model failed/);
  });
});

describe('hybrid', () => {
  const hybrid = (type, ...strategies) => withMemory({ type, strategy: { kind: 'hybrid', strategies } });
  const [window, search] = [
    { kind: 'window', size: 2 },
    { kind: 'topK', topK: 1, threshold: 0.5, embedder: topicEmbedder() },
  ];
  const SAID = ['bees and tea', 'weather', 'bees', 'bees?'];

  test('shows the latest, and then the best of the others', async () => {
    expect(bodies(await hybrid('episodic', search, window).say(...SAID))).toEqual(['bees', 'Noted.', 'bees and tea']);
  });

  test('its budget and its decay apply to all that the others let in', async () => {
    const nested = { kind: 'hybrid', strategies: [search, window] };
    expect(bodies(await hybrid('episodic', { kind: 'budget', maxEntries: 2 }, nested).say(...SAID))).toEqual([
      'bees',
      'Noted.',
    ]);
    const { say, store } = hybrid('episodic', nested, { kind: 'decay', halfLifeMs: 1e6 });
    await say(...SAID.slice(0, 3));
    await store.put(identity, { ...(await store.get(identity, 'msg-1-0')), lastAccessedAt: 0 });
    await store.put(
      identity,
      message(2, 0, 'less like it', { updatedAt: 1, lastAccessedAt: Date.now(), embedding: [0, 0, 1, 1, 0.5, 0] }),
    );
    expect(bodies(await say('bees?'))).toEqual(['bees', 'Noted.', 'less like it']);
  });

  test('a semantic one has facts and beats, from one call of its extractor', async () => {
    const llm = answering('{"facts":[{"key":"k","value":"v"}],"beats":[{"summary":"It happened."}]}');
    const { say } = hybrid('semantic', { kind: 'extract', extractor: 'llm', llm }, { kind: 'window', size: 1 });
    expect(bodies(await say('one', 'two', 'three'))).toEqual(['k: v', 'It happened.']);
    expect(llm.requests).toHaveLength(3);
  });
});

describe('a causal memory', () => {
  async function pastRun(projection) {
    const rule = defineInstruction({
      id: 'careful',
      prompt: 'Check twice.',
      activeWhen: ({ iteration }) => iteration === 2,
    });
    const tools = [tool('look', () => 'x'.repeat(300)), tool('pay', () => Promise.reject(new Error('declined')))];
    const scene = withMemory(
      { type: 'causal', projection, strategy: { kind: 'topK', embedder: topicEmbedder() } },
      {
        replies: [[call('look', { id: 7 }), call('pay')], 'No refund.'],
        extend: (builder) => builder.tools(tools).instruction(rule),
      },
    );
    return { ...scene, prompt: await scene.say('A refund?', 'weather', 'Why no refund?') };
  }

  test('keeps how the run went, and shows it for a like question', async () => {
    const { stored, prompt, prompts } = await pastRun(undefined);
    expect((await stored())[0].value).toMatchObject({
      ...{ query: 'A refund?', finalContent: 'No refund.', iterations: 2, tokenUsage: { input: 6, output: 4 } },
      decisions: [
        { chosen: 'tool-calls' },
        { chosen: 'careful', rule: 'its rule holds' },
        { stageId: 'sf-route', chosen: 'final' },
      ],
      toolCalls: [
        { name: 'look', args: { id: 7 }, resultPreview: 'x'.repeat(200), errored: false },
        { name: 'pay', errored: true },
      ],
    });
    expect(prompts()[2] ?? '').toBe('');
    expect(prompt).toMatch(
      /score="1.00">\nAsked: A refund\?\nDecided: .*look, pay\n[^]*Called: pay\(\{\}\), which failed with .*declined[^]*Answered: No refund/,
    );
  });

  test.each([
    ['commits', /1\. sf-route chose tool-calls\n2\. sf-injection-engine chose careful\n3\. sf-route chose final/],
    ['narrative', /The user asked: "A refund\?"\. It called look\(\{"id":7\}\)/],
    ['full', /"tokenUsage":\{"input":6,"output":4\}/],
  ])('projects it as %s', async (projection, shown) => expect((await pastRun(projection)).prompt).toMatch(shown));
});
