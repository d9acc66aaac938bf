import { readFileSync } from 'node:fs';
import { defineSkill, LLMCall } from 'agentfootprint-wasm';
import { backtrack, contextAt, diffRuns, replay } from 'agentfootprint-wasm/explain';
import { recordRun } from 'agentfootprint-wasm/observe';
import { gatedTools, staticTools } from 'agentfootprint-wasm/providers';
import { expect, test } from 'vitest';
import { tool } from '../support/agents.js';
import { gullible, idsOf, IN_RESULT, model, PLANT, QUESTION, recorded, shop } from './shop.ts';

test('each piece says where it came from, why it was let in, and which stage wrote it', async () => {
  const facts = { late: { data: 'Late.', activeWhen: ({ iteration }) => iteration === 2 } };
  const { recording } = await recorded({ ...IN_RESULT, facts });
  const { call, pieces } = contextAt(recording);
  expect(call).toBe(2);
  expect(pieces).toMatchObject([
    { id: 'base', slot: 'system-prompt', source: 'base', text: 'Be brief.' },
    { id: 'fact:late', slot: 'system-prompt', source: 'fact', sourceId: 'late', text: 'Late.', trigger: 'rule' },
    { id: 'message:0', slot: 'messages', source: 'user', text: QUESTION },
    { id: 'message:1', slot: 'messages', source: 'assistant', text: '' },
    { id: 'message:2', source: 'tool-result', sourceId: 'c1', toolName: 'policy', text: IN_RESULT.result },
    { id: 'tool:policy', slot: 'tools', sourceId: 'policy' },
  ]);
  const stages = recording.events.map(({ meta }) => meta.runtimeStageId);
  stages.push(...recording.snapshot.commitLog.map(({ runtimeStageId }) => runtimeStageId));
  for (const { reason, runtimeStageId } of pieces) {
    expect(reason).toMatch(/\w/);
    expect(stages).toContain(runtimeStageId);
  }
});

const skill = defineSkill({
  id: 's',
  description: 'd',
  body: 'Body.',
  tools: [tool('t')],
  autoActivate: 'currentSkill',
});
test.each([
  ['a rule that was false', { facts: { x: { data: 'X.', activeWhen: () => false } } }, 'fact:x', /rule/],
  ['a rule that threw', { facts: { x: { data: 'X.', activeWhen: () => JSON.parse('{') } } }, 'fact:x', /threw|fail/],
  ['an unread skill', { extend: (b) => b.skill(skill) }, 'skill:s', /read|activ/],
  ['the tool of an unread skill', { extend: (b) => b.skill(skill) }, 'tool:t', /skill/],
  [
    'a gated tool',
    { extend: (b) => b.toolProvider(gatedTools(staticTools([tool('t')]), () => false)) },
    'tool:t',
    /gate/,
  ],
])('%s is left out, with the reason', async (_, setting, id, reason) => {
  const { pieces, leftOut } = contextAt((await recorded(setting)).recording);
  expect(leftOut.find((piece) => piece.id === id)?.reason).toMatch(reason);
  expect(idsOf(pieces)).not.toContain(id);
});

test('every form of a recording gives the same context', async () => {
  const { recording, packed } = await recorded(IN_RESULT);
  for (const form of [packed, packed.slice().buffer, JSON.stringify(recording)]) {
    expect(contextAt(form, 1)).toEqual(contextAt(recording, 1));
  }
});

test.each([0, 1.5, '1', 3])('the call %j is refused', async (call) => {
  const { recording } = await recorded(IN_RESULT);
  expect(() => contextAt(recording, call)).toThrow(/call/i);
});

test('a recording of nothing is refused', () => {
  expect(() => contextAt(recordRun(shop().agent).toRecording())).toThrow(/no journal/);
});

test('an LLMCall is explained as an agent is', async () => {
  const provider = model(gullible);
  const runner = LLMCall.create({ provider, model: 'm' }).system(PLANT).build();
  const recorder = recordRun(runner);
  await runner.run({ message: QUESTION });
  const packed = recorder.pack();
  expect(idsOf(contextAt(packed).pieces)).toEqual(['base', 'message:0']);
  expect(await replay(runner, packed)).toEqual({ ok: true, output: '90 days' });
  expect(idsOf((await backtrack(packed, { provider, wrong: '90', noise: 0 })).causes)).toEqual([['base']]);
});

test.each(['afr', 'json'])('the .%s fixture of format 1 is explained', async (extension) => {
  const fixture = (ending) => readFileSync(new URL(`../fixtures/recording-v1.${ending}`, import.meta.url));
  const saved = fixture(extension);
  expect(idsOf(contextAt(saved).pieces)).toEqual(['base', 'message:0', 'message:1', 'message:2', 'tool:weather']);
  expect(diffRuns(saved, fixture('afr')).same).toBe(true);
  const provider = model(({ messages }) => (messages[2].content.includes('Snow') ? 'snow' : 'sun'));
  const { causes, masked } = await backtrack(saved, { provider, wrong: 'snow', noise: 0, follow: false });
  expect([idsOf(causes), idsOf(masked)]).toEqual([[['message:2']], ['message:1']]);
});

test('a small file whose journal doubles at each level is refused', () => {
  const file = readFileSync(new URL('../fixtures/expanding.afr', import.meta.url));
  expect(() => contextAt(file)).toThrow(expect.objectContaining({ code: 'ERR_RECORDING_TOO_LARGE' }));
});
