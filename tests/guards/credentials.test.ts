import { allow, askHuman, checkInApproved, isPaused } from 'agentfootprint-wasm';
import { replay } from 'agentfootprint-wasm/explain';
import { recordRun } from 'agentfootprint-wasm/observe';
import { apiKey, basic, bearer, headers, staticTokens } from 'agentfootprint-wasm/security';
import { randomUUID } from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { call, failureOf, ran, ranTool, setUp, tool } from '../support/agents.js';
import { delegatingTo, dump, recorded, throughJson, throwing } from './scenes.ts';

// A secret is masked for the whole process, so each test has its own.
const newSecret = () => `tok-${randomUUID()}`;
const URL = 'https://auth.example/consent?state=one-time-state';
const CONSENT = { status: 'authorization-required', authorizationUrl: URL, sessionId: 'session-1' };
const issued = (credential) => ({ status: 'issued', credential });
const needy = (execute?, more = {}) => tool('t', execute, { needs: { credential: 'crm' }, ...more });
const vault = (...results) => ({ id: 'vault', getCredential: vi.fn(async () => results.shift()) });

test.each([
  [bearer('t'), { authorization: 'Bearer t' }],
  [apiKey('k'), { 'x-api-key': 'k' }],
  [apiKey('k', 'x-other'), { 'x-other': 'k' }],
  [basic('zoë', 'a:b'), { authorization: `Basic ${Buffer.from('zoë:a:b').toString('base64')}` }],
  [headers({ a: 'b' }), { a: 'b' }],
])('%j gives its headers, and has no secret in its JSON', (credential, expected) => {
  expect(credential.toHeaders()).toEqual(expected);
  expect(Object.keys(throughJson(credential))).toEqual(['kind']);
});

describe('fetching', () => {
  test("it is asked for the run's user before each call, and the tool gets it", async () => {
    const [first, second] = [bearer(newSecret()), bearer(newSecret())];
    const credentials = vault({ ...issued(first), expiresAt: 9 }, issued(second));
    const t = needy(undefined, { needs: { credential: 'crm', scopes: ['read'], mode: 'user' } });
    const { agent, payloads, types } = setUp([[call('t'), call('t')]], (builder) => builder.tool(t), { credentials });
    await agent.run({ message: 'go', identity: { tenant: 'acme', principal: 'ann', conversationId: 'c' } });
    const request = { service: 'crm', scopes: ['read'], mode: 'user', identity: { tenant: 'acme', principal: 'ann' } };
    expect(credentials.getCredential.mock.calls).toEqual([[request], [request]]);
    expect(t.execute.mock.calls[0][1].credential).toBe(first);
    expect(t.execute.mock.calls[1][1].credential).toBe(second);
    expect(payloads('credential.requested')[0]).toEqual({ service: 'crm', mode: 'user' });
    expect(payloads('credential.acquired')[0]).toEqual({ service: 'crm', kind: 'bearer', expiresAt: 9 });
    expect(
      types(/stream\.tool|credential/)
        .slice(0, 4)
        .join(),
    ).toBe('stream.tool_start,credential.requested,credential.acquired,stream.tool_end');
  });

  test.each([
    ['an unknown service', staticTokens({ other: 'x' })],
    ['a provider that throws', { id: 'p', getCredential: throwing(new Error('down')) }],
    ['a malformed answer', vault({ status: 'issued' })],
  ])('%s fails the call, and the run goes on', async (_, credentials) => {
    const t = needy();
    const { told, payloads, answer } = await ranTool(t, {}, { credentials });
    expect([answer, told()]).toEqual(['done', [expect.stringMatching(/^credential error for 'crm'/)]]);
    expect(t.execute).not.toHaveBeenCalled();
    expect(payloads('credential.failed')).toMatchObject([{ service: 'crm', tool: 't' }]);
    expect(payloads('stream.tool_end')[0].error).toBe(true);
  });

  test('without a provider, the tool does not run', async () => {
    const t = needy();
    expect((await ranTool(t)).told()[0]).toMatch(/^credential error for 'crm'/);
    expect(t.execute).not.toHaveBeenCalled();
    expect(() => setUp([], undefined, { onAuthorizationRequired: 'pause' })).toThrow(/credentials/);
  });

  test('nothing is fetched for a call that is denied, or until it is approved', async () => {
    const credentials = vault(issued(bearer(newSecret())));
    const permissionChecker = { name: 'c', check: () => ({ result: 'deny' }) };
    await ranTool(needy(), {}, { credentials, permissionChecker });
    const { agent, answer, told } = await ranTool(needy(undefined, { checkIn: 'always' }), {}, { credentials });
    expect(credentials.getCredential).not.toHaveBeenCalled();
    await agent.resume(answer.checkpoint, checkInApproved({ by: 'ann' }));
    expect(told()).toEqual(['t ran']);
  });

  test('a tool that asks for itself cannot name another user', async () => {
    const credentials = vault(issued(bearer(newSecret())));
    const t = tool('t', (_, context) =>
      context.credentials.getCredential({ service: 'crm', identity: { principal: 'bob' } }),
    );
    const { agent } = setUp([[call('t')]], (builder) => builder.tool(t), { credentials });
    await agent.run({ message: 'go', identity: { principal: 'ann', conversationId: 'c' } });
    expect(credentials.getCredential.mock.calls[0][0].identity).toEqual({ principal: 'ann' });
    expect(t.execute.mock.calls[0][1].hasCredentials).toBe(true);
  });

  test.each([
    ['issued', () => issued(bearer(newSecret()))],
    ['refused', () => undefined],
  ])('a replay of a call whose credential was %s asks for none', async (_, result) => {
    const credentials = vault(result());
    const { agent } = setUp([[call('t')]], (builder) => builder.tool(needy()), { credentials });
    expect(await replay(agent, (await recorded(agent)).recording)).toMatchObject({ ok: true });
    expect(credentials.getCredential).toHaveBeenCalledOnce();
  });
});

