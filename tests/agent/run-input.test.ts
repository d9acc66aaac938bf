import { AgentFootprintError, InvalidRunInputError, makeRunId } from 'agentfootprint-wasm';
import { describe, expect, test } from 'vitest';
import { call, failureOf, naming, ran, setUp, tool } from '../support/agents.js';

describe('input', () => {
  test.each([['hi'], [{ message: 'hi' }]])('%j is one user message', async (input) => {
    const { agent, requests } = setUp(['hello']);
    expect(await agent.run(input)).toBe('hello');
    expect(requests[0].messages).toStrictEqual([{ role: 'user', content: 'hi' }]);
  });

  test.each([[null], [undefined], [['hi']], [''], [' \n\t'], [7], [{}], [{ message: '' }], [{ message: 7 }]])(
    '%j is rejected before anything happens',
    async (input) => {
      const { agent, events } = setUp();
      const error = await failureOf(agent.run(input));
      expect(error).toBeInstanceOf(InvalidRunInputError);
      expect(error).toBeInstanceOf(AgentFootprintError);
      expect(error).toMatchObject({
        name: 'InvalidRunInputError',
        code: 'ERR_INVALID_RUN_INPUT',
        runner: expect.stringContaining('Agent'),
        received: expect.any(String),
      });
      expect(events).toEqual([]);
    },
  );

  test('no history is kept between runs', async () => {
    const { agent, requests } = await ran();
    await agent.run(' again ');
    expect(requests[1].messages).toEqual([{ role: 'user', content: ' again ' }]);
  });
});

describe('options', () => {
  test.each([
    ['continueFrom', { message: 'hi', continueFrom: 'earlier' }, undefined],
    ['attachments', { message: 'hi', attachments: [{}] }, undefined],
    ['durable', 'hi', { durable: {} }],
    ['timeout', 'hi', { timeout: 5 }],
    ['signal', 'hi', { signal: {} }],
    ['timeoutMs', 'hi', { timeoutMs: -1 }],
    ['timeoutMs', 'hi', { timeoutMs: NaN }],
    ['traceId', 'hi', { env: { traceId: 1 } }],
    ['conversationId', 'hi', { identity: { tenant: 't' } }],
  ])('an unusable %s is rejected by name', async (name, input, options) => {
    await expect(setUp().agent.run(input, options)).rejects.toThrow(naming(name));
  });

  const labels = { traceId: 't', correlationId: 'c', sessionId: 's' };
  test.each([
    [labels, labels],
    [{ env: { traceId: 'env' } }, { traceId: 'env' }],
    [{ traceId: 'own', env: { traceId: 'env' } }, { traceId: 'own' }],
    [{ identity: { tenant: 'acme', principal: 'ann', conversationId: 'c' } }, { tenant: 'acme', principal: 'ann' }],
  ])('%j labels every event', async (options, expected) => {
    const { agent, events } = setUp([[call('a')]], (b) => b.tool(tool('a')));
    await agent.run('go', options);
    expect(events.map(({ meta }) => meta)).toMatchObject(events.map(() => expected));
  });

  test.each([
    [
      'the input',
      { identity: { conversationId: 'in' } },
      { identity: { conversationId: 'opt' }, sessionId: 's' },
      'in',
    ],
    ['the options', {}, { identity: { conversationId: 'opt' }, sessionId: 's' }, 'opt'],
    ['the session', {}, { sessionId: 's' }, 's'],
    ['the run id', {}, {}, expect.stringMatching(/^run-/)],
  ])('the identity can come from %s', async (_, input, options, conversationId) => {
    const { agent } = setUp();
    await agent.run({ message: 'go', ...input }, options);
    expect(agent.getLastSnapshot().sharedState.runIdentity).toEqual({ conversationId });
  });
});

describe('the runner', () => {
  test('has a default id, name and application name', () => {
    expect(setUp().agent).toMatchObject({ id: 'agent', name: 'Agent', appName: 'Chatbot' });
    const { agent } = setUp([], (b) => b.appName('Desk'), { id: 'x', name: 'X' });
    expect(agent).toMatchObject({ id: 'x', name: 'X', appName: 'Desk' });
  });

  test('has one chart, which a run does not change', async () => {
    const { agent } = setUp();
    const spec = agent.getSpec();
    await agent.run('go');
    expect(spec.buildTimeStructure.id).toBe('seed');
    expect(agent.getSpec()).toBe(spec);
    expect(agent.toFlowChart()).toBe(spec);
  });

  test('has no snapshot before a run, and a readable one during and after it', async () => {
    let during;
    const peek = tool('peek', () => ((during = agent.getLastSnapshot()), 'seen'));
    const { agent } = setUp([[call('peek')], 'bye'], (b) => b.tool(peek));
    expect([agent.getLastSnapshot(), agent.getCommitCount(), agent.stoppedEarly()]).toEqual([undefined, 0, undefined]);
    await agent.run('go');
    const after = agent.getSnapshot();
    expect(during.sharedState).toMatchObject({ userMessage: 'go', iteration: 1 });
    expect(after.sharedState).toMatchObject({
      finalContent: 'bye',
      iteration: 2,
      totalInputTokens: 6,
      totalOutputTokens: 4,
      lastToolResult: { toolName: 'peek', result: 'seen' },
    });
    expect(agent.getCommitCount()).toBe(after.commitLog.length);
    expect(after.commitLog.length).toBeGreaterThan(during.commitLog.length);
  });

  test('run ids count up across agents', async () => {
    const ids = [makeRunId(), (await ran()).events[0].meta.runId, (await ran()).events[0].meta.runId];
    const counters = ids.map((id) => Number(/^run-\d{13}-(\d+)$/.exec(id)[1]));
    expect(counters.map((counter) => counter - counters[0])).toEqual([0, 1, 2]);
  });
});
