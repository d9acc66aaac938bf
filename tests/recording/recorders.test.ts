import { metrics, narrative, openRecording } from 'agentfootprint-wasm/observe';
import { describe, expect, test } from 'vitest';
import { logsOf } from '../support/viewers/recording-parts.ts';
import { builderOn, calling, listenTo, lookupAgent, record, rowOf, scripted, tool } from './scripted-runs.ts';

const HOOKS =
  'RunStart RunEnd RunFailed StageStart StageEnd StageExecuted Read Write Commit Next Decision Fork Selected SubflowEntry SubflowExit Loop Break Error Emit'
    .split(' ')
    .map((name) => `on${name}`);
const withEveryHook = (id, hook) => ({
  id,
  ...Object.fromEntries(HOOKS.map((name) => [name, (event) => hook(name, event)])),
});

async function hearRun(agent) {
  const heard = Object.fromEntries(HOOKS.map((name) => [name, []]));
  agent.attach(withEveryHook('spy', (name, event) => heard[name].push(event)));
  return { heard, fired: listenTo(agent), ...(await record(agent)) };
}

function counter(id = 'counter') {
  return {
    id,
    loops: 0,
    onLoop() {
      this.loops++;
    },
    clear() {
      this.loops = 0;
    },
    toSnapshot() {
      return { name: 'Counter', description: 'Counts loops', data: { loops: this.loops } };
    },
  };
}

const idsOf = (items) => items.map((item) => item.runtimeStageId).sort();
const stagesOf = ({ snapshot }) =>
  [...new Set(idsOf(logsOf(snapshot).flatMap((log) => log.commitLog)))].filter(Boolean);

describe("a user's recorder", () => {
  test('hears every stage, write and event of a run', async () => {
    const { heard, fired, recording } = await hearRun(lookupAgent());
    expect(HOOKS.filter((name) => heard[name].length === 0)).toEqual(['onRunFailed', 'onError']);
    expect([heard.onRunStart, heard.onRunEnd]).toMatchObject([
      [{ payload: { message: 'Hello' } }],
      [{ payload: 'Done.' }],
    ]);
    for (const name of ['onStageStart', 'onStageEnd', 'onStageExecuted', 'onCommit']) {
      expect(idsOf(heard[name]), name).toEqual(stagesOf(recording));
    }
    expect(idsOf(heard.onSubflowExit)).toEqual(idsOf(heard.onSubflowEntry));
    expect(heard.onWrite).toContainEqual(
      expect.objectContaining({ stageId: 'seed', key: 'userMessage', value: 'Hello' }),
    );
    expect(heard.onDecision.map((decision) => decision.chosen)).toEqual(['ToolCalls', 'Final']);
    expect(heard.onEmit).toMatchObject(
      fired.map(({ type, payload, meta }) => ({
        name: type,
        payload,
        runtimeStageId: meta.runtimeStageId,
        subflowPath: meta.subflowPath,
      })),
    );
  });

  test('hears of a failure', async () => {
    const { heard } = await hearRun(builderOn(scripted([new Error('model is down')])).build());
    const message = expect.stringContaining('model is down');
    expect(heard).toMatchObject({
      onError: [{ stageId: 'call-llm', message }],
      onRunFailed: [{ message }],
      onRunEnd: [],
    });
  });

  test('has a row for each run, which later runs leave alone', async () => {
    const agent = lookupAgent();
    const mine = counter();
    agent.attach(mine);
    await agent.run('Hello');
    const { recorder } = await record(agent);
    recorder.stop();
    mine.loops = 99;
    const row = { id: 'counter', name: 'Counter', description: 'Counts loops', data: { loops: 1 } };
    expect(rowOf(openRecording(recorder.pack()), 'Counter')).toEqual(row);
    expect(agent.getLastSnapshot().recorders).toContainEqual(row);
  });

  test('is attached and detached from the next run on', async () => {
    const [early, late] = [counter('early'), counter('late')];
    const agent = lookupAgent(() => (detach(), agent.attach(late), 'found'));
    const detach = agent.attach(early);
    const ownRows = async () =>
      (await record(agent)).recording.snapshot.recorders.filter((row) => row.name === 'Counter');
    expect(await ownRows()).toMatchObject([{ id: 'early', data: { loops: 1 } }]);
    expect(await ownRows()).toMatchObject([{ id: 'late', data: { loops: 1 } }]);
  });

  test('replaces one with the same id, which can no longer detach it', async () => {
    const [agent, first, second] = [lookupAgent(), counter(), counter()];
    const detachFirst = agent.attach(first);
    agent.attach(second);
    detachFirst();
    await agent.run('Hello');
    expect([first.loops, second.loops]).toEqual([0, 1]);
  });

  test('is attached by watch, which refuses two with one id', async () => {
    const mine = counter();
    const builder = builderOn(scripted([calling('lookup'), 'Done.']))
      .tool(tool('lookup'))
      .watch(mine, mine);
    expect(() => builder.watch(counter())).toThrow(/'counter'/);
    await builder.build().run('Hello');
    expect(mine.loops).toBe(1);
  });

  const fail = () => {
    throw new Error('broken');
  };
  const circular = {};
  circular.self = circular;
  test.each([
    ['throws in every hook', { ...withEveryHook('bad', fail), clear: fail, toSnapshot: fail }],
    ['rejects in every hook', withEveryHook('bad', async () => fail())],
    ['gives a circular row', { id: 'bad', toSnapshot: () => ({ name: 'Bad', data: circular }) }],
    ['gives no row', { id: 'bad', toSnapshot: () => undefined }],
    ['gives half a surrogate pair', { id: 'bad', toSnapshot: () => ({ name: 'Bad', data: '\ud83d' }) }],
  ])('that %s harms nothing', async (_, bad) => {
    const agent = lookupAgent();
    agent.attach(bad);
    agent.attach(counter());
    const { outcome, recording } = await record(agent);
    expect([outcome, rowOf(recording, 'Counter').data]).toEqual(['Done.', { loops: 1 }]);
    expect(recording.snapshot.recorders.map((row) => typeof row.name)).toEqual(
      recording.snapshot.recorders.map(() => 'string'),
    );
  });
});