describe('the secret is in no request, event, error, recording or checkpoint', () => {
  /** The tool is called, then the run pauses, and once resumed it fails. */
  async function leaksOf(secret, credential, t, options = {}, extend = (builder) => builder) {
    const { agent, requests, events } = setUp(
      [[call('t')], [call('asks')], throwing(new Error('down'))],
      (builder) => extend(builder.tools([t, tool('asks', () => askHuman('?'))])),
      { credentials: staticTokens({ crm: credential }), ...options },
    );
    const recorder = recordRun(agent);
    const pause = await agent.run('go');
    const paused = recorder.toRecording();
    const error = await failureOf(agent.resume(pause.checkpoint, 'yes'));
    expect(t.execute).toHaveBeenCalledOnce();
    const recordings = [paused, recorder.toRecording(), Buffer.from(recorder.pack()).toString()];
    const seen = {
      requests,
      events,
      pause,
      error,
      recordings,
      snapshot: agent.getLastSnapshot(),
      chat: agent.checkpoint(),
    };
    return Object.keys(seen).filter((place) => dump(seen[place]).includes(secret));
  }
  const sent = ({ credential }) => Object.values(credential.toHeaders())[0];

  test.each([
    ['returns its context', (_, context) => context],
    ['returns the header', (_, context) => `Sent ${sent(context)}.`],
    ['returns it deep in an object', (_, context) => ({ request: { headers: [context.credential.toHeaders()] } })],
    ['returns it as a key', (_, context) => ({ [sent(context)]: 1 })],
    ['throws it', (_, context) => Promise.reject(new Error(`401 for ${sent(context)}`))],
    ['reports it as progress', (_, context) => context.progress({ with: sent(context) })],
  ])('when the tool %s', async (_, execute) => {
    const secret = newSecret();
    expect(await leaksOf(secret, bearer(secret), needy(execute))).toEqual([]);
  });

  test.each([
    ['an API key', (secret) => apiKey(secret)],
    ['headers', (secret) => headers({ 'x-token': secret })],
    ['a credential of your own', (secret) => ({ kind: 'own', secret, toHeaders: () => ({ 'x-own': secret }) })],
    ['a cookie', (secret) => headers({ cookie: `session=${secret}; theme=dark` })],
  ])('for %s', async (_, make) => {
    const secret = newSecret();
    expect(
      await leaksOf(
        secret,
        make(secret),
        needy(() => `Unknown: ${secret}`),
      ),
    ).toEqual([]);
  });

  test('for a password, plain or encoded', async () => {
    const secret = newSecret();
    const credential = basic('ann', secret);
    expect(
      await leaksOf(
        secret,
        credential,
        needy(() => secret),
      ),
    ).toEqual([]);
    const encoded = credential.toHeaders().authorization.slice(6);
    expect(
      await leaksOf(
        encoded,
        credential,
        needy(() => encoded),
      ),
    ).toEqual([]);
  });

  test('when JSON escapes it', async () => {
    const tail = newSecret();
    expect(
      await leaksOf(
        tail,
        bearer(`a"b\\${tail}`),
        needy((_, context) => ({ sent: sent(context) })),
      ),
    ).toEqual([]);
  });

  test('when the size cap cuts it', async () => {
    const secret = newSecret().repeat(20);
    const options = { maxToolResultChars: 300 };
    expect(
      await leaksOf(
        secret.slice(0, 20),
        bearer(secret),
        needy(() => secret),
        options,
      ),
    ).toEqual([]);
  });

  test('when the tool fetches it by itself', async () => {
    const secret = newSecret();
    const t = tool('t', async (_, { credentials }) => sent(await credentials.getCredential({ service: 'crm' })));
    expect(await leaksOf(secret, bearer(secret), t)).toEqual([]);
  });

  test('when middleware passes the result on', async () => {
    const secret = newSecret();
    const quotes = { name: 'quotes', onToolResult: ({ result }) => allow(`> ${result}`, `saw ${result}`) };
    expect(
      await leaksOf(
        secret,
        bearer(secret),
        needy(() => secret),
        {},
        (b) => b.toolMiddleware(quotes),
      ),
    ).toEqual([]);
  });

  test('when the tool pauses with it', async () => {
    const secret = newSecret();
    const t = needy((_, context) => askHuman({ question: `Use ${sent(context)}?` }));
    const { answer, events } = await ranTool(t, {}, { credentials: staticTokens({ crm: secret }) });
    expect(isPaused(answer)).toBe(true);
    expect(dump([answer, events])).not.toContain(secret);
  });

  test('when the tool belongs to an agent that is a tool', async () => {
    const secret = newSecret();
    const inner = setUp([[call('t')]], (b) => b.tool(needy(() => secret)), {
      credentials: staticTokens({ crm: secret }),
    });
    const { recording } = await recorded(delegatingTo(inner.agent));
    expect(inner.requests).toHaveLength(2);
    expect(dump([inner.requests, recording])).not.toContain(secret);
  });
});

