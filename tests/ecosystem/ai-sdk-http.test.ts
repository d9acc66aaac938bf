// The real @ai-sdk/openai-compatible as a provider, against a server on loopback.

import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import {
  Agent,
  ContextWindowExceededError,
  LLMCall,
  ProviderError,
  recordRun,
  replay,
  withRetry,
} from 'agentfootprint-wasm';
import { aiSdk } from 'agentfootprint-wasm/ai-sdk';
import { createProviderRegistry, extractReasoningMiddleware, wrapLanguageModel } from 'ai';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { failureOf, listen, setUp, tool } from '../support/agents.ts';
import {
  answer,
  broken,
  closedBaseURL,
  completion,
  delta,
  DONE,
  finish,
  fragment,
  refusal,
  serve,
  sse,
  stalled,
  text,
  toolCall,
  usage,
} from '../support/openai-server.ts';

const vendorAt = (baseURL, settings) =>
  createOpenAICompatible({ name: 'local', baseURL, includeUsage: true, ...settings });

async function scene(replies, { extend, settings, options, wrap = (provider) => provider, more } = {}) {
  const { baseURL, requests } = await serve(...replies);
  const provider = wrap(aiSdk(vendorAt(baseURL, settings)('m'), options));
  return { ...setUp([], extend, { provider, ...more }), bodies: () => requests.map(({ body }) => body), requests };
}
const withLook = (look = tool('look')) => ({ extend: (builder) => builder.tool(look) });
const retrying = (provider) => withRetry(provider, { initialDelayMs: 0 });

test('text streams, with its usage and the settings of the runner and the adapter', async () => {
  const details = { prompt_tokens_details: { cached_tokens: 6 }, completion_tokens_details: { reasoning_tokens: 2 } };
  const { agent, payloads, bodies } = await scene(
    [sse(text('Hel'), text('lo'), finish(), usage(10, 5, details), DONE)],
    {
      extend: (builder) => builder.system('Be brief.'),
      more: { temperature: 0.2, maxTokens: 50 },
      options: {
        topP: 0.9,
        seed: 7,
        presencePenalty: 1,
        frequencyPenalty: -1,
        providerOptions: { local: { user: 'ann' } },
      },
    },
  );
  expect(await agent.run('Hi')).toBe('Hello');
  expect(payloads('stream.token').map(({ content }) => content)).toEqual(['Hel', 'lo']);
  expect(payloads('stream.llm_start')[0].provider).toBe('local.chat');
  expect(payloads('stream.llm_end')[0]).toMatchObject({
    stopReason: 'stop',
    usage: { input: 10, output: 5, cacheRead: 6, thinking: 2 },
  });
  expect(bodies()).toEqual([
    {
      model: 'm',
      messages: [
        { role: 'system', content: 'Be brief.' },
        { role: 'user', content: 'Hi' },
      ],
      temperature: 0.2,
      max_tokens: 50,
      top_p: 0.9,
      seed: 7,
      presence_penalty: 1,
      frequency_penalty: -1,
      user: 'ann',
      stream: true,
      stream_options: { include_usage: true },
    },
  ]);
});

test('a tool loop sends back reasoning, signatures and results, and replays offline', async () => {
  const signed = { extra_content: { google: { thought_signature: 'sig-1' } } };
  const first = sse(
    delta({ reasoning_content: 'I should look.' }),
    fragment({ index: 0, id: 'c1', name: 'look', args: '{"q":', ...signed }),
    fragment({ index: 0, args: '"a"}' }),
    fragment({ index: 1, id: 'c2', name: 'look', args: '{"q":"b"}' }),
    finish('tool_calls'),
    DONE,
  );
  const look = tool('look', ({ q }) => `found ${q}`, { inputSchema: z.object({ q: z.string() }) });
  const { agent, payloads, bodies } = await scene([first, answer('Done.')], {
    extend: (builder) => builder.tool(look).thinking({ budget: 4000 }),
  });
  const recorder = recordRun(agent);
  expect(await agent.run('Hi')).toBe('Done.');
  expect(payloads('stream.thinking_delta').map(({ content }) => content)).toEqual(['I should look.']);
  expect(bodies()[0]).toMatchObject({
    reasoning_effort: 'medium',
    tools: [{ function: { name: 'look', parameters: { required: ['q'] } } }],
  });
  const asked = (id, q) => ({ id, type: 'function', function: { name: 'look', arguments: `{"q":"${q}"}` } });
  expect(bodies()[1].messages.slice(1)).toEqual([
    {
      role: 'assistant',
      content: null,
      reasoning_content: 'I should look.',
      tool_calls: [{ ...asked('c1', 'a'), ...signed }, asked('c2', 'b')],
    },
    { role: 'tool', tool_call_id: 'c1', content: 'found a' },
    { role: 'tool', tool_call_id: 'c2', content: 'found b' },
  ]);
  expect(await replay(agent, recorder.pack())).toMatchObject({ ok: true, output: 'Done.' });
  expect(bodies()).toHaveLength(2);
});

