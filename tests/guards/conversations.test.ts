import {
  canResume,
  ConversationMismatchError,
  defineSkill,
  LLMCall,
  NoConversationError,
  RunCheckpointError,
  slidingWindow,
} from 'agentfootprint-wasm';
import { replay } from 'agentfootprint-wasm/explain';
import { openai } from 'agentfootprint-wasm/providers';
import { describe, expect, test, vi } from 'vitest';
import { call, failureOf, ran, scripted, setUp, stall, tool } from '../support/agents.js';
import { refusal, serve } from '../support/openai-server.ts';
import { COMPOSITIONS, delegatingTo, expectPaired, lines, recorded, throughJson, throwing } from './scenes.ts';

const withLookup = (builder) => builder.tool(tool('lookup'));
const identity = { tenant: 't', principal: 'ann', conversationId: 'c' };
const down = throwing(new Error('down'));

describe('checkpoint()', () => {
  test('is the history and the answer, as a JSON copy', async () => {
    const { agent, events } = setUp([[call('lookup')], 'Found.'], withLookup, { id: 'clerk' });
    expect(agent.checkpoint()).toBeUndefined();
    await agent.run({ message: 'go', identity });
    const checkpoint = agent.checkpoint();
    expect(checkpoint).toStrictEqual(throughJson(checkpoint));
    expect(checkpoint).toMatchObject({
      version: 1,
      runId: events[0].meta.runId,
      originalInput: { message: 'go' },
      lastCompletedIteration: expect.any(Number),
      checkpointedAt: expect.any(Number),
      identity,
      agent: { id: 'clerk' },
    });
    expect(lines(checkpoint.history)).toEqual(['user: go', 'assistant: ', 'tool: lookup ran', 'assistant: Found.']);
    checkpoint.history.length = 0;
    expect(agent.checkpoint().history).toHaveLength(4);
  });

  test('leaves out an empty answer, a default id and a made-up identity', async () => {
    const checkpoint = (await ran([''])).agent.checkpoint();
    expect(lines(checkpoint.history)).toEqual(['user: go']);
    for (const key of ['agent', 'identity', 'failurePoint']) expect(checkpoint).not.toHaveProperty(key);
  });

  test.each([true, false])(
    'has no unanswered call at maxIterations, with wrap-up %s',
    async (wrapUpAtMaxIterations) => {
      const { agent } = await ran([[call('lookup')], [call('lookup')], [call('lookup')]], withLookup, {
        maxIterations: 2,
        wrapUpAtMaxIterations,
      });
      expectPaired(agent.checkpoint().history);
    },
  );

  test('a handle has its own, also during the run, and the agent is left alone', async () => {
    const { entered, hang } = stall();
    const { agent } = setUp([[call('slow')], 'Quick.'], (builder) => builder.tool(tool('slow', hang)));
    const slow = agent.start('first');
    await entered;
    const quick = agent.start('second');
    await quick.result;
    expect(lines(quick.checkpoint().history)).toEqual(['user: second', 'assistant: Quick.']);
    expect(slow.checkpoint().history[0].content).toBe('first');
    expectPaired(slow.checkpoint().history);
    expect(agent.checkpoint()).toBeUndefined();
    slow.abort();
  });

  test('after overlapping run() calls, it and followUp name start()', async () => {
    const { agent } = setUp();
    await Promise.all([agent.run('ann'), agent.run('bob')]);
    expect(() => agent.checkpoint()).toThrow(/start/);
    await expect(agent.followUp('more')).rejects.toMatchObject({ code: 'ERR_AMBIGUOUS_RUN' });
  });
});

