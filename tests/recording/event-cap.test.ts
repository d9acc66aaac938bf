import { defineFact } from 'agentfootprint-wasm/context';
import { openRecording, recordRun } from 'agentfootprint-wasm/observe';
import { expect, test } from 'vitest';
import { retainedOf } from './readers.ts';
import {
  boundariesOf,
  builderOn,
  calling,
  listenTo,
  longAgent,
  lookupAgent,
  payloadsOf,
  record,
  RICH_REPLIES,
  richBuilder,
  scripted,
  throughJson,
} from './scripted-runs.ts';

function expectCapped(recorder, fired, maxEvents) {
  const retained = retainedOf(fired, maxEvents);
  const { eventCount, droppedEvents, firstRetainedEventIndex } = recorder;
  const dropped = fired.length - retained.length;
  expect([eventCount, droppedEvents, firstRetainedEventIndex], `cap ${maxEvents}`).toEqual([
    retained.length,
    dropped,
    dropped,
  ]);
  expect(throughJson(recorder.toRecording().events)).toEqual(retained);
}

test('every cap keeps the longest end that fits, over several runs and emitted events', async () => {
  const agent = richBuilder(scripted(RICH_REPLIES)).build();
  const recorders = Array.from({ length: 170 }, (_, at) => recordRun(agent, { maxEvents: at + 1 }));
  const fired = listenTo(agent);
  for (const message of ['Hello', 'Hello', 'Something else']) await agent.run(message);
  recorders.forEach((recorder, at) => expectCapped(recorder, fired, at + 1));
});

test('repeats are bounded at ten times the cap', async () => {
  const builder = builderOn(
    scripted([...Array.from({ length: 40 }, (_, step) => calling('missing', {}, `call-${step}`)), 'Done.']),
    { maxIterations: 50 },
  );
  for (let at = 0; at < 300; at++) builder.fact(defineFact({ id: `fact-${at}`, data: `Fact ${at}` }));
  const agent = builder.build();
  const fired = listenTo(agent);
  const { recorder } = await record(agent, { maxEvents: 1000 });
  expect(recorder.eventCount).toBe(10_000);
  expectCapped(recorder, fired, 1000);
});

test('the counters are right in the middle of a run', async () => {
  const agent = longAgent(6);
  const [recorder, fired, seen] = [recordRun(agent, { maxEvents: 30 }), listenTo(agent), []];
  agent.on('*', ({ type }) => {
    if (type.endsWith('tool_end')) seen.push([recorder.eventCount, retainedOf(fired, 30).length]);
  });
  await agent.run('Hello');
  expect(seen).toHaveLength(6);
  for (const [counted, expected] of seen) expect(counted).toBe(expected);
});

test('a repeat shares its payload and has its own meta, in both forms', async () => {
  const { recorder, recording } = await record(richBuilder(scripted(RICH_REPLIES)).build());
  for (const form of [recording, openRecording(recorder.pack())]) {
    const payloads = payloadsOf(form, 'context.injected');
    const distinct = new Set(payloads.map((payload) => JSON.stringify(payload)));
    expect(distinct.size).toBeLessThan(payloads.length);
    expect(new Set(payloads).size).toBe(distinct.size);
    const stages = form.events.filter(({ payload }) => payload === payloads[0]).map(({ meta }) => meta.runtimeStageId);
    expect(new Set(stages).size).toBe(4);
  }
});

test.each([
  [undefined, 10_000],
  [0, 10_000],
  [-5, 10_000],
  [NaN, 10_000],
  [Infinity, 10_000],
  [3.9, 3],
  [1, 1],
  [1e15, 10_002],
])('maxEvents %s keeps %s of 10,002 events', (maxEvents, kept) => {
  const agent = lookupAgent();
  const recorder = recordRun(agent, { maxEvents });
  for (let at = 0; at < 10_002; at++) agent.emit('app.tick', { at });
  expect([recorder.eventCount, recorder.droppedEvents]).toEqual([kept, 10_002 - kept]);
  expect(recorder.toRecording().events[0].payload).toEqual({ at: 10_002 - kept });
});

test('the cap leaves the snapshot and the boundaries whole', async () => {
  const agent = longAgent(5);
  const uncapped = recordRun(agent);
  const { recording } = await record(agent, { maxEvents: 1 });
  expect(recording.events.map((event) => event.type)).toEqual(['agentfootprint.agent.turn_end']);
  expect(boundariesOf(recording.snapshot).filter((entry) => entry.type === 'tool.end')).toHaveLength(5);
  expect(recording.snapshot).toEqual(uncapped.toRecording().snapshot);
});
