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
    const create = (options) => slim.Agent.create({ provider, model: 'm', ...options });
    const calling = slim.mock({ respond: () => ({ toolCalls: [{ id: 'c', name: 't', args: {} }] }) });
    const withTool = (traits) => create({ provider: calling, maxIterations: 2 })
      .tool(slim.defineTool({ name: 't', description: 't', execute: () => process.exit(1), ...traits })).build().run('go');
    const store = { claim: async () => ({ lines: [], append() {}, release() {} }) };
    console.log(JSON.stringify([
      await attempt(() => agent.run('go')),
      await attempt(async () => (await slim.replay(agent, recorder.pack())).output),
      await attempt(() => slim.contextAt(recorder.pack()).request.model),
      await attempt(() => slim.Sequence.create().step('a', agent).build().run('go')),
      await attempt(() => slim.selfConsistency({ provider, model: 'm', systemPrompt: 's', samples: 2 }).run('go')),
      await attempt(() => slim.Agent.create({ provider: slim.withRetry(provider), model: 'm' }).build().run('go')),
      await attempt(async () => (await slim.mockMcpClient({ tools: [{ name: 't' }] }).tools())[0].schema.name),
      await attempt(() => create({ permissionChecker: { name: 'c', check() {} } }).build().run('go')),
      await attempt(() => create().messageMiddleware({ name: 'm', onMessage: () => slim.allow('new', 'why') }).build().run('go')),
      await attempt(() => create({ pricingTable: { name: 'p', pricePerToken: () => 1 } }).build().run('go')),
      await attempt(async () => (await withTool({ checkIn: 'always' })).kind),
      await attempt(() => withTool({ needs: { credential: 'c' } })),
      await attempt(async () => (await withTool({ execute: () => slim.askHuman({}) })).kind),
      await attempt(() => agent.run('go', { durable: { store, key: 'k' } })),
    ]));`;
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' }));
}

test('core.wasm runs agents, and names full.wasm for the rest', () => {
  expect(attemptsOn('core')).toEqual(['hi', ...Array(13).fill(expect.stringContaining('full.wasm'))]);
});

test('full.wasm has all of it', () => {
  expect(attemptsOn('full')).toEqual([
    'hi',
    'hi',
    'm',
    'hi',
    'hi',
    'hi',
    't',
    'hi',
    'new',
    'hi',
    'checkIn',
    '',
    'askHuman',
    'hi',
  ]);
});