test('arguments that do not parse run no tool', async () => {
  const look = tool('look');
  const { agent, payloads } = await scene(
    [sse(fragment({ index: 0, id: 'c1', name: 'look', args: '{"q' }), finish('tool_calls'), DONE), answer('ok')],
    withLook(look),
  );
  expect(await agent.run('Hi')).toBe('ok');
  expect(payloads('stream.tool_end')).toMatchObject([{ error: true }]);
  expect(look.execute).not.toHaveBeenCalled();
});

test("a provider or a registry is asked for the runner's model, and an LLMCall does not stream", async () => {
  const { baseURL, requests } = await serve(completion({ content: 'Hello' }));
  const local = vendorAt(baseURL);
  const ask = (source, model) =>
    LLMCall.create({ provider: aiSdk(source), model })
      .build()
      .run('Hi');
  expect([await ask(local, 'small'), await ask(createProviderRegistry({ local }), 'local:large')]).toEqual([
    'Hello',
    'Hello',
  ]);
  expect(requests.map(({ body }) => [body.model, body.stream])).toEqual([
    ['small', undefined],
    ['large', undefined],
  ]);
});

test('a model that the registry lacks is not retried', async () => {
  const { agent, payloads } = setUp([], undefined, {
    provider: retrying(aiSdk(createProviderRegistry({}))),
    model: 'nobody:m',
  });
  expect(await failureOf(agent.run('Hi'))).toMatchObject({
    retryable: false,
    message: expect.stringContaining('nobody'),
  });
  expect(payloads('error.retried')).toEqual([]);
});

test('a given model is priced by its own id, with cached tokens billed once', async () => {
  const pricingTable = {
    name: 'list',
    pricePerToken: (model, kind) => (model === 'm' ? { input: 1, output: 10, cacheRead: 0.5 }[kind] : 0),
  };
  const reply = sse(text('ok'), finish(), usage(10, 1, { prompt_tokens_details: { cached_tokens: 6 } }), DONE);
  const { agent, payloads } = await scene([reply], { more: { model: 'label', pricingTable } });
  await agent.run('Hi');
  expect(payloads('cost.tick')).toMatchObject([{ model: 'm', estimatedUsd: 4 + 10 + 3 }]);
});

test("the AI SDK's middleware works", async () => {
  const { baseURL } = await serve(answer('<think>Hm.</think>', 'Yes.'));
  const model = wrapLanguageModel({
    model: vendorAt(baseURL)('m'),
    middleware: extractReasoningMiddleware({ tagName: 'think' }),
  });
  const { agent, payloads } = setUp([], undefined, { provider: aiSdk(model) });
  expect(await agent.run('Hi')).toBe('Yes.');
  expect(payloads('stream.thinking_end')[0].blocks).toMatchObject([{ content: 'Hm.' }]);
});

