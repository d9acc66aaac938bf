import { LLMCall } from 'agentfootprint-wasm';
import { boundaryRecorder, recordRun } from 'agentfootprint-wasm/observe';
import { beforeAll, describe, expect, test } from 'vitest';
import {
  boundariesOf,
  builderOn,
  gate,
  lookupAgent,
  record,
  RICH_REPLIES,
  richBuilder,
  rowOf,
  scripted,
} from './scripted-runs.ts';

const CONTENT_FIELDS = ['payload', 'args', 'result', 'content', 'contentSummary'];
const withoutContent = (entry) =>
  Object.fromEntries(Object.entries(entry).filter(([key]) => !CONTENT_FIELDS.includes(key)));

let recording, boundary, entries, lean;
const commitsAtEvents = [];
const ofType = (...types) => entries.filter((entry) => types.includes(entry.type));

beforeAll(async () => {
  const agent = richBuilder(scripted(RICH_REPLIES)).build();
  const [recorder, leanRecorder] = [recordRun(agent), recordRun(agent, { boundaryDetail: 'lean' })];
  for (const name of ['llm_start', 'llm_end', 'tool_start', 'tool_end']) {
    agent.on(`agentfootprint.stream.${name}`, () =>
      commitsAtEvents.push([name.replace('_', '.'), agent.getCommitCount()]),
    );
  }
  await agent.run('Hello');
  [recording, lean, boundary] = [recorder.toRecording(), leanRecorder.toRecording(), recorder.boundary];
  entries = boundariesOf(recording.snapshot);
});

