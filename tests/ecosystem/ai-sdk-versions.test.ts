// Models of each specification version, and what only a scripted model can show.

import { checkInApproved } from 'agentfootprint-wasm';
import { aiSdk } from 'agentfootprint-wasm/ai-sdk';
import { generateText, simulateReadableStream } from 'ai';
import { describe, expect, test } from 'vitest';
import { deferred, failureOf, setUp, tool } from '../support/agents.ts';

globalThis.AI_SDK_LOG_WARNINGS = false;

function ending(version, reason) {
  if (version === 'v2')
    return {
      finishReason: reason ?? 'unknown',
      usage: { inputTokens: 10, outputTokens: 5, cachedInputTokens: 4, reasoningTokens: 2 },
    };
  const usage = { inputTokens: { total: 10, cacheRead: 4 }, outputTokens: { total: 5, reasoning: 2 } };
  return { finishReason: { unified: reason ?? 'other', raw: reason }, usage };
}

/** A model that keeps its calls, streams the lists of parts in turn, and generates `ok`. */
function modelOf(version, streams = [], more = {}) {
  const calls = [];
  return {
    specificationVersion: version,
    provider: 'vendor',
    modelId: 'm',
    supportedUrls: { '*/*': [/^https:/] },
    calls,
    doStream: async (options) => ({
      stream: simulateReadableStream({
        chunks: streams[calls.push(options) - 1],
        initialDelayInMs: null,
        chunkDelayInMs: null,
      }),
    }),
    doGenerate: async (options) => (
      calls.push(options),
      { content: [{ type: 'text', text: 'ok' }], warnings: [], ...ending(version, 'stop') }
    ),
    ...more,
  };
}

const prose = (type, id, delta, providerMetadata) => [
  { type: `${type}-start`, id },
  { type: `${type}-delta`, id, delta },
  { type: `${type}-end`, id, providerMetadata },
];
const asking = (toolCallId, more) => ({ type: 'tool-call', toolCallId, toolName: 'look', input: '{}', ...more });
const signed = (signature) => ({ vendor: { signature } });
const hello = { model: 'm', messages: [{ role: 'user', content: 'Hi' }] };

describe.each(['v2', 'v3', 'v4'])('specification %s', (version) => {
  const finish = (reason) => ({ type: 'finish', ...ending(version, reason) });
  const done = [...prose('text', 't', 'Done.'), finish('stop')];

  test('attachments reach the model as the AI SDK itself sends them', async () => {
    const [ours, theirs] = [modelOf(version), modelOf(version)];
    const [data, url] = [new Uint8Array([1, 2, 3]), 'https://example.test/a.pdf'];
    const mediaType = 'application/pdf';
    const attachments = [
      { mediaType, data },
      { mediaType, url },
    ];
    const reply = await aiSdk(ours).complete({
      model: 'm',
      systemPrompt: 'Be brief.',
      messages: [{ role: 'user', content: 'Hi', attachments }],
    });
    const content = [
      { type: 'text', text: 'Hi' },
      { type: 'file', mediaType, data },
      { type: 'file', mediaType, data: new URL(url) },
    ];
    await generateText({ model: theirs, system: 'Be brief.', messages: [{ role: 'user', content }] });
    expect(ours.calls[0].prompt).toEqual(theirs.calls[0].prompt);
    expect(reply).toMatchObject({
      content: 'ok',
      stopReason: 'stop',
      usage: { input: 10, output: 5, cacheRead: 4, thinking: 2 },
    });
  });

  test('the parts of a reply go back in their order with their metadata, even across a pause', async () => {
    const first = [
      ...prose('reasoning', 'r', 'First.', signed('r1')),
      ...prose('text', 't', 'One 😀 ', signed('t1')),
      asking('c1', { providerMetadata: signed('c1') }),
      ...prose('reasoning', 'r', '', signed('hidden')),
      ...prose('text', 't', 'Two'),
      asking('c2'),
      asking('theirs', { providerExecuted: true }),
      finish('tool-calls'),
    ];
    const model = modelOf(version, [first, done]);
    const look = tool('look', undefined, { checkIn: () => look.execute.mock.calls.length === 0 });
    const { agent } = setUp([], (builder) => builder.tool(look), { provider: aiSdk(model) });
    const { checkpoint } = await agent.run('Hi');
    expect(await agent.resume(JSON.parse(JSON.stringify(checkpoint)), checkInApproved({ by: 'ann' }))).toBe('Done.');
    const asked = (toolCallId) => ({ type: 'tool-call', toolCallId, toolName: 'look', input: {} });
    const result = (toolCallId) => ({
      type: 'tool-result',
      toolCallId,
      toolName: 'look',
      output: { type: 'text', value: expect.stringContaining('look ran') },
    });
    expect(model.calls[1].prompt.slice(1)).toEqual([
      {
        role: 'assistant',
        content: [
          { type: 'reasoning', text: 'First.', providerOptions: signed('r1') },
          { type: 'text', text: 'One 😀 ', providerOptions: signed('t1') },
          { ...asked('c1'), providerOptions: signed('c1') },
          { type: 'reasoning', text: '', providerOptions: signed('hidden') },
          { type: 'text', text: 'Two' },
          asked('c2'),
        ],
      },
      { role: 'tool', content: [result('c1'), result('c2')] },
    ]);
  });

  test.each([[[]], [[finish(undefined)]]])('a stream with no reason for its end is cut off (%#)', async (end) => {
    const { agent } = setUp([], undefined, {
      provider: aiSdk(modelOf(version, [[...prose('text', 't', 'Hel'), ...end]])),
    });
    expect((await failureOf(agent.run('Hi'))).code).toBe('ERR_STREAM_CUT_OFF');
  });
});

