import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

/** A process loads one build, so each gets its own. */
function attemptsOn(build) {
  const script = `
    import { readFileSync } from 'node:fs';
    import * as slim from 'agentfootprint-wasm/slim';
    await slim.init(readFileSync(new URL(import.meta.resolve('agentfootprint-wasm/${build}.wasm'))));
    const provider = { name: 'p', complete: async () => ({ content: 'hi', toolCalls: [], usage: { input: 1, output: 1 }, stopReason: 'stop' }) };
    const agent = slim.Agent.create({ provider, model: 'm' }).build();
    const recorder = slim.recordRun(agent);
    const attempt = (work) => Promise.resolve().then(work).catch((error) => error.message);
    console.log(JSON.stringify([
      await attempt(() => agent.run('go')),
      await attempt(async () => (await slim.replay(agent, recorder.pack())).output),
      await attempt(() => slim.contextAt(recorder.pack()).request.model),
      await attempt(() => slim.Sequence.create().step('a', agent).build().run('go')),
      await attempt(() => slim.selfConsistency({ provider, model: 'm', systemPrompt: 's', samples: 2 }).run('go')),
      await attempt(() => slim.Agent.create({ provider: slim.withRetry(provider), model: 'm' }).build().run('go')),
      await attempt(async () => (await slim.mockMcpClient({ tools: [{ name: 't' }] }).tools())[0].schema.name),
    ]));`;
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' }));
}

test('core.wasm runs agents, and names full.wasm for the rest', () => {
  expect(attemptsOn('core')).toEqual(['hi', ...Array(6).fill(expect.stringContaining('full.wasm'))]);
});

test('full.wasm has explanations and compositions', () => {
  expect(attemptsOn('full')).toEqual(['hi', 'hi', 'm', 'hi', 'hi', 'hi', 't']);
});
