// The wall time of a turn that recalls and writes. It runs in Node and in a browser.

import { Agent, defineMemory, mockEmbedder } from '../../pkg/index.js';
import { median } from '../harness/median.js';

const answering = (content) => ({
  name: 'scripted',
  complete: async () => ({ content, toolCalls: [], usage: { input: 1, output: 1 }, stopReason: 'stop' }),
});
const TEXT = 'Die Bestellung ist spät, und ich möchte wissen, wann sie kommt. '.repeat(3);
const topK = { kind: 'topK', embedder: mockEmbedder({ dimensions: 384 }) };

export const STRATEGIES = {
  window: { kind: 'window', size: 20 },
  budget: { kind: 'budget' },
  decay: { kind: 'decay', halfLifeMs: 1e15 },
  summarize: { kind: 'summarize', recent: 6, llm: answering('A late order.'), model: 's' },
  extract: { kind: 'extract', extractor: 'pattern' },
  topK,
  hybrid: { kind: 'hybrid', strategies: [{ kind: 'window', size: 20 }, topK] },
};

/** In µs, on a conversation that has `stored` messages. */
export async function costOfTurn(store, strategy, stored, turns = 60) {
  const identity = { conversationId: crypto.randomUUID() };
  const isSearched = strategy === topK || strategy.kind === 'hybrid';
  const vector = () => Array(384).fill(0.5).map(Math.random);
  for (let start = 0; start < stored; start += 1000) {
    const entry = (n) => ({
      ...{
        id: `msg-${(n >> 1) + 1}-${n % 2}`,
        value: { role: 'user', content: TEXT },
        updatedAt: n,
        source: { turn: (n >> 1) + 1 },
      },
      embedding: isSearched ? vector() : undefined,
    });
    await store.putMany(
      identity,
      Array.from({ length: Math.min(1000, stored - start) }, (_, at) => entry(start + at)),
    );
  }
  const memory = defineMemory({ id: 'm', type: 'episodic', strategy, store });
  const [agent, times] = [
    Agent.create({ provider: answering(TEXT), model: 'm' })
      .memory(memory)
      .build(),
    [],
  ];
  while (times.length < 5) {
    const began = performance.now();
    for (let turn = 0; turn < turns; turn++)
      await agent.run({ message: `I like order ${Math.random()}. ${TEXT}`, identity });
    times.push(((performance.now() - began) * 1000) / turns);
  }
  await store.forget(identity);
  return median(times);
}

/** The last 20 of 100 and of `most`, and a search among 10,000. */
export async function costsOfStore(store, most = 100_000) {
  await costOfTurn(store, STRATEGIES.window, 100);
  const cases = [
    [STRATEGIES.window, 100],
    [STRATEGIES.window, most],
    [topK, 10_000],
  ];
  const costs = [];
  for (const [strategy, stored] of cases) costs.push(await costOfTurn(store, strategy, stored, 20));
  return costs;
}