describe('continuing', () => {
  test('another agent goes on from JSON, as a new run with no skill active', async () => {
    const withSkill = (builder) => builder.skill(defineSkill({ id: 's', description: 'd', body: 'SKILL BODY' }));
    const first = await ran([[call('read_skill', { id: 's' })], 'One.'], withSkill);
    const continueFrom = throughJson(first.agent.checkpoint());
    const { agent, requests, payloads, prompts } = setUp(['Two.'], withSkill);
    expect(await agent.run({ message: 'more', continueFrom })).toBe('Two.');
    expect(requests[0].messages).toEqual([...continueFrom.history, { role: 'user', content: 'more' }]);
    expect(prompts()[0] ?? '').not.toContain('SKILL BODY');
    expect(payloads('agent.turn_end')).toMatchObject([{ iterationCount: 1, totalInputTokens: 3 }]);
  });

  test('followUp adds to the last run, and run() starts afresh', async () => {
    const { agent, requests } = setUp(['One.', 'Two.']);
    await expect(agent.followUp('more')).rejects.toThrow(NoConversationError);
    await agent.run('a');
    await agent.followUp('b');
    await agent.followUp('c');
    await agent.run('d');
    expect(requests[2].messages.map(({ content }) => content)).toEqual(['a', 'One.', 'b', 'Two.', 'c']);
    expect(lines(requests[3].messages)).toEqual(['user: d']);
  });

  test("the identity is the input's, the options' or the conversation's", async () => {
    const { agent, events } = setUp();
    await agent.run({ message: 'go', identity });
    const continueFrom = agent.checkpoint();
    const principalOf = async (input, options?) => {
      await agent.run({ message: 'more', continueFrom, ...input }, options);
      return events.at(-1).meta.principal;
    };
    const of = (principal) => ({ identity: { ...identity, principal } });
    expect([await principalOf({}), await principalOf({}, of('bob')), await principalOf(of('cy'), of('bob'))]).toEqual([
      'ann',
      'bob',
      'cy',
    ]);
  });

  test('signed thinking and providerMeta come back unchanged', async () => {
    const history = [
      { role: 'user', content: 'go' },
      {
        role: 'assistant',
        content: '',
        toolCalls: [{ ...call('lookup', { a: [1, null] }, 'c1'), providerMeta: { signature: 'x' } }],
        thinkingBlocks: [{ type: 'thinking', content: 'Hm.', signature: 'sig' }],
      },
      { role: 'tool', content: 'r', toolCallId: 'c1', toolName: 'lookup' },
    ];
    const { agent, requests } = await ran();
    await agent.run({ message: 'more', continueFrom: { ...agent.checkpoint(), history } });
    expect(requests[1].messages.slice(0, 3)).toEqual(history);
  });

  test('two explicit ids must agree', async () => {
    const continueFrom = (await ran([], undefined, { id: 'a' })).agent.checkpoint();
    const error = await failureOf(setUp([], undefined, { id: 'b' }).agent.run({ message: 'x', continueFrom }));
    expect(error).toBeInstanceOf(ConversationMismatchError);
    expect(error).toMatchObject({ code: 'ERR_CONVERSATION_MISMATCH', storedAgentId: 'a', agentId: 'b' });
    expect(await setUp().agent.run({ message: 'x', continueFrom })).toBe('done');
  });

  test.each([
    { version: 2 },
    { history: 'text' },
    { history: [null] },
    { history: [{ role: 'wizard', content: 'x' }] },
    { history: [{ role: 'user', content: 7 }] },
    { folded: 'x' },
  ])('a conversation with %j is a TypeError, and the next run works', async (damage) => {
    const { agent, requests } = await ran();
    const continueFrom = { ...agent.checkpoint(), ...damage };
    await expect(agent.run({ message: 'x', continueFrom })).rejects.toThrow(TypeError);
    await expect(agent.resumeOnError(continueFrom)).rejects.toThrow(TypeError);
    expect(requests).toHaveLength(1);
    expect(await agent.run('go')).toBe('done');
  });

  test.each([
    ['a call without a result', { role: 'assistant', content: '', toolCalls: [call('lookup')] }],
    ['a result without a call', { role: 'tool', content: 'r', toolCallId: 'nobody', toolName: 'lookup' }],
  ])('a history with %s never reaches the model as it is', async (_, message) => {
    const { agent, requests } = await ran();
    const history = [{ role: 'user', content: 'go' }, message];
    await agent
      .run({ message: 'x', continueFrom: { ...agent.checkpoint(), history } })
      .catch((error) => expect(error).toBeInstanceOf(TypeError));
    for (const { messages } of requests) expectPaired(messages);
  });

  test('a continued run replays from its recording alone', async () => {
    const { agent } = await ran(['One.', 'Two.']);
    const { recording } = await recorded(agent, { message: 'more', continueFrom: agent.checkpoint() });
    expect(await replay(setUp().agent, recording)).toMatchObject({ ok: true, output: 'Two.' });
  });
});

