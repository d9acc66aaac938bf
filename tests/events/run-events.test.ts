import { ALL_EVENT_TYPES } from 'agentfootprint-wasm/events';
import { mock } from 'agentfootprint-wasm/providers';
import { expect, test } from 'vitest';
import { call, ran, setUp, tool } from '../support/agents.js';

const replies = [
  { content: 'Let me', toolCalls: [call('a', { n: 1 }, 'c1')], usage: { input: 10, output: 2, cacheRead: 4 } },
  { content: 'Done', usage: { input: 20, output: 3 } },
];
const extend = (b) => b.system('Base 😀').tool(tool('a'));
const options = (more) => ({ provider: mock({ replies, chunkDelayMs: 0 }), id: 'helper', ...more });
const toolRun = (more) => ran([], extend, options(more));
const durationMs = expect.any(Number);

test('a run with a tool announces its steps in order', async () => {
  const slot = (pieces) => [...Array(pieces).fill('context.injected'), 'context.slot_composed'];
  const modelCall = (messages, tokens) => [
    'context.evaluated',
    ...slot(1),
    ...slot(messages),
    ...slot(1),
    'tools.offered',
    'agent.iteration_start',
    'stream.llm_start',
    ...Array(tokens).fill('stream.token'),
    'stream.llm_end',
    'agent.route_decided',
  ];
  expect((await toolRun()).types()).toEqual([
    'agent.run_configured',
    'agent.turn_start',
    ...modelCall(1, 2),
    'stream.tool_start',
    'stream.tool_end',
    'agent.iteration_end',
    ...modelCall(3, 1),
    'agent.iteration_end',
    'agent.turn_end',
  ]);
});

const llmStart = {
  provider: 'mock',
  model: 'm',
  systemPromptChars: 7,
  toolsCount: 1,
  tools: [{ name: 'a', description: 'About a' }],
};
const history = [
  { role: 'user', content: 'go' },
  { role: 'assistant', content: 'Let me', toolCalls: replies[0].toolCalls },
  { role: 'tool', content: 'a ran', toolCallId: 'c1', toolName: 'a' },
];

test.each([
  [
    'agent.run_configured',
    [{ agentId: 'helper', llm: { provider: 'mock', model: 'm' }, reactMode: 'dynamic', memories: [] }],
  ],
  ['agent.turn_start', [{ turnIndex: 0, userPrompt: 'go' }]],
  ['agent.iteration_start', [1, 2].map((iterIndex) => ({ turnIndex: 0, iterIndex }))],
  [
    'stream.llm_start',
    [
      { ...llmStart, iteration: 1, messagesCount: 1 },
      { ...llmStart, iteration: 2, messagesCount: 3 },
    ],
  ],
  [
    'stream.token',
    [
      { iteration: 1, tokenIndex: 0, content: 'Let ' },
      { iteration: 1, tokenIndex: 1, content: 'me' },
      { iteration: 2, tokenIndex: 0, content: 'Done' },
    ],
  ],
  [
    'stream.llm_end',
    [
      {
        iteration: 1,
        content: 'Let me',
        toolCallCount: 1,
        usage: replies[0].usage,
        stopReason: 'tool_use',
        durationMs,
      },
      { iteration: 2, content: 'Done', toolCallCount: 0, usage: replies[1].usage, stopReason: 'stop', durationMs },
    ],
  ],
  [
    'agent.route_decided',
    ['tool-calls', 'final'].map((chosen, at) => ({
      turnIndex: 0,
      iterIndex: at + 1,
      chosen,
      rationale: expect.any(String),
    })),
  ],
  ['stream.tool_start', [{ toolName: 'a', toolCallId: 'c1', args: { n: 1 } }]],
  ['stream.tool_end', [{ toolCallId: 'c1', result: 'a ran', durationMs }]],
  [
    'agent.iteration_end',
    [
      { turnIndex: 0, iterIndex: 1, toolCallCount: 1, history },
      { turnIndex: 0, iterIndex: 2, toolCallCount: 0 },
    ],
  ],
  [
    'agent.turn_end',
    [{ turnIndex: 0, finalContent: 'Done', totalInputTokens: 30, totalOutputTokens: 5, iterationCount: 2, durationMs }],
  ],
])('%s has exactly its fields', async (type, expected) => {
  expect((await toolRun()).payloads(type)).toStrictEqual(expected);
});

test('the start of a model call has the prompt and the temperature when asked', async () => {
  const { payloads } = await toolRun({ recordSystemPrompt: true, temperature: 0 });
  expect(payloads('stream.llm_start')[0]).toMatchObject({ systemPromptText: 'Base 😀', temperature: 0 });
});

test('empty slots are announced too', async () => {
  expect((await ran()).payloads('context.slot_composed').map(({ slot, budget }) => [slot, budget.used])).toEqual([
    ['system-prompt', 0],
    ['messages', 2],
    ['tools', 0],
  ]);
});

test('every event is plain JSON of a listed type, and says where it happened', async () => {
  const { events } = await toolRun();
  expect(JSON.parse(JSON.stringify(events))).toStrictEqual(events);
  for (const { type, meta } of events) {
    expect(ALL_EVENT_TYPES).toContain(type);
    expect(meta).toStrictEqual({
      wallClockMs: expect.any(Number),
      runOffsetMs: expect.any(Number),
      runId: events[0].meta.runId,
      runtimeStageId: expect.stringMatching(/^([\w-]+\/)*[\w-]+#\d+$/),
      subflowPath: meta.runtimeStageId.split('/').slice(0, -1),
      compositionPath: ['Agent:helper'],
    });
  }
});

test('stage ids count upwards, and join events to the commit log', async () => {
  const { agent, events } = await toolRun();
  const stagesOf = (name) => events.filter(({ type }) => type.endsWith(name)).map(({ meta }) => meta.runtimeStageId);
  const numbers = stagesOf('').map((id) => Number(id.split('#')[1]));
  expect(numbers).toEqual(numbers.toSorted((a, b) => a - b));
  expect(stagesOf('run_configured')).toEqual(['run-configured#0']);
  const commits = agent.getLastSnapshot().commitLog;
  for (const [name, stageId] of [
    ['llm_end', 'call-llm'],
    ['tool_end', 'tool-calls'],
  ]) {
    expect(commits.filter((commit) => commit.stageId === stageId).map(({ runtimeStageId }) => runtimeStageId)).toEqual(
      stagesOf(name),
    );
  }
});

test('a lone listener of any one type gets what a listener of all gets', async () => {
  const stable = (events) =>
    JSON.stringify(events.map(({ payload, meta }) => [{ ...payload, durationMs: 0 }, meta.runtimeStageId]));
  const { events } = await toolRun();
  for (const type of new Set(events.map((event) => event.type))) {
    const [{ agent }, heard] = [setUp([], extend, options()), []];
    agent.removeAllListeners();
    agent.on(type, (event) => heard.push(event));
    await agent.run('go');
    expect(stable(heard)).toBe(stable(events.filter((event) => event.type === type)));
  }
});
