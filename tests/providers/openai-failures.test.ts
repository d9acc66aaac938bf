import {
  AgentFootprintError,
  ContextWindowExceededError,
  isContextWindowExceeded,
  ProviderError,
} from 'agentfootprint-wasm';
import { openai } from 'agentfootprint-wasm/providers';
import { expect, test } from 'vitest';
import { answer, broken, closedBaseURL, DONE, finish, refusal, serve, sse, text } from '../support/openai-server.ts';
import { agentOn, connect, failureOf, REQUEST, streamed } from './clients.ts';

const [CUT_OFF, REPORTED] = ['ERR_STREAM_CUT_OFF', 'ERR_PROVIDER'];
const GPU = { message: 'The GPU fell over' };

test.each([
  ['a stream that just ends', sse(text('Half')), CUT_OFF, /cut off/],
  ['a stream that ends inside an event', sse(text('Half'), text(' way')).slice(0, -20), CUT_OFF, /cut off/],
  ['a connection that breaks', broken(sse(text('Half'))), CUT_OFF, /cut off.*connection/],
  ['a JSON body that breaks off', broken('{"choices":[{"message"'), CUT_OFF, /cut off/],
  ['an empty body', '', CUT_OFF, /cut off/],
  ['comments alone', ': waiting\n\n', CUT_OFF, /cut off/],
  ['the token limit before any answer', sse(finish('length'), DONE), CUT_OFF, /token limit.*maxTokens/],
  ['[DONE] alone', sse(DONE), REPORTED, /no completion/],
  ['a document without choices', { body: { choices: [] } }, REPORTED, /no completion/],
  ['an error inside a 200', sse({ error: GPU }, DONE), REPORTED, /GPU fell over/],
  ['an error after text', sse(text('Half'), { error: GPU }, finish(), DONE), REPORTED, /GPU fell over/],
  ['an error after the finish', sse(text('All'), finish(), { error: GPU }), REPORTED, /GPU fell over/],
  ['an error beside text', sse(text('a'), text('b'), { ...text('c'), error: GPU }, DONE), REPORTED, /GPU fell over/],
  ['an error as text', sse(text('Half'), { error: GPU.message }, DONE), REPORTED, /GPU fell over/],
  ['an error as a list', sse(text('Half'), { error: [GPU] }, DONE), REPORTED, /GPU fell over/],
  ['an error in a choice', sse({ choices: [{ error: GPU, finish_reason: 'error' }] }), REPORTED, /GPU fell over/],
  ['an error object', sse(text('Half'), { object: 'error', ...GPU }, DONE), REPORTED, /GPU fell over/],
  ['an event named error', `${sse(text('Half'))}event: error\n${sse(GPU.message, DONE)}`, REPORTED, /GPU fell over/],
  [
    'an error on a line of its own kind',
    `${sse(text('Half'))}error: ${JSON.stringify(GPU)}\n\n${sse(DONE)}`,
    REPORTED,
    /GPU fell over/,
  ],
  [
    'an unframed error after text',
    `${sse(text('Half'))}${JSON.stringify({ error: GPU })}\n`,
    expect.any(String),
    /GPU fell over|cut off/,
  ],
  ['an error document with status 200', { body: { error: GPU } }, REPORTED, /GPU fell over/],
  ['the finish reason error', sse(text('Half'), finish('error'), DONE), REPORTED, /'error'/],
  ['a chunk that is not JSON', sse(text('Half'), '{"choices":[', finish(), DONE), 'ERR_MALFORMED_REPLY', /not JSON/],
  ['a web page', { body: '<!doctype html><title>Welcome</title>' }, REPORTED, /web page.*baseURL/],
  ['a 401', refusal(401, { message: 'Wrong key' }), REPORTED, /401.*Wrong key/],
  ['an error wrapped in an array', { status: 400, body: [{ error: GPU }] }, REPORTED, /400.*GPU fell over/],
  [
    'a 404 with a detail',
    { status: 404, body: { detail: 'Not Found' } },
    REPORTED,
    /v1\/chat\/completions.*404.*Not Found/,
  ],
  ['a 502 from a proxy', { status: 502, body: '<h1>Bad Gateway</h1>' }, REPORTED, /502.*Bad Gateway/],
  ['a 503 without a body', { status: 503, body: '' }, REPORTED, /503/],
])('%s fails with its cause, and the next run works', async (_, reply, code, message) => {
  const { agent, provider, events, payloads } = await connect([reply, reply, reply, answer('Hi.')]);
  for (const error of [
    await failureOf(agent.run('Hello')),
    await failureOf(provider.complete(REQUEST)),
    await failureOf(streamed(provider)),
  ]) {
    expect(error).toMatchObject({
      name: 'OpenAIProviderError',
      provider: 'openai',
      code,
      message: expect.stringMatching(message),
    });
    expect(error.message).toMatch(/^\[openai] /);
    expect(error instanceof ProviderError && error instanceof AgentFootprintError).toBe(true);
    expect(error.status).toBe(reply.status);
  }
  expect([events.at(-1).type, payloads('stream.llm_end')]).toEqual(['agentfootprint.error.fatal', []]);
  expect(await agent.run('Hello')).toBe('Hi.');
});