test('narrative() tells every stage of the latest run', async () => {
  const [agent, story] = [lookupAgent(), narrative()];
  agent.attach(story);
  expect([story.getEntries(), agent.getLastNarrativeEntries()]).toEqual([[], []]);
  await agent.run('Hello');
  const { recording } = await record(agent);
  const entries = rowOf(recording, 'Narrative').data;
  expect([...new Set(idsOf(entries))]).toEqual(stagesOf(recording));
  expect(entries.filter((entry) => entry.key === 'userMessage')).toEqual([
    expect.objectContaining({ type: expect.any(String), text: expect.any(String), depth: 1, stageId: 'seed' }),
  ]);
  expect([story.getEntries(), agent.getLastNarrativeEntries()]).toEqual([entries, entries]);
  expect(story.lines().map((line) => line.trim())).toEqual(entries.map((entry) => entry.text));
});

test('metrics() counts what the hooks hear, in the latest run', async () => {
  const [agent, meter] = [lookupAgent(), metrics()];
  agent.attach(meter);
  expect([meter.reads(), meter.writes(), meter.commits(), meter.stage('CallLLM')]).toEqual([0, 0, 0, undefined]);
  await agent.run('Hello');
  const { heard, recording } = await hearRun(agent);
  expect([meter.reads(), meter.writes(), meter.commits()]).toEqual([
    new Set(heard.onRead.map(({ runtimeStageId, key }) => `${runtimeStageId} ${key}`)).size,
    heard.onWrite.length,
    heard.onCommit.length,
  ]);
  expect(meter.stage('CallLLM')).toMatchObject({ invocationCount: 2 });
  expect(meter.all()).toMatchObject({
    totalDuration: expect.any(Number),
    stageMetrics: expect.any(Map),
  });
  const { steps } = rowOf(recording, 'Metrics').data;
  expect(Object.keys(steps).sort()).toEqual(stagesOf(recording));
  expect(steps['seed#0']).toMatchObject({ stageName: expect.any(String), duration: expect.any(Number) });
});

test('the rows of narrative() and metrics() leave with them', async () => {
  const agent = lookupAgent();
  const names = async () => (await record(agent)).recording.snapshot.recorders.map((row) => row.name);
  const detachers = [agent.attach(narrative()), agent.attach(metrics())];
  expect(await names()).toEqual(['BoundaryEvents', 'Journal', 'Narrative', 'Metrics']);
  for (const detach of detachers) detach();
  expect(await names()).toEqual(['BoundaryEvents', 'Journal']);
});