test('attachments go as bytes, or as a URL that the model takes', async () => {
  const settings = { supportedUrls: () => ({ 'image/*': [/^https:\/\//] }) };
  const { agent, bodies } = await scene([answer('ok')], { settings });
  const [url, data] = ['https://example.test/cat.png', new Uint8Array([1, 2, 3])];
  await agent.run({
    message: 'Look',
    attachments: [
      { mediaType: 'application/pdf', data },
      { mediaType: 'image/png', url },
    ],
  });
  expect(bodies()[0].messages[0].content).toMatchObject([
    { text: 'Look' },
    { file: { file_data: 'data:application/pdf;base64,AQID' } },
    { image_url: { url } },
  ]);

  const error = await failureOf(agent.run({ message: 'Look', attachments: [{ mediaType: 'application/pdf', url }] }));
  expect(error).toMatchObject({ code: 'ERR_UNSUPPORTED_OPTION', message: expect.stringContaining('Pass its bytes') });
  expect(bodies()).toHaveLength(1);
});

test('structured output, native or by a forced tool', async () => {
  const typed = (strategy) => (builder) => builder.outputSchema(z.object({ n: z.number() }), { strategy });
  const native = await scene([answer('{"n":1}')], {
    extend: typed('native'),
    settings: { supportsStructuredOutputs: true },
  });
  expect(await native.agent.runTyped('Hi')).toEqual({ n: 1 });
  expect(native.bodies()[0].response_format).toMatchObject({
    type: 'json_schema',
    json_schema: { schema: { required: ['n'] } },
  });

  const forced = await scene([toolCall('respond_with_schema', { n: 2 })], { extend: typed('tool-forced') });
  expect(await forced.agent.runTyped('Hi')).toEqual({ n: 2 });
  expect(forced.bodies()[0].tool_choice).toEqual({ type: 'function', function: { name: 'respond_with_schema' } });

  // This model would drop the schema, with only a warning.
  const unable = await scene([answer('{"n":1}')], { extend: typed('native') });
  expect((await failureOf(unable.agent.runTyped('Hi'))).message).toContain('carriesOutputSchema');
});

test('a setting that the model ignores reaches onWarning', async () => {
  const warnings = [];
  const { agent } = await scene([answer('ok')], {
    options: { topK: 3, onWarning: (warning) => warnings.push(warning) },
  });
  await agent.run('Hi');
  expect(warnings).toEqual([{ type: 'unsupported', feature: 'topK' }]);
});

test('an abort closes the connection', async () => {
  const { agent, requests } = await scene([stalled(sse(text('Hel')))]);
  const run = agent.start('Hi');
  run.on('agentfootprint.stream.token', () => run.abort());
  expect(await failureOf(run.result)).toMatchObject({ code: 'ERR_RUN_ABORTED', partialText: 'Hel' });
  await requests[0].closed;
});

test('withRetry retries what may pass, after the wait that the server asks for', async () => {
  const { agent, payloads } = await scene(
    [refusal(429, undefined, { 'retry-after-ms': '12' }), refusal(408, undefined, {}), answer('ok')],
    { wrap: retrying },
  );
  expect(await agent.run('Hi')).toBe('ok');
  expect(payloads('error.retried')).toMatchObject([
    { reason: 'http-429', backoffMs: 12 },
    { reason: 'http-4xx', backoffMs: 0 },
  ]);
});

test.each([
  [
    'a bad key',
    refusal(401, { message: 'Bad key.', code: 'invalid_api_key' }),
    { code: 'ERR_PROVIDER', status: 401, vendorCode: 'invalid_api_key', message: '[local.chat] Bad key.' },
  ],
  ['an empty quota', refusal(429, { message: 'Pay.', code: 'insufficient_quota' }), { status: 429, retryable: false }],
  ['a long wait', refusal(503, undefined, { 'retry-after': '120' }), { retryAfterMs: 120_000 }],
  [
    'an error in the stream',
    sse({ error: { message: 'Refused.', code: 403 } }),
    { status: 403, message: '[local.chat] Refused.' },
  ],
  ['a chunk that does not parse', sse('{"choices', finish(), DONE), { code: 'ERR_MALFORMED_REPLY' }],
  [
    'a filtered reply',
    sse(finish('content_filter'), DONE),
    { code: 'ERR_PROVIDER', message: expect.stringContaining('content filter') },
  ],
])('withRetry does not retry %s', async (_, reply, expected) => {
  const { agent, bodies } = await scene([reply], { wrap: retrying });
  const error = await failureOf(agent.run('Hi'));
  expect(error).toBeInstanceOf(ProviderError);
  expect(error).toMatchObject(expected);
  expect(bodies()).toHaveLength(1);
});

test('an overflowing context window and an unreachable server have their own codes', async () => {
  const { agent } = await scene([refusal(400, { message: 'Too long.', code: 'context_length_exceeded' })]);
  const error = await failureOf(agent.run('Hi'));
  expect(error).toBeInstanceOf(ContextWindowExceededError);
  expect(error.cause.name).toBe('AI_APICallError');

  const offline = Agent.create({ provider: retrying(aiSdk(vendorAt(await closedBaseURL()))), model: 'm' }).build();
  const { payloads } = listen(offline);
  expect((await failureOf(offline.run('Hi'))).code).toBe('ERR_PROVIDER_UNREACHABLE');
  expect(payloads('error.retried')).toHaveLength(2);
});

const wholeCall = fragment({ index: 0, id: 'c1', name: 'look', args: '{}' });

test.each([
  ['ends early', sse(text('Hel'))],
  ['ends after a whole tool call', sse(wholeCall, DONE)],
  ['breaks', broken(sse(text('Hel')))],
  ['reaches the token limit in a tool call', sse(text('So'), wholeCall, finish('length'), DONE)],
  ['reaches it before any text', sse(delta({ reasoning_content: 'Hm' }), finish('length'), DONE)],
])('a stream that %s is cut off, and runs no tool', async (_, reply) => {
  const look = tool('look');
  const { agent } = await scene([reply], withLook(look));
  expect((await failureOf(agent.run('Hi'))).code).toBe('ERR_STREAM_CUT_OFF');
  expect(look.execute).not.toHaveBeenCalled();
});

test.each([
  ['length', 'max_tokens'],
  ['content_filter', 'content_filter'],
  ['eos', 'eos'],
])('text that ends in %s is the answer, with its reason', async (reason, stopReason) => {
  const { agent, payloads } = await scene([sse(text('Hel'), finish(reason), DONE)]);
  expect(await agent.run('Hi')).toBe('Hel');
  expect(payloads('stream.llm_end')).toMatchObject([{ stopReason }]);
});
