// `enable.flowchart` and `enable.localObservability`.

import { execFileSync } from 'node:child_process';
import { LLMCall, Parallel, recordRun, Sequence } from 'agentfootprint-wasm';
import { expect, test } from 'vitest';
import { call, failureOf, nextTurn, scripted, setUp, tool } from '../support/agents.ts';

const llmCall = (model) => LLMCall.create({ provider: scripted(), model }).build();
const withTools = (builder) => builder.tool(tool('x', nextTurn)).tool(tool('y', nextTurn));

function arrowsOf({ nodes, edges }) {
  const labelOf = (id) => nodes.find((node) => node.id === id).label;
  return edges.map(({ from, to }) => `${labelOf(from)} > ${labelOf(to)}`).sort();
}

test("an agent's graph grows with each call, and tools that overlap fork and join", async () => {
  const { agent } = setUp([[call('x'), call('y')]], withTools, { toolConcurrency: 2 });
  const active = [];
  const chart = agent.enable.flowchart({
    onUpdate: ({ nodes, activeNodeId }) => active.push(nodes.find(({ id }) => id === activeNodeId)?.label),
  });
  expect(chart.getSnapshot()).toEqual({ nodes: [], edges: [] });
  await agent.run('SECRET');
  const graph = chart.getSnapshot();
  expect(graph.nodes.map(({ kind }) => kind)).toEqual(['user->llm', 'llm->tool', 'llm->tool', 'tool->llm']);
  expect(graph.nodes[0]).toMatchObject({
    usage: { input: 3, output: 2 },
    subflowPath: ['__root__'],
    endOffsetMs: expect.any(Number),
  });
  expect(arrowsOf(graph)).toEqual(['m > x', 'm > y', 'x > m', 'y > m']);
  expect(active).toEqual(['m', undefined, 'x', 'y', 'y', undefined, 'm', undefined, undefined]);
  expect(JSON.stringify(graph)).not.toContain('SECRET');
  expect(chart.boundary.getEventsByType('tool.start')).toHaveLength(2);
});

test('nested runners are nodes, and the step after a Parallel follows each branch', async () => {
  const both = Parallel.create()
    .branch('p', llmCall('P'))
    .branch('q', llmCall('Q'))
    .mergeWithFn(() => 'ok')
    .build();
  const all = Sequence.create().step('both', both).step('last', llmCall('L')).build();
  const chart = all.enable.flowchart();
  await all.run('go');
  expect(arrowsOf(chart.getSnapshot())).toEqual([
    'P > last',
    'Q > last',
    'both > p',
    'both > q',
    'last > L',
    'p > P',
    'q > Q',
  ]);
});

test('the callbacks keep overlapping runs apart, and the getters refuse to choose', async () => {
  const { agent } = setUp([[call('x')], [call('y')]], withTools);
  const [graphs, traces] = [new Map(), new Map()];
  const local = agent.enable.localObservability({
    onLive: (graph) => graphs.set(graph.runId, graph),
    onRecorded: (trace) => traces.set(trace.runId, trace),
  });
  const runs = [agent.start('first'), agent.start('second')];
  await Promise.all(runs.map(({ result }) => result));
  expect(
    runs.map(({ id }) =>
      graphs
        .get(id)
        .nodes.map(({ label }) => label)
        .join(),
    ),
  ).toEqual(['m,x,m', 'm,y,m']);
  expect(runs.map(({ id }) => traces.get(id).events[0].payload.message)).toEqual(['first', 'second']);
  for (const read of [local.getSnapshot, local.getTrace])
    expect(read).toThrow(expect.objectContaining({ code: 'ERR_AMBIGUOUS_RUN' }));
  await agent.run('third');
  expect(local.getTrace().events[0].payload.message).toBe('third');
});

test('a failed run has a trace too, which can hold the snapshot, and a recording gains no row', async () => {
  const { agent } = setUp([() => Promise.reject(new Error('down'))]);
  const [traces, recorder] = [[], recordRun(agent)];
  const local = agent.enable.localObservability({
    includeSnapshot: true,
    onLive: () => JSON.parse('{'),
    onRecorded: (trace) => traces.push(trace),
  });
  expect((await failureOf(agent.run('go'))).code).toBe('ERR_PROVIDER');
  expect(traces).toEqual([local.getTrace()]);
  expect(traces[0]).toMatchObject({
    redaction: 'none',
    structure: agent.getSpec().buildTimeStructure,
    snapshot: { sharedState: { userMessage: 'go' } },
  });
  expect(local.getSnapshot().activeNodeId).toBeUndefined();
  expect(recorder.toRecording().snapshot.recorders.map(({ name }) => name)).toEqual(['BoundaryEvents', 'Journal']);
});

test('redact decides what a trace holds, and if it throws there is none', async () => {
  const { agent } = setUp(['SECRET']);
  const traces = [];
  const onRecorded = (trace) => traces.push(trace);
  agent.enable.localObservability({
    onRecorded,
    redact: (event) => JSON.parse(JSON.stringify(event).replaceAll('SECRET', '***')),
  });
  agent.enable.localObservability({ onRecorded, redact: () => JSON.parse('{') });
  await agent.run('SECRET');
  expect(traces).toMatchObject([{ redaction: 'custom' }]);
  expect(JSON.stringify(traces)).toContain('***');
  expect(JSON.stringify(traces)).not.toContain('SECRET');
  expect(() => agent.enable.localObservability({ redact: (event) => event, includeSnapshot: true })).toThrow(
    /`includeSnapshot`/,
  );
  expect(() => agent.enable.flowchart({ onLive() {} })).toThrow(/does not support `onLive`/);
});

test('after unsubscribe nothing is called, even for a run in flight', async () => {
  const { agent } = setUp();
  const calls = [];
  const local = agent.enable.localObservability({
    onLive: () => calls.push('live'),
    onRecorded: () => calls.push('recorded'),
  });
  const running = agent.run('go');
  local.unsubscribe();
  await running;
  await agent.run('go');
  expect(calls).toEqual([]);
});

test('with /slim, flowcharts wait for initViews()', () => {
  const input = `
    import { readFileSync } from 'node:fs';
    import { Agent, init, initViews, mock } from 'agentfootprint-wasm/slim';
    await init(readFileSync('pkg/core.wasm'));
    const agent = Agent.create({ provider: mock({ chunkDelayMs: 0 }), model: 'm' }).build();
    try { agent.enable.flowchart(); } catch (error) { console.log(error.message); }
    initViews();
    const chart = agent.enable.flowchart();
    await agent.run('go');
    console.log(chart.getSnapshot().nodes[0].kind);`;
  expect(execFileSync(process.execPath, ['--input-type=module'], { input, encoding: 'utf8' })).toMatch(
    /initViews\(\).*\nuser->llm\n$/,
  );
});
