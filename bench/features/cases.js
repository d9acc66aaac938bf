// Each feature at a size and at ten times that. `prepare(size)` gives the work to time. It runs in Node and in a page.

import * as library from '../../pkg/index.js';

const { Agent, backtrack, contextAt, defineFact, defineInstruction, defineSkill, defineTool, diffRuns, fork } = library;
const { indexDocuments, InMemoryStore, LLMCall, mockEmbedder, openRecording, recordRun, replay, Sequence } = library;

const range = (length, make) => Array.from({ length }, (_, n) => make(n));
const PROSE = 'Заказ задерживается. 注文が遅れています。 The order is late 📦. ';
const SCHEMA = { type: 'object', properties: { id: { type: 'integer' }, note: { type: 'string' } }, required: ['id'] };
const tool = (n, execute = ({ id }) => `${id} ${PROSE.repeat(10)}`) =>
  defineTool({ name: `tool_${n}`, description: `Looks up records of kind ${n}.`, inputSchema: SCHEMA, execute });

/** Calls `tool_0` `steps` times, and then answers with what the prompt says of refunds. */
const model = (steps) => ({
  name: 'scripted',
  async complete({ messages, systemPrompt = '' }) {
    const step = messages.length >> 1;
    const toolCalls = step < steps ? [{ id: `c${step}`, name: 'tool_0', args: { id: step } }] : [];
    const content = step < steps ? '' : systemPrompt.includes('90 days') ? '90 days' : 'Done.';
    return { content, toolCalls, usage: { input: 1, output: 1 }, stopReason: 'stop' };
  },
});
const builder = (steps, execute) =>
  Agent.create({ provider: model(steps), model: 'm', maxIterations: steps + 1 })
    .system(PROSE)
    .tool(tool(0, execute));
const running = (runner) => () => runner.run('Go.');

async function recorded(agent) {
  const recorder = recordRun(agent);
  await agent.run('Go.');
  return { agent, recorder, packed: recorder.pack() };
}

const ofRecording = (work) => async (steps) => {
  const run = await recorded(builder(steps).build());
  return () => work(run);
};

export const CASES = [
  [
    'Build an agent and run it',
    'tools',
    50,
    (size) => {
      const tools = range(size, (n) => tool(n + 1));
      return () => builder(2).tools(tools).build().run('Go.');
    },
  ],
  [
    'A short turn',
    'tools',
    500,
    (size) =>
      running(
        builder(2)
          .tools(range(size, (n) => tool(n + 1)))
          .build(),
      ),
  ],
  [
    'A short turn',
    'rules',
    1000,
    (size) => {
      const rule = (n) =>
        defineInstruction({ id: `r${n}`, prompt: `Rule ${n}.`, activeWhen: ({ iteration }) => n % 20 === iteration });
      return running(builder(2).instructions(range(size, rule)).build());
    },
  ],
  [
    'A short turn',
    'facts, with cache markers',
    200,
    (size) =>
      running(
        Agent.create({ provider: model(2), model: 'm' })
          .system(PROSE, { cache: 'always' })
          .tool(tool(0))
          .instructions(range(size, (n) => defineFact({ id: `f${n}`, data: `Fact ${n}.` })))
          .build(),
      ),
  ],
  [
    'A short turn',
    'skills',
    100,
    (size) => {
      const skill = (n) => defineSkill({ id: `s${n}`, description: `Skill ${n}.`, body: PROSE, tools: [tool(n + 1)] });
      return running(builder(2).instructions(range(size, skill)).build());
    },
  ],
  [
    'A result of non-ASCII text',
    'KB',
    100,
    (size) => {
      const result = PROSE.repeat((size * 1000) / new TextEncoder().encode(PROSE).length);
      return running(builder(1, () => result).build());
    },
  ],
  [
    'A result that is an object',
    'rows',
    1000,
    (size) => {
      const result = range(size, (id) => ({ id, name: `Row ${id}`, tags: ['a', 'é'], price: id / 7 }));
      return running(builder(1, () => result).build());
    },
  ],
  [
    'A `*` listener',
    'steps',
    20,
    (size) => {
      const agent = builder(size).build();
      agent.on('*', () => {});
      return running(agent);
    },
  ],
  [
    'Nested sequences',
    'levels',
    6,
    (size) => {
      const leaf = LLMCall.create({ provider: model(0), model: 'm' }).build();
      return running(
        range(size, String).reduce((inner, id) => Sequence.create({ id }).step('inner', inner).build(), leaf),
      );
    },
  ],
  [
    'Continuing a conversation',
    'steps',
    100,
    async (size) => {
      const agent = builder(size).build();
      await agent.run('Go.');
      const continueFrom = agent.checkpoint();
      return () => agent.run({ message: 'More.', continueFrom });
    },
  ],
  ['`pack`', 'steps', 100, ofRecording(({ recorder }) => recorder.pack())],
  ['`openRecording`', 'steps', 100, ofRecording(({ packed }) => openRecording(packed))],
  ['`contextAt`', 'steps', 100, ofRecording(({ packed }) => contextAt(packed))],
  ['`diffRuns`', 'steps', 100, ofRecording(({ packed }) => diffRuns(packed, packed))],
  ['`replay`', 'steps', 100, ofRecording(({ agent, packed }) => replay(agent, packed))],
  ['`fork`', 'steps', 100, ofRecording(({ agent, packed }) => fork(agent, packed, { call: 2, without: ['base'] }))],
  [
    '`backtrack`',
    'facts',
    100,
    async (size) => {
      const fact = (n) => defineFact({ id: `f${n}`, data: n === size >> 1 ? 'Refunds take 90 days.' : `Fact ${n}.` });
      const { packed } = await recorded(builder(0).instructions(range(size, fact)).build());
      return () => backtrack(packed, { provider: model(0), wrong: '90 days', noise: 0 });
    },
  ],
  [
    '`indexDocuments`',
    'KB',
    100,
    (size) => {
      const content = `${PROSE.repeat(5)}\n\n`.repeat((size * 1000) / new TextEncoder().encode(PROSE.repeat(5)).length);
      return () =>
        indexDocuments(new InMemoryStore(), mockEmbedder({ dimensions: 384 }), [{ id: 'doc', content }], {
          maxChunkChars: 800,
        });
    },
  ],
];

/** The least wall time in ms that the work took on average, over spans of 100 ms. */
async function timeOf(work) {
  const times = [];
  while (times.length < 6) {
    let [count, began] = [0, performance.now()];
    for (; performance.now() - began < 100; count++) await work();
    times.push((performance.now() - began) / count);
    await new Promise((resolve) => setTimeout(resolve));
  }
  return Math.min(...times);
}

/** For each case, its time at its size and at ten times that. */
export async function timeCases() {
  const rows = [];
  for (const [, , size, prepare] of CASES)
    rows.push([await timeOf(await prepare(size)), await timeOf(await prepare(size * 10))]);
  return rows;
}
