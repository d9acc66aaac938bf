import { defineSkill, staticTools } from 'agentfootprint-wasm';
import { describe, expect, test } from 'vitest';
import { call, ran, setUp, tool } from '../support/agents.js';

describe('the loop', () => {
  test('leaves out of a request what was not set', async () => {
    const { requests } = await ran();
    expect(Object.keys(requests[0]).sort()).toEqual(['messages', 'model', 'signal']);
  });

  test('puts what was set on every request', async () => {
    const a = tool('a');
    const { requests } = await ran([[call('a')]], (b) => b.system('Be kind').tool(a).thinking({ budget: 2048 }), {
      temperature: 0,
      maxTokens: 50,
    });
    const expected = {
      model: 'm',
      systemPrompt: 'Be kind',
      tools: [a.schema],
      temperature: 0,
      maxTokens: 50,
      thinking: { budget: 2048 },
    };
    expect(requests).toMatchObject([expected, expected]);
  });

  test('appends the calls and then one message for each, without changing earlier requests', async () => {
    const toolCalls = [call('b', { n: 1 }, 'c1'), { ...call('a', {}, 'c2'), providerMeta: { signature: 's' } }];
    const { answer, requests } = await ran([{ content: 'Looking', toolCalls }, 'Found'], (b) =>
      b.tools([tool('a'), tool('b')]),
    );
    expect(answer).toBe('Found');
    expect(requests[0].messages).toHaveLength(1);
    expect(requests[1].messages).toStrictEqual([
      { role: 'user', content: 'go' },
      { role: 'assistant', content: 'Looking', toolCalls },
      { role: 'tool', content: 'b ran', toolCallId: 'c1', toolName: 'b' },
      { role: 'tool', content: 'a ran', toolCallId: 'c2', toolName: 'a' },
    ]);
  });

  test.each([
    [{ toolCalls: [call('a')], stopReason: 'max_tokens' }, 'done'],
    [{ content: 'early', stopReason: 'tool_use' }, 'early'],
    [{ content: '' }, ''],
  ])('routes on tool calls alone: %j', async (reply, expected) => {
    expect((await ran([reply], (b) => b.tool(tool('a')))).answer).toBe(expected);
  });

  test('a thousand iterations keep the whole history', async () => {
    const replies = Array.from({ length: 1000 }, (_, n) => [call('a', { n })]);
    const { agent, told } = setUp(replies, (b) => b.tool(tool('a', ({ n }) => n)), { maxIterations: 2000 });
    agent.removeAllListeners();
    expect(await agent.run('go')).toBe('done');
    expect(told()).toEqual(replies.map((_, n) => String(n)));
  });
});

describe('at maxIterations', () => {
  const insisting = (count) =>
    Array.from({ length: count }, (_, n) => ({
      content: `try ${n + 1}`,
      toolCalls: [call('a', { n }), call('a', { m: n })],
    }));

  test('the last calls are dropped, and one more request without tools gives the answer', async () => {
    const a = tool('a');
    const { agent, answer, requests, payloads } = await ran([...insisting(2), 'summary'], (b) => b.tool(a), {
      maxIterations: 2,
    });
    const stopped = { reason: 'max-iterations', iteration: 2, pendingToolCalls: 2, wrappedUp: true };
    expect(answer).toBe('summary');
    expect(a.execute).toHaveBeenCalledTimes(2);
    expect(requests[2]).not.toHaveProperty('tools');
    expect(requests[2].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'tool', 'user']);
    expect(agent.stoppedEarly()).toEqual({ ...stopped, answerWasEmpty: false });
    expect(payloads('agent.turn_end')).toMatchObject([
      { finalContent: 'summary', iterationCount: 3, stoppedEarly: stopped },
    ]);
    expect(payloads('cost.limit_hit')).toEqual([{ kind: 'max_iterations', limit: 2, actual: 2, action: 'abort' }]);
    expect(payloads('agent.budget_exhausted')).toEqual([
      { reason: 'max-iterations', iteration: 2, limit: 2, pendingToolCalls: 2, action: 'wrapped-up' },
    ]);
  });

  test('the limit is announced before one more iteration', async () => {
    const { types, payloads } = await ran(insisting(1), (b) => b.tool(tool('a')), { maxIterations: 1 });
    expect(payloads('agent.route_decided').map(({ chosen }) => chosen)).toEqual(['wrap-up', 'final']);
    expect(types(/^(agent|cost)\./).slice(3)).toEqual([
      'agent.route_decided',
      'cost.limit_hit',
      'agent.budget_exhausted',
      'agent.iteration_end',
      'agent.iteration_start',
      'agent.route_decided',
      'agent.iteration_end',
      'agent.turn_end',
    ]);
  });

  test.each(['dynamic', 'classic'])(
    'in %s mode, calls in the closing reply neither run nor earn another request',
    async (reactMode) => {
      const a = tool('a');
      const { answer, offers } = await ran(insisting(5), (b) => b.tool(a), { maxIterations: 1, reactMode });
      expect([answer, offers()]).toEqual(['try 2', [['a'], []]]);
      expect(a.execute).not.toHaveBeenCalled();
    },
  );

  test.each([
    ['a skill', (b) => b.skill(defineSkill({ id: 's', description: 'd', body: 'b' })), 2],
    ['a tool provider', (b) => b.toolProvider(staticTools([tool('a')])), 2],
    ['no tools', (b) => b, 1],
  ])('with %s the closing request is made or not', async (_, extend, count) => {
    const { requests } = await ran(insisting(1), extend, { maxIterations: 1 });
    expect(requests).toHaveLength(count);
    expect(requests.at(-1)).not.toHaveProperty('tools');
  });

  test.each(['', 'partial'])('without wrap-up the last content %j is returned', async (content) => {
    const { agent, answer, requests, payloads } = await ran(
      [{ content, toolCalls: [call('a')] }],
      (b) => b.tool(tool('a')),
      { maxIterations: 1, wrapUpAtMaxIterations: false },
    );
    expect([answer, requests.length]).toEqual([content, 1]);
    expect(agent.stoppedEarly()).toStrictEqual({
      reason: 'max-iterations',
      iteration: 1,
      pendingToolCalls: 1,
      answerWasEmpty: content === '',
    });
    expect(payloads('agent.budget_exhausted')).toMatchObject([{ action: 'cut-short' }]);
    await agent.run('again');
    expect(agent.stoppedEarly()).toBeUndefined();
  });

  test('an answer on the last allowed call is a normal finish', async () => {
    const { agent, types } = await ran(insisting(1), (b) => b.tool(tool('a')), { maxIterations: 2 });
    expect([agent.stoppedEarly(), types(/limit_hit|exhausted/)]).toEqual([undefined, []]);
  });

  test.each([
    [undefined, 10],
    [0, 1],
    [-3, 1],
    [2.5, 1],
    [NaN, 1],
    [Infinity, 1],
    [60, 60],
    [2 ** 40, 71],
    [Number.MAX_SAFE_INTEGER, 71],
  ])('the option %s allows %i calls', async (maxIterations, count) => {
    const { requests } = await ran(insisting(70), (b) => b.tool(tool('a')), {
      maxIterations,
      wrapUpAtMaxIterations: false,
    });
    expect(requests).toHaveLength(count);
  });

  test('the builder method overrides the option', async () => {
    const { agent } = await ran(insisting(5), (b) => b.tool(tool('a')).maxIterations(3), { maxIterations: 1 });
    expect(agent.stoppedEarly().iteration).toBe(3);
  });
});
