import { openRecording, recordRun } from 'agentfootprint-wasm/observe';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { agentOptions } from '../support/random-options.ts';
import { logsOf } from '../support/viewers/recording-parts.ts';
import { fold, journalRequests, retainedOf } from './readers.ts';
import { listenTo, richBuilder, scripted, throughJson } from './scripted-runs.ts';

const text = fc.oneof(fc.string({ unit: 'binary', maxLength: 100 }), fc.constantFrom('', 'same', '{"a":1}'));
const call = fc.record({
  name: fc.constantFrom('lookup', 'lookup', 'read_skill', 'refund', 'odd', 'search', 'missing'),
  args: fc.record(
    { id: fc.constant('billing'), result: fc.oneof(text, fc.jsonValue({ maxDepth: 3 })), fails: fc.boolean() },
    { requiredKeys: ['id'] },
  ),
});
const tokens = fc.array(text, { maxLength: 3 });
const runs = fc.record({
  steps: fc.array(fc.record({ tokens, calls: fc.array(call, { minLength: 1, maxLength: 3 }) }), { maxLength: 8 }),
  ending: fc.oneof(fc.record({ tokens }), fc.record({ tokens, thenThrow: fc.constant(new Error('down')) })),
  options: agentOptions(10, { maxTokens: fc.constant(64) }),
  maxEvents: fc.oneof(fc.integer({ min: 1, max: 150 }), fc.constant(10_000)),
});

function execute({ result = 'found', fails }) {
  if (fails) throw new Error('no luck');
  return result;
}

const forRandomRuns = (check) =>
  fc.assert(
    fc.asyncProperty(runs, async ({ steps, ending, options, maxEvents }) => {
      const replies = steps.map(({ tokens, calls }, step) => ({
        tokens,
        toolCalls: calls.map((call, at) => ({ ...call, id: `call-${step}-${at}` })),
      }));
      const provider = scripted([...replies, ending]);
      const agent = richBuilder(provider, options, execute).build();
      const [recorder, events] = [recordRun(agent, { maxEvents }), listenTo(agent)];
      await agent.run('Hello').catch((error) => expect(error.message).toContain('down'));
      const recording = throughJson(recorder.toRecording());
      check({ agent, recorder, recording, events, maxEvents, requests: throughJson(provider.requests) });
    }),
    { seed: 20_260_101, numRuns: 150 },
  );

test('every commit log folds to its final state', () =>
  forRandomRuns(({ recording }) => {
    for (const log of logsOf(recording.snapshot)) {
      expect(fold(log.initialState, log.commitLog), log.label).toEqual(log.sharedState);
      expect(log.commitLog.map((bundle) => bundle.idx)).toEqual([...log.commitLog.keys()]);
    }
  }));

test('the final history is what the model last saw', () =>
  forRandomRuns(({ recording, requests }) => {
    expect(recording.snapshot.sharedState.history).toEqual(requests.at(-1).messages);
  }));

test('the recorded state is that of the runner', () =>
  forRandomRuns(({ agent, recording }) => {
    expect(recording.snapshot.sharedState).toEqual(throughJson(agent.getLastSnapshot().sharedState));
    expect(recording.snapshot.commitLog).toHaveLength(agent.getCommitCount());
  }));

test('a packed recording opens as the same recording', () =>
  forRandomRuns(({ recorder, recording }) => {
    expect(openRecording(recorder.pack())).toStrictEqual(recorder.toRecording());
    expect(openRecording(JSON.stringify(recording))).toEqual(recording);
  }));

test('the journal gives every request, whatever the cap', () =>
  forRandomRuns(({ recording, requests }) => {
    expect(journalRequests(recording)).toEqual(requests);
  }));

test('the events are the longest end of the stream that the cap allows', () =>
  forRandomRuns(({ recorder, recording, events, maxEvents }) => {
    expect(recording.events).toEqual(retainedOf(events, maxEvents));
    expect(recorder.droppedEvents).toBe(events.length - recording.events.length);
  }));
