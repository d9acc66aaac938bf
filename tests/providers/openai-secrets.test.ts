import { inspect } from 'node:util';
import { recordRun } from 'agentfootprint-wasm/observe';
import { mcpClient, openai } from 'agentfootprint-wasm/providers';
import { describe, expect, test } from 'vitest';
import { answer, closedBaseURL, refusal, serve, sse, stalled, text, toolCall } from '../support/openai-server.ts';
import { agentOn, connect, failureOf, REQUEST } from './clients.ts';

const KEY = 'sk-QZX7Kp2Wv9/JHM4Tn8RBY';
const PARTS = /QZX7K|Kp2Wv|JHM4T|n8RBY/;
const shown = (value) => inspect(value, { depth: null, maxStringLength: null, maxArrayLength: null, showHidden: true });

function expectNoKeyIn(...texts) {
  for (const text of texts) expect(text.match(new RegExp(`.{0,120}(${PARTS.source})`, 's'))?.[0]).toBeUndefined();
}

function savedForms(recorder) {
  const recording = recorder.toRecording();
  const tokens = recording.events
    .filter(({ type }) => type.endsWith('stream.token'))
    .map(({ payload }) => payload.content);
  return [JSON.stringify(recording), Buffer.from(recorder.pack()).toString(), tokens.join('')];
}

const wrapped = (inner) => ({
  name: 'mine',
  complete: (request) => inner.complete(request),
  stream: (request) => inner.stream(request),
});

describe.each([
  ['a fixed key', (baseURL) => openai({ baseURL, apiKey: KEY })],
  ['a key from a function', (baseURL) => openai({ baseURL, apiKey: async () => `${KEY}\n` })],
  ['a key in a header', (baseURL) => openai({ baseURL, apiKey: '', headers: { 'api-key': KEY } })],
  ['a key in the query', (baseURL) => openai({ baseURL: `${baseURL}?key=${KEY}`, apiKey: '' })],
  ["the key of a provider inside a user's", (baseURL) => wrapped(openai({ baseURL, apiKey: () => KEY }))],
])('%s', (_, providerAt) => {
  async function runOn(replies, message = 'Hello') {
    const { agent, events } = agentOn(providerAt((await serve(...replies)).baseURL));
    const recorder = recordRun(agent);
    return { outcome: await agent.run(message).catch((error) => error), agent, events, recorder };
  }

  test.each([
    ['a refusal', refusal(401, { message: `Incorrect API key: ${KEY}.`, code: KEY })],
    ['each retry', refusal(500, { message: `Bearer ${KEY} failed` })],
    ['an error inside a 200', sse(text('Hi'), { error: { message: KEY } })],
    ['escaped JSON', { status: 400, body: JSON.stringify({ headers: [KEY] }).replace('/', '\\/') }],
    ['a quote that is cut short', { status: 400, body: '.'.repeat(985) + KEY }],
    ['a redirect', { status: 307, headers: { location: `/login/${KEY}` }, body: '' }],
    ['a chunk that is not JSON', sse(`{"key": ${KEY}`, '[DONE]')],
  ])('that is echoed in %s is in no error, event, snapshot or recording', async (_, reply) => {
    const { outcome, agent, events, recorder } = await runOn([reply]);
    expect(outcome).toMatchObject({ provider: 'openai' });
    expectNoKeyIn(
      shown(outcome),
      JSON.stringify(events),
      JSON.stringify(agent.getLastSnapshot()),
      ...savedForms(recorder),
    );
  });

  test.each([
    ['the message', [answer('Hi.')], `My key is ${KEY}`],
    ['a summary that cuts it', [answer('Hi.')], '.'.repeat(65) + KEY],
    ['arguments', [toolCall('time', { key: KEY }), answer('Hi.')]],
    ['the answer, split across tokens', [answer(...KEY)]],
    ['a stream that broke off', [sse(text('It is '), text(KEY.slice(0, 12)))]],
  ])('is masked in a recording that has it in %s', async (_, replies, message) => {
    const { recorder } = await runOn(replies, message);
    expect(savedForms(recorder)[0]).toContain('[REDACTED]');
    expectNoKeyIn(...savedForms(recorder));
  });

  test('is masked in the middle of the first call, and after an abort there', async () => {
    const { agent } = agentOn(providerAt((await serve(stalled(sse(text(KEY))))).baseURL));
    const run = agent.start(KEY);
    const recorder = recordRun(run);
    await new Promise((resolve) => run.on('agentfootprint.stream.token', resolve));
    const midway = savedForms(recorder);
    run.abort();
    await failureOf(run.result);
    expectNoKeyIn(...midway, ...savedForms(recorder));
  });

  test('is not shown by inspecting the provider or its agent', async () => {
    const provider = providerAt(await closedBaseURL());
    expectNoKeyIn(shown(provider), JSON.stringify(provider), shown(agentOn(provider).agent));
  });
});

