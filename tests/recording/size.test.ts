import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { openRecording, recordRun } from 'agentfootprint-wasm/observe';
import { expect, test } from 'vitest';
import { longAgent, lookupAgent, payloadsOf, record } from './scripted-runs.ts';

const MB = 1e6;

test('100 steps of 1 KB pack into 0.4 MB, and take at most 20 MB as JSON', async () => {
  const { recorder, recording } = await record(longAgent(100, 1024));
  expect(recorder.droppedEvents).toBe(0);
  expect(recorder.pack().length).toBeLessThanOrEqual(0.4 * MB);
  expect(Buffer.byteLength(JSON.stringify(recording))).toBeLessThanOrEqual(20 * MB);
});

test.each([{}, { redact: ['absent', /absent/] }])(
  'the packed size is linear in the steps, with %j',
  async (options) => {
    const sizeOf = async (steps) =>
      (await record(longAgent(steps, 1024), { maxEvents: 1e6, ...options })).recorder.pack().length;
    expect((await sizeOf(400)) / (await sizeOf(100))).toBeLessThan(4.2);
  },
);

test('a 10 MB tool result is packed once, reopens, and passes through JSON', async () => {
  const result = 'data "é"\n'.repeat(MB);
  const { recorder, recording } = await record(lookupAgent(() => result));
  const packed = recorder.pack();
  expect(packed.length).toBeLessThan(10.1 * MB);
  for (const saved of [packed, JSON.stringify(recording)]) {
    const opened = openRecording(saved);
    expect(opened.snapshot.sharedState.history[2].content === result).toBe(true);
    expect(payloadsOf(opened, 'stream.tool_end')[0].result === result).toBe(true);
  }
}, 120_000);

test('the recording of a busy runner does not grow with its runs', async () => {
  const agent = lookupAgent();
  const recorder = recordRun(agent, { maxEvents: 100 });
  async function sizeAfter(runs) {
    for (let run = 0; run < runs; run++) await agent.run('Hello');
    return recorder.pack().length;
  }
  const early = await sizeAfter(20);
  expect(await sizeAfter(1000)).toBeLessThan(early * 1.1);
  expect(recorder.eventCount).toBeLessThanOrEqual(1000);
});

test('nor does its memory, even where runs overlap', () => {
  // In a process of its own, since wasm memory that other tests freed would hide any growth.
  const program = `
    import { Agent } from 'agentfootprint-wasm';
    import { recordRun } from 'agentfootprint-wasm/observe';
    let runs = 0;
    const provider = { name: 'p', complete: async () => ({ content: String(runs++).padEnd(50_000, 'x') }) };
    const agent = Agent.create({ provider, model: 'm' }).build();
    const recorder = recordRun(agent, { maxEvents: 100, trustBoundaries: true });
    async function memoryAfter(rounds) {
      for (let round = 0; round < rounds; round++) await Promise.all([agent.run('one'), agent.run('two')]);
      for (let pass = 0; pass < 3; pass++) await new Promise((resolve) => (gc(), setTimeout(resolve)));
      const { external, heapUsed } = process.memoryUsage();
      return external + heapUsed;
    }
    const before = await memoryAfter(100);
    console.log(JSON.stringify({ growth: (await memoryAfter(1000)) - before, runs, kept: recorder.eventCount }));`;
  const cwd = fileURLToPath(new URL('../../', import.meta.url));
  const output = execFileSync(process.execPath, ['--expose-gc', '--input-type=module', '--eval', program], { cwd });
  const { growth, runs, kept } = JSON.parse(output);
  expect([runs, kept >= 100]).toEqual([2200, true]);
  // The answers alone come to 100 MB.
  expect(growth).toBeLessThan(5 * MB);
});
