// Where each provider's requests go, and with which key. Every provider here has a `fetch` that sends nothing.
import * as providers from 'agentfootprint-wasm/providers';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { REQUEST } from './clients.ts';

const { anthropic, azureOpenai, bedrock, gemini, ollama, openai, openaiResponses } = providers;
const { browserAnthropic, browserAzureOpenai, browserOpenai, createProvider, providerFromEnv } = providers;
const AZURE = { endpoint: 'https://r.openai.azure.com', apiVersion: '2024-10-21', deployment: 'd' };
const AZURE_URL = 'https://r.openai.azure.com/openai/deployments/d/chat/completions?api-version=2024-10-21';
const GEMINI_URL = 'https://generativelanguage.googleapis.com/v1beta/models';
const BEDROCK_URL = 'https://bedrock-runtime.eu-west-1.amazonaws.com/model';
const BEARER = { authorization: 'Bearer k' };
const VERSION = { 'anthropic-version': '2023-06-01' };

const setEnvironment = (variables) => Object.entries(variables).forEach(([name, value]) => vi.stubEnv(name, value));
beforeEach(() => {
  const own = Object.keys(process.env).filter((name) =>
    /^(OPENAI|AZURE|ANTHROPIC|GEMINI|GOOGLE|OLLAMA|AWS|LLM)_/.test(name),
  );
  own.forEach((name) => vi.stubEnv(name, undefined));
});
afterEach(() => vi.unstubAllEnvs());

async function requestOf(create, options, model = 'm', fetchOption = 'fetch') {
  const fetch = vi.fn(async () => new Response('', { status: 418 }));
  await expect(create({ ...options, [fetchOption]: fetch }).complete({ ...REQUEST, model })).rejects.toMatchObject({
    status: 418,
  });
  const [url, { headers, body }] = fetch.mock.calls[0];
  headers.delete('content-type');
  return { url, headers: Object.fromEntries(headers), body: JSON.parse(body) };
}

test.each([
  [openaiResponses, {}, 'https://api.openai.com/v1/responses', BEARER],
  [azureOpenai, AZURE, AZURE_URL, { 'api-key': 'k' }],
  [azureOpenai, { ...AZURE, endpoint: `${AZURE.endpoint}/openai/`, authScheme: 'bearer' }, AZURE_URL, BEARER],
  [azureOpenai, { ...AZURE, deployment: '../a?b' }, AZURE_URL.replace('/d/', '/..%2Fa%3Fb/'), { 'api-key': 'k' }],
  [anthropic, {}, 'https://api.anthropic.com/v1/messages', { 'x-api-key': 'k', ...VERSION }],
  [
    anthropic,
    { apiVersion: '2026-10-21' },
    'https://api.anthropic.com/v1/messages',
    { ...BEARER, 'anthropic-version': '2026-10-21' },
  ],
  [
    anthropic,
    { baseURL: 'https://a.test/x/v1/', authScheme: 'bearer' },
    'https://a.test/x/v1/messages',
    { ...BEARER, ...VERSION },
  ],
  [gemini, {}, `${GEMINI_URL}/m:generateContent`, { 'x-goog-api-key': 'k' }],
  [
    gemini,
    { baseURL: 'https://a.test/v1?a=1' },
    'https://a.test/v1/models/m:generateContent?a=1',
    { 'x-goog-api-key': 'k' },
  ],
  [
    gemini,
    { vertexai: true },
    'https://aiplatform.googleapis.com/v1beta1/publishers/google/models/m:generateContent',
    { 'x-goog-api-key': 'k' },
  ],
  [
    gemini,
    { project: 'p', location: 'us-east5', apiKey: undefined, accessToken: () => 'k' },
    'https://us-east5-aiplatform.googleapis.com/v1beta1/projects/p/locations/us-east5/publishers/google/models/m:generateContent',
    BEARER,
  ],
  [ollama, { apiKey: undefined }, 'http://localhost:11434/api/chat', {}],
  [ollama, { host: 'box' }, 'http://box:11434/api/chat', BEARER],
  [ollama, { baseUrl: 'https://a.test/v1' }, 'https://a.test/api/chat', BEARER],
  [bedrock, { region: 'eu-west-1' }, `${BEDROCK_URL}/m/converse`, BEARER],
  [
    browserOpenai,
    { organization: 'o' },
    'https://api.openai.com/v1/chat/completions',
    { ...BEARER, 'openai-organization': 'o' },
  ],
  [
    browserOpenai,
    { apiUrl: 'https://a.test/proxy', authScheme: 'api-key' },
    'https://a.test/proxy',
    { 'api-key': 'k' },
  ],
  [browserAzureOpenai, AZURE, AZURE_URL, { 'api-key': 'k' }],
  [
    browserAnthropic,
    { apiUrl: 'https://a.test/proxy' },
    'https://a.test/proxy',
    { 'x-api-key': 'k', ...VERSION, 'anthropic-dangerous-direct-browser-access': 'true' },
  ],
])('%o with %j posts to %s', async (create, options, url, headers) => {
  const sent = await requestOf(
    create,
    { apiKey: 'k', ...options },
    'm',
    create.name.startsWith('browser') ? '_fetch' : 'fetch',
  );
  expect([sent.url, sent.headers]).toEqual([url, headers]);
});

