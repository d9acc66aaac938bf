import { Agent, defineTool } from 'agentfootprint-wasm';
import { recordRun } from 'agentfootprint-wasm/observe';
import { expect, test } from 'vitest';
import { call, nextTurn, scripted } from '../support/agents.js';

async function isCollected(reference) {
  for (let attempt = 0; attempt < 20; attempt++) {
    await nextTurn();
    globalThis.gc();
    if (reference.deref() === undefined) return true;
  }
  return false;
}

// Spies are avoided here, since the test runner keeps them alive.
function selfMentioning(execute = () => 'ok') {
  const a = defineTool({ name: 'a', description: '', execute: (...args) => agent.id && execute(...args) });
  const agent = Agent.create({ provider: scripted([[call('a')]]), model: 'm' })
    .tool(a)
    .build();
  agent.on('*', () => agent.id);
  return agent;
}

const lasting = new AbortController();

test.each([
  ['never ran', () => {}],
  ['ran', (agent) => agent.run('go')],
  ['ran through a handle', (agent) => agent.start('go').result],
  ['ran under a signal that lives on', (agent) => agent.run('go', { signal: lasting.signal, timeoutMs: 1e6 })],
  ['was recorded', (agent) => recordRun(agent) && agent.run('go')],
  ['was aborted', (agent) => agent.run('go', { signal: AbortSignal.abort(agent) }).catch(() => {})],
])('an agent whose listener and tool mention it is collected after it %s', async (_, use) => {
  const reference = await (async (agent) => (await use(agent), new WeakRef(agent)))(selfMentioning());
  expect(await isCollected(reference)).toBe(true);
});

test("a tool's result is collected while its agent lives", async () => {
  let reference;
  const agent = selfMentioning(() => (reference = new WeakRef({ rows: [1] })).deref());
  await agent.run('go');
  expect(await isCollected(reference)).toBe(true);
  expect(await agent.run('again')).toBe('done');
});

test('a run in flight survives the collection of everything else', async () => {
  const result = selfMentioning(() => isCollected(new WeakRef({})).then(nextTurn)).run('go');
  expect(await result).toBe('done');
});
