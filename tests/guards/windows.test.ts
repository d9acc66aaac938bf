import {
  CompactionUnmeasurableError,
  defineInstruction,
  isCompactedSummary,
  isDropNotice,
  slidingWindow,
  summarizeOldest,
  tokenBudget,
} from 'agentfootprint-wasm';
import { backtrack, contextAt, fork, listCalls, replay } from 'agentfootprint-wasm/explain';
import { describe, expect, test } from 'vitest';
import { call, failureOf, ran, response, scripted, setUp, stall, tool } from '../support/agents.js';
import { expectPaired, recorded, throughJson, throwing } from './scenes.ts';

const resultOf = (n) => `result ${n} ${'of some length '.repeat(20)}`;
const lookup = () => tool('lookup', ({ n }) => resultOf(n));
const rounds = (count, input = 3) =>
  Array.from({ length: count }, (_, n) => ({ toolCalls: [call('lookup', { n })], usage: { input, output: 2 } }));
const windowed = (strategy) => (builder) => builder.tool(lookup()).window(strategy);
const sliding = (keepRecentTurns) => windowed(slidingWindow({ keepRecentTurns }));
const compacting = (summarizer, options = {}) =>
  windowed(summarizeOldest({ thresholdTokens: 100, keepRecentTurns: 1, summarizer, model: 'small', ...options }));

/** A request in brief: notices, the users' and the final texts, and the numbers of results. */
const outline = ({ messages }) =>
  messages.flatMap((message) => {
    if (isDropNotice(message)) return 'dropped';
    if (isCompactedSummary(message)) return 'summary';
    return message.toolCalls ? [] : message.content.replace(/^result (\d+).*/s, '$1');
  });

describe('slidingWindow', () => {
  test('keeps the request and the recent turns, with one notice for the rest', async () => {
    const { agent, requests, payloads } = await ran(rounds(6), sliding(2));
    expect(outline(requests[2])).toEqual(['go', '0', '1']);
    expect(outline(requests[6])).toEqual(['go', 'dropped', '4', '5']);
    for (const { messages } of requests) expectPaired(messages);
    expect(payloads('agent.run_configured')[0].window).toBe('sliding-window');
    expect(agent.checkpoint().history.find(isDropNotice)).toHaveProperty('injectedBy');
  });

  test('each message that goes is announced, under the hash with which it came', async () => {
    const { payloads, types } = await ran(rounds(3), sliding(2));
    const evicted = payloads('context.evicted');
    expect(evicted).toMatchObject(Array(2).fill({ slot: 'messages', survivalMs: expect.any(Number) }));
    const hashes = payloads('context.injected').map(({ contentHash }) => contentHash);
    for (const { contentHash } of evicted) expect(hashes).toContain(contentHash);
    expect(types(/evicted|evaluated/).slice(-2)).toEqual(['context.evicted', 'context.evaluated']);
  });

  test('in a conversation, the current request stays and earlier ones go', async () => {
    const { agent, requests } = await ran(['One.', 'Two.', ...rounds(5)], sliding(2));
    await agent.followUp('second');
    await agent.followUp('third');
    const last = outline(requests.at(-1));
    expect(last.filter((item) => item !== 'dropped')).toEqual(['third', '3', '4']);
  });

  test('a long chat stays level', async () => {
    const { agent, requests } = await ran([], sliding(3));
    for (let turn = 0; turn < 20; turn++) await agent.followUp(`turn ${turn}`);
    expect(outline(requests.at(-1))).toEqual(['dropped', 'turn 18', 'done', 'turn 19']);
  });

  test.each([
    [undefined, true],
    [0, false],
    [false, false],
  ])("with keepLastToolResults %s, another tool's latest result stays: %s", async (keepLastToolResults, stays) => {
    const { requests } = await ran([[call('plan')], ...rounds(6)], (b) => sliding(1)(b).tool(tool('plan')), {
      keepLastToolResults,
    });
    const last = outline(requests.at(-1));
    expect(last.includes('plan ran')).toBe(stays);
    expect(last.filter((item) => /^\d/.test(item))).toEqual(['5']);
  });

  test('the request is still known after a schema correction and after resumeOnError', async () => {
    const replies = ['No.', ...rounds(3), throwing(new Error('down')), ...rounds(3), '1'];
    const { agent, requests } = setUp(replies, (b) => sliding(1)(b).outputSchema({ parse: Number }, { retries: 1 }));
    await agent.resumeOnError((await failureOf(agent.run('go'))).checkpoint);
    for (const request of requests) expect(outline(request)).toContain('go');
  });

  test.each([
    ['a correction', ['No.'], {}],
    ['the request for a closing answer', rounds(3), { maxIterations: 3 }],
  ])('resumeOnError does not take %s for the request', async (_, first, options) => {
    const extend = (builder) => sliding(1)(builder).outputSchema({ parse: Number }, { retries: 1 });
    const { agent, requests } = setUp([...first, throwing(new Error('down')), ...rounds(2), '1'], extend, options);
    await agent.resumeOnError((await failureOf(agent.run('go'))).checkpoint);
    expect(outline(requests.at(-1))).toContain('go');
  });

  test('an injected message that is still active is there once in every request', async () => {
    const note = defineInstruction({ id: 'note', prompt: 'NOTE', slot: 'messages', role: 'assistant' });
    const { requests } = await ran(rounds(5), (builder) => sliding(2)(builder).instruction(note));
    expect(requests.map((request) => outline(request).filter((item) => item === 'NOTE').length)).toEqual(
      Array(6).fill(1),
    );
  });

  test('a system message stays', async () => {
    const { agent, requests } = await ran(['One.', ...rounds(4)], sliding(1));
    const earlier = agent.checkpoint();
    const history = [{ role: 'system', content: 'Rule.' }, ...earlier.history];
    await agent.run({ message: 'more', continueFrom: { ...earlier, history } });
    expect(outline(requests.at(-1))[0]).toBe('Rule.');
  });
});

