import { diffRuns } from 'agentfootprint-wasm/explain';
import { expect, test } from 'vitest';
import { call } from '../support/agents.js';
import { gullible, hasResult, IN_RESULT, lookingUp, recorded } from './shop.ts';

const calling = (args, id) => ({ reply: lookingUp(gullible, { toolCalls: [call('policy', args, id)] }) });
const diffOf = async (...settings) =>
  diffRuns(...(await Promise.all(settings.map(async (more) => (await recorded({ ...IN_RESULT, ...more })).packed))));

test('clocks, ids and the order of arguments do not count', async () => {
  expect(await diffOf(calling({ a: 1, b: 2 }, 'x'), calling({ b: 2, a: 1 }, 'y'))).toEqual({ same: true, changes: [] });
});

const failing = (request) => (hasResult(request) ? JSON.parse('{') : lookingUp()(request));
test.each([
  ['message', { message: 'Other?' }, [{ kind: 'input', after: 'Other?' }]],
  [
    'prompt',
    { system: 'New.' },
    [{ kind: 'context', call: 1, piece: { id: 'base' }, before: 'Be brief.', after: 'New.' }],
  ],
  ['fact', { facts: { a: 'A.' } }, [{ kind: 'context', change: 'added', piece: { id: 'fact:a' } }]],
  ['temperature', { options: { temperature: 1 } }, [{ kind: 'settings', call: 1, after: '1' }]],
  ['decision', calling({ topic: 'x' }, 'c1'), [{ kind: 'decision', call: 1, after: 'policy({"topic":"x"})' }]],
  [
    'result',
    { result: 'Nothing.' },
    [
      { kind: 'context', call: 2, piece: { id: 'message:2' } },
      { kind: 'reply', call: 2 },
      { kind: 'output', before: '90 days', after: '30 days' },
    ],
  ],
  [
    'number of calls',
    { reply: () => '90 days' },
    [{ kind: 'decision', after: 'answer' }, { kind: 'reply' }, { kind: 'call', change: 'removed', call: 2 }],
  ],
  [
    'ending',
    { reply: failing },
    [{ kind: 'decision' }, { kind: 'reply' }, { kind: 'output', after: expect.stringMatching('failed') }],
  ],
])('another %s is reported once', async (_, change, changes) => {
  expect(await diffOf({}, change)).toMatchObject({ same: false, changes });
});