test('a fixed key is masked in a run that fails before any request', async () => {
  const { agent } = await connect([], { apiKey: KEY });
  const run = agent.start(KEY);
  const recorder = recordRun(run);
  run.on('agentfootprint.agent.turn_start', () => run.abort());
  await failureOf(run.result);
  expectNoKeyIn(...savedForms(recorder));
});

test('the key is masked when a wrapper makes its own request, without the signal', async () => {
  const { provider } = await connect([answer(KEY)], { apiKey: KEY });
  const { agent } = agentOn({
    name: 'mine',
    complete: ({ messages }) => provider.complete({ model: 'other', messages }),
  });
  const recorder = recordRun(agent);
  await agent.run('Hello');
  expectNoKeyIn(...savedForms(recorder));
});

test('every key that a function gave is masked, in later runs too', async () => {
  const keys = [KEY, 'sk-another-key-altogether'];
  const { agent } = await connect([answer('Hi.')], { apiKey: () => keys.shift() });
  const recorder = recordRun(agent);
  await agent.run('Hello');
  await agent.run(`The old key was ${KEY}`);
  expectNoKeyIn(...savedForms(recorder));
});

test.each([
  ['a key that HTTP cannot carry', async () => ({ apiKey: `${KEY}\nsecond line` })],
  ['a key in the query of an unreachable server', async () => ({ baseURL: `${await closedBaseURL()}?api_key=${KEY}` })],
  ['an echo to a direct call', async () => ({ apiKey: KEY })],
])('the error for %s does not quote it', async (_, options) => {
  const { provider } = await connect([refusal(401, { message: KEY })], await options());
  expectNoKeyIn(shown(await failureOf(provider.complete(REQUEST))));
});

test('a key under 12 characters is not searched for', async () => {
  const { agent } = await connect([answer('I run on ollama.')], { apiKey: 'ollama' });
  const recorder = recordRun(agent);
  await agent.run('Hello');
  expect(recorder.toRecording().snapshot.sharedState.llmLatestContent).toBe('I run on ollama.');
});

describe.each([
  ['its message', () => new Error(`Refused ${KEY}`)],
  ['the end of a long message', () => new Error('.'.repeat(5000) + KEY)],
  ['a message that is cut there', () => new Error('.'.repeat(985) + KEY)],
  [
    'a deep cause',
    () =>
      Array(8)
        .fill()
        .reduce((cause) => new Error('Failed', { cause }), new Error(KEY)),
  ],
  ['one of its errors', () => new AggregateError([new Error('One'), new Error(KEY)], 'Failed')],
  ['itself', () => KEY],
])('what is thrown with the key in %s is no cause', (_, thrown) => {
  const reject = () => Promise.reject(thrown());
  const breaking = async () => new Response(new ReadableStream({ pull: reject }));

  test.each([reject, breaking])('of a failed request (%#)', async (fetch) => {
    const { provider, agent } = await connect([], { apiKey: KEY, fetch });
    for (const error of [await failureOf(agent.run('Hello')), await failureOf(provider.complete(REQUEST))]) {
      expect(error).not.toHaveProperty('cause');
      expectNoKeyIn(shown(error));
    }
  });

  test("of the failure of a user's wrapper", async () => {
    const { provider } = await connect([answer('Hi.')], { apiKey: KEY });
    const { agent } = agentOn({ name: 'mine', complete: (request) => provider.complete(request).then(reject) });
    expectNoKeyIn(shown(await failureOf(agent.run('Hello'))));
  });

  test.each([reject, breaking])('of a failed MCP request (%#)', async (fetch) => {
    const transport = { transport: 'http', url: await closedBaseURL(), headers: { 'x-api-key': KEY }, fetch };
    const error = await failureOf(mcpClient({ transport }));
    expect(error.code).toBe('ERR_MCP');
    expectNoKeyIn(shown(error));
  });
});
