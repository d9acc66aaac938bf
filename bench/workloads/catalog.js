import { OURS, SUBJECTS } from '../subjects/names.js';
import { OTHER_CODECS } from './codec-streams.js';

const UNRECORDED = SUBJECTS.filter((name) => name !== 'ours-recorded');
const SHORT_TURN = { steps: 2, resultChars: 100 };

// `measure` names the file in this folder that yields the figures, under the keys of `metrics`. `limitSeconds` is the
// wall time that one process may take. The kinds of target are explained in harness/targets.js.
const workload = (fields) => ({ measure: fields.name, subjects: SUBJECTS, limitSeconds: 30, ...fields });

const graph = (shape, size) =>
  workload({
    name: shape,
    measure: 'graph',
    subjects: [...OURS, 'langgraph'],
    limitSeconds: 15,
    settings: { shape, size },
    metrics: [
      {
        key: 'perRun',
        label: 'CPU per run',
        unit: 'ms',
        targets: { ours: { timesPeer: 10 }, 'ours-recorded': { timesPeer: 10 } },
      },
      // Linear is 1 and quadratic is 5. The margin is for a working set that outgrows the processor's caches.
      {
        key: 'growth',
        label: 'per node, full size / a fifth',
        unit: 'x',
        targets: { ours: { atMost: 1.5 }, 'ours-recorded': { atMost: 1.5 } },
      },
    ],
  });

export const WORKLOADS = [
  workload({
    name: 'short-turn',
    settings: { ...SHORT_TURN, attachedRecorder: true },
    metrics: [
      {
        key: 'perTurn',
        label: 'CPU per turn',
        unit: 'µs',
        targets: { ours: { timesPeer: 3 }, 'ours-recorded': { timesPeer: 2 } },
      },
    ],
  }),
  workload({
    name: 'long-run',
    settings: { steps: 1000, resultChars: 1024, packRecording: true },
    metrics: [
      {
        key: 'first',
        label: 'CPU, first run',
        unit: 'ms',
        targets: { ours: { timesPeer: 4 }, 'ours-recorded': { timesPeer: 2.5 } },
      },
      { key: 'warm', label: 'CPU, runs 6 to 10', unit: 'ms', targets: { ours: { timesPeer: 8 } } },
    ],
  }),
  workload({
    name: 'token-stream',
    overHttp: true,
    settings: { steps: 0, answerTokens: 20_000 },
    metrics: [{ key: 'perToken', label: 'CPU per token', unit: 'µs', targets: { ours: { timesPeer: 6 } } }],
  }),
  workload({
    name: 'codec-streams',
    overHttp: true,
    subjects: ['ours'],
    settings: { steps: 0, answerTokens: 20_000 },
    metrics: [
      ...['openai', ...OTHER_CODECS].map((key) => ({ key, label: `CPU per token, ${key}`, unit: 'µs' })),
      ...OTHER_CODECS.map((kind) => ({
        key: `${kind}/openai`,
        label: `${kind} / openai`,
        unit: 'x',
        targets: { ours: { atMost: 1.5 } },
      })),
    ],
  }),
  workload({
    name: 'http-steps',
    overHttp: true,
    subjects: UNRECORDED,
    settings: { steps: 50, resultChars: 1024 },
    metrics: [
      { key: 'perRun', label: 'CPU per run', unit: 'ms', targets: { ours: { timesPeer: 2, timesFloor: 1.25 } } },
    ],
  }),
  workload({
    name: 'overlap',
    settings: { ...SHORT_TURN, overlappingRuns: 1000, modelDelayMs: 5 },
    metrics: [
      { key: 'wall', label: 'wall time', unit: 'ms', targets: { ours: { timesPeer: 3 } } },
      {
        key: 'peakMemory',
        label: 'peak memory',
        unit: 'MB',
        aboveEmptyProcess: true,
        targets: { ours: { timesPeer: 2 } },
      },
    ],
  }),
  workload({
    name: 'cold-start',
    subjects: UNRECORDED,
    settings: SHORT_TURN,
    metrics: [
      {
        key: 'sinceStart',
        label: 'wall time',
        unit: 'ms',
        aboveEmptyProcess: true,
        targets: { ours: { timesPeer: 3 } },
      },
    ],
  }),
  workload({
    name: 'recording-size',
    deterministic: true,
    subjects: ['ours-recorded', 'floor'],
    settings: { resultChars: 1024 },
    metrics: [
      { key: 'json100', label: 'JSON, 100 steps', unit: 'MB', targets: { 'ours-recorded': { atMost: 20e6 } } },
      { key: 'packed50', label: 'packed, 50 steps', unit: 'MB' },
      { key: 'packed100', label: 'packed, 100 steps', unit: 'MB', targets: { 'ours-recorded': { atMost: 0.4e6 } } },
      { key: 'packed200', label: 'packed, 200 steps', unit: 'MB' },
      { key: 'packed400', label: 'packed, 400 steps', unit: 'MB' },
      // Linear is 1 and quadratic is 4. The margin is for counters that gain a digit.
      { key: 'growth', label: 'late step / early step', unit: 'x', targets: { 'ours-recorded': { atMost: 1.1 } } },
    ],
  }),
  graph('sequence', 100),
  graph('parallel', 1000),
  graph('loop', 500),
];
