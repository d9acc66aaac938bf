import { openRecording, recordRun } from 'agentfootprint-wasm/observe';
import { describe, expect, test } from 'vitest';
import {
  boundariesOf,
  builderOn,
  calling,
  gate,
  listenTo,
  lookupAgent,
  payloadsOf,
  record,
  rowOf,
  scripted,
  throughJson,
  tool,
} from './scripted-runs.ts';

const AMBIGUOUS = expect.objectContaining({ code: 'ERR_AMBIGUOUS_RUN', message: expect.stringContaining('start') });

/** Its tool call, its tool result and its answer all repeat the run's message. */
const echoAgent = () =>
  builderOn(
    scripted([
      ({ messages }) => calling('echo', { text: messages[0].content }),
      ({ messages }) => `Heard ${messages.at(-1).content}`,
    ]),
  )
    .tool(tool('echo', ({ text }) => new Promise((resolve) => setTimeout(resolve, 1, text))))
    .build();

describe('a recording of a runner', () => {
  test('has only the chart before any run', () => {
    const agent = lookupAgent();
    const recorder = recordRun(agent);
    const empty = { snapshot: undefined, events: [], structure: agent.getSpec().buildTimeStructure };
    expect(recorder.toRecording()).toStrictEqual(empty);
    expect(openRecording(recorder.pack())).toStrictEqual(empty);
    expect([recorder.eventCount, recorder.droppedEvents, recorder.firstRetainedEventIndex]).toEqual([0, 0, 0]);
    expect('trustBoundaries' in recorder).toBe(false);
  });

  test('holds what listeners were told, less the history of each iteration', async () => {
    const agent = lookupAgent();
    const fired = listenTo(agent);
    const { recording } = await record(agent);
    expect(Object.keys(recording).sort()).toEqual(['events', 'snapshot', 'structure']);
    expect(recording.events).toStrictEqual(fired);
    expect(recording.snapshot.recorders.map((row) => row.name)).toEqual(['BoundaryEvents', 'Journal']);
  });

  test('is not changed by changing an export', async () => {
    const { recorder, recording } = await record(lookupAgent());
    const saved = throughJson(recording);
    recording.events.length = 0;
    recording.snapshot.commitLog.pop();
    expect(recorder.toRecording()).toEqual(saved);
  });

  test('is not changed by a tool that later changes its result', async () => {
    const result = { stock: 1 };
    const { recorder } = await record(lookupAgent(() => result));
    result.stock = 2;
    expect(payloadsOf(recorder.toRecording(), 'stream.tool_end')[0].result).toEqual({ stock: 1 });
  });

  test('holds what the model was told of a result that JSON cannot', async () => {
    const circular = {};
    circular.self = circular;
    for (const result of [undefined, circular, 1n]) {
      const { recording } = await record(lookupAgent(() => result));
      expect(payloadsOf(recording, 'stream.tool_end')[0].result).toBe(
        recording.snapshot.sharedState.history[2].content,
      );
    }
  });

  test('has the events of every run, and the snapshot and journal of the last', async () => {
    const agent = echoAgent();
    const { recorder } = await record(agent, {}, 'first-message');
    await agent.run('second-message');
    const recording = recorder.toRecording();
    expect(payloadsOf(recording, 'agent.turn_start').map((start) => start.userPrompt)).toEqual([
      'first-message',
      'second-message',
    ]);
    expect(recording.snapshot.sharedState.userMessage).toBe('second-message');
    expect(JSON.stringify(recording.snapshot)).not.toContain('first-message');
  });

  test('holds nothing of a run that came before it', async () => {
    const agent = echoAgent();
    await agent.run('earlier');
    expect(recordRun(agent).toRecording()).toMatchObject({ snapshot: undefined, events: [] });
  });

  test('holds an emitted event as listeners got it', () => {
    const agent = lookupAgent();
    const [recorder, fired] = [recordRun(agent), listenTo(agent)];
    agent.emit('app.note', { text: 'hi' });
    expect(recorder.toRecording().events).toEqual([
      { ...fired[0], meta: { ...fired[0].meta, wallClockMs: expect.any(Number) } },
    ]);
  });

  test('outlives removeAllListeners', async () => {
    const agent = lookupAgent();
    const recorder = recordRun(agent);
    agent.removeAllListeners();
    await agent.run('Hello');
    expect(payloadsOf(recorder.toRecording(), 'agent.turn_end')).toHaveLength(1);
  });

  test('can be exported from a listener at every event, and is each time a start of the whole', async () => {
    const agent = lookupAgent();
    const [recorder, exports] = [recordRun(agent), []];
    agent.on('*', () => exports.push(openRecording(recorder.pack())));
    await agent.run('Hello');
    const { events, snapshot } = recorder.toRecording();
    expect(exports).toHaveLength(events.length);
    for (const part of exports) {
      expect(part.events).toEqual(events.slice(0, part.events.length));
      expect(part.snapshot.commitLog).toEqual(snapshot.commitLog.slice(0, part.snapshot.commitLog.length));
    }
  });

  test('marks the stage that failed', async () => {
    const { recording } = await record(builderOn(scripted([new Error('model is down')])).build());
    let last = recording.snapshot.executionTree;
    while (last.next) last = last.next;
    expect(last).toMatchObject({
      id: 'call-llm',
      errors: { stageExecutionError: expect.stringContaining('model is down') },
    });
    expect(recording.events.at(-1).type).toBe('agentfootprint.error.fatal');
  });

  test('refuses to choose between overlapping runs, until one runs alone', async () => {
    const agent = echoAgent();
    const recorder = recordRun(agent);
    await Promise.all([agent.run('one'), agent.run('two')]);
    expect(() => recorder.toRecording()).toThrow(AMBIGUOUS);
    expect(() => recorder.pack()).toThrow(AMBIGUOUS);
    expect(() => recorder.boundary.getEvents()).toThrow(AMBIGUOUS);
    await agent.run('three');
    expect(recorder.toRecording().snapshot.sharedState.userMessage).toBe('three');
  });

  test('does not take a run begun right after an abort to overlap it', async () => {
    const { reached, execute } = gate();
    const agent = lookupAgent((_, { runId }) => (runId === first.id ? execute() : 'found'));
    const recorder = recordRun(agent);
    const first = agent.start('first');
    await reached;
    first.abort();
    await expect(first.result).rejects.toThrow();
    await agent.run('second');
    expect(recorder.toRecording().snapshot.sharedState.userMessage).toBe('second');
  });
});

