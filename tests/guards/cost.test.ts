import { LLMCall, Loop, Sequence } from 'agentfootprint-wasm';
import { replay } from 'agentfootprint-wasm/explain';
import { openai } from 'agentfootprint-wasm/providers';
import { describe, expect, test } from 'vitest';
import { call, failureOf, listen, ran, scripted, setUp, tool } from '../support/agents.js';
import { DONE, finish, serve, sse, text, usage } from '../support/openai-server.ts';
import { COMPOSITIONS, delegatingTo, expectPaired, recorded, throwing } from './scenes.ts';

const PRICES = { input: 1, output: 10, cacheRead: 0.25, cacheWrite: 2 };
/** A scripted call, of 3 tokens in and 2 out, costs 23. */
const pricingTable = { name: 'prices', pricePerToken: (_model, kind) => PRICES[kind] };
const halting = (usd) => ({ pricingTable, costBudget: { usd, onExceed: 'halt' } });
const rounds = (count) =>
  Array.from({ length: count }, (_, at) => ({ content: `Step ${at}.`, toolCalls: [call('t')] }));
const withTool = (builder) => builder.tool(tool('t'));
const costs = ({ payloads }) => payloads('cost.tick').map(({ estimatedUsd }) => estimatedUsd);

describe('cost.tick', () => {
  test('follows each model call, with a total that begins again in each run', async () => {
    const { agent, payloads, types } = await ran(rounds(1), withTool, { pricingTable });
    const tick = { scope: 'iteration', model: 'm', provider: 'scripted', tokensInput: 3, tokensOutput: 2 };
    expect(payloads('cost.tick')).toEqual([
      { ...tick, estimatedUsd: 23, cumulative: { tokensInput: 3, tokensOutput: 2, estimatedUsd: 23 } },
      { ...tick, estimatedUsd: 23, cumulative: { tokensInput: 6, tokensOutput: 4, estimatedUsd: 46 } },
    ]);
    expect(types(/llm_end|cost|route/).slice(0, 3)).toEqual(['stream.llm_end', 'cost.tick', 'agent.route_decided']);
    await agent.followUp('more');
    expect(payloads('cost.tick')[2].cumulative.estimatedUsd).toBe(23);
  });

  test('needs a table', async () => {
    expect((await ran()).types(/^cost/)).toEqual([]);
  });

  test("sums the kinds that a user's provider reports", async () => {
    const reply = { content: 'x', usage: { input: 100, output: 1, cacheRead: 40, cacheWrite: 5, thinking: 9 } };
    expect(costs(await ran([reply], undefined, { pricingTable }))).toEqual([100 + 10 + 10 + 10]);
  });

  test("bills a built-in provider's cached tokens once", async () => {
    const cached = usage(100, 1, { prompt_tokens_details: { cached_tokens: 40 } });
    const { baseURL } = await serve(sse(text('x'), finish(), cached, DONE));
    const provider = openai({ baseURL, apiKey: 'test' });
    expect(costs(await ran([], undefined, { provider, pricingTable }))).toEqual([60 + 10 + 10]);
  });

  test('prices the model that configure chose', async () => {
    const byModel = { name: 'p', pricePerToken: (model) => (model === 'dear' ? 100 : 1) };
    const scene = await ran([], (builder) => builder.configure(() => ({ model: 'dear' })), { pricingTable: byModel });
    expect(costs(scene)).toEqual([500]);
  });

  test('an LLMCall has it, and can warn', async () => {
    const single = LLMCall.create({ provider: scripted(), model: 'm', pricingTable, costBudget: 1 }).build();
    const { types } = listen(single);
    await single.run('go');
    expect(types(/^cost/)).toEqual(['cost.tick', 'cost.limit_hit']);
  });

  test.each([
    ['throws', throwing(new Error('no price'))],
    ['gives NaN', () => NaN],
    ['gives nothing', () => undefined],
    ['gives a negative price', () => -1],
  ])('a table that %s fails the run, and does not switch the budget off', async (_, pricePerToken) => {
    const t = tool('t');
    const options = { ...halting(1), pricingTable: { name: 'p', pricePerToken } };
    const error = await failureOf(setUp(rounds(3), (builder) => builder.tool(t), options).agent.run('go'));
    expect(error.message).toMatch(/pric/i);
    expect(error.usage).toEqual({ input: 3, output: 2 });
    expect(t.execute).not.toHaveBeenCalled();
  });
});

