// Recorders, streams, monitors and explanations.

import * as af from 'agentfootprint-wasm';
import { instrument } from 'agentfootprint-wasm/otel';
import { collect } from '../support/agents.js';
import { whole } from './mutations.js';
import { agent, builder, id, listener, provider, runner, signal, text, tool, watched } from './scenes.js';
import type { Row } from './trial.js';

const recorded = builder()
  .fact(af.defineFact({ id, data: text }))
  .tool(tool)
  .build();
const recorder = af.recordRun(recorded);
await recorded.run('go');
recorder.stop();
const [packed, { snapshot, events, structure }] = [recorder.pack(), recorder.toRecording()];
const journal = snapshot.recorders.find((row) => row.id === 'journal');
const recording = {
  events: events.slice(0, 1),
  structure: whole(structure),
  snapshot: { commitLog: [], recorders: [journal] },
};
const redact = [text, /go/];
const strategy = { name: id, validate: listener, flush: listener, stop: listener };
const span = new Proxy({}, { get: (_, key) => (key === 'spanContext' ? () => ({}) : listener) });

const priced = () =>
  builder({ pricingTable: { name: id, pricePerToken: () => 1 } })
    .tool(tool)
    .build();

function trust() {
  const own = af.recordRun(runner, { trustBoundaries: true });
  own.stop();
  return own.trustBoundaries;
}

async function enabled(method, options, read = listener) {
  const built = priced();
  const handle = built.enable[method](options);
  await built.run('go');
  await built.shutdown();
  read(handle);
}

function attached(make): Row {
  return [
    { options: {} },
    (options) => ((own) => watched(builder().watch(own).build()).then(() => own.toSnapshot()))(make(options)),
  ];
}

const streamed = (make): Row => [
  { runner, options: { filter: () => true, eventName: () => id } },
  // The runner is the argument, so its runs must not overlap.
  async (...given) => ((stream) => runner.run('go').then(() => collect(stream)))(make(...given)),
];

export const recordingRows: Record<string, Row> = {
  recordRun: [
    { runner, options: { redact, trustBoundaries: { id } } },
    (...given) =>
      ((own) =>
        runner
          .run('go')
          .then(() => own.toRecording())
          .finally(() => own.discard()))(af.recordRun(...given)),
  ],
  narrative: attached(af.narrative),
  metrics: attached(af.metrics),
  boundaryRecorder: attached(af.boundaryRecorder),
  'MetricsRecorder.stage': [{ name: id }, (given) => af.metrics().stage(given)],
  ...Object.fromEntries(
    ['aggregateForBoundary', 'getBoundary', 'getEventsByType', 'subscribe'].map((name) => [
      `BoundaryRecorder.${name}`,
      [{ id }, (given) => recorder.boundary[name](given)],
    ]),
  ),
  'TrustBoundaries.subscribe': [{ source: { on: () => listener } }, (given) => trust().subscribe(given)()],
  'TrustBoundaries.subscribe: an event': [
    {
      event: {
        type: 'agentfootprint.permission.check',
        payload: { target: id, result: 'allow' },
        meta: events[0].meta,
      },
    },
    (event) => {
      const [source, own] = [new af.EventDispatcher(), trust()];
      own.subscribe(source);
      source.dispatch(event);
      own.toSnapshot();
    },
  ],
  summarizeEmbeddings: [{ value: { embedding: [1, 2] } }, af.summarizeEmbeddings],
  openRecording: [{ recording: { format: 'agentfootprint.recording.v1', recording } }, af.openRecording, 7],
  listCalls: [{ recording: packed }, af.listCalls],
  contextAt: [{ recording, call: 1 }, af.contextAt, 7],
  diffRuns: [{ first: packed, second: packed }, af.diffRuns],
  replay: [{ runner: recorded, recording, options: { redact, signal } }, af.replay, 7],
  fork: [{ runner: recorded, recording: packed, options: { call: 1, without: [] } }, af.fork],
  'fork: replace': [
    { replace: text, piece: `fact:${id}` },
    (given, piece) =>
      af.fork(recorded, packed, { call: 1, replace: typeof piece === 'string' ? { [piece]: given } : piece }),
  ],
  backtrack: [
    { recording: packed, options: { provider, wrong: () => true, maxCalls: 3, onProgress: listener, signal } },
    af.backtrack,
  ],

  toSSE: streamed(af.toSSE),
  'new SSEFormatter': streamed((...given) => new af.SSEFormatter(...given).stream()),
  'SSEStream.toResponse': [
    { init: { status: 200, headers: { own: id } } },
    (given) => af.toSSE(agent()).toResponse(given),
  ],
  encodeSSE: [{ name: id, data: { text } }, af.encodeSSE],
  instrument: [
    { runner, options: { tracer: { startSpan: () => span }, captureContent: true } },
    (...given) => ((stop) => runner.run('go').finally(stop))(instrument(...given)),
  ],
  'Enable.observability': [
    {
      options: {
        strategy: { ...strategy, exportEvent: listener, relevantEventTypes: [events[0].type] },
        onError: listener,
      },
    },
    (given) => enabled('observability', given),
  ],
  'Enable.cost': [{ options: { strategy: { recordCost: listener } } }, (given) => enabled('cost', given)],
  'Enable.liveStatus': [
    { options: { strategy: { renderStatus: listener }, templates: { idle: text } } },
    (given) => enabled('liveStatus', given),
  ],
  'Enable.flowchart': [
    { options: { onUpdate: listener } },
    (given) => enabled('flowchart', given, (handle) => handle.getSnapshot()),
  ],
  'Enable.localObservability': [
    { options: { onRecorded: listener, redact: () => ({}) } },
    (given) => enabled('localObservability', given, (handle) => handle.getTrace()),
  ],
  consoleObservability: [
    { options: { logger: { log: listener }, format: () => text } },
    // Without a logger it would print.
    (given) => ((own) => given?.logger && enabled('observability', { strategy: own }))(af.consoleObservability(given)),
  ],
  inMemorySinkCost: [
    { options: { onRecord: listener }, position: 0 },
    (given, position) =>
      ((sink) => enabled('cost', { strategy: sink }, () => sink.getTicksSince(position)))(af.inMemorySinkCost(given)),
  ],
  chatBubbleLiveStatus: [
    { options: { onLine: listener } },
    (given) => enabled('liveStatus', { strategy: af.chatBubbleLiveStatus(given) }),
  ],
};