describe('tokenBudget', () => {
  const budgeted = windowed(tokenBudget({ thresholdTokens: 100, keepRecentTurns: 1 }));

  test('acts only after a request that was over the threshold', async () => {
    expect(outline((await ran(rounds(3, 100), budgeted)).requests[3])).toEqual(['go', '0', '1', '2']);
    const { requests, payloads } = await ran(rounds(3, 101), budgeted);
    expect(outline(requests[3])).toEqual(['go', 'dropped', '2']);
    const pressure = { slot: 'messages', unit: 'tokens', cap: 100, projected: 101, overflowBy: 1, planAction: 'evict' };
    expect(payloads('context.budget_pressure').at(-1)).toEqual(pressure);
  });

  test('never acts before the first call of a run', async () => {
    const { agent, requests } = await ran([{ content: 'One.', usage: { input: 999, output: 1 } }], budgeted);
    await agent.followUp('more');
    expect(outline(requests[1])).toEqual(['go', 'One.', 'more']);
  });

  test('refuses a provider that counts no tokens', async () => {
    const { agent } = setUp([{ toolCalls: [call('lookup')], usage: { input: 0, output: 0 } }], budgeted);
    await expect(agent.run('go')).rejects.toThrow(CompactionUnmeasurableError);
  });
});

describe('compaction', () => {
  test('one call summarizes the span, and the next summary takes in the last', async () => {
    const summarizer = scripted(['GIST A', 'GIST B']);
    const { requests } = await ran(rounds(3, 101), compacting(summarizer));
    expect(summarizer.requests.map(({ model }) => model)).toEqual(['small', 'small']);
    expect(JSON.stringify(summarizer.requests[0].messages)).toContain('result 0');
    expect(JSON.stringify(summarizer.requests[1].messages)).toContain('GIST A');
    expect(outline(requests[3])).toEqual(['go', 'summary', '2']);
    expect(requests[3].messages[1].content).toContain('GIST B');
  });

  test('the originals stay in the checkpoint, through a follow-up, unless they are discarded', async () => {
    const { agent } = await ran(rounds(2, 101), compacting(scripted()));
    await agent.run({ message: 'more', continueFrom: throughJson(agent.checkpoint()) });
    expect(agent.checkpoint().folded).toMatchObject([
      { model: 'small', messageCount: 2, messages: [{ role: 'assistant' }, { content: resultOf(0) }] },
    ]);
    const discarding = await ran(rounds(2, 101), compacting(scripted(), { retain: 'discard' }));
    expect(JSON.stringify(discarding.agent.checkpoint())).not.toContain('result 0');
  });

  test.each([
    ['fails', throwing(new Error('down'))],
    ['is not shorter', 'long '.repeat(500)],
    ['is empty', ''],
    ['is cut off', { content: 'The user wan', stopReason: 'max_tokens' }],
  ])('history stays if the summary %s', async (_, reply) => {
    const { answer, requests, types } = await ran(rounds(2, 101), compacting(scripted([reply])));
    expect([answer, outline(requests[2])]).toEqual(['done', ['go', '0', '1']]);
    expect(types(/evicted|fatal/)).toEqual([]);
  });

  test('an exchange that is too short to summarize does not block what follows it', async () => {
    const summarizer = { name: 's', complete: async () => response('They greeted each other, and looked things up.') };
    const { agent, requests } = await ran(['Hello.', ...rounds(8, 101)], compacting(summarizer));
    await agent.followUp('now work');
    expect(outline(requests.at(-1))).not.toContain('0');
  });

  test('an abort reaches the summarizer, and loses no history', async () => {
    const { entered, hang } = stall();
    const run = setUp(rounds(2, 101), compacting(scripted([hang]))).agent.start('go');
    const [{ signal }] = await entered;
    run.abort();
    const { checkpoint } = await failureOf(run.result);
    expect(signal.aborted).toBe(true);
    expect(outline({ messages: checkpoint.history })).toEqual(['go', '0', '1']);
  });

  test("the summarizer's call is priced", async () => {
    const pricingTable = { name: 'p', pricePerToken: () => 1 };
    const { payloads } = await ran(rounds(2, 101), compacting(scripted()), { pricingTable });
    expect(payloads('cost.tick').map(({ model }) => model)).toEqual(['m', 'm', 'small', 'm']);
    expect(payloads('cost.tick')[3].cumulative.estimatedUsd).toBe(103 + 103 + 5 + 5);
  });

  test("the summary is not part of the run's text", async () => {
    const run = setUp(rounds(2, 101), compacting(scripted(['GIST']))).agent.start('go');
    let text = '';
    for await (const part of run.textStream) text += part;
    expect(text).toBe('done');
  });
});

