import { contextAt, diffRuns, fork } from 'agentfootprint-wasm/explain';
import { expect, test } from 'vitest';
import { call, failureOf } from '../support/agents.js';
import { gullible, hasResult, idsOf, IN_FACT, IN_RESULT, QUESTION, recorded, shop, shownIn } from './shop.ts';

/** Asks for another topic once the hint is gone. */
const HINTED = {
  facts: { hint: 'Ask about returns.' },
  result: ({ topic }) => `All about ${topic}`,
  reply: (request) =>
    hasResult(request)
      ? request.messages.at(-1).content
      : [call('policy', { topic: shownIn(request).includes('Ask about returns.') ? 'returns' : 'other' })],
};

test.each([
  ['without a fact', IN_FACT, { without: ['fact:plant'] }, 'Be brief.\n\nWe sell shoes.\n\nWe are in Oslo.'],
  ['with a fact replaced', IN_FACT, { replace: { 'fact:plant': 'New.' } }, 'We sell shoes.\n\nNew.\n\nWe are'],
  ['without a result', IN_RESULT, { call: 2, without: ['message:2'] }, '[no information]'],
  ['with a result replaced', IN_RESULT, { call: 2, replace: { 'message:2': 'New.' } }, 'New.'],
])('a fork %s asks the model that call alone', async (_, setting, options, shown) => {
  const { agent, recording, requests, execute } = await recorded(setting);
  const forked = await fork(agent, recording, options);
  expect(forked).toMatchObject({ output: '30 days', masked: [] });
  expect(requests.map(shownIn)).toEqual([expect.stringContaining(shown)]);
  expect(execute).not.toHaveBeenCalled();
  expect(shownIn(contextAt(forked.recording).request)).toBe(shownIn(requests[0]));
  expect(diffRuns(recording, forked.recording).changes.map(({ kind }) => kind)).toEqual(['context', 'reply', 'output']);
});

test.each(['recorded', 'live'])('with tools %s, a recorded call is served and the edit lasts', async (tools) => {
  const { agent, recording, requests, execute } = await recorded({ ...IN_RESULT, facts: { a: 'Gone.' } });
  const forked = await fork(agent, recording, { call: 1, without: ['fact:a'], tools });
  expect([forked.output, execute.mock.calls]).toEqual(['90 days', []]);
  expect(requests.map(({ systemPrompt }) => systemPrompt)).toEqual(['Be brief.', 'Be brief.']);
  expect(idsOf(contextAt(forked.recording).leftOut)).toEqual(['fact:a']);
});

test('a call that was not recorded stops the fork', async () => {
  const { agent, recording, requests, execute } = await recorded(HINTED);
  const error = await failureOf(fork(agent, recording, { call: 1, without: ['fact:hint'] }));
  expect(error).toMatchObject({ code: 'ERR_UNRECORDED_TOOL_CALL', toolName: 'policy', args: { topic: 'other' } });
  expect([requests.length, execute.mock.calls, contextAt(error.recording).call]).toEqual([1, [], 1]);
});

test('with live tools it runs', async () => {
  const { agent, recording, execute } = await recorded(HINTED);
  const { output } = await fork(agent, recording, { call: 1, without: ['fact:hint'], tools: 'live' });
  expect([output, execute.mock.calls.length]).toEqual(['All about other', 1]);
});

test.each([
  ['recorded', []],
  ['new', ['fact:hint']],
])('a removed tool gives no result, even for %s arguments', async (_, more) => {
  const { agent, recording, requests, execute } = await recorded(HINTED);
  const { output } = await fork(agent, recording, { call: 1, without: ['tool:policy', ...more], tools: 'live' });
  expect([output, execute.mock.calls]).toEqual([expect.stringMatching(/Unknown tool/), []]);
  expect(requests.flatMap(({ tools = [] }) => tools)).toEqual([]);
});

test('the question can be replaced', async () => {
  const { agent, recording } = await recorded({ reply: ({ messages }) => messages[0].content });
  expect((await fork(agent, recording, { replace: { 'message:0': 'Other?' } })).output).toBe('Other?');
});

test('masked pieces are reported, and the new recording is masked too', async () => {
  const redact = ['receipt', 'brief'];
  const { agent, recording } = await recorded({ ...IN_RESULT, redact });
  const forked = await fork(agent, recording, { redact });
  expect(forked.masked).toContainEqual(expect.objectContaining({ id: 'message:2', masked: true }));
  expect(JSON.stringify(forked)).not.toMatch(/receipt|brief/);
});

test('an agent that differs before the fork is refused, and the model is not asked', async () => {
  const { recording } = await recorded(IN_RESULT);
  const { agent, requests } = shop({ ...IN_RESULT, system: 'Other.' });
  const error = await failureOf(fork(agent, recording, { call: 2 }));
  expect([error.code, error.divergence.call, requests]).toEqual(['ERR_DIVERGED', 1, []]);
});

test.each([
  [{ without: ['fact:nope'] }, /fact:nope/],
  [{ without: ['message:0'] }, /question/],
  [{ without: ['base'], replace: { base: 'x' } }, /twice/],
  [{ call: 2 }, /call/i],
  [{ tools: 'mock' }, /tools/],
])('%j is refused, and the agent still works', async (options, message) => {
  const { agent, recording, requests } = await recorded({ ...IN_FACT, reply: gullible });
  await expect(fork(agent, recording, options)).rejects.toThrow(message);
  expect([requests.length, await agent.run(QUESTION)]).toEqual([0, '90 days']);
});
