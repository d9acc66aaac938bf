import { debate, mapReduce, reflection, selfConsistency, swarm, tot } from 'agentfootprint-wasm';
import { replay } from 'agentfootprint-wasm/explain';
import { expect, test } from 'vitest';
import { scripted } from '../support/agents.js';
import { adding, expectViewable, joined, lastOf, recorded } from './runners.ts';

const PROMPTS = { proposerPrompt: 'Propose.', criticPrompt: 'Criticise.' };
const agents = ['a', 'b'].map((id) => ({ id, runner: adding(id) }));
const on =
  (pattern, defaults) =>
  (options, provider = scripted()) =>
    pattern({ provider, model: 'm', ...defaults, ...options });
const voting = on(selfConsistency, { systemPrompt: 'Answer.', samples: 3 });
const reflecting = on(reflection, PROMPTS);
const debating = on(debate, { ...PROMPTS, judgePrompt: 'Judge.' });
const mapping = on(mapReduce, {
  mapPrompt: 'Map.',
  shardCount: 2,
  split: (text) => text.split(' '),
  reduce: { kind: 'fn', fn: joined },
});
const thinking = on(tot, { thoughtPrompt: 'Think.', depth: 2, branchingFactor: 2, score: Number });
const swarming = (options) => swarm({ agents, route: () => 'a', ...options });

async function ran(make, options, replies = [], message = 'the question') {
  const provider = scripted(replies);
  const runner = make(options, provider);
  return {
    ...(await recorded(runner, message)),
    runner,
    requests: provider.requests,
    asked: provider.requests.map(lastOf),
  };
}

test.each([
  ['the most frequent answer wins', voting, {}, ['x', ' y', 'y '], 'y'],
  ['a tie goes to the first', voting, {}, ['z', 'y', 'x'], 'z'],
  ['extract picks what is voted on', voting, { extract: (text) => text.at(-1) }, ['a1', 'b2', 'c2'], '2'],
  ['reflection gives the work', reflecting, {}, ['draft', 'weak', 'final', 'DONE'], 'final'],
  ['reflection stops at its limit', reflecting, { maxIterations: 1 }, ['draft', 'weak'], 'draft'],
  [
    'only the critic ends a reflection',
    reflecting,
    { untilCritiqueContains: 'OK' },
    ['OK', 'DONE', 'final', 'OK'],
    'final',
  ],
  ['the judge has the last word', debating, { rounds: 2 }, ['p', 'c', 'p', 'c', 'verdict'], 'verdict'],
  ['shards are reduced', mapping, {}, ['1', '2'], '1|2'],
  [
    'a model can reduce',
    mapping,
    { reduce: { kind: 'llm', opts: { provider: scripted(['sum']), model: 'm', prompt: 'Sum.' } } },
    ['1', '2'],
    'sum',
  ],
  ['the best thought is kept', thinking, {}, ['1', '2', '4', '3'], '4'],
  ['a beam is joined', thinking, { depth: 1, branchingFactor: 3, beamWidth: 2 }, ['1', '3', '2'], '3\n\n---\n\n2'],
  ['a swarm stops at its limit', swarming, { maxHandoffs: 2 }, [], 'the questionaa'],
  ...[undefined, 'done', 'nobody'].map((id) => [
    `a swarm stops at ${id}`,
    swarming,
    { route: () => id },
    [],
    'the question',
  ]),
])('%s, and the run replays and can be viewed', async (_, make, options, replies, output) => {
  const run = await ran(make, options, replies);
  expect(run.error ?? run.output).toBe(output);
  expect(await replay(run.runner, run.packed)).toEqual({ ok: true, output });
  expect(run.requests).toHaveLength(replies.length);
  expectViewable(run);
});

test('samples are drawn at 0.7', async () => {
  expect((await ran(voting)).requests).toMatchObject(Array(3).fill({ temperature: 0.7, systemPrompt: 'Answer.' }));
});

test('the critic sees the work and the marker, and the proposer the critique', async () => {
  const { asked } = await ran(reflecting, {}, ['draft', 'weak', 'final', 'DONE']);
  expect(asked[1]).toMatch(/draft[^]*DONE/);
  expect(asked[2]).toMatch(/the question[^]*draft[^]*weak/);
});

test('the judge sees the question and both sides', async () => {
  const { asked, requests } = await ran(debating, { rounds: 2 }, ['p1', 'c1', 'p2', 'c2']);
  expect([requests[4].systemPrompt, asked[4]]).toEqual([
    'Judge.',
    expect.stringMatching(/the question[^]*p1[^]*c1[^]*p2[^]*c2/),
  ]);
});

test('a level of thoughts goes on from the best', async () => {
  expect((await ran(thinking, {}, ['1', '2', '3', '4'])).asked).toEqual(['the question', 'the question', '2', '2']);
});

test('a missing shard is empty, and one too many fails the run', async () => {
  expect((await ran(mapping, {}, [], 'one')).asked).toEqual(['one', '']);
  expect(await ran(mapping, {}, [], 'a b c')).toMatchObject({ error: { code: 'ERR_CALLBACK' }, asked: [] });
});

test('a swarm reports each handoff', async () => {
  const { output, payloads } = await recorded(swarming({ route: ({ message }) => ({ go: 'a', goa: 'b' })[message] }));
  expect([output, payloads('agent.handoff')]).toMatchObject(['goab', [{ fromAgentId: 'a', toAgentId: 'b' }]]);
});

test.each([
  ['samples', 1, voting],
  ['maxIterations', 0, reflecting],
  ['rounds', 0, debating],
  ['shardCount', 1, mapping],
  ['depth', 0, thinking],
  ['branchingFactor', 1, thinking],
  ['beamWidth', 0, thinking],
  ['agents', agents.slice(1), swarming],
])('%s out of range is refused', (option, value, make) => {
  expect(() => make({ [option]: value })).toThrow(option);
});

test('no agent may be called done', () => {
  expect(() => swarming({ agents: [...agents, { ...agents[0], id: 'done' }] })).toThrow('done');
});
