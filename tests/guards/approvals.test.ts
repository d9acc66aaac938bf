// Pauses of a single agent: askHuman, a middleware's ask, and a tool's checkIn.

import {
  allow,
  ask,
  askHuman,
  checkInApproved,
  checkInDeclined,
  DecisionRequiredError,
  defineSkill,
  deny,
  isAskPause,
  isCheckInDecision,
  isCheckInPause,
  isPaused,
  PauseAnswerRequiredError,
  PendingQuestionError,
} from 'agentfootprint-wasm';
import { fork, listCalls, replay } from 'agentfootprint-wasm/explain';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { call, collect, failureOf, ran, ranTool, setUp, tool } from '../support/agents.js';
import { expectPaired, recorded, throughJson } from './scenes.ts';

const YES = checkInApproved({ by: 'ann' });
const asking = (name = 'gate') => ({ name, onToolCall: vi.fn(() => ask({ question: 'Pay?', detail: { sum: 5 } })) });
const asksHuman = (data = { question: 'Which?' }) => tool('pay', () => askHuman(data));
const payCall = (id = 'c1') => call('pay', { sum: 5 }, id);

/** For each kind of pause: a `pay` tool, how an agent gets it, an answer, and what the model is then told. */
const KINDS = {
  askHuman: (pay = asksHuman()) => ({ pay, extend: (b) => b.tool(pay), answer: 'Visa', result: 'Visa' }),
  checkIn: (pay = tool('pay', undefined, { checkIn: 'always' })) => ({
    pay,
    extend: (b) => b.tool(pay),
    answer: YES,
    result: 'pay ran',
  }),
  ask: (pay = tool('pay')) => {
    const onToolCall = ({ toolName }) => (toolName === 'pay' ? ask({ question: 'Pay?' }) : allow());
    return {
      pay,
      extend: (b) => b.tool(pay).toolMiddleware({ name: 'gate', onToolCall }),
      answer: YES,
      result: 'pay ran',
    };
  },
};