test.each([
  [gemini, 'gemini', `${GEMINI_URL}/gemini-2.5-flash:generateContent`],
  [gemini, 'models/a', `${GEMINI_URL}/a:generateContent`],
  [gemini, 'tunedModels/a b', `${GEMINI_URL.replace('models', 'tunedModels')}/a%20b:generateContent`],
  [gemini, 'tunedModels/../a', `${GEMINI_URL}/tunedModels%2F..%2Fa:generateContent`],
  [gemini, '../a?b#c', `${GEMINI_URL}/..%2Fa%3Fb%23c:generateContent`],
  [bedrock, 'bedrock', `${BEDROCK_URL}/anthropic.claude-sonnet-4-5-20250929-v1%3A0/converse`],
  [bedrock, 'arn:aws:bedrock:r:1:profile/é', `${BEDROCK_URL}/arn%3Aaws%3Abedrock%3Ar%3A1%3Aprofile%2F%C3%A9/converse`],
])('%o puts the model %s in its URL as text', async (create, model, url) => {
  setEnvironment({ AWS_REGION: 'eu-west-1' });
  expect((await requestOf(create, { apiKey: 'k' }, model)).url).toBe(url);
});

test.each([
  ['publishers/other/models/a', 'projects/p/locations/global/publishers/other/models/a'],
  ['projects/q/locations/global/endpoints/1', 'projects/q/locations/global/endpoints/1'],
])('on Vertex AI, the model %s is the resource of that name', async (model, path) => {
  const { url } = await requestOf(gemini, { project: 'p', location: 'global', accessToken: 'k' }, model);
  expect(url).toBe(`https://aiplatform.googleapis.com/v1beta1/${path}:generateContent`);
});

test.each([
  [anthropic, 'anthropic', 'claude-sonnet-4-5-20250929'],
  [browserAnthropic, 'anthropic', 'claude-sonnet-4-5-20250929'],
  [openaiResponses, 'openai', 'gpt-4o-mini'],
  [ollama, 'ollama', 'llama3.2'],
  [(options) => ollama('qwen3', options), 'ollama', 'qwen3'],
])('for %o, the model %s is %s', async (create, word, model) => {
  expect((await requestOf(create, { apiKey: 'k' }, word)).body.model).toBe(model);
});