describe('a budget', () => {
  test('warns once, when the total is strictly greater, and the run goes on', async () => {
    const { answer, payloads } = await ran(rounds(4), withTool, { pricingTable, costBudget: 46 });
    expect(answer).toBe('done');
    expect(payloads('cost.limit_hit')).toEqual([{ kind: 'max_cost', limit: 46, actual: 69, action: 'warn' }]);
  });

  test('halts with the last text, without the pending calls and without a wrap-up', async () => {
    const t = tool('t');
    const { agent, answer, requests, payloads } = await ran(rounds(4), (builder) => builder.tool(t), halting(30));
    expect([answer, requests.length, t.execute.mock.calls.length]).toEqual(['Step 1.', 2, 1]);
    const stop = { reason: 'cost-budget', iteration: 2, pendingToolCalls: 1 };
    expect(agent.stoppedEarly()).toEqual({ ...stop, answerWasEmpty: false });
    expect(payloads('cost.limit_hit')).toEqual([{ kind: 'max_cost', limit: 30, actual: 46, action: 'abort' }]);
    expect(payloads('agent.budget_exhausted')).toMatchObject([{ ...stop, action: 'cut-short' }]);
    expectPaired(agent.checkpoint().history);
  });

  test('is not wound back by a negative count', async () => {
    const replies = [{ toolCalls: [call('t')], usage: { input: -1000, output: 0 } }, ...rounds(4)];
    const { agent, requests } = setUp(replies, withTool, halting(30));
    await agent.run('go').catch(({ code }) => expect(code).toBe('ERR_PROVIDER_CONTRACT'));
    expect(requests.length).toBeLessThanOrEqual(3);
  });

  test('wins over the wrap-up at maxIterations', async () => {
    const { requests } = await ran(rounds(2), withTool, { ...halting(1), maxIterations: 1 });
    expect(requests).toHaveLength(1);
  });

  test('that the final answer passes is no early stop', async () => {
    const { agent, answer } = await ran([], undefined, halting(1));
    expect([answer, agent.stoppedEarly()]).toEqual(['done', undefined]);
  });

  test('is not shared by overlapping runs', async () => {
    const { agent, types } = setUp([], undefined, halting(30));
    await Promise.all([agent.start('a').result, agent.start('b').result]);
    expect(types(/^cost/)).toEqual(['cost.tick', 'cost.tick']);
  });

  test('a halted run replays', async () => {
    const { agent } = setUp(rounds(4), withTool, halting(30));
    expect(await replay(agent, (await recorded(agent)).recording)).toMatchObject({ ok: true, output: 'Step 1.' });
  });

  test.each([
    { costBudget: 1 },
    ...[0, -1, NaN, Infinity, '1', { usd: 1 }, { usd: 0, onExceed: 'halt' }, { usd: 1, onExceed: 'stop' }].map(
      (costBudget) => ({ pricingTable, costBudget }),
    ),
  ])('$costBudget is refused where it cannot work', (options) => {
    expect(() => setUp([], undefined, options)).toThrow(/costBudget/);
  });

  test('an LLMCall cannot halt', () => {
    expect(() => LLMCall.create({ provider: scripted(), model: 'm', ...halting(1) })).toThrow(/halt/);
  });
});

describe('nested runners', () => {
  test.each(Object.keys(COMPOSITIONS))('a budget holds inside a %s, whose listeners hear of it', async (kind) => {
    const { agent, requests } = setUp(rounds(4), withTool, halting(30));
    const outer = COMPOSITIONS[kind](agent);
    const { types } = listen(outer);
    await outer.run('go');
    expect(requests).toHaveLength(2);
    expect(types(/^cost/)).toEqual(['cost.tick', 'cost.tick', 'cost.limit_hit']);
  });

  test('each step and each pass has a budget of its own', async () => {
    const { agent } = setUp([], undefined, halting(30));
    const outer = Sequence.create().step('a', agent).step('b', Loop.create().repeat(agent).times(2).build()).build();
    const { payloads } = listen(outer);
    await outer.run('go');
    expect(payloads('cost.tick').map(({ cumulative }) => cumulative.estimatedUsd)).toEqual([23, 23, 23]);
  });

  test("a runner that is a tool is priced by its own table, or else by its caller's", async () => {
    const cheap = { name: 'cheap', pricePerToken: () => 1 };
    for (const [options, expected] of [
      [{}, [23, 23, 23]],
      [{ pricingTable: cheap }, [23, 5, 23]],
    ]) {
      const outer = delegatingTo(setUp([], undefined, options).agent, { pricingTable });
      const heard = listen(outer);
      await outer.run('go');
      expect(costs(heard)).toEqual(expected);
      const total = heard.payloads('cost.tick').at(-1).cumulative.estimatedUsd;
      expect(total).toBe(expected[0] + expected[1] + expected[2]);
    }
  });

  test("the caller's halt stops an agent that is its tool, and then the caller", async () => {
    const inner = setUp(rounds(8), withTool);
    const provider = scripted([[call('helper', { message: 'go' })], [call('helper', { message: 'again' })]]);
    const outer = delegatingTo(inner.agent, halting(50), provider);
    const { types } = listen(outer);
    await outer.run('go');
    expect(inner.requests).toHaveLength(2);
    expect(provider.requests.length).toBeLessThanOrEqual(2);
    expect(outer.stoppedEarly().reason).toBe('cost-budget');
    expect(types(/limit_hit/)).toHaveLength(1);
  });

  test("the caller's halt stops the passes of a Loop that is its tool", async () => {
    const inner = setUp();
    await delegatingTo(Loop.create().repeat(inner.agent).times(20).build(), halting(50)).run('go');
    expect(inner.requests).toHaveLength(2);
  });

  test("the caller's halt stops the later calls of a batch from spending", async () => {
    const inner = setUp();
    const batch = Array.from({ length: 6 }, (_, at) => call('helper', { message: `part ${at}` }));
    await delegatingTo(inner.agent, halting(50), scripted([batch])).run('go');
    expect(inner.requests).toHaveLength(2);
  });
});