describe.each(Object.keys(KINDS))('%s', (kind) => {
  test('another agent resumes it from JSON, and the tool runs once in all', async () => {
    const { pay, extend, answer, result } = KINDS[kind]();
    const { answer: pause } = await ran([[payCall()]], extend);
    expect([isPaused(pause), isAskPause(pause), isCheckInPause(pause)]).toEqual([
      true,
      kind === 'ask',
      kind === 'checkIn',
    ]);
    expect(pause).toStrictEqual(throughJson(pause));
    expect(pause.pauseData).toMatchObject({ toolName: 'pay', toolCallId: 'c1' });
    expect(pause.checkpoint).toMatchObject({
      pausedStageId: 'tool-calls',
      subflowPath: [],
      pausedAt: expect.any(Number),
    });
    const { agent, told, requests } = setUp(['Paid.'], extend);
    expect(await agent.resume(throughJson(pause.checkpoint), answer)).toBe('Paid.');
    expect([told(), requests.length, pay.execute.mock.calls.length]).toEqual([[result], 1, 1]);
    expect(agent.checkpoint().history).toHaveLength(4);
  });

  test('announces nothing twice, and each run under its own id', async () => {
    const { extend, answer } = KINDS[kind]();
    const { agent, answer: pause, events, types, payloads } = await ran([[payCall()]], extend);
    const between = { askHuman: [], ask: ['middleware.decision'], checkIn: ['checkin.request'] }[kind];
    expect(types().slice(types().indexOf('stream.tool_start'))).toEqual([
      'stream.tool_start',
      ...between,
      'pause.request',
    ]);
    expect(payloads('pause.request')[0].questionPayload).toEqual(pause.pauseData);
    const firstIds = new Set(events.splice(0).map(({ meta }) => meta.runId));
    await agent.resume(pause.checkpoint, answer);
    expect(types(/^(?!context|tools|middleware)/)).toEqual([
      'pause.resume',
      'agent.run_configured',
      ...(kind === 'checkIn' ? ['checkin.decision'] : []),
      'stream.tool_end',
      'agent.iteration_end',
      'agent.iteration_start',
      'stream.llm_start',
      'stream.llm_end',
      'agent.route_decided',
      'agent.iteration_end',
      'agent.turn_end',
    ]);
    expect(payloads('pause.resume')[0].resumeInput).toEqual(kind === 'askHuman' ? { input: answer } : answer);
    expect(payloads('agent.turn_end')).toMatchObject([{ iterationCount: 2, totalInputTokens: 6 }]);
    expect(new Set([...firstIds, ...events.map(({ meta }) => meta.runId)]).size).toBe(2);
  });

  test.each([1, 3])(
    'D5: every call of the batch runs once and is answered, at concurrency %i',
    async (toolConcurrency) => {
      const { extend, answer, result } = KINDS[kind]();
      const others = [tool('first'), tool('last')];
      const scene = await ran([[call('first'), payCall(), call('last')]], (b) => extend(b.tools(others)), {
        toolConcurrency,
      });
      expectPaired(scene.agent.checkpoint().history);
      await scene.agent.resume(scene.answer.checkpoint, answer);
      expect(scene.told()).toEqual(['first ran', result, 'last ran']);
      for (const { execute } of others) expect(execute).toHaveBeenCalledOnce();
      expect(scene.payloads('stream.tool_end')).toHaveLength(3);
    },
  );

  test('an answer serves one call, even if the next has the same id and arguments', async () => {
    const { extend, answer } = KINDS[kind]();
    const { agent, answer: first } = await ran([[payCall(), payCall('c2')], [payCall()]], extend);
    const second = await agent.resume(first.checkpoint, answer);
    const third = await agent.resume(second.checkpoint, answer);
    expect([second, third].map(({ pauseData }) => pauseData.toolCallId)).toEqual(['c2', 'c1']);
    expect(await agent.resume(third.checkpoint, answer)).toBe('done');
  });

  test('a wrong answer is refused, and the pause still stands', async () => {
    const { extend, answer } = KINDS[kind]();
    const { agent, answer: pause, types } = await ran([[payCall()]], extend);
    const isConsent = kind !== 'askHuman';
    const wrongs = [
      undefined,
      ...(isConsent ? [null, true, 'yes', { approved: true }, { approved: 'no', by: 'x' }] : []),
    ];
    for (const wrong of wrongs) {
      const error = await failureOf(agent.resume(pause.checkpoint, wrong));
      expect(error).toBeInstanceOf(isConsent ? DecisionRequiredError : PauseAnswerRequiredError);
      expect(error).toMatchObject({ toolName: 'pay', ...(isConsent ? { gate: kind } : { toolCallId: 'c1' }) });
    }
    expect(types(/pause\.resume|tool_end/)).toEqual([]);
    await expect(agent.run('other')).rejects.toThrow(PendingQuestionError);
    expect(await agent.resume(pause.checkpoint, answer)).toBe('done');
  });

  test('active skills, the budget, the iterations and the identity survive it', async () => {
    const { extend, answer } = KINDS[kind]();
    const refund = tool('refund', (_, { identity }) => identity.principal);
    const skill = defineSkill({ id: 's', description: 'd', body: 'SKILL BODY', tools: [refund] });
    const options = { pricingTable: { name: 'p', pricePerToken: () => 1 }, costBudget: { usd: 19, onExceed: 'halt' } };
    const build = (replies) => setUp(replies, (builder) => extend(builder.skill(skill)), options);
    const identity = { principal: 'ann', conversationId: 'c' };
    const pause = await build([[call('read_skill', { id: 's' })], [payCall()]]).agent.run({ message: 'go', identity });
    const { agent, prompts, told, payloads, types } = build([[call('refund')], [call('refund')]]);
    await agent.resume(throughJson(pause.checkpoint), answer);
    expect([prompts()[0], told().at(-1), types(/skill\.activated/)]).toEqual([
      expect.stringContaining('SKILL BODY'),
      'ann',
      [],
    ]);
    expect(payloads('cost.tick').map(({ cumulative }) => cumulative.estimatedUsd)).toEqual([15, 20]);
    expect(agent.stoppedEarly()).toMatchObject({ reason: 'cost-budget', iteration: 4 });
  });

  test('the earlier conversation, attachments and reviewed input survive it', async () => {
    const { extend, answer } = KINDS[kind]();
    const onMessage = vi.fn(({ content }) => allow(content.toUpperCase(), 'louder'));
    const { agent, requests } = await ran(['One.', [payCall()]], (b) =>
      extend(b).messageMiddleware({ name: 'm', onMessage }),
    );
    const attachments = [{ mediaType: 'image/png', data: new Uint8Array([0, 255]) }];
    const pause = await agent.run({ message: 'pay', attachments, continueFrom: agent.checkpoint() });
    const run = agent.start({ checkpoint: throughJson(pause.checkpoint), input: answer });
    expect(await collect(run.textStream)).toEqual(['DONE']);
    expect(requests[2].messages.slice(0, 3)).toEqual(requests[1].messages);
    expect(requests[2].messages[2]).toEqual({ role: 'user', content: 'PAY', attachments });
    expect(onMessage).toHaveBeenCalledTimes(4);
  });

  test('the recordings of both halves replay, and the second forks with the answer served', async () => {
    const { pay, extend, answer, result } = KINDS[kind]();
    const { agent, told } = setUp([[payCall()], 'Paid.', 'Forked.'], (builder) => extend(builder.system('Base.')));
    const paused = await recorded(agent);
    expect((await replay(agent, paused.recording)).ok).toBe(true);
    const { recording } = await recorded(agent, { checkpoint: paused.result.checkpoint, input: answer });
    expect(listCalls(recording)).toHaveLength(2);
    expect(await replay(agent, recording)).toMatchObject({ ok: true, output: 'Paid.' });
    expect((await fork(agent, recording, { call: 2, without: ['base'] })).output).toBe('Forked.');
    expect([told(), pay.execute.mock.calls.length]).toEqual([[result], 1]);
  });
});