describe('a failure', () => {
  test.each([0, 1, 2])('D12: is the same error after %i tool rounds, and prints nothing', async (rounds) => {
    const printers = ['log', 'warn', 'error'].map((method) => vi.spyOn(console, method));
    const thrown = new RangeError('down');
    const replies = [...Array.from({ length: rounds }, () => [call('lookup')]), throwing(thrown)];
    const error = await failureOf(setUp(replies, withLookup).agent.run('go'));
    expect(error).toMatchObject({ name: 'ProviderError', code: 'ERR_PROVIDER' });
    expect(error.cause).toBe(thrown);
    expect(error).toBeInstanceOf(RunCheckpointError);
    expect(error.usage).toEqual({ input: 3 * rounds, output: 2 * rounds });
    expect(error.checkpoint).toMatchObject({
      lastCompletedIteration: rounds,
      failurePoint: { iteration: rounds + 1, phase: 'llm' },
    });
    expect(error.checkpoint.history).toHaveLength(1 + 2 * rounds);
    expect(Object.keys(error)).not.toContain('checkpoint');
    for (const printer of printers) expect(printer).not.toHaveBeenCalled();
  });

  test('resumeOnError asks again and repeats no tool', async () => {
    const lookup = tool('lookup');
    const { agent, requests } = setUp([[call('lookup')], down, 'Found.'], (builder) => builder.tool(lookup));
    const { checkpoint } = await failureOf(agent.run('go'));
    expect(await agent.resumeOnError(throughJson(checkpoint))).toBe('Found.');
    expect(requests[2].messages).toEqual(requests[1].messages);
    expect(lookup.execute).toHaveBeenCalledOnce();
    expect(agent.checkpoint()).not.toHaveProperty('failurePoint');
  });

  test.each([
    ['configure', (builder, fail) => builder.configure(fail)],
    ['a tool provider', (builder, fail) => builder.toolProvider({ list: fail })],
  ])('in %s keeps the earlier conversation and the new message', async (_, extend) => {
    const continueFrom = (await ran(['One.'])).agent.checkpoint();
    const { agent } = setUp([], (builder) => extend(builder, down));
    const error = await failureOf(agent.run({ message: 'more', continueFrom }));
    expect(error.usage).toEqual({ input: 0, output: 0 });
    expect(lines(error.checkpoint.history)).toEqual(['user: go', 'assistant: One.', 'user: more']);
  });

  test.each([1, 3])('an abort keeps finished results and answers the rest, at concurrency %i', async (concurrency) => {
    const { entered, hang } = stall();
    const tools = [tool('lookup'), tool('slow', hang)];
    const { agent } = setUp([[call('lookup'), call('slow'), call('slow')]], (builder) => builder.tools(tools), {
      toolConcurrency: concurrency,
    });
    const run = agent.start('go');
    await entered;
    run.abort();
    const { name, usage, checkpoint } = await failureOf(run.result);
    expect([name, usage]).toEqual(['AbortError', { input: 3, output: 2 }]);
    expect(checkpoint.failurePoint.phase).toBe('tool');
    expect(checkpoint.history).toHaveLength(5);
    expect(checkpoint.history[2].content).toBe('lookup ran');
    expectPaired(checkpoint.history);
    expect(run.checkpoint().history).toEqual(checkpoint.history);
  });

  test("that two runs share gives neither the other's conversation", async () => {
    const { baseURL } = await serve(refusal(401));
    const warmUp = openai({ baseURL, apiKey: 'test' }).complete({
      model: 'm',
      messages: [{ role: 'user', content: 'x' }],
    });
    const { agent } = setUp([() => warmUp, () => warmUp]);
    const errors = await Promise.all(['ann', 'bob'].map((message) => failureOf(agent.start(message).result)));
    expect(errors.map(({ checkpoint }) => checkpoint.history[0].content)).toEqual(['ann', 'bob']);
  });

  test('a timeout in a model call has both', async () => {
    const { agent } = setUp([[call('lookup')], stall().hang], withLookup);
    const error = await failureOf(agent.run('go', { timeoutMs: 100 }));
    expect(error).toMatchObject({ name: 'TimeoutError', usage: { input: 3, output: 2 } });
    expect(error.checkpoint.history).toHaveLength(3);
  });

  test('a run that was aborted before it began does not lose the conversation', async () => {
    const { agent, requests } = await ran(['One.']);
    const error = await failureOf(agent.followUp('more', { signal: AbortSignal.abort() }));
    expect(error.usage).toEqual({ input: 0, output: 0 });
    expect(lines(error.checkpoint.history).slice(0, 2)).toEqual(['user: go', 'assistant: One.']);
    await agent.followUp('again');
    expect(lines(requests.at(-1).messages).slice(0, 2)).toEqual(['user: go', 'assistant: One.']);
  });

  test.each(Object.keys(COMPOSITIONS))('of a %s has the usage of its children', async (kind) => {
    const { agent } = setUp([[call('lookup')], down], withLookup);
    const error = await failureOf(COMPOSITIONS[kind](agent).run('go'));
    expect(error.usage.input).toBe(kind === 'Parallel' ? 6 : 3);
    expect(error).not.toBeInstanceOf(RunCheckpointError);
  });

  test("counts a runner that is a tool, and has the outer agent's conversation", async () => {
    const outer = delegatingTo(setUp(['Inner.']).agent, {}, scripted([[call('helper', { message: 'sub' })], down]));
    const { usage, checkpoint } = await failureOf(outer.run('go'));
    expect(usage).toEqual({ input: 6, output: 4 });
    expect(lines(checkpoint.history)).toEqual(['user: go', 'assistant: ', 'tool: Inner.']);
  });

  test.each([
    ...[400, 401, 403, 404, 422].map((status) => [status, false]),
    ...[429, 500, undefined].map((status) => [status, true]),
  ])('canResume after status %s is %s', async (status, expected) => {
    const { agent } = setUp([throwing(Object.assign(new Error('no'), { status }))]);
    expect(canResume(await failureOf(agent.run('go')))).toBe(expected);
  });
});

