import { openRecording, recordRun, summarizeEmbeddings } from 'agentfootprint-wasm/observe';
import { describe, expect, test } from 'vitest';
import { builderOn, calling, lookupAgent, payloadsOf, record, rowOf, scripted, tool } from './scripted-runs.ts';

const SUMMARY = { dims: 2, norm: 5 };
const unchanged = (value) => [value, value];

describe.each([
  [{ embedding: [3, 4] }, { embedding: SUMMARY }],
  [{ embedding: [1, 1] }, { embedding: { dims: 2, norm: 1.4142 } }],
  [{ hits: [{ doc: { embedding: [-3, 4], id: 1 } }] }, { hits: [{ doc: { embedding: SUMMARY, id: 1 } }] }],
  [{ embeddings: [[3, 4], [], 'x', [0]] }, { embeddings: [SUMMARY, [], 'x', { dims: 1, norm: 0 }] }],
  [{ embeddings: [{ embedding: [3, 4] }] }, { embeddings: [{ embedding: SUMMARY }] }],
  [{ embeddings: [[3, 4], { embedding: [3, 4] }] }, { embeddings: [SUMMARY, { embedding: SUMMARY }] }],
  unchanged({ embedding: [] }),
  unchanged({ embedding: [1, 'two'] }),
  unchanged({ embedding: 'model-name', vector: [3, 4] }),
  unchanged({ embeddings: [3, 4] }),
])('%j', (value, summarized) => {
  test('is summarized once, in a copy', () => {
    const before = structuredClone(value);
    expect(summarizeEmbeddings(value)).toEqual(summarized);
    expect(summarizeEmbeddings(summarized)).toEqual(summarized);
    expect(value).toEqual(before);
  });

  test.each([false, true])(
    'is recorded in arguments, results, rows and emitted events with recordEmbeddings: %s',
    async (recordEmbeddings) => {
      const agent = builderOn(scripted([calling('echo', value), 'Done.']))
        .tool(tool('echo', (args) => args))
        .watch({ id: 'mine', toSnapshot: () => ({ name: 'Mine', data: value }) })
        .build();
      const { recorder } = await record(agent, { recordEmbeddings });
      agent.emit('agentfootprint.app.note', value);
      const recording = openRecording(recorder.pack());
      const places = [
        payloadsOf(recording, 'stream.tool_start')[0].args,
        payloadsOf(recording, 'stream.tool_end')[0].result,
        payloadsOf(recording, 'app.note')[0],
        recording.snapshot.sharedState.history[1].toolCalls[0].args,
        recorder.boundary.getEventsByType('tool.end')[0].result,
        rowOf(recording, 'Mine').data,
      ];
      expect(places).toEqual(places.map(() => (recordEmbeddings ? value : summarized)));
    },
  );
});

test('listeners and the model still get the vector', async () => {
  const agent = lookupAgent(() => ({ embedding: [3, 4] }));
  const results = [];
  recordRun(agent);
  agent.on('agentfootprint.stream.tool_end', ({ payload }) => results.push(payload.result));
  await agent.run('Hello');
  expect(results).toEqual([{ embedding: [3, 4] }]);
  expect(agent.getLastSnapshot().sharedState.history[2].content).toBe('{"embedding":[3,4]}');
});

test('the journal keeps the vectors of a call, which a replay must match', async () => {
  const agent = builderOn(scripted([calling('store', { embedding: [3, 4] }), 'Done.']))
    .tool(tool('store'))
    .build();
  const { entries } = rowOf((await record(agent)).recording, 'Journal').data;
  expect(entries.find((entry) => entry.kind === 'model').outcome.toolCalls[0].args).toEqual({ embedding: [3, 4] });
  expect(entries.find((entry) => entry.kind === 'tool').request.args).toEqual({ embedding: [3, 4] });
});