describe.each([
  [openai, { OPENAI_API_KEY: 'from-env' }, 'OPENAI_BASE_URL', 'https://api.openai.com/v1'],
  [openaiResponses, { OPENAI_API_KEY: 'from-env' }, 'OPENAI_BASE_URL', 'https://api.openai.com/v1'],
  [
    azureOpenai,
    { AZURE_OPENAI_API_KEY: 'from-env', AZURE_OPENAI_API_VERSION: '1', AZURE_OPENAI_DEPLOYMENT: 'd' },
    'AZURE_OPENAI_ENDPOINT',
    AZURE.endpoint,
  ],
  [anthropic, { ANTHROPIC_API_KEY: 'from-env' }, 'ANTHROPIC_BASE_URL', 'https://api.anthropic.com'],
  [gemini, { GEMINI_API_KEY: 'from-env' }, 'GOOGLE_GEMINI_BASE_URL', 'https://generativelanguage.googleapis.com'],
  [ollama, { OLLAMA_API_KEY: 'from-env' }, 'OLLAMA_HOST', 'https://ollama.com'],
  ...[{ AWS_BEARER_TOKEN_BEDROCK: 'from-env' }, { AWS_ACCESS_KEY_ID: 'from-env', AWS_SECRET_ACCESS_KEY: 's' }].map(
    (key) => [
      bedrock,
      { ...key, AWS_REGION: 'eu-west-1' },
      'AWS_ENDPOINT_URL_BEDROCK_RUNTIME',
      'https://bedrock-runtime.eu-west-1.amazonaws.com',
    ],
  ),
])('the key of %o in %j', (create, variables, urlVariable, vendorUrl) => {
  const NAMED = 'https://gateway.test/mine';
  const lookalike = vendorUrl.replace('.com', '.com.test');

  test.each([
    ['goes to the vendor', vendorUrl, undefined, true],
    ["goes to the environment's URL by default", undefined, NAMED, true],
    ["goes to the environment's URL when that is passed", `${NAMED}/`, NAMED, true],
    ['does not go to another server', 'https://other.test', undefined, false],
    ['does not go to a host that only starts alike', lookalike, NAMED, false],
    ['does not go to the vendor without TLS', vendorUrl.replace('https', 'http'), undefined, false],
    ["does not go to another path of the environment's host", `${NAMED}-not`, NAMED, false],
    ['does not go to a path that climbs out', `${NAMED}/../theirs`, NAMED, false],
  ])('%s', async (_, baseURL, named, isSent) => {
    setEnvironment({ ...variables, [urlVariable]: named });
    const { url, headers } = await requestOf(create, { baseURL });
    expect(url.startsWith(baseURL ?? named)).toBe(true);
    expect(JSON.stringify(headers).includes('from-env')).toBe(isSent);
  });
});

test.each([
  [openaiResponses, {}, 'OPENAI_API_KEY'],
  [azureOpenai, AZURE, 'AZURE_OPENAI_API_KEY'],
  [anthropic, {}, 'ANTHROPIC_API_KEY'],
  [gemini, {}, 'GEMINI_API_KEY'],
  [gemini, { project: 'p' }, 'accessToken'],
  [bedrock, { region: 'eu-west-1' }, 'credentials'],
])('%o with %j and no key names %s, and sends nothing', async (create, options, advice) => {
  const fetch = vi.fn();
  await expect(create({ ...options, fetch }).complete(REQUEST)).rejects.toThrow(advice);
  expect(fetch).not.toHaveBeenCalled();
});

test.each([
  [azureOpenai, { ...AZURE, deployment: undefined }, 'deployment'],
  [azureOpenai, { ...AZURE, deployment: '..' }, 'deployment'],
  [azureOpenai, { ...AZURE, defaultModel: 'm' }, 'defaultModel'],
  [browserAzureOpenai, AZURE, 'apiKey'],
  [browserOpenai, {}, 'apiKey'],
  [browserAnthropic, { apiKey: 'k', apiUrl: 'https://a.test', baseURL: 'https://b.test' }, 'apiUrl'],
  [anthropic, { _client: {} }, '_client'],
  [openaiResponses, { extraBody: { input: [] } }, 'extraBody'],
  [gemini, { googleAuthOptions: {} }, 'googleAuthOptions'],
  [gemini, { project: 'p', location: 'a.test/' }, 'location'],
  [gemini, { project: 'p', vertexai: false }, 'project'],
  [gemini, { apiKey: 'k', accessToken: 't' }, 'accessToken'],
  [ollama, { numCtx: 0 }, 'numCtx'],
  [ollama, { host: 'ftp://a.test' }, 'host'],
  [bedrock, {}, 'AWS_REGION'],
  [bedrock, { region: 'a.test/' }, 'region'],
  [bedrock, { region: 'r', credentials: { accessKeyId: 'a' } }, 'secretAccessKey'],
  [bedrock, { region: 'r', credentials: () => ({}), baseURL: 'https://a.test?a=1' }, 'query'],
  [createProvider, { kind: 'toString' }, 'kind'],
  [providerFromEnv, {}, 'found no provider'],
])('%o refuses %j, and names %s', (create, options, name) => {
  expect(() => create(options)).toThrow(name);
});

