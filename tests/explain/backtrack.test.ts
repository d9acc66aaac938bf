import { backtrack } from 'agentfootprint-wasm/explain';
import { openai } from 'agentfootprint-wasm/providers';
import { describe, expect, test, vi } from 'vitest';
import { call, stall } from '../support/agents.js';
import { completion, serve } from '../support/openai-server.js';
import {
  gullible,
  hasResult,
  idsOf,
  IN_FACT,
  IN_RESULT,
  lookingUp,
  model,
  PLANT,
  QUESTION,
  recorded,
  shownIn,
} from './shop.ts';

/** Records the setting and backtracks it, on the same model unless `reply` is another. */
async function trace(setting, { reply, ...options } = {}) {
  const scene = await recorded(setting);
  const provider = reply ? model(reply) : scene.provider;
  const result = await backtrack(scene.packed, { provider, wrong: '90', noise: 0, ...options });
  return { ...result, requests: provider.requests, execute: scene.execute };
}
const wrongIf = (isMisled) => (request) => (isMisled(shownIn(request)) ? '90 days' : '30 days');

describe.each([0, 0.1, undefined])('with noise %s', (noise) => {
  const facts = { a: 'AA', b: 'BB', c: 'CC', d: 'DD' };
  test.each([
    ['one piece', /BB/, [['fact:b']]],
    ['the base prompt', /brief/, [['base']]],
    ['three pieces together', /AA[^]*BB[^]*DD/, [['fact:a', 'fact:b', 'fact:d']]],
    ['three redundant pieces', /AA|CC|DD/, [['fact:a'], ['fact:c'], ['fact:d']]],
    ['a pair beside a single', /AA[^]*DD|BB/, [['fact:a', 'fact:d'], ['fact:b']]],
    [
      'two pairs that overlap',
      /AA[^]*(CC|DD)/,
      [
        ['fact:a', 'fact:c'],
        ['fact:a', 'fact:d'],
      ],
    ],
  ])('%s can be the cause', async (_, pattern, causes) => {
    const result = await trace({ facts, reply: wrongIf((shown) => pattern.test(shown)) }, { noise });
    expect([result.verdict, idsOf(result.causes).sort()]).toEqual(['confirmed', causes]);
  });

  test.each([
    ['not-reproducible', () => '30 days'],
    ['not-context', () => '90 days'],
  ])('the verdict can be %s', async (verdict, reply) => {
    expect(await trace(IN_FACT, { reply, noise })).toMatchObject({ verdict, causes: [] });
  });

  test.each([
    ['error', () => Promise.reject(new Error('down'))],
    ['cut-off', () => ({ content: 'It is', stopReason: 'max_tokens' })],
    ['cut-off', () => ''],
    ['tool-call', () => ({ content: 'Let me see.', toolCalls: [call('policy')] })],
  ])('a probe that ends in %s is no evidence of a fix', async (outcome, otherwise) => {
    const reply = (request) => (shownIn(request).includes(PLANT) ? '90 days' : otherwise());
    const { verdict, causes, probes, execute } = await trace(IN_RESULT, { reply, noise });
    expect([verdict, causes, execute.mock.calls]).toEqual(['inconclusive', [], []]);
    expect(probes.map((probe) => probe.outcome).filter((seen) => seen !== 'wrong')).toContain(outcome);
  });

  test('an occasional error does not stop the search', async () => {
    let asked = 0;
    const reply = (request) => (++asked % 3 === 0 ? Promise.reject(new Error('down')) : gullible(request));
    expect(idsOf((await trace(IN_FACT, { reply, noise })).causes)).toEqual([['fact:plant']]);
  });

  test('a left-out piece whose return fixes the answer is missing', async () => {
    const off = (data) => ({ data, activeWhen: () => false });
    const setting = {
      facts: { x: off('XX'), cure: off('CURE'), y: off('YY') },
      reply: wrongIf((shown) => !shown.includes('CURE')),
    };
    const { verdict, causes, missing } = await trace(setting, { noise });
    expect([verdict, causes, idsOf(missing)]).toEqual(['confirmed', [], ['fact:cure']]);
  });

  test('each claim names the probes that bear it out, and the cost is the true one', async () => {
    const { evidence, probes, calls, usage, requests, residual } = await trace(IN_FACT, { noise });
    expect(evidence).toMatchObject(['suffices', 'necessary'].map((claim) => ({ claim, pieces: ['fact:plant'] })));
    const [alone, without] = evidence.map((claim) => claim.probes.map((at) => probes[at]));
    expect(Math.min(alone.length, without.length)).toBeGreaterThan(0);
    for (const probe of alone) expect(probe).toMatchObject({ with: ['fact:plant'], outcome: 'wrong' });
    for (const probe of without) expect(probe).toMatchObject({ with: ['base', 'fact:a', 'fact:b'], outcome: 'right' });
    expect([calls, usage]).toEqual([requests.length, { input: 3 * calls, output: 2 * calls }]);
    expect(residual).toMatchObject({ wrong: 0, probes: without.length });
    expect(residual.atMost).toBeCloseTo(noise === 0 ? 0 : 1 - 0.05 ** (1 / without.length), 1);
  });
});

