import { defineFact } from 'agentfootprint-wasm';
import { replay } from 'agentfootprint-wasm/explain';
import { describe, expect, test, vi } from 'vitest';
import { call, tool } from '../support/agents.js';
import { hasResult, IN_RESULT, recorded, shop } from './shop.ts';

const BEFORE = { ...IN_RESULT, facts: { a: 'A.', b: 'B.' } };
const inputSchema = { type: 'object', properties: { topic: { type: 'string' } } };

test.each([
  ['a removed fact', { facts: { a: 'A.' } }, { call: 1, change: 'removed', piece: { id: 'fact:b' }, recorded: 'B.' }],
  ['reordered facts', { facts: { b: 'B.', a: 'A.' } }, { call: 1, change: 'moved' }],
  ['a new tool', { extend: (b) => b.tool(tool('t')) }, { call: 1, change: 'added', piece: { id: 'tool:t' } }],
  [
    'a tool schema',
    { toolOptions: { inputSchema } },
    { call: 1, piece: { id: 'tool:policy' }, recorded: expect.any(String), current: expect.stringContaining('topic') },
  ],
  [
    'a rule for a later call',
    { extend: (b) => b.fact(defineFact({ id: 'c', data: 'C.', activeWhen: ({ iteration }) => iteration > 1 })) },
    { call: 2, change: 'added', piece: { id: 'fact:c' }, current: 'C.' },
  ],
  [
    'the model',
    { options: { model: 'other' } },
    { call: 1, kind: 'settings', current: expect.stringMatching('other') },
  ],
  ['a limit on results', { options: { maxToolResultChars: 10 } }, { call: 2, piece: { id: 'message:2' } }],
  ['the route', { options: { maxIterations: 1, wrapUpAtMaxIterations: false } }, { kind: 'route' }],
])('%s is named', async (_, change, divergence) => {
  const { recording } = await recorded(BEFORE);
  const { agent, requests, execute } = shop({ ...BEFORE, ...change });
  expect(await replay(agent, recording)).toMatchObject({ ok: false, divergence });
  expect([requests, execute.mock.calls]).toEqual([[], []]);
});

test('no listener hears of a replay, and the agent runs live afterwards', async () => {
  const { agent, recording, requests } = await recorded(IN_RESULT);
  const listener = vi.fn();
  agent.on('*', listener);
  expect(await replay(agent, recording)).toEqual({ ok: true, output: '90 days' });
  expect(listener).not.toHaveBeenCalled();
  expect([await agent.run('Again'), requests.length]).toEqual(['90 days', 2]);
});

test('an aborted replay rejects', async () => {
  const { agent, recording } = await recorded(IN_RESULT);
  await expect(replay(agent, recording, { signal: AbortSignal.abort() })).rejects.toThrow(/abort/i);
});

describe.each([['sk-1234'], [/sk-\d+/]])('a recording redacted by %s', (pattern) => {
  const redact = [pattern];
  const secretive = {
    redact,
    system: 'The key is sk-1234.',
    message: 'Is sk-1234 mine?',
    result: { key: 'sk-1234' },
    reply: (request) => (hasResult(request) ? 'Yes, sk-1234.' : [call('policy', { key: 'sk-1234' })]),
  };

  test('replays with the same patterns', async () => {
    const { agent, packed } = await recorded(secretive);
    expect(await replay(agent, packed, { redact })).toEqual({ ok: true, output: 'Yes, [REDACTED].' });
  });

  test('still shows a change, and does not leak in doing so', async () => {
    const { packed } = await recorded(secretive);
    const result = await replay(shop({ ...secretive, system: 'A key is sk-1234.' }).agent, packed, { redact });
    expect(result.divergence).toMatchObject({ recorded: 'The key is [REDACTED].', current: 'A key is [REDACTED].' });
    expect(JSON.stringify(result)).not.toContain('sk-1234');
  });

  test('replays when the secret breaks a schema once it is masked', async () => {
    const toolOptions = { inputSchema: { type: 'object', properties: { key: { type: 'string', maxLength: 7 } } } };
    const { agent, packed } = await recorded({ ...secretive, toolOptions });
    expect(await replay(agent, packed, { redact })).toMatchObject({ ok: true });
  });
});
