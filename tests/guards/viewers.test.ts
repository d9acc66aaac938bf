import { allow, checkInApproved, deny, slidingWindow, summarizeOldest } from 'agentfootprint-wasm';
import { openRecording, recordRun } from 'agentfootprint-wasm/observe';
import { beforeAll, describe, expect, test } from 'vitest';
import { call, scripted, setUp, tool } from '../support/agents.js';
import { viewerChecks } from '../support/viewers/index.ts';
import { recorded, throughJson } from './scenes.ts';

const rounds = (count) => Array.from({ length: count }, (_, n) => [call('t', { n })]);
const agentWith = (replies, extend, options?) =>
  setUp(replies, (b) => extend(b.system('Base.').tool(tool('t', () => 'result '.repeat(40)))), options).agent;
const pausing = () =>
  agentWith([[call('t')], [call('t'), call('pay')]], (b) => b.tool(tool('pay', undefined, { checkIn: 'always' })));
const recordingOf = async (...run) => (await recorded(...run)).recording;
const output = (verdict) => (builder) => builder.act({ output: [{ name: 'guard', onMessage: verdict }] });
const checking = (result) => ({ permissionChecker: { name: 'c', check: () => ({ result }) } });
const totals = (modelCalls, toolCalls) => ({
  modelCalls,
  toolCalls,
  inputTokens: 3 * modelCalls,
  outputTokens: 2 * modelCalls,
});
const YES = checkInApproved({ by: 'ann' });

// A run that has not reached its end leaves starts without ends, and its second half ends without starts.
const UNFINISHED = ['lensTotalsTheEvents'];

const RUNS = [
  { name: 'a paused run', make: () => recordingOf(pausing()), except: UNFINISHED },
  {
    name: 'a resumed run',
    make: async () => recordingOf(pausing(), { checkpoint: (await pausing().run('go')).checkpoint, input: YES }),
    except: UNFINISHED,
  },
  {
    name: 'both halves of a paused run',
    async make() {
      const agent = pausing();
      const recorder = recordRun(agent);
      await agent.resume((await agent.run('go')).checkpoint, YES);
      return openRecording(recorder.pack());
    },
    expected: totals(3, 3),
  },
  {
    name: 'a denied answer',
    make: () =>
      recordingOf(
        agentWith(
          rounds(1),
          output(() => deny('No.')),
        ),
      ),
    except: UNFINISHED,
  },
  {
    name: 'a replaced answer',
    make: () =>
      recordingOf(
        agentWith(
          rounds(1),
          output(() => allow('Hush.', 'masked')),
        ),
      ),
    expected: totals(2, 1),
  },
  {
    name: 'a denied call',
    make: () => recordingOf(agentWith(rounds(1), (b) => b, checking('deny'))),
    expected: totals(2, 1),
  },
  {
    name: 'a halted run',
    make: () => recordingOf(agentWith(rounds(1), (b) => b, checking('halt'))),
    except: UNFINISHED,
  },
  {
    name: 'a schema retry',
    make: () => recordingOf(agentWith(['No.', '1'], (b) => b.outputSchema({ parse: Number }, { retries: 1 }))),
    expected: totals(2, 0),
  },
  {
    name: 'a windowed run',
    make: () => recordingOf(agentWith(rounds(5), (b) => b.window(slidingWindow({ keepRecentTurns: 2 })))),
    expected: totals(6, 5),
  },
  {
    name: 'a compacted run',
    make() {
      const window = summarizeOldest({ thresholdTokens: 1, keepRecentTurns: 1, summarizer: scripted(), model: 's' });
      return recordingOf(agentWith(rounds(2), (builder) => builder.window(window)));
    },
    // The summarizer's call fires no `stream` events.
    expected: totals(3, 2),
  },
];

describe.each(RUNS)('$name', ({ make, expected, except = [] }) => {
  let recording;
  beforeAll(async () => void (recording = throughJson(await make())));

  test.each(viewerChecks.filter(({ name }) => !except.includes(name)))('passes $name', ({ run }) => {
    expect(() => run(recording, expected)).not.toThrow();
  });
});
