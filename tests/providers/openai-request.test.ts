import { Agent, defineTool, LLMCall } from 'agentfootprint-wasm';
import { openai, OpenAIProvider } from 'agentfootprint-wasm/providers';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { answer, completion, refusal, serve, toolCall } from '../support/openai-server.ts';
import { connect, REQUEST, streamed } from './clients.ts';

afterEach(() => vi.unstubAllEnvs());

const OK = completion({ content: 'Hi.' });
const SYSTEM = { systemPrompt: 'Be brief.' };
const withSystem = (role) => [{ role, content: 'Be brief.' }, ...REQUEST.messages];
const toolWith = (inputSchema) => ({ tools: [{ name: 't', description: 'd', inputSchema }] });
const sentTool = (parameters) => ({
  tools: [{ type: 'function', function: { name: 't', description: 'd', parameters } }],
});
const SCHEMA = { type: 'object', properties: { city: { type: 'string', minLength: 1 } }, required: ['city'] };

async function sentWith(options, request = {}) {
  const { provider, requests } = await connect([OK], options);
  await provider.complete({ ...REQUEST, ...request });
  return requests[0];
}

describe('the body', () => {
  test.each([
    ['nothing', {}, {}, {}],
    ['a system prompt', {}, SYSTEM, { messages: withSystem('system') }],
    ['empty lists', {}, { systemPrompt: '', tools: [], stop: [] }, {}],
    ['sampling', {}, { temperature: 0, maxTokens: 9, stop: ['END'] }, { temperature: 0, max_tokens: 9, stop: ['END'] }],
    ['the vendor word', {}, { model: 'openai' }, { model: 'gpt-4o-mini' }],
    ['defaultModel', { defaultModel: 'mine' }, { model: 'openai' }, { model: 'mine' }],
    ['defaultModel and a model', { defaultModel: 'mine' }, {}, {}],
    ['defaultMaxTokens', { defaultMaxTokens: 5 }, {}, { max_tokens: 5 }],
    ['defaultMaxTokens and maxTokens', { defaultMaxTokens: 5 }, { maxTokens: 9 }, { max_tokens: 9 }],
    [
      'reasoning',
      { reasoning: true },
      { ...SYSTEM, temperature: 1, maxTokens: 9 },
      { messages: withSystem('developer'), max_completion_tokens: 9 },
    ],
    [
      'a reasoning model',
      {},
      { model: 'o3-mini', messages: withSystem('system'), temperature: 1 },
      { model: 'o3-mini', messages: withSystem('developer') },
    ],
    ['a model that only starts with o', {}, { model: 'olmo', temperature: 1 }, { model: 'olmo', temperature: 1 }],
    [
      'reasoning: false',
      { reasoning: false },
      { ...SYSTEM, model: 'o1' },
      { model: 'o1', messages: withSystem('system') },
    ],
    ['a thinking budget', {}, { thinking: { budget: 1000 } }, { reasoning_effort: 'low' }],
    ['cache markers', {}, { cacheMarkers: [{ field: 'system', boundaryIndex: 0, ttl: 'short', reason: 'r' }] }, {}],
    ['a tool, not strict', {}, toolWith(SCHEMA), sentTool(SCHEMA)],
    ['a tool without properties', {}, toolWith({ type: 'object' }), sentTool({ type: 'object', properties: {} })],
    ['a tool with an empty schema', {}, toolWith({}), sentTool({ type: 'object', properties: {} })],
    [
      'a forced tool',
      {},
      { ...toolWith(SCHEMA), toolChoice: { type: 'tool', name: 't' } },
      { ...sentTool(SCHEMA), tool_choice: { type: 'function', function: { name: 't' } } },
    ],
    [
      'extraBody',
      { extraBody: { seed: 1, temperature: 2, max_tokens: null } },
      { temperature: 0, maxTokens: 9 },
      { seed: 1, temperature: 2 },
    ],
    ...['"\\\n\u0000\u2028 é 日本 😀'].map((content) => [
      'awkward text',
      {},
      { messages: [{ role: 'user', content }] },
      { messages: [{ role: 'user', content }] },
    ]),
    [
      'half a surrogate pair',
      {},
      { messages: [{ role: 'user', content: 'a\ud83d' }] },
      { messages: [{ role: 'user', content: 'a\ufffd' }] },
    ],
  ])('for %s', async (_, options, request, fields) => {
    expect((await sentWith(options, request)).body).toEqual({ ...REQUEST, stream: false, ...fields });
  });

  test('of an agent streams, asks for usage, and pairs each call with its result', async () => {
    const { agent, requests } = await connect([toolCall('weather', { city: 'Paris' }), answer('Sunny.')]);
    expect(await agent.run('Hello')).toBe('Sunny.');
    expect(requests[1].body).toMatchObject({
      stream: true,
      stream_options: { include_usage: true },
      tools: { length: 2 },
    });
    expect(requests[1].body.messages).toEqual([
      { role: 'user', content: 'Hello' },
      {
        role: 'assistant',
        content: null,
        tool_calls: [{ id: 'call-1', type: 'function', function: { name: 'weather', arguments: '{"city":"Paris"}' } }],
      },
      { role: 'tool', content: 'weather result', tool_call_id: 'call-1' },
    ]);
  });

  test('of an LLMCall does not stream', async () => {
    const { provider, requests } = await connect([OK]);
    expect(await LLMCall.create({ provider, model: 'm' }).system('Be brief.').build().run('Hello')).toBe('Hi.');
    expect(requests[0].body).toEqual({ model: 'm', stream: false, messages: withSystem('system') });
  });

  test('of a wrap-up has no call without a result', async () => {
    const { provider, requests } = await connect([toolCall('t', {}, 'a'), toolCall('t', {}, 'b'), answer('So far.')]);
    const tool = defineTool({ name: 't', description: 'd', execute: () => 'ok' });
    await Agent.create({ provider, model: 'm', maxIterations: 2 }).tool(tool).build().run('Hello');
    const { messages, tools } = requests[2].body;
    expect(messages.map((message) => message.tool_call_id ?? message.tool_calls?.[0].id ?? message.role)).toEqual([
      'user',
      'a',
      'a',
      'user',
    ]);
    expect(tools).toBeUndefined();
  });

  test.each([
    ['text', 'cut \ud83d', {}],
    ['an object', { text: 'cut \ud83d' }, {}],
    ...[200, 201].map((maxToolResultChars) => ['a truncated result', '😀'.repeat(300), { maxToolResultChars }]),
  ])('holds no half of a surrogate pair from %s', async (_, result, options) => {
    const { provider, requests } = await connect([toolCall('t'), answer('Done.')]);
    const tool = defineTool({ name: 't', description: 'd', execute: () => result });
    await Agent.create({ provider, model: 'm', ...options })
      .tool(tool)
      .build()
      .run('Hello');
    const { content } = requests[1].body.messages.at(-1);
    expect(content.isWellFormed()).toBe(true);
    expect(content).toMatch(options.maxToolResultChars ? /😀"/u : /cut (\ufffd|\\ud83d)/);
  });
});

describe('the address and headers', () => {
  test.each([
    ['', '/v1/chat/completions'],
    ['/', '/v1/chat/completions'],
    ['/chat/completions', '/v1/chat/completions'],
    ['/?api-version=1', '/v1/chat/completions?api-version=1'],
  ])("a baseURL that ends in '%s' posts to %s", async (ending, url) => {
    const { baseURL, requests } = await serve(OK);
    await openai({ baseURL: baseURL + ending, apiKey: '' }).complete(REQUEST);
    expect(requests).toMatchObject([{ method: 'POST', url, headers: { 'content-type': 'application/json' } }]);
  });

  test.each([
    ['a string', { apiKey: 'one' }, 'Bearer one'],
    ['a line from a file', { apiKey: 'one\r\n' }, 'Bearer one'],
    ['a function', { apiKey: () => 'one' }, 'Bearer one'],
    ['an async function', { apiKey: async () => 'one' }, 'Bearer one'],
    ['an empty string', { apiKey: '' }, undefined],
    ['a header', { headers: { Authorization: 'Basic two' } }, 'Basic two'],
  ])('the key can come from %s', async (_, options, authorization) => {
    vi.stubEnv('OPENAI_API_KEY', 'from-env');
    expect((await sentWith(options)).headers.authorization).toBe(authorization);
  });

  test('a key function is asked for each request, retries included', async () => {
    let asked = 0;
    const { agent, requests } = await connect([toolCall('time'), refusal(500), answer('Noon.')], {
      apiKey: () => `key-${++asked}`,
      maxRetries: 1,
    });
    await agent.run('Hello');
    expect(requests.map((request) => request.headers.authorization)).toEqual([
      'Bearer key-1',
      'Bearer key-2',
      'Bearer key-3',
    ]);
  });

  test('a key function that fails sends nothing', async () => {
    const cause = new Error('vault is sealed');
    const { agent, requests } = await connect([OK], { apiKey: () => Promise.reject(cause) });
    await expect(agent.run('Hello')).rejects.toMatchObject({
      message: expect.stringContaining('vault is sealed'),
      cause,
    });
    expect(requests).toEqual([]);
  });

  test('more headers are sent', async () => {
    expect((await sentWith({ headers: { 'X-Team': 'blue' } })).headers).toMatchObject({
      'x-team': 'blue',
      authorization: 'Bearer test',
    });
  });
});

describe('without a baseURL', () => {
  test("the request is OpenAI's, with no header that it does not need", async () => {
    const fetch = vi.fn(async () => new Response(answer('Hi.')));
    await streamed(new OpenAIProvider({ apiKey: 'one', fetch }), { ...REQUEST, maxTokens: 9 });
    const request = new Request(...fetch.mock.calls[0]);
    expect(request.url).toBe('https://api.openai.com/v1/chat/completions');
    expect(Object.fromEntries(request.headers)).toEqual({
      authorization: 'Bearer one',
      'content-type': 'application/json',
    });
    expect(await request.json()).toEqual({
      ...REQUEST,
      stream: true,
      stream_options: { include_usage: true },
      max_completion_tokens: 9,
    });
  });

  test('a missing key is named, and nothing is sent', async () => {
    vi.stubEnv('OPENAI_API_KEY', undefined);
    const fetch = vi.fn();
    await expect(openai({ fetch }).complete(REQUEST)).rejects.toThrow(/apiKey.*OPENAI_API_KEY/);
    expect(fetch).not.toHaveBeenCalled();
  });

  test('a tool can be forced', () => {
    expect(openai()).toMatchObject({
      name: 'openai',
      carriesForcedToolChoice: true,
      carriesInMessages: ['system', 'user', 'assistant'],
    });
    expect(openai({ baseURL: 'http://127.0.0.1/v1' }).carriesForcedToolChoice).toBe(false);
  });
});

describe('a field that the server refuses', () => {
  test.each([
    refusal(400, { message: 'Unrecognized request argument supplied: stream_options' }),
    refusal(400, { message: 'Unknown parameter.', param: 'stream_options' }),
    {
      status: 422,
      body: { detail: [{ type: 'extra_forbidden', loc: ['body', 'stream_options'], msg: 'Not permitted' }] },
    },
    { status: 422, body: { object: 'error', message: { detail: [{ loc: ['body', 'stream_options'] }] } } },
  ])('is left out from then on (%#)', async (refused) => {
    const { agent, requests } = await connect([refused, answer('Hi.')]);
    expect([await agent.run('Hello'), await agent.run('Hello')]).toEqual(['Hi.', 'Hi.']);
    expect(requests.map(({ body }) => 'stream_options' in body)).toEqual([true, false, false]);
  });

  test('is not tried without end', async () => {
    const { agent, requests } = await connect([refusal(400, { message: 'Bad stream_options' })]);
    await expect(agent.run('Hello')).rejects.toThrow('Bad stream_options');
    expect(requests).toHaveLength(2);
  });
});

test.each([
  [{ baseURL: 'localhost:8080' }, /baseURL.*but is a string of another form/],
  [{ baseURL: 'http://user:password@127.0.0.1/v1' }, /baseURL.*but is a URL that holds a password/],
  [{ baseURL: 'http://a b' }, /baseURL.*a string of another form/],
  [{ baseUrl: 'http://127.0.0.1/v1' }, 'baseUrl'],
  [{ apiKey: 5 }, 'apiKey'],
  [{ maxRetries: -1 }, 'maxRetries'],
  [{ timeout: 0 }, 'timeout'],
  [{ headers: new Headers() }, 'headers'],
  [{ extraBody: { messages: [] } }, 'extraBody'],
  [{ _client: {} }, '_client'],
])('openai(%j) is refused by name', (options, name) => {
  expect(() => openai(options)).toThrow(name);
});