describe('masking', () => {
  test('never has an approved call run with masked arguments', async () => {
    const account = newSecret();
    const pay = tool('pay', undefined, { checkIn: 'always' });
    const credentials = staticTokens({ crm: headers({ 'x-account': account }) });
    const { agent, answer } = await ran([[call('t')], [call('pay', { account })]], (b) => b.tools([needy(), pay]), {
      credentials,
    });
    await agent
      .resume(answer.checkpoint, checkInApproved({ by: 'ann' }))
      .catch(({ code }) => expect(code).toBe('ERR_RESUME_MISMATCH'));
    expect(dump(pay.execute.mock.calls)).not.toContain('REDACTED');
  });

  test("one user's secret does not change another run's results or conversation", async () => {
    const phrase = 'the order was cancelled';
    await ranTool(needy(), {}, { credentials: staticTokens({ crm: basic('bob', phrase) }) });
    const { agent, told } = await ranTool(
      needy(() => phrase),
      {},
      { credentials: staticTokens({ crm: newSecret() }) },
    );
    expect([told()[0], agent.checkpoint().history[2].content]).toEqual([phrase, phrase]);
  });
});

describe('authorization-required', () => {
  test('pauses with the URL for the caller alone, and resuming fetches again', async () => {
    const [t, credentials] = [needy(), vault(CONSENT, CONSENT, issued(bearer(newSecret())))];
    const { agent, events, requests, payloads, told } = setUp([[call('t')]], (b) => b.tool(t), { credentials });
    const first = await recorded(agent);
    expect(dump(first.result.pauseData)).toContain(URL);
    const second = await recorded(agent, { checkpoint: throughJson(first.result.checkpoint) });
    expect(dump(second.result.pauseData)).toContain(URL);
    expect(t.execute).not.toHaveBeenCalled();
    const third = await recorded(agent, { checkpoint: throughJson(second.result.checkpoint) });
    expect([third.result, told()]).toEqual(['done', ['t ran']]);
    expect(payloads('credential.authorization_required')).toEqual(
      Array(2).fill({ service: 'crm', sessionId: 'session-1' }),
    );
    expect(dump([events, requests, first.recording, second.recording, third.recording])).not.toContain(
      'one-time-state',
    );
    expect(await replay(agent, third.recording)).toMatchObject({ ok: true, output: 'done' });
  });

  test("with 'tell-model' the call fails, and nobody has the URL", async () => {
    const options = { credentials: vault(CONSENT), onAuthorizationRequired: 'tell-model' };
    const { agent, events, requests, told } = setUp([[call('t')]], (builder) => builder.tool(needy()), options);
    const { result, recording } = await recorded(agent);
    expect([result, told()]).toEqual(['done', [expect.stringMatching(/authoriz/i)]]);
    expect(dump([events, requests, recording])).not.toContain('one-time-state');
  });
});