describe('askHuman', () => {
  test.each([
    [{ question: 'Which?' }, { question: 'Which?' }],
    ['Which?', { data: 'Which?' }],
    [[1], { data: [1] }],
    [{ toolName: 'other', toolCallId: 'other' }, {}],
  ])('puts %j beside the call', async (data, fields) => {
    expect((await ranTool(asksHuman(data))).answer.pauseData).toEqual({ toolName: 'pay', toolCallId: 'c1', ...fields });
  });

  test.each([null, false, 0, { card: 1 }])('the answer %j is the result, and passes onToolResult', async (input) => {
    const wraps = { name: 'wraps', onToolResult: ({ result }) => allow([result], 'wrapped') };
    const { agent, answer, told } = await ran([[payCall()]], (b) => b.tool(asksHuman()).toolMiddleware(wraps));
    await agent.resume(answer.checkpoint, input);
    expect(told()).toEqual([JSON.stringify([input])]);
  });

  test('run() waits for an answer or abandonPause(), and start() does not', async () => {
    const { agent, requests } = await ranTool(asksHuman());
    const pending = { toolName: 'pay', toolCallId: 'c1' };
    await expect(agent.followUp('other')).rejects.toMatchObject({ code: 'ERR_PENDING_QUESTION', ...pending });
    expect(await agent.start('other').result).toBe('done');
    expect([agent.abandonPause(), agent.abandonPause()]).toEqual([{ ...pending, question: 'Which?' }, undefined]);
    await agent.followUp('never mind');
    expect(requests.at(-1).messages).toHaveLength(4);
    expectPaired(requests.at(-1).messages);
  });

  test('a conversation is no pause, and a pause is no conversation', async () => {
    const { agent, answer } = await ranTool(asksHuman());
    await expect(agent.resume(agent.checkpoint(), 'x')).rejects.toThrow(/resumeOnError/);
    await expect(agent.resumeOnError(answer.checkpoint)).rejects.toThrow(TypeError);
  });
});

