// Providers, their wrappers and MCP clients. Each has a `fetch` or a client of ours, so nothing is sent or started.

import * as af from 'agentfootprint-wasm';
import { aiSdk } from 'agentfootprint-wasm/ai-sdk';
import { init } from 'agentfootprint-wasm/slim';
import { response } from '../support/agents.js';
import { whole } from './mutations.js';
import {
  asked,
  builder,
  id,
  inputSchema,
  listener,
  provider,
  ran,
  ranOn,
  request,
  schema,
  signal,
  text,
} from './scenes.js';
import type { Row } from './trial.js';

const baseURL = 'http://127.0.0.1/v1';
/** The request is written and signed by then, which is all that an option can affect. */
export const refusingFetch = async () => Response.json({ error: { message: 'Refused.' } }, { status: 400 });
const http = {
  baseURL,
  apiKey: 'key',
  fetch: refusingFetch,
  maxRetries: 0,
  headers: { own: id },
  extraBody: { own: id },
};
const azure = { ...http, baseURL: undefined, endpoint: baseURL, apiVersion: id, deployment: id };
const credentials = { accessKeyId: id, secretAccessKey: id, sessionToken: id };
const unlessRefused = (error) => (error?.status === 400 ? undefined : Promise.reject(error));
const refused = (given) => given.complete(request).catch(unlessRefused);

const VENDORS = [
  ['openai', 'OpenAI', { ...http, apiKey: () => 'key' }],
  ['openaiResponses', 'OpenAIResponses', http],
  ['browserOpenai', 'BrowserOpenAI', http],
  ['azureOpenai', 'AzureOpenAI', azure],
  ['browserAzureOpenai', 'BrowserAzureOpenAI', azure],
  ['anthropic', 'Anthropic', http],
  ['browserAnthropic', 'BrowserAnthropic', http],
  ['gemini', 'Gemini', http],
  ['ollama', 'Ollama', http],
  ['bedrock', 'Bedrock', { ...http, apiKey: undefined, region: id, credentials }],
];

const fullRequest = {
  ...request,
  messages: [
    { role: 'user', content: text, attachments: [{ mediaType: 'image/png', data: new Uint8Array(1) }] },
    { role: 'assistant', content: '', toolCalls: [{ id, name: 'act', args: { text } }] },
    { role: 'tool', content: text, toolCallId: id, toolName: 'act' },
  ],
  ...{
    systemPrompt: text,
    tools: [schema],
    temperature: 1,
    maxTokens: 2000,
    stop: [],
    signal,
    outputSchema: inputSchema,
  },
  cacheMarkers: [{ field: 'system', boundaryIndex: 0, ttl: 'short', reason: text }],
};

const unhurried = { thinkingMs: 0, chunkDelayMs: 0 };
const failing = whole({
  name: 'failing',
  complete: () => Promise.reject(Object.assign(new Error(text), { status: 400 })),
});
const fallbackOptions = { shouldFallback: () => true, onFallback: listener };
const retry = { maxAttempts: 2, initialDelayMs: 0, maxDelayMs: 0, shouldRetry: () => true, onRetry: listener };
const circuitBreaker = { failureThreshold: 1, shouldCount: () => true, onStateChange: listener };
const wrapped = (wrap, args): Row => [args, (...given) => refused(wrap(...given))];

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
const ending = { finishReason: { unified: 'stop' }, usage };
const generated = {
  content: [
    { type: 'text', text },
    { type: 'tool-call', toolCallId: id, toolName: 'act', input: '{}' },
  ],
  ...ending,
  warnings: [],
};
const parts = [
  { type: 'stream-start', warnings: [] },
  { type: 'text-delta', id, delta: text },
  { type: 'finish', ...ending },
];
const sdkModel = (streamed) => ({
  specificationVersion: 'v3',
  provider: id,
  modelId: 'm',
  doGenerate: async () => generated,
  doStream: async () => ({ stream: ReadableStream.from(streamed) }),
});

const _client = {
  listTools: () => ({ tools: [schema] }),
  callTool: () => ({ content: [{ type: 'text', text }] }),
  close: listener,
};
const usedMcp = async (client) => ran(builder().tools(await client.tools())).finally(() => client.close());
const mcpTool = (await af.mockMcpClient({ tools: [schema] }).tools())[0];

