import { inspect } from 'node:util';
import { SignatureV4 } from '@smithy/signature-v4';
import { recordRun } from 'agentfootprint-wasm/observe';
import { bedrock } from 'agentfootprint-wasm/providers';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { refusal, serve } from '../support/openai-server.ts';
import { failureOf, REQUEST } from './clients.ts';
import { bedrockClient } from './sdks.ts';
import { connectTo, sending, WIRES } from './wires.ts';

const wire = WIRES.bedrock;
const DONE = { text: ['Done.'] };
const CREDENTIALS = {
  accessKeyId: 'AKIDEXAMPLE0123456',
  secretAccessKey: 'secret/QZX7K+0123456789',
  sessionToken: 'token/JHM4T+0123456789==',
};
const connect = (replies, credentials, options) =>
  connectTo(wire, replies, { apiKey: undefined, credentials, ...options });

afterEach(() => vi.useRealTimers());

test("the signature is the one that AWS's signer gives for the request that the server got", async () => {
  const { baseURL, requests } = await serve(sending(wire.document(DONE)));
  const { sha256 } = bedrockClient(baseURL).config;
  const dates = fc.oneof(
    fc.date({ min: new Date('2020-01-01'), max: new Date('2104-01-01'), noInvalidDate: true }),
    fc.constantFrom(
      ...['2028-02-29T23:59:59Z', '2027-12-31T00:00:00Z', '2100-03-01T00:00:00Z'].map((date) => new Date(date)),
    ),
  );
  const cases = fc.record({
    model: fc.oneof(
      fc.constant('us.anthropic.claude-v1:0'),
      fc.string({ unit: 'binary' }).map((text) => `arn:a/${text}`),
    ),
    content: fc.string({ unit: 'binary' }),
    sessionToken: fc.constantFrom(undefined, CREDENTIALS.sessionToken),
    path: fc.constantFrom('', '/a b//é/', '/../x'),
    headers: fc.constantFrom({}, { 'X-Amzn-Bedrock-Trace': ' a   b ', 'Content-Type': 'text/json' }),
    signingDate: dates,
  });
  vi.useFakeTimers({ toFake: ['Date'] });

  const property = fc.asyncProperty(cases, async ({ model, content, sessionToken, path, headers, signingDate }) => {
    vi.setSystemTime(signingDate);
    const credentials = { ...CREDENTIALS, sessionToken };
    let body;
    const spy = (url, init) => ((body = init.body), fetch(url, init));
    const provider = bedrock({ region: 'eu-west-1', baseURL: baseURL + path, credentials, headers, fetch: spy });
    await provider.complete({ model, messages: [{ role: 'user', content }] });

    const got = requests.at(-1);
    const toSign = Object.entries(got.headers).filter(([name]) => /^(host|content-type|x-amzn-.*)$/.test(name));
    const signer = new SignatureV4({
      service: 'bedrock',
      region: 'eu-west-1',
      credentials,
      sha256,
      applyChecksum: false,
    });
    const signed = await signer.sign(
      { method: 'POST', path: got.url, headers: Object.fromEntries(toSign), body },
      { signingDate },
    );
    expect(got.headers).toMatchObject(signed.headers);
  });
  await fc.assert(property, { seed: 7, numRuns: 80 });
});

test('a credentials function is asked for each request, retries included', async () => {
  let asked = 0;
  const credentials = async () => ({ ...CREDENTIALS, accessKeyId: `id-${++asked}\n`, expiration: new Date() });
  const { agent, requests } = await connect([refusal(500), wire.stream(DONE)], credentials, { maxRetries: 1 });
  await agent.run('Hello');
  expect(requests.map(({ headers }) => /Credential=(.*?)\//.exec(headers.authorization)[1])).toEqual(['id-1', 'id-2']);
});

test.each([
  ['throws', () => Promise.reject(new Error('expired')), /credentials function threw: expired/],
  ['gives nothing', () => undefined, /accessKeyId/],
  ['gives what no header can carry', () => ({ ...CREDENTIALS, sessionToken: 'a\nb' }), /visible ASCII/],
])('a credentials function that %s sends nothing', async (_, credentials, message) => {
  const { provider, requests } = await connect([wire.stream(DONE)], credentials);
  expect((await failureOf(provider.complete(REQUEST))).message).toMatch(message);
  expect(requests).toEqual([]);
});

test.each([
  ['fixed', CREDENTIALS],
  ['from a function', () => CREDENTIALS],
])('credentials that are %s and echoed are in no result, error, event or recording', async (_, credentials) => {
  const echo = Object.values(CREDENTIALS).join('\n');
  const { agent, events, provider } = await connect(
    [wire.stream({ text: [...echo] }), refusal(403, { message: echo })],
    credentials,
  );
  const recorder = recordRun(agent);
  const outcomes = [await agent.run('Hello'), await failureOf(agent.run('Hello'))];
  expect(outcomes[0]).toBe('[REDACTED]\n[REDACTED]\n[REDACTED]');
  const seen =
    inspect([outcomes, events, provider], { depth: null, maxArrayLength: null }) +
    JSON.stringify(recorder.toRecording());
  expect(seen).not.toMatch(/AKIDEX|QZX7K|JHM4T/);
});