describe('ask', () => {
  const chain = (...middleware) =>
    ran([[payCall()]], (b) => b.tool(tool('pay', ({ sum }) => `paid ${sum}`)).toolMiddleware(...middleware));

  test('once approved, the rest of the chain runs, on the arguments that were asked about', async () => {
    const earlier = { name: 'earlier', onToolCall: vi.fn(({ args }) => allow({ sum: args.sum + 1 }, 'fee')) };
    const [gate, later] = [asking(), { name: 'later', onToolCall: vi.fn(() => allow()) }];
    const { agent, answer, told } = await chain(earlier, gate, later);
    expect(answer.ask).toEqual({ question: 'Pay?', detail: { sum: 5 }, middleware: 'gate' });
    expect(later.onToolCall).not.toHaveBeenCalled();
    await agent.resume(answer.checkpoint, YES);
    expect(told()).toEqual(['paid 6']);
    for (const { onToolCall } of [earlier, gate, later]) expect(onToolCall).toHaveBeenCalledOnce();
  });

  test.each([
    ['asks', asking('second')],
    ['denies', { name: 'second', onToolCall: () => deny('No.') }],
  ])('an approval does not get past a later hook that %s', async (_, second) => {
    const { agent, answer, told } = await chain(asking(), second);
    expect(await agent.resume(answer.checkpoint, YES)).toBe('done');
    expect(told()[0]).not.toContain('paid');
  });

  test("an approval is not the tool's own checkIn", async () => {
    const pay = tool('pay', undefined, { checkIn: 'always' });
    const { agent, answer } = await ran([[payCall()]], (builder) => builder.tool(pay).toolMiddleware(asking()));
    expect(isCheckInPause(await agent.resume(answer.checkpoint, YES))).toBe(true);
    expect(pay.execute).not.toHaveBeenCalled();
  });

  test('abandonPause() gives its question', async () => {
    expect((await chain(asking())).agent.abandonPause()).toMatchObject({ question: 'Pay?' });
  });
});

describe.each(['ask', 'checkIn'])('declining at %s', (kind) => {
  test.each([
    [undefined, 'declined by human'],
    ['Too much.', 'declined by human: Too much.'],
  ])('with the note %j tells the model, and runs nothing', async (note, message) => {
    const { pay, extend } = KINDS[kind]();
    const { agent, answer, told, payloads } = await ran([[payCall()]], extend);
    const decision = checkInDeclined({ by: 'ann', note });
    expect(isCheckInDecision(decision)).toBe(true);
    expect(await agent.resume(answer.checkpoint, decision)).toBe('done');
    expect([told(), pay.execute.mock.calls]).toEqual([[message], []]);
    expect(payloads('stream.tool_end')[0]).not.toHaveProperty('error');
  });

  test('holds even if the agent that resumes has lost the gate', async () => {
    const { answer } = await ran([[payCall()]], KINDS[kind]().extend);
    const pay = tool('pay');
    const { agent } = setUp([], (builder) => builder.tool(pay));
    await agent
      .resume(answer.checkpoint, checkInDeclined({ by: 'ann' }))
      .catch(({ code }) => expect(code).toBe('ERR_RESUME_MISMATCH'));
    expect(pay.execute).not.toHaveBeenCalled();
  });
});