export const providerRows: Record<string, Row> = {
  ...Object.fromEntries(
    VENDORS.flatMap(([name, kind, options]) => [
      [name, [{ options }, (given) => refused(af[name](given))]],
      [`new ${kind}Provider`, [{ options }, (given) => new af[`${kind}Provider`](given), 1]],
      ...(/browser|azure/.test(name)
        ? []
        : [
            [
              `NativeProvider.complete: ${name}`,
              [{ request: fullRequest }, (given) => af[name](options).complete(given).catch(unlessRefused)],
            ],
          ]),
    ]),
  ),
  'NativeProvider.complete': [
    {
      request: {
        ...request,
        tools: [whole({ ...schema })],
        stop: [id],
        thinking: { budget: 1024 },
        toolChoice: { type: 'tool', name: 'act' },
      },
    },
    (given) => af.anthropic(http).complete(given).catch(unlessRefused),
  ],
  'ollama: a model': [{ model: id, options: whole({ ...http }) }, (...given) => refused(af.ollama(...given))],
  'bedrock: credentials': [
    { credentials: () => credentials },
    (given) => refused(af.bedrock({ ...http, apiKey: undefined, region: id, credentials: given })),
  ],
  'openai: a response': [
    { fetch: async () => ({ status: 400, headers: { own: id }, body: '{}' }) },
    (fetch) => refused(af.openai({ ...http, fetch })),
  ],
  'NativeProvider.stream': [
    { request, hooks: { onResilience: listener } },
    (...given) =>
      af
        .mock(unhurried)
        .stream(...given)
        .next(),
  ],
  mock: [
    { options: { ...unhurried, replies: [response(text)], usage: { input: 1 } } },
    (given) => af.mock(given).complete(request),
  ],
  'new MockProvider': [
    { options: { respond: () => ({ content: text }), thinkingMs: [0, 0] } },
    (given) => new af.MockProvider(given).complete(request),
  ],
  'MockProvider.realistic': [{ options: {} }, af.MockProvider.realistic],
  createProvider: [{ options: { kind: 'mock' } }, af.createProvider],
  providerFromEnv: [{ options: { fallbackToMock: true } }, af.providerFromEnv],
  'ThinkingHandler.normalize': [
    { thinking: [{ type: 'thinking', thinking: text }] },
    af.anthropicThinkingHandler.normalize,
  ],
  withRetry: wrapped(af.withRetry, { provider: failing, options: retry }),
  withCircuitBreaker: wrapped(af.withCircuitBreaker, { provider: failing, options: circuitBreaker }),
  withFallback: wrapped(af.withFallback, {
    provider: failing,
    provider2: { provider, model: id },
    options: fallbackOptions,
  }),
  fallbackProvider: wrapped(af.fallbackProvider, { provider: { ...provider }, provider2: provider }),
  resilientProvider: wrapped(af.resilientProvider, {
    providers: [failing, provider],
    options: { retry: whole({ ...retry }), circuitBreaker: {} },
  }),
  aiSdk: [
    { model: sdkModel(parts), options: { providerOptions: { own: { id } }, onWarning: listener } },
    (...given) => ((made) => asked(made).then(() => ranOn(made)))(aiSdk(...given)),
  ],
  'aiSdk: a stream': [{ parts }, (given) => asked(aiSdk(sdkModel(given)))],
  'aiSdk: a request': [{ request: fullRequest }, (given) => asked(aiSdk(sdkModel(parts)), given ?? null)],

  mcpClient: [
    { options: { _client, signal, clientInfo: { name: id, version: id } } },
    (given) => af.mcpClient(given).then(usedMcp),
  ],
  'mcpClient: HTTP': [
    { transport: { transport: 'http', url: baseURL, headers: { own: id }, fetch: refusingFetch }, retryOnThrottle: {} },
    (transport, retryOnThrottle) => af.mcpClient({ transport, retryOnThrottle }).catch(unlessRefused),
  ],
  // `_client` takes the place of the transport, which is still checked.
  'mcpClient: stdio': [
    { transport: { transport: 'stdio', command: id, args: [id], env: { own: id } } },
    (transport) => af.mcpClient({ transport, _client }),
  ],
  'mcpClient: a tool': [{ args: { text }, context: { signal, progress: listener } }, mcpTool.execute],
  mockMcpClient: [
    { options: { tools: [{ ...schema, handler: () => text }] } },
    (given) => usedMcp(af.mockMcpClient(given)),
  ],
  // No module is valid here, since it would replace the build that the other rows use.
  init: [{ source: baseURL }, (source) => init(source).catch((error) => source === baseURL || Promise.reject(error))],
};