describe('attachments', () => {
  const attachments = [
    { mediaType: 'image/png', data: new Uint8Array([0, 255, 7]) },
    { mediaType: 'application/pdf', url: 'https://example.com/a.pdf' },
  ];

  test('stay on their message through tool calls, JSON and a follow-up', async () => {
    const { agent, requests } = setUp([[call('lookup')]], withLookup);
    await agent.run({ message: 'see', attachments });
    await agent.run({ message: 'more', continueFrom: throughJson(agent.checkpoint()) });
    for (const { messages } of requests) expect(messages[0]).toEqual({ role: 'user', content: 'see', attachments });
    expect(requests[2].messages.at(-1)).toEqual({ role: 'user', content: 'more' });
  });

  test('survive resumeOnError and a window', async () => {
    const replies = [down, [call('lookup')], [call('lookup')], [call('lookup')]];
    const { agent, requests } = setUp(replies, (b) => withLookup(b).window(slidingWindow({ keepRecentTurns: 1 })));
    const { checkpoint } = await failureOf(agent.run({ message: 'see', attachments }));
    await agent.resumeOnError(throughJson(checkpoint));
    expect(requests.at(-1).messages).toContainEqual({ role: 'user', content: 'see', attachments });
  });

  test('reach an LLMCall, and replay', async () => {
    const provider = scripted();
    const single = LLMCall.create({ provider, model: 'm' }).build();
    const { recording } = await recorded(single, { message: 'see', attachments });
    expect(provider.requests[0].messages[0].attachments).toEqual(attachments);
    expect((await replay(single, recording)).ok).toBe(true);
  });

  test('a composition refuses them by name, and continueFrom too', async () => {
    const { agent } = await ran();
    const sequence = COMPOSITIONS.Sequence(agent);
    await expect(sequence.run({ message: 'x', attachments })).rejects.toThrow(/attachments/);
    await expect(sequence.run({ message: 'x', continueFrom: agent.checkpoint() })).rejects.toThrow(/continueFrom/);
  });
});