describe('checkIn', () => {
  test('shows the final arguments and what the model said, and announces the decision', async () => {
    const fee = { name: 'fee', onToolCall: () => allow({ sum: 6 }, 'fee') };
    const { agent, answer, payloads } = await ran([{ content: 'I will pay.', toolCalls: [payCall()] }], (builder) =>
      KINDS.checkIn().extend(builder).toolMiddleware(fee),
    );
    const request = { tool: 'pay', args: { sum: 6 }, intent: 'I will pay.', evidence: { willDo: expect.any(String) } };
    const about = { toolName: 'pay', toolCallId: 'c1', iteration: 1 };
    expect(answer.checkIn).toEqual(request);
    expect(payloads('checkin.request')).toEqual([{ ...about, request }]);
    await agent.resume(answer.checkpoint, checkInApproved({ by: 'ann', note: 'Fine.' }));
    expect(payloads('checkin.decision')).toEqual([{ ...about, approved: true, by: 'ann', note: 'Fine.' }]);
  });

  test.each([
    [
      'holds',
      ({ sum }, { iteration, toolCallId, history }) => sum === 5 && iteration === 1 && toolCallId && history,
      true,
    ],
    ['does not hold', () => false, false],
    ['does not hold, later', async () => false, false],
    ['throws', ({ missing }) => missing.field, true],
  ])('a rule that %s', async (_, checkIn, pauses) => {
    expect(isPaused((await ranTool(tool('pay', undefined, { checkIn }), { sum: 5 })).answer)).toBe(pauses);
  });

  test("a rule and the resumed tool both get a Standard Schema's output", async () => {
    const inputSchema = z.object({
      sum: z.number().transform((sum) => new Set([sum])),
      unit: z.string().default('EUR'),
    });
    const pay = tool('pay', ({ sum, unit }) => `${[...sum]} ${unit}`, {
      inputSchema,
      checkIn: ({ sum }) => sum.has(5),
    });
    const { agent, answer, told } = await ran([[call('pay', { sum: 1 }), payCall()]], (builder) => builder.tool(pay));
    await agent.resume(throughJson(answer.checkpoint), YES);
    expect(told()).toEqual(['1 EUR', '5 EUR']);
  });

  test("holds for a tool provider's tool, also one that gains it during the run", async () => {
    const [free, gated] = [tool('pay'), tool('pay', undefined, { checkIn: 'always' })];
    const list = ({ iteration }) => [iteration === 1 ? free : gated];
    const { agent, answer } = await ran([[payCall()], [payCall('c2')]], (builder) => builder.toolProvider({ list }));
    expect([isCheckInPause(answer), gated.execute.mock.calls]).toEqual([true, []]);
    await agent.resume(answer.checkpoint, YES);
    expect([free, gated].map(({ execute }) => execute.mock.calls.length)).toEqual([1, 1]);
  });

  test('holds for a runner that is a tool', async () => {
    const inner = setUp();
    const helper = { ...inner.agent.asTool({ name: 'helper', description: 'd' }), checkIn: 'always' };
    const { agent, answer } = await ranTool(helper, { message: 'go' });
    expect(inner.requests).toEqual([]);
    await agent.resume(answer.checkpoint, YES);
    expect(inner.requests).toHaveLength(1);
  });

  test('an approved tool can go on to ask a person', async () => {
    const pay = { ...asksHuman(), checkIn: 'always' };
    const { agent, answer, told } = await ranTool(pay);
    await agent.resume((await agent.resume(answer.checkpoint, YES)).checkpoint, 'Visa');
    expect([told(), pay.execute.mock.calls.length]).toEqual([['Visa'], 1]);
  });

  test('a rule is given the arguments that the tool gets, and cannot change them', async () => {
    const checkIn = (args) => (Reflect.set(args, 'sum', 500), false);
    expect(
      (
        await ranTool(
          tool('pay', ({ sum }) => sum, { checkIn }),
          { sum: 5 },
        )
      ).told(),
    ).toEqual(['5']);
  });

  test('nobody is asked about invalid arguments', async () => {
    const pay = tool('pay', undefined, { checkIn: 'always', inputSchema: { type: 'object', required: ['sum'] } });
    expect((await ranTool(pay)).told()[0]).toMatch(/^Invalid arguments/);
  });

  test('resuming a checkpoint twice runs the tool twice', async () => {
    const { pay, extend } = KINDS.checkIn();
    const { agent, answer } = await ran([[payCall()]], extend);
    await agent.resume(answer.checkpoint, YES);
    await agent.resume(answer.checkpoint, YES);
    expect(pay.execute).toHaveBeenCalledTimes(2);
  });

  test('a fork does not reuse an approval for other arguments', async () => {
    const { pay, extend } = KINDS.checkIn();
    const { agent } = setUp([[payCall()], 'Paid.', [call('pay', { sum: 500 }, 'c1')]], (b) =>
      extend(b.system('Base.')),
    );
    const { checkpoint } = await agent.start('go').result;
    const { recording } = await recorded(agent, { checkpoint, input: YES });
    await fork(agent, recording, { call: 1, without: ['base'], tools: 'live' }).catch(() => {});
    expect(pay.execute.mock.calls.map(([{ sum }]) => sum)).toEqual([5]);
  });
});

test("a check-in shows the arguments that the tool will get, with its schema's defaults", async () => {
  const pay = tool('pay', undefined, { inputSchema: z.object({ amount: z.number().default(500) }), checkIn: 'always' });
  const { agent } = setUp([[call('pay')]], (builder) => builder.tool(pay));
  const { checkIn, checkpoint } = await agent.run('go');
  expect(checkIn).toMatchObject({ args: { amount: 500 }, evidence: { willDo: 'Call pay with {"amount":500}' } });
  await agent.resume(checkpoint, checkInApproved({ by: 'ann' }));
  expect(pay.execute.mock.calls[0][0]).toEqual({ amount: 500 });
});