describe('explaining a windowed run', () => {
  test('contextAt has what went in leftOut, and the request that was sent', async () => {
    const { agent, requests } = setUp(rounds(4), sliding(1));
    const { recording } = await recorded(agent);
    const { pieces, leftOut } = contextAt(recording);
    expect(leftOut.find(({ text }) => text === resultOf(0))?.reason).toMatch(/window|evict|drop/i);
    expect(pieces.map(({ text }) => text)).not.toContain(resultOf(0));
    const ids = [...pieces, ...leftOut].map(({ id }) => id);
    expect(new Set(ids).size).toBe(ids.length);
    requests.forEach(({ messages }, at) => expect(contextAt(recording, at + 1).request.messages).toEqual(messages));
  });

  test('it replays, and diverges under another window', async () => {
    const { recording } = await recorded(setUp(rounds(4), sliding(1)).agent);
    expect((await replay(setUp([], sliding(1)).agent, recording)).ok).toBe(true);
    expect((await replay(setUp([], sliding(2)).agent, recording)).divergence).toMatchObject({ call: 3 });
  });

  test('a replay and a fork serve the summary', async () => {
    const summarizer = scripted(['GIST']);
    const { agent } = setUp([...rounds(2, 101), 'First.', 'Second.'], compacting(summarizer));
    const { recording } = await recorded(agent);
    expect(await replay(agent, recording)).toMatchObject({ ok: true, output: 'First.' });
    expect((await fork(agent, recording, { call: listCalls(recording).length })).output).toBe('Second.');
    expect(summarizer.requests).toHaveLength(1);
  });

  test('backtrack finds the dropped result whose return fixes the answer', async () => {
    const { recording } = await recorded(setUp([...rounds(4), 'Wrong.'], sliding(1)).agent);
    const probes = [];
    const complete = async ({ messages }) => {
      probes.push(messages);
      return response(JSON.stringify(messages).includes('result 1 ') ? 'Right.' : 'Wrong.');
    };
    const found = await backtrack(recording, { provider: { name: 'p', complete }, wrong: 'Wrong', noise: 0 });
    for (const messages of probes) expectPaired(messages);
    expect(found.verdict).toBe('confirmed');
    expect(found.missing.map(({ text }) => text)).toEqual([resultOf(1)]);
  });
});

test.each([
  ['no turns', () => slidingWindow({ keepRecentTurns: 0 }), /keepRecentTurns/],
  ['no threshold', () => tokenBudget({}), /thresholdTokens/],
  ['no model', () => summarizeOldest({ thresholdTokens: 1, summarizer: scripted() }), /model/],
  ['two windows', () => setUp([], (b) => sliding(1)(b).window(tokenBudget({ thresholdTokens: 1 }))), /once/],
  ['a made-up strategy', () => setUp([], (b) => b.window({ name: 'mine' })), /slidingWindow/],
  [
    "the agent's own model as the summarizer",
    (provider = scripted()) => setUp([], compacting(provider, { model: 'm' }), { provider }),
    /summarizer/,
  ],
])('%s is refused', (_, make, message) => {
  expect(() => make()).toThrow(message);
});
