import { backtrack, contextAt, fork } from 'agentfootprint-wasm/explain';
import { describe, expect, test } from 'vitest';
import { call } from '../support/agents.js';
import { gullible, hasResult, idsOf, IN_FACT, model, QUESTION, shop, shownIn } from '../explain/shop.ts';
import { adding, delegating, parallelOf, recorded, sequenceOf } from './runners.ts';

describe.each([
  ['a Sequence', (agent) => sequenceOf(adding('?'), agent, adding('!')), 2, '30 days!'],
  ['a Parallel', (agent) => parallelOf(agent, { run: () => 'other' }), 1, '30 days|other'],
  ['a tool', (agent) => delegating(agent, (result) => `Told ${result}`), 2, 'Told 30 days'],
])('an agent inside %s', (_, wrap, call, mended) => {
  test('has its culprit found', async () => {
    const { agent, provider } = shop(IN_FACT);
    const { packed } = await recorded(wrap(agent), QUESTION);
    const { verdict, causes } = await backtrack(packed, { provider, call, wrong: '90', noise: 0 });
    expect([verdict, idsOf(causes)]).toEqual(['confirmed', [['fact:plant']]]);
  });

  test('can be forked, and the rest of the run follows', async () => {
    const runner = wrap(shop(IN_FACT).agent);
    const { packed } = await recorded(runner, QUESTION);
    const { output, recording } = await fork(runner, packed, { call, without: ['fact:plant'] });
    expect([output, idsOf(contextAt(recording, call).leftOut)]).toEqual([mended, ['fact:plant']]);
  });
});

describe('backtrack follows a wrong answer into the agent that gave it', () => {
  function reply(request) {
    if (shownIn(request).includes('Delegate.') && !hasResult(request))
      return [call('ask', { message: QUESTION }, 'c1')];
    if (shownIn(request).includes('Be brief.')) return gullible(request);
    return shownIn(request).includes('90 days') ? 'It is 90 days' : 'It is 30 days';
  }
  const relay = () => shop({ reply, system: 'Relay.' }).agent;
  const asking = (agent) => (builder) => builder.tool(agent.asTool({ name: 'ask', description: 'Asks.' }));

  test.each([
    ['from the next step', (agent) => sequenceOf(agent, relay())],
    ['from past a merge', (agent) => sequenceOf(parallelOf(agent, { run: () => 'other' }), relay())],
    ['from the agent that delegated', (agent) => shop({ reply, system: 'Delegate.', extend: asking(agent) }).agent],
  ])('%s', async (_, wrap) => {
    const { packed } = await recorded(wrap(shop(IN_FACT).agent), QUESTION);
    const { verdict, chain } = await backtrack(packed, { provider: model(reply), wrong: '90', noise: 0 });
    expect(verdict).toBe('confirmed');
    expect(JSON.stringify(chain)).toContain('fact:plant');
  });
});