test.each([
  ['mock', 'MockProvider', {}, [3, true, false]],
  ['openai', 'OpenAIProvider', {}, [3, true, true]],
  ['openai', 'OpenAIProvider', { baseURL: 'https://a.test', carriesOutputSchema: true }, [3, false, true]],
  ['openai-responses', 'OpenAIResponsesProvider', {}, [3, true, true]],
  ['azure-openai', 'AzureOpenAIProvider', AZURE, [3, true, true]],
  ['anthropic', 'AnthropicProvider', {}, [2, true, true]],
  ['gemini', 'GeminiProvider', {}, [2, true, true]],
  ['ollama', 'OllamaProvider', {}, [3, false, true]],
  ['bedrock', 'BedrockProvider', { region: 'r' }, [2, true, false]],
  ['browser-openai', 'BrowserOpenAIProvider', { apiKey: 'k' }, [3, true, true]],
  ['browser-azure-openai', 'BrowserAzureOpenAIProvider', { ...AZURE, apiKey: 'k' }, [3, true, true]],
  ['browser-anthropic', 'BrowserAnthropicProvider', { apiKey: 'k' }, [2, true, true]],
])('the kind %s is a %s, which says what it carries', (kind, twin, options, carries) => {
  const provider = createProvider({ kind, ...options });
  expect(provider).toBeInstanceOf(providers[twin]);
  const { name, carriesInMessages, carriesForcedToolChoice, carriesOutputSchema } = provider;
  expect([name, carriesInMessages.length, carriesForcedToolChoice, carriesOutputSchema]).toEqual([kind, ...carries]);
});

test('providerFromEnv prefers them in order', () => {
  const azure = { AZURE_OPENAI_ENDPOINT: AZURE.endpoint, AZURE_OPENAI_API_VERSION: '1', AZURE_OPENAI_DEPLOYMENT: 'd' };
  for (const [variables, kind, model] of [
    [{}, 'mock', 'mock'],
    [{ GEMINI_API_KEY: 'k' }, 'gemini', 'gemini'],
    [{ OPENAI_API_KEY: 'k' }, 'openai', 'openai'],
    [{ ANTHROPIC_API_KEY: 'k', LLM_MODEL: 'mine' }, 'anthropic', 'mine'],
    [{ ...azure, AZURE_OPENAI_API_KEY: 'k' }, 'azure-openai', 'd'],
    [{ OLLAMA_MODEL: 'qwen3' }, 'ollama', 'qwen3'],
  ]) {
    setEnvironment(variables);
    expect(providerFromEnv({ fallbackToMock: true })).toMatchObject({ kind, model, provider: { name: kind } });
  }
});

test.each([
  [
    'anthropic',
    [
      { type: 'thinking', thinking: 'Hm.', signature: 's' },
      { type: 'redacted_thinking', data: 'd' },
    ],
    [
      { type: 'thinking', content: 'Hm.', signature: 's' },
      { type: 'redacted_thinking', content: '', signature: 'd' },
    ],
  ],
  ['openAI', [{ type: 'summary_text', text: 'Hm.' }], [{ type: 'thinking', content: 'Hm.', summary: true }]],
  ['ollama', 'Hm.', [{ type: 'thinking', content: 'Hm.' }]],
  ['mock', undefined, []],
])('the %s thinking handler reads %j', (name, raw, blocks) => {
  expect(providers[`${name}ThinkingHandler`].normalize(raw)).toEqual(blocks);
});