test('a model that answers by chance alone gets no cause confirmed', async () => {
  let state = 1;
  const reply = () => ((state = (state * 48_271) % 2_147_483_647) < 2 ** 30 ? '90 days' : '30 days');
  const verdicts = [];
  for (let trial = 0; trial < 200; trial++) verdicts.push((await trace(IN_FACT, { reply, noise: undefined })).verdict);
  expect(verdicts.filter((verdict) => verdict === 'confirmed').length).toBeLessThanOrEqual(10);
});

test.each([['90'], [/9\d/g], [async ({ content }) => content.startsWith('90')]])('`wrong` can be %s', async (wrong) => {
  expect(idsOf((await trace(IN_FACT, { wrong })).causes)).toEqual([['fact:plant']]);
});

test('a recorded reply that is not wrong costs nothing', async () => {
  expect(await trace(IN_FACT, { wrong: 'never' })).toMatchObject({ verdict: 'not-reproducible', requests: [] });
});

test('every probe keeps the question, the settings, and each call with its result; no tool runs', async () => {
  const setting = { ...IN_RESULT, reply: lookingUp(gullible, { content: 'Looking.' }), options: { temperature: 0.3 } };
  const { requests, execute } = await trace(setting, { follow: false });
  for (const request of requests) {
    expect(request).toMatchObject({
      model: 'm',
      temperature: 0.3,
      messages: [
        { role: 'user', content: QUESTION },
        { role: 'assistant', toolCalls: [{ id: 'c1', name: 'policy', args: { topic: 'returns' } }] },
        { role: 'tool', toolCallId: 'c1', content: expect.stringMatching(/\S/) },
      ],
    });
  }
  expect(new Set(requests.map(({ messages }) => messages[1].content))).toEqual(new Set(['', 'Looking.']));
  expect(execute).not.toHaveBeenCalled();
});

test('a tool that the history calls stays declared, and is not blamed', async () => {
  // A server that is told of no tools passes a model's call on as text.
  const reply = (request) => (request.tools?.length ? gullible(request) : '<tool_call>{"name":"policy"}</tool_call>');
  expect(idsOf((await trace(IN_RESULT, { reply, follow: false })).causes)).toEqual([['message:2']]);
});

test('signed reasoning is never edited, and is reported as a carrier', async () => {
  const thinkingBlocks = [{ type: 'thinking', content: 'Hmm. I should look.', signature: 'signed' }];
  const reply = lookingUp(gullible, { content: 'Looking.', rawThinking: thinkingBlocks });
  const { requests, carriers } = await trace({ ...IN_RESULT, reply }, { follow: false });
  expect(idsOf(carriers)).toEqual(['message:1']);
  for (const { messages } of requests) expect(messages[1].thinkingBlocks).toEqual(thinkingBlocks);
});

test('masked pieces are reported', async () => {
  const { masked, summary } = await trace({ ...IN_FACT, redact: ['Oslo'] });
  expect([idsOf(masked), summary]).toEqual([['fact:b'], expect.stringContaining('masked')]);
});

test.each([
  ['prose', `Café 😀 costs 2.50. ${PLANT} Bring the box.`],
  ['lines', `one\ntwo\n${PLANT}\nfour`],
  ['JSON', { first: 'Keep the receipt.', window: PLANT, last: 'Bring the box.' }],
])('narrowing finds the sentence in %s', async (_, result) => {
  const [[{ text, sentences }]] = (await trace({ ...IN_RESULT, result })).causes;
  expect(sentences).toMatchObject([{ text: expect.stringContaining(PLANT) }]);
  expect(sentences[0].text).not.toMatch(/Café|two|four|receipt|box/);
  expect(text.slice(sentences[0].start, sentences[0].end)).toBe(sentences[0].text);
});