describe('stop()', () => {
  test('pins the recording against later runs, and can be called again', async () => {
    const agent = echoAgent();
    const { recorder, recording } = await record(agent);
    recorder.stop();
    await Promise.all([agent.run('later'), agent.run('later still')]);
    agent.emit('app.note', {});
    recorder.stop();
    expect(recorder.toRecording()).toEqual(recording);
    expect(openRecording(recorder.pack())).toEqual(recording);
    expect(recorder.boundary.getEvents()).toEqual(boundariesOf(recording.snapshot));
  });

  test('before any run leaves the recording empty', async () => {
    const agent = lookupAgent();
    const recorder = recordRun(agent);
    recorder.stop();
    await agent.run('Hello');
    expect(recorder.toRecording()).toMatchObject({ snapshot: undefined, events: [] });
  });

  test('at any event pins what there was, and lets the run and other recorders go on', async () => {
    const { recording: whole } = await record(lookupAgent());
    for (const stopAt of whole.events.keys()) {
      const agent = lookupAgent();
      const [recorder, other] = [recordRun(agent), recordRun(agent)];
      let [seen, pinned] = [0, undefined];
      agent.on('*', () => seen++ === stopAt && (recorder.stop(), (pinned = recorder.toRecording())));
      expect(await agent.run('Hello')).toBe('Done.');
      expect(recorder.toRecording(), `stopped at event ${stopAt}`).toEqual(pinned);
      expect(other.eventCount).toBe(whole.events.length);
    }
  });

  test('in a tool keeps out its result and the answer', async () => {
    const { reached, release, execute } = gate();
    const run = lookupAgent(execute).start('Hello');
    const recorder = recordRun(run);
    await reached;
    recorder.stop();
    release('late-result');
    await run.result;
    expect(JSON.stringify(recorder.toRecording())).not.toMatch(/late-result|Done\./);
    expect(rowOf(recorder.toRecording(), 'Journal').data.entries.at(-1)).not.toHaveProperty('outcome');
  });
});

describe('a recording of a handle', () => {
  test('holds its own run whole, and nothing of the others', async () => {
    const agent = echoAgent();
    const runs = ['alpha-user', 'bravo-user', 'carol-user'].map((message) => {
      const handle = agent.start(message);
      return { message, handle, recorder: recordRun(handle), fired: listenTo(handle) };
    });
    agent.emit('app.note', { text: 'other-user' });
    await Promise.all(runs.map(({ handle }) => handle.result));
    await agent.run('later-user');
    for (const { message, handle, recorder, fired } of runs) {
      const recording = recorder.toRecording();
      expect(recording.events).toEqual(fired);
      expect(new Set(recording.events.map(({ meta }) => meta.runId))).toEqual(new Set([handle.id]));
      for (const saved of [JSON.stringify(recording), Buffer.from(recorder.pack()).toString()]) {
        expect(new Set(saved.match(/[a-z]{5}-user/g))).toEqual(new Set([message]));
      }
    }
  });

  test('holds nothing that a shared recorder took from an overlapping run', async () => {
    const [agent, inputs] = [echoAgent(), []];
    agent.attach({
      id: 'inputs',
      onRunStart: ({ payload }) => inputs.push(payload),
      toSnapshot: () => ({ name: 'Inputs', data: inputs }),
    });
    const [mine, other] = [agent.start('mine'), agent.start('other-user')];
    const recorder = recordRun(mine);
    await Promise.all([mine.result, other.result]);
    expect(inputs).toHaveLength(2);
    expect(JSON.stringify(recorder.toRecording())).not.toContain('other-user');
  });

  test('is refused once the run has begun', async () => {
    const run = lookupAgent().start('Hello');
    await run.result;
    expect(() => recordRun(run)).toThrow(/straight after start/);
  });
});

test.each([
  [{ maxEvents: '5' }, 'maxEvents'],
  [{ boundaryDetail: 'thin' }, 'boundaryDetail'],
  [{ recordEmbeddings: 1 }, 'recordEmbeddings'],
  [{ redact: 'secret' }, 'redact'],
  [{ redact: [undefined] }, 'redact'],
  [{ redacts: ['secret'] }, 'redacts'],
])('recordRun refuses %j by name', (options, name) => {
  expect(() => recordRun(lookupAgent(), options)).toThrow(name);
});

test.each([undefined, {}, builderOn(scripted([]))])('recordRun refuses what is not a runner (%#)', (source) => {
  expect(() => recordRun(source)).toThrow(/built runner/);
});