describe('the BoundaryEvents row', () => {
  test('places every entry', () => {
    expect(rowOf(recording, 'BoundaryEvents')).toMatchObject({
      preferredOperation: 'translate',
      meta: { mode: 'full' },
    });
    for (const entry of entries) {
      expect(entry).toMatchObject({
        runtimeStageId: expect.stringMatching(/#\d+$/),
        depth: entry.subflowPath.length - 1,
        ts: expect.any(Number),
        commitIdxAfter: entry.commitIdxBefore,
      });
      expect(entry.subflowPath[0]).toBe('__root__');
    }
    for (const field of ['ts', 'commitIdxBefore']) {
      const values = entries.map((entry) => entry[field]);
      expect(values, field).toEqual(values.toSorted((a, b) => a - b));
    }
  });

  test('opens with the input and closes with the output', () => {
    const commits = recording.snapshot.commitLog.length;
    expect(entries[0]).toMatchObject({
      type: 'run.entry',
      isRoot: true,
      payload: { message: 'Hello' },
      commitIdxBefore: 0,
    });
    expect(entries.at(-1)).toMatchObject({
      type: 'run.exit',
      isRoot: true,
      payload: 'All done.',
      commitIdxBefore: commits,
    });
  });

  test('has the true length of the log at each moment', () => {
    const calls = ofType('llm.start', 'llm.end', 'tool.start', 'tool.end');
    expect(calls.map((entry) => [entry.type, entry.commitIdxBefore])).toEqual(commitsAtEvents);
    for (const { commitIdxBefore, runtimeStageId } of [...calls, ...ofType('subflow.entry', 'subflow.exit')]) {
      expect(recording.snapshot.commitLog[commitIdxBefore].runtimeStageId).toBe(runtimeStageId);
    }
  });

  test('describes model calls and tool calls', () => {
    expect(ofType('llm.start').map((entry) => entry.actorArrow)).toEqual([
      'user→llm',
      'tool→llm',
      'tool→llm',
      'tool→llm',
    ]);
    expect(ofType('llm.end').map((entry) => entry.actorArrow)).toEqual([
      'llm→tool',
      'llm→tool',
      'llm→tool',
      'llm→user',
    ]);
    expect(ofType('llm.start')[0]).toMatchObject({
      provider: 'scripted',
      model: 'm',
      systemPromptChars: 19,
      messagesCount: 1,
      toolsCount: 4,
    });
    expect(ofType('llm.end')[1]).toMatchObject({
      content: 'Reading up.',
      toolCallCount: 1,
      usage: { input: 10, output: 2 },
    });
    expect(ofType('tool.start')[0]).toMatchObject({
      toolCallId: 'call-lookup',
      toolName: 'lookup',
      args: { city: 'Paris' },
    });
    expect(ofType('tool.end')[0]).toMatchObject({
      toolCallId: 'call-lookup',
      result: { celsius: 21.5 },
      durationMs: expect.any(Number),
    });
  });

  test('describes forks, decisions and loops', () => {
    expect(ofType('fork.branch').map((entry) => entry.parentSubflowId)).toEqual(Array(12).fill('context'));
    expect(ofType('decision.branch').map((entry) => entry.chosen)).toEqual([
      'ToolCalls',
      'ToolCalls',
      'ToolCalls',
      'Final',
    ]);
    expect(ofType('loop.iteration').map((entry) => entry.iteration)).toEqual([1, 2, 3]);
  });

  test.each([
    ['tone', 1],
    ['billing', 2],
    ['even', 2],
    ['lookup', 1],
    ['odd', 2],
    ['call-lookup', 1],
  ])('lists the pieces of %s only as they enter', (sourceId, times) =>
    expect(ofType('context.injected').filter((entry) => entry.sourceId === sourceId)).toHaveLength(times),
  );

  test('loses five fields in lean mode, and nothing else is touched', () => {
    expect(rowOf(lean, 'BoundaryEvents').meta).toEqual({ mode: 'lean' });
    expect(boundariesOf(lean.snapshot)).toStrictEqual(entries.map(withoutContent));
    const rest = ({ events, snapshot }) => ({ events, ...snapshot, recorders: snapshot.recorders.slice(1) });
    expect(rest(lean)).toEqual(rest(recording));
  });

  test('shows a failed run and a failed tool', async () => {
    const run = await record(builderOn(scripted([new Error('model is down')])).build());
    expect(run.recorder.boundary.getRootBoundary().exit.payload).toEqual({
      error: expect.stringContaining('model is down'),
    });
    const { recorder } = await record(lookupAgent(() => Promise.reject(new Error('tool is down'))));
    expect(recorder.boundary.getEventsByType('tool.end')).toMatchObject([{ error: true, result: 'tool is down' }]);
  });
});

describe('the boundary queries', () => {
  test('select from the row', () => {
    const steps = ofType('run.entry', 'subflow.entry');
    expect(boundary.getEvents()).toEqual(entries);
    expect(boundary.getEventsByType('tool.end')).toEqual(ofType('tool.end'));
    expect(boundary.getBoundaries()).toEqual(ofType('run.entry', 'run.exit', 'subflow.entry', 'subflow.exit'));
    expect(boundary.getSteps()).toEqual(steps);
    expect(boundary.getVisibleSteps()).toEqual(steps.filter((step) => !step.isAgentInternal));
    expect(boundary.getVisibleSteps().length).toBeLessThan(steps.length);
  });

  test('pair an entry with its exit', () => {
    expect(boundary.getRootBoundary()).toEqual({ entry: entries[0], exit: entries.at(-1) });
    for (const entry of ofType('subflow.entry')) {
      const { runtimeStageId } = entry;
      expect(boundary.getBoundary(runtimeStageId)).toMatchObject({
        entry,
        exit: { type: 'subflow.exit', runtimeStageId },
      });
    }
    expect(boundary.getBoundary('nowhere#1')).toEqual({});
  });

  test.each([
    ['systemPrompt', 'sf-system-prompt'],
    ['messages', 'sf-messages'],
    ['tools', 'sf-tools'],
  ])('find the %s slot', (slot, id) => {
    expect(boundary.getSlotBoundaries()[slot].map((entry) => entry.localSubflowId)).toEqual(Array(8).fill(id));
  });

  test('total a boundary', () => {
    const root = boundary.aggregateForBoundary('__root__#0');
    expect(root).toMatchObject({
      primitiveKind: 'Agent',
      tokens: { input: 40, output: 8 },
      llmCalls: 4,
      toolCalls: 3,
      iterations: 4,
    });
    expect(root.durationMs).toBe(entries.at(-1).ts - entries[0].ts);
    expect(boundary.aggregateAllBoundaries()).toEqual([root]);
    expect(boundary.aggregateForBoundary(ofType('subflow.entry')[0].runtimeStageId)).toMatchObject({ llmCalls: 0 });
    expect(boundary.aggregateForBoundary('nowhere#1')).toBeUndefined();
  });

  test('count a call inside a subflow in it and in the run', async () => {
    const { recorder } = await record(LLMCall.create({ provider: scripted(['Hi.']), model: 'm' }).build());
    const mount = recorder.boundary.getSteps().find((step) => step.localSubflowId === 'sf-llm-call');
    for (const id of ['__root__#0', mount.runtimeStageId]) {
      expect(recorder.boundary.aggregateForBoundary(id)).toMatchObject({
        llmCalls: 1,
        tokens: { input: 10, output: 2 },
      });
    }
  });

  test('are empty before a run, and open during one', async () => {
    const { reached, release, execute } = gate();
    const agent = lookupAgent(execute);
    const live = recordRun(agent).boundary;
    expect([live.getEvents(), live.getRootBoundary(), live.aggregateAllBoundaries()]).toEqual([[], {}, []]);
    const result = agent.run('Hello');
    await reached;
    expect(Object.keys(live.getRootBoundary())).toEqual(['entry']);
    expect(live.aggregateForBoundary('__root__#0')).not.toHaveProperty('endedAtMs');
    release('found');
    await result;
  });
});

test('boundaryRecorder() gives the same row without a recording', async () => {
  const agent = lookupAgent();
  const own = boundaryRecorder({ id: 'mine', snapshot: 'lean' });
  agent.attach(own);
  own.subscribe(agent);
  const { recorder } = await record(agent);
  expect(own.getEvents()).toEqual(recorder.boundary.getEvents().map(withoutContent));
  expect(agent.getLastSnapshot().recorders).toContainEqual(
    expect.objectContaining({ id: 'mine', data: own.getEvents() }),
  );
});