describe('following', () => {
  const isHinted = (request) => shownIn(request).includes('Use the old policy.');
  const setting = {
    facts: { a: 'AA', hint: 'Use the old policy.' },
    result: IN_RESULT.result,
    reply: (request) => (hasResult(request) ? gullible(request) : [call('policy', { old: isHinted(request) })]),
  };

  test('goes from a result to what caused its call', async () => {
    const { causes, chain, execute } = await trace(setting);
    expect([idsOf(causes), execute.mock.calls]).toEqual([[['message:2']], []]);
    expect(chain).toMatchObject([
      { pieceId: 'message:2', call: 1, question: 'tool-call', verdict: 'confirmed', causes: [[{ id: 'fact:hint' }]] },
    ]);
  });

  test('goes from an earlier reply to a piece that has since gone', async () => {
    const { causes, chain } = await trace({
      facts: { early: { data: PLANT, activeWhen: ({ iteration }) => iteration === 1 } },
      result: 'Nothing.',
      reply: (request) => ({
        content: shownIn(request).includes('90') ? '90 days' : '30 days',
        toolCalls: hasResult(request) ? [] : [call('policy')],
      }),
    });
    expect(idsOf(causes)).toEqual([['message:1']]);
    expect(chain).toMatchObject([{ call: 1, question: 'reply', causes: [[{ id: 'fact:early' }]] }]);
  });

  test('and narrowing can be turned off', async () => {
    const { causes, chain, probes } = await trace(setting, { narrow: false, follow: false });
    expect([causes[0][0].sentences, chain]).toEqual([undefined, []]);
    expect(new Set(probes.map(({ phase }) => phase))).toEqual(new Set(['search']));
  });

  test('is not needed for a wrong tool call, which can be examined itself', async () => {
    expect(idsOf((await trace(setting, { call: 1, wrong: '"old":true' })).causes)).toEqual([['fact:hint']]);
  });
});

test('no budget is overspent, and a spent one is never silent', async () => {
  const { calls: needed } = await trace(IN_RESULT);
  for (let maxCalls = 1; maxCalls < needed; maxCalls++) {
    const { requests, summary, notes } = await trace(IN_RESULT, { maxCalls });
    expect([requests.length, [summary, ...notes].join()]).toEqual([maxCalls, expect.stringContaining('budget')]);
  }
  expect(await trace(IN_RESULT, { maxCalls: 1 })).toMatchObject({ verdict: 'inconclusive', causes: [] });
});

test('progress comes after each call, and its failure is ignored', async () => {
  const onProgress = vi.fn(() => Promise.reject(new Error('broken')));
  const { verdict, probes } = await trace(IN_RESULT, { onProgress, maxCalls: 50 });
  expect(verdict).toBe('confirmed');
  expect(onProgress.mock.calls).toMatchObject(probes.map(({ phase }, at) => [{ phase, calls: at + 1, maxCalls: 50 }]));
});

test('an abort rejects, and reaches the request in flight', async () => {
  const [{ entered, hang }, controller] = [stall(), new AbortController()];
  const tracing = trace(IN_FACT, { reply: hang, signal: controller.signal });
  const [request] = await entered;
  controller.abort();
  await expect(tracing).rejects.toThrow(/abort/i);
  expect(request.signal.aborted).toBe(true);
});

test.each([
  [{ signal: AbortSignal.abort() }, /abort/i],
  [{ noise: 0.5 }, /noise/],
  [{ maxCalls: 0 }, /maxCalls/],
  [{ wrong: '' }, /wrong/],
  [{ call: 9 }, /call/i],
  [{ samples: 3 }, /samples/],
  [{ wrong: () => Promise.reject(new Error('no judge')) }, /no judge/],
])('%j rejects before any request', async (options, message) => {
  const reply = vi.fn();
  await expect(trace(IN_FACT, { reply, ...options })).rejects.toThrow(message);
  expect(reply).not.toHaveBeenCalled();
});

test('over HTTP, a probe that offers tools asks for an answer', async () => {
  const { packed } = await recorded(IN_RESULT);
  const { baseURL, requests } = await serve(completion({ content: '30 days' }));
  await backtrack(packed, { provider: openai({ baseURL, apiKey: 'test' }), wrong: '90', noise: 0, model: 'other' });
  const offering = requests.filter(({ body }) => body.tools);
  expect(new Set(offering.map(({ body }) => `${body.model} ${body.tool_choice}`))).toEqual(new Set(['other none']));
  expect(requests.filter(({ body }) => body.tool_choice)).toEqual(offering);
});
