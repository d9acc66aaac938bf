import { LLMCall } from 'agentfootprint-wasm';
import { metrics, narrative, openRecording, recordRun } from 'agentfootprint-wasm/observe';
import { beforeAll, describe, expect, test } from 'vitest';
import { corruptions, viewerChecks } from '../support/viewers/index.ts';
import {
  builderOn,
  calling,
  gate,
  longAgent,
  lookupAgent,
  record,
  RICH_REPLIES,
  richBuilder,
  scripted,
  throughJson,
} from './scripted-runs.ts';

const totals = (modelCalls, toolCalls) => ({
  modelCalls,
  toolCalls,
  inputTokens: 10 * modelCalls,
  outputTokens: 2 * modelCalls,
});
const recorded = async (runner, options) => (await record(runner, options)).recording;
const rich = (options, recordOptions, replies = RICH_REPLIES) =>
  recorded(richBuilder(scripted(replies), options).build(), recordOptions);

async function whileInTool(act) {
  const { reached, release, execute } = gate();
  const run = lookupAgent(execute).start('Hello');
  const recorder = recordRun(run);
  await reached;
  await act(run);
  const recording = recorder.toRecording();
  release('found');
  return recording;
}

// A run that has not reached its end leaves starts without ends.
const LENS_TOTALS = 'lensTotalsTheEvents';
const CLOSED_RANGES = 'boundariesEncloseEveryCommit';

const RUNS = [
  {
    name: 'an agent without tools',
    make: () => recorded(builderOn(scripted(['Hi.'])).build()),
    expected: totals(1, 0),
  },
  ...['dynamic', 'classic', 'dynamic-grouped'].map((reactMode) => ({
    name: `an agent with tools, skills and facts in ${reactMode} mode`,
    make: () => rich({ reactMode }),
    expected: totals(4, 3),
  })),
  { name: 'a lean recording', make: () => rich({}, { boundaryDetail: 'lean' }), expected: totals(4, 3) },
  {
    name: 'a redacted recording',
    make: () => rich({}, { redact: ['Paris', /\d+/, /[a-z]{5,}/] }),
    expected: totals(4, 3),
  },
  {
    name: 'a recording with every row',
    make: () =>
      recorded(richBuilder(scripted(RICH_REPLIES)).watch(narrative(), metrics()).build(), { trustBoundaries: true }),
    expected: totals(4, 3),
  },
  {
    name: 'a reopened recording',
    make: async () => openRecording((await record(lookupAgent())).recorder.pack()),
    expected: totals(2, 1),
  },
  {
    name: 'a wrap-up',
    make: () =>
      rich({ maxIterations: 2 }, {}, [calling('lookup'), ({ tools }) => (tools ? calling('search') : 'So far.')]),
    expected: totals(3, 1),
  },
  {
    name: 'a run cut short',
    make: () => rich({ maxIterations: 2, wrapUpAtMaxIterations: false }),
    expected: totals(2, 1),
  },
  {
    name: 'a tool that throws',
    make: () => recorded(lookupAgent(() => Promise.reject(new Error('down')))),
    expected: totals(2, 1),
  },
  {
    name: 'an LLMCall',
    make: () =>
      recorded(
        LLMCall.create({ provider: scripted(['Hi.']), model: 'm' })
          .system('Be brief.')
          .build(),
      ),
    expected: totals(1, 0),
  },
  {
    name: 'a failed LLMCall',
    make: () => recorded(LLMCall.create({ provider: scripted([new Error('down')]), model: 'm' }).build()),
    except: [LENS_TOTALS],
  },
  { name: 'a failed run', make: () => rich({}, {}, [calling('lookup'), new Error('down')]), except: [LENS_TOTALS] },
  {
    name: 'a run that failed inside a subflow',
    make: () =>
      recorded(
        builderOn(scripted([]))
          .toolProvider({ list: () => Promise.reject(new Error('down')) })
          .build(),
      ),
    except: [LENS_TOTALS],
  },
  {
    name: 'an aborted run',
    make: () => whileInTool((run) => (run.abort(), run.result.catch(() => {}))),
    except: [LENS_TOTALS],
  },
  { name: 'a run in flight', make: () => whileInTool(() => {}), except: [LENS_TOTALS, CLOSED_RANGES] },
];

describe.each(RUNS)('$name', ({ make, expected, except = [] }) => {
  let recording;
  beforeAll(async () => void (recording = throughJson(await make())));

  test.each(viewerChecks.filter(({ name }) => !except.includes(name)))('passes $name', ({ run }) => {
    run(recording, expected);
  });
});

test.each(corruptions)('our recording fails $check after $name', async ({ check, apply }) => {
  const { run } = viewerChecks.find(({ name }) => name === check);
  const damaged = apply(await rich());
  expect(() => run(damaged, totals(4, 3))).toThrow(expect.objectContaining({ name: 'AssertionError' }));
});

describe('a run of 1,000 steps', () => {
  let recorder, recording;
  beforeAll(async () => {
    ({ recorder, recording } = await record(longAgent(1000)));
    recording = throughJson(recording);
  }, 120_000);

  // Its first events are past the cap, so their totals cannot be the run's.
  test.each(viewerChecks.filter(({ name }) => name !== LENS_TOTALS))(
    'passes $name',
    ({ run }) => run(recording),
    120_000,
  );

  test('has its tree cut into segments that carry the state', () => {
    const segments = recording.snapshot.executionTree.children.filter((node) => node.id === 'continued');
    expect(segments.length).toBeGreaterThan(1);
    for (const segment of segments) {
      expect(segment).not.toHaveProperty('runtimeStageId');
      expect(segment.stageWrites.userMessage).toBe('Hello');
      expect(segment.next.runtimeStageId).toMatch(/#\d+$/);
    }
  });

  test('survives structuredClone and packing', () => {
    const json = JSON.stringify(recording);
    expect(recording.snapshot.sharedState.history).toHaveLength(2001);
    expect(JSON.stringify(structuredClone(recorder.toRecording())) === json).toBe(true);
    expect(JSON.stringify(openRecording(recorder.pack())) === json).toBe(true);
  }, 120_000);
});