test("one vendor's reasoning and metadata are not sent to another", async () => {
  const content = [
    { type: 'reasoning', text: 'Hm.', providerMetadata: signed('r') },
    asking('c1', { providerMetadata: signed('c') }),
  ];
  const first = modelOf('v4', [], { doGenerate: async () => ({ content, ...ending('v4', 'tool-calls') }) });
  const { toolCalls, rawThinking } = await aiSdk(first).complete(hello);
  const other = modelOf('v4', [], { provider: 'other' });
  await aiSdk(other).complete({
    model: 'm',
    messages: [{ role: 'assistant', content: '', toolCalls, thinkingBlocks: rawThinking }],
  });
  expect(other.calls[0].prompt).toEqual([
    { role: 'assistant', content: [{ type: 'tool-call', toolCallId: 'c1', toolName: 'look', input: {} }] },
  ]);
});

test('an interrupted reply is cut off, and a structured one is the text that the model selects', async () => {
  const generating = (result) =>
    aiSdk(modelOf('v4', [], { doGenerate: async () => ({ content: [{ type: 'text', text: 'draft' }], ...result }) }));
  expect((await failureOf(generating(ending('v4', 'interrupted')).complete(hello))).code).toBe('ERR_STREAM_CUT_OFF');
  const selecting = generating({ ...ending('v4', 'stop'), structuredOutputText: '{}' });
  expect((await selecting.complete({ ...hello, outputSchema: {} })).content).toBe('{}');
});

test('an abort cancels the stream of a model that ignores the signal', async () => {
  const cancelled = deferred();
  const stream = new ReadableStream({
    start: (controller) => controller.enqueue({ type: 'text-delta', id: 't', delta: 'Hel' }),
    cancel: cancelled.resolve,
  });
  const { agent } = setUp([], undefined, {
    provider: aiSdk(modelOf('v3', [], { doStream: async () => ({ stream }) })),
  });
  const run = agent.start('Hi');
  run.on('agentfootprint.stream.token', () => setImmediate(() => run.abort('enough')));
  expect((await failureOf(run.result)).code).toBe('ERR_RUN_ABORTED');
  expect(await cancelled.promise).toBe('enough');
});

test('misuse is named', async () => {
  expect(() => aiSdk('openai/gpt-4o')).toThrow(/pass its provider/);
  expect(() => aiSdk(undefined)).toThrow(/needs an AI SDK language model/);
  expect(() => aiSdk(modelOf('v1'))).toThrow(/v2, v3 or v4, but this one is of v1/);
  expect(() => aiSdk(modelOf('v4'), { maxRetries: 2 })).toThrow(/does not support `maxRetries`/);
  expect(() => aiSdk(modelOf('v4'), { providerOptions: { user: 'ann' } })).toThrow(/each vendor's settings/);
  const error = await failureOf(aiSdk(modelOf('v3')).complete({ ...hello, thinking: { budget: 2000 } }));
  expect(error).toMatchObject({ code: 'ERR_UNSUPPORTED_OPTION', message: expect.stringContaining('`thinking`') });
});