test('an unreachable server is named with the reason, and the next run works', async () => {
  const [baseURL, working] = [await closedBaseURL(), await serve(answer('Hi.'))];
  let target = baseURL;
  const rerouted = agentOn(
    openai({ baseURL, apiKey: '', maxRetries: 0, fetch: (url, init) => fetch(url.replace(baseURL, target), init) }),
  );
  for (const { agent } of [agentOn(openai({ baseURL, apiKey: '', maxRetries: 0 })), rerouted]) {
    const error = await failureOf(agent.run('Hello'));
    expect(error).toMatchObject({
      code: 'ERR_PROVIDER_UNREACHABLE',
      message: expect.stringContaining(baseURL),
      cause: expect.any(TypeError),
    });
    expect(error.message).toContain('ECONNREFUSED');
  }
  target = working.baseURL;
  expect(await rerouted.agent.run('Hello')).toBe('Hi.');
});

test.each([
  ['throws', () => JSON.parse('{')],
  ['gives nothing', async () => undefined],
  ['gives something else', async () => ({ ok: true })],
  ['gives no body', async () => new Response(null, { status: 204 })],
  [
    'gives a body that was read',
    async () => ((response) => response.text().then(() => response))(new Response(answer('Hi.'))),
  ],
])('a fetch that %s fails the call, and no other', async (_, fetch) => {
  const { agent } = await connect([answer('Hi.')]);
  const [failed, said] = await Promise.all([
    failureOf(openai({ apiKey: 'test', fetch, maxRetries: 0 }).complete(REQUEST)),
    agent.run('Hello'),
  ]);
  expect([failed instanceof ProviderError, said]).toEqual([true, 'Hi.']);
});

test.each([301, 302, 307, 308])('a %i is not followed', async (status) => {
  const elsewhere = await serve(answer('Hi.'));
  const { agent, requests } = await connect([{ status, headers: { location: elsewhere.baseURL }, body: '' }], {
    maxRetries: 2,
  });
  await expect(agent.run('Hello')).rejects.toThrow(`redirects to ${elsewhere.baseURL}`);
  expect([requests.length, elsewhere.requests.length]).toEqual([1, 0]);
});

test('a long error body is not quoted whole', async () => {
  const { agent } = await connect([{ status: 500, body: 'é'.repeat(2e6) }]);
  expect((await failureOf(agent.run('Hello'))).message.length).toBeLessThan(2000);
});

const TOO_LONG = "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.";
const COUNTS = { limitTokens: 8192, actualTokens: 9000 };
test.each([
  [refusal(400, { message: TOO_LONG, code: 'context_length_exceeded' }), { ...COUNTS, status: 400 }],
  [
    refusal(400, { message: 'Too long', type: 'exceed_context_size_error', n_ctx: 8192, n_prompt_tokens: 9000 }),
    COUNTS,
  ],
  [refusal(500, { message: 'Context size has been exceeded.', type: 'server_error' }), { status: 500 }],
  [refusal(400, { message: 'prompt is too long: 9000 tokens > 8192 maximum' }), COUNTS],
  [
    refusal(400, { message: 'The input token count (9000) exceeds the maximum number of tokens allowed (8192).' }),
    COUNTS,
  ],
  [
    refusal(400, { message: "The input (9000 tokens) is longer than the model's context length (8192 tokens)." }),
    COUNTS,
  ],
  [sse({ error: { message: TOO_LONG, code: 500 } }), COUNTS],
])('a context overflow is typed, and not retried (%#)', async (reply, fields) => {
  const { agent, requests } = await connect([reply], { maxRetries: 2 });
  const error = await failureOf(agent.run('Hello'));
  expect(error).toMatchObject({ code: 'ERR_CONTEXT_WINDOW_EXCEEDED', provider: 'openai', ...fields });
  expect([error instanceof ContextWindowExceededError, isContextWindowExceeded(error), requests.length]).toEqual([
    true,
    true,
    1,
  ]);
});

test('an error keeps its fields through a wrapper', async () => {
  const { provider } = await connect([refusal(404, { message: 'No such model', code: 'model_not_found' })]);
  const error = await failureOf(agentOn({ ...provider, name: 'wrapped' }).agent.run('Hello'));
  expect(error).toMatchObject({ name: 'OpenAIProviderError', status: 404, vendorCode: 'model_not_found' });
  expect(isContextWindowExceeded(error)).toBe(false);
});
