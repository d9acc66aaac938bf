// Every codec is asked the same questions.
import { inspect } from 'node:util';
import { Agent, defineTool } from 'agentfootprint-wasm';
import { recordRun } from 'agentfootprint-wasm/observe';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { broken, refusal, serve, silent, stalled } from '../support/openai-server.ts';
import { agentOn, failureOf, offsetsOf, reading, REQUEST, streamed } from './clients.ts';
import { comparable, SDKS } from './sdks.ts';
import { connectTo, SIGNATURE, WIRES } from './wires.ts';

const KEY = 'sk-QZX7Kp2Wv9/JHM4Tn8RBY';
const PARIS = { id: 'call-1', name: 'weather', args: '{"city":"Paris"}' };
const ROME = { id: 'call-2', name: 'weather', args: '{"city":"Rome"}' };
const TEXT = ['It ', 'is "', 'é日本😀', '"\n', '\\ ok'];
const FULL = { thinking: ['Let ', 'me ', 'see.'], text: TEXT, calls: [PARIS, ROME] };
const DONE = { text: ['Done.'] };
const shown = (value) => inspect(value, { depth: null, maxStringLength: null, maxArrayLength: null });

describe.each(Object.entries(WIRES))('%s', (name, wire) => {
  const connect = (replies, options) => connectTo(wire, replies, options);

  describe('a reply', () => {
    test('streams its reasoning and its text token by token', async () => {
      const { chunks, response } = await streamed((await connect([wire.stream(FULL)])).provider);
      expect(chunks.slice(0, -1).map((chunk) => chunk.thinkingDelta ?? chunk.content)).toEqual([
        ...FULL.thinking,
        ...TEXT,
      ]);
      expect(response).toMatchObject({
        content: TEXT.join(''),
        stopReason: 'tool_use',
        rawThinking: [{ content: 'Let me see.' }],
      });
      expect(response.usage).toEqual(wire.usage);
    });

    test.each([true, false])("means what it means to the vendor's SDK (streamed: %s)", async (streams) => {
      const { provider, baseURL } = await connect([streams ? wire.stream(FULL) : wire.document(FULL)]);
      const expected = await SDKS[name](baseURL, streams);
      expect(expected.calls).toHaveLength(2);
      expect(comparable(await provider.complete(REQUEST), expected)).toEqual(expected);
    });

    test('is the same whole and streamed, whichever was asked for', async () => {
      const { provider } = await connect([wire.stream(FULL), wire.stream(FULL), wire.document(FULL)]);
      const { response } = await streamed(provider);
      expect(await provider.complete(REQUEST)).toEqual(response);
      expect(await provider.complete(REQUEST)).toEqual(response);
      expect(await streamed(provider)).toMatchObject({ response, text: response.content, thinking: 'Let me see.' });
    });

    test('may be indented', async () => {
      const indented = Buffer.from(JSON.stringify(JSON.parse(wire.document(DONE)), null, 2));
      expect(await (await connect([indented])).provider.complete(REQUEST)).toMatchObject({
        content: 'Done.',
        stopReason: 'stop',
      });
    });

    test('comes through any tokens in any reads', () => {
      const tokens = fc.array(fc.string({ unit: 'binary', minLength: 1 }), { minLength: 1 });
      const property = fc.asyncProperty(tokens, tokens, fc.array(fc.nat()), async (thinking, text, cuts) => {
        const body = wire.stream({ thinking, text });
        const offsets = cuts.map((cut) => cut % body.length).sort((a, b) => a - b);
        expect(await streamed(reading(body, offsets, wire.create))).toMatchObject({
          text: text.join(''),
          thinking: thinking.join(''),
          response: { content: text.join(''), usage: wire.usage },
        });
      });
      return fc.assert(property, { seed: 7, numRuns: 40 });
    });

    test('is the same byte by byte', async () => {
      const body = wire.stream(FULL);
      expect(await streamed(reading(body, offsetsOf(body), wire.create))).toEqual(
        await streamed(reading(body, [], wire.create)),
      );
    });

    test('that ends anywhere before its turn does is cut off', async () => {
      const body = wire.unfinished(FULL);
      for (const end of [...offsetsOf(body).filter((end) => end % 23 === 0), body.length]) {
        const error = await failureOf(streamed(reading(body.subarray(0, end), [], wire.create)));
        expect(error.code, `at ${end}`).toBe('ERR_STREAM_CUT_OFF');
      }
    });

    test('that is damaged anywhere gives an answer or an error, and the next call works', async () => {
      const body = wire.stream(FULL);
      const property = fc.asyncProperty(fc.nat(body.length - 1), fc.nat(255), async (at, byte) => {
        const outcome = await streamed(reading(Buffer.from(body).fill(byte, at, at + 1), [], wire.create)).catch(
          (error) => error,
        );
        expect(outcome.code ?? 'answer').toMatch(/^(answer|ERR_(PROVIDER|MALFORMED_REPLY|STREAM_CUT_OFF|LIMIT))$/);
      });
      await fc.assert(property, { seed: 7, numRuns: 60 });
    });

    test('that reaches the token limit in its text says so', async () => {
      const { provider } = await connect([wire.stream({ text: ['Once'], ending: 'length' })]);
      expect(await provider.complete(REQUEST)).toMatchObject({ content: 'Once', stopReason: 'max_tokens' });
    });

    test('that holds nothing fails', async () => {
      await expect((await connect([{ body: {} }])).provider.complete(REQUEST)).rejects.toMatchObject({
        provider: name,
      });
    });
  });

  describe('tool calls', () => {
    test('run once each, and go back with their results and signed reasoning', async () => {
      const { agent, ran, requests, payloads } = await connect([wire.stream(FULL), wire.stream(DONE)]);
      expect(await agent.run('Hello')).toBe('Done.');
      expect(ran).toEqual([
        ['weather', { city: 'Paris' }],
        ['weather', { city: 'Rome' }],
      ]);
      expect(wire.sent(requests[1].body)).toEqual({
        calls: [
          ['call-1', 'weather', { city: 'Paris' }],
          ['call-2', 'weather', { city: 'Rome' }],
        ],
        results: [
          ['call-1', 'weather result'],
          ['call-2', 'weather result'],
        ],
      });
      expect(JSON.stringify(requests[1].body)).toContain(wire.signs ? SIGNATURE : 'Let me see.');
      expect(payloads('stream.thinking_delta').map(({ content }) => content)).toEqual(FULL.thinking);
    });

    test('make the same request after the history has been through JSON', async () => {
      const replies = [wire.stream(FULL), wire.stream(DONE)];
      const [direct, inner] = [await connect(replies), await connect(replies)];
      const stored = (request) => JSON.parse(JSON.stringify({ ...request, signal: undefined }));
      const wrapper = {
        name: 'mine',
        complete: async (request) => (await streamed(inner.provider, stored(request))).response,
      };
      await Promise.all([direct.agent.run('Hello'), agentOn(wrapper).agent.run('Hello')]);
      expect(inner.requests[1].body).toEqual(direct.requests[1].body);
    });

    test("of another vendor go back without that vendor's reasoning", async () => {
      for (const other of Object.values(WIRES).filter(
        (other) => other.frame !== wire.frame || other.sent !== wire.sent,
      )) {
        const { content, toolCalls, rawThinking } = (await streamed(reading(other.stream(FULL), [], other.create)))
          .response;
        const results = toolCalls.map(({ id }) => ({ role: 'tool', toolCallId: id, content: 'ok' }));
        const messages = [
          ...REQUEST.messages,
          { role: 'assistant', content, toolCalls, thinkingBlocks: rawThinking },
          ...results,
        ];
        const { provider, requests } = await connect([wire.document(DONE)]);
        await provider.complete({ ...REQUEST, messages });
        const { calls, results: sent } = wire.sent(requests[0].body);
        expect([calls.length, sent.map(([id]) => id)]).toEqual([2, calls.map(([id]) => id)]);
        expect(JSON.stringify(requests[0].body), other.name).not.toMatch(new RegExp(`${SIGNATURE}|Let me see`));
      }
    });

    test.each([
      [
        'no id',
        [
          { ...PARIS, id: '' },
          { ...PARIS, id: '' },
        ],
      ],
      [
        'no arguments',
        [
          { ...PARIS, args: '' },
          { ...ROME, args: '' },
        ],
      ],
      [
        'an id that other vendors refuse',
        [
          { ...PARIS, id: 'functions.weather:0' },
          { ...ROME, id: 'functions.weather:1' },
        ],
      ],
    ])('with %s are run and answered', async (_, calls) => {
      const { agent, ran, requests } = await connect([wire.stream({ calls }), wire.stream(DONE)]);
      await agent.run('Hello');
      const sent = wire.sent(requests[1].body);
      expect(ran).toEqual(calls.map(({ args }) => ['weather', JSON.parse(args || '{}')]));
      expect(sent.results.map(([id]) => id)).toEqual(sent.calls.map(([id]) => id));
    });

    test('run after an ending that nobody has heard of', async () => {
      const { agent, ran } = await connect([wire.stream({ calls: [PARIS], ending: 'novel' }), wire.stream(DONE)]);
      expect([await agent.run('Hello'), ran.length]).toEqual(['Done.', 1]);
    });

    test.skipIf(wire.hasWholeCalls)('with malformed arguments are not run, and the model is told', async () => {
      const { agent, ran, requests } = await connect([
        wire.stream({ calls: [{ ...PARIS, args: '{"city":' }] }),
        wire.stream(DONE),
      ]);
      await agent.run('Hello');
      expect([ran, wire.sent(requests[1].body).results]).toEqual([[], [['call-1', expect.stringContaining('JSON')]]]);
    });

    test.each([
      ['the token limit', wire.stream({ calls: [PARIS], ending: 'length' }), /token limit inside a tool call/],
      ['a close', wire.unfinished({ calls: [PARIS] }), /cut off/],
      ['a broken connection', broken(wire.unfinished({ calls: [PARIS] })), /cut off/],
      ['an error', Buffer.concat([wire.unfinished({ calls: [PARIS] }), wire.failure('It broke.')]), /It broke/],
      ...(wire.lacksFilter
        ? []
        : [['a filter', wire.stream({ calls: [PARIS], ending: 'filter' }), /filter|refused|SAFETY/]]),
    ])('do not run after %s, and the next run works', async (_, reply, message) => {
      const { agent, ran } = await connect([reply, wire.stream(DONE)]);
      await expect(agent.run('Hello')).rejects.toThrow(message);
      expect([ran, await agent.run('Hello')]).toEqual([[], 'Done.']);
    });

    test('may give half a surrogate pair, or nothing', async () => {
      const { provider, requests } = await connect([wire.stream({ calls: [PARIS, ROME] }), wire.stream(DONE)]);
      const tool = defineTool({
        name: 'weather',
        description: 'd',
        execute: ({ city }) => (city === 'Paris' ? 'a\ud83d' : ''),
      });
      await Agent.create({ provider, model: 'm' }).tool(tool).build().run('Hello');
      const empty = ['anthropic', 'bedrock'].includes(name) ? '(empty)' : '';
      expect(wire.sent(requests[1].body).results.map(([, text]) => text)).toEqual(['a\ufffd', empty]);
    });
  });

  describe('by default', () => {
    const byDefault = (replies, options) => connect(replies, { maxRetries: undefined, ...options });

    test.each([429, 500, 529])('a %i is retried with the same request', async (status) => {
      const { agent, requests, payloads } = await byDefault([refusal(status), refusal(status), wire.stream(DONE)]);
      expect(await agent.run('Hello')).toBe('Done.');
      expect(requests[2].body).toEqual(requests[0].body);
      expect(payloads('error.retried').map(({ backoffMs }) => backoffMs)).toEqual([1, 1]);
    });

    test.each([
      ['a 429', refusal(429, undefined, { 'retry-after': '30' }), 30_000, 30_000],
      ['an overload inside a 200', wire.failure('Busy.', true), 375, 500],
    ])('%s is waited out, and the wait can be aborted', async (_, reply, least, most) => {
      const run = (await byDefault([reply])).agent.start('Hello');
      const { payload } = await new Promise((resolve) => run.on('agentfootprint.error.retried', resolve));
      run.abort();
      expect(payload.backoffMs).toBeGreaterThanOrEqual(least);
      expect(payload.backoffMs).toBeLessThanOrEqual(most);
      expect((await failureOf(run.result)).name).toBe('AbortError');
    });

    test.each([
      ['a 400', refusal(400), { status: 400 }],
      [
        'an overload after some output',
        Buffer.concat([wire.unfinished(DONE), wire.failure('Busy.', true)]),
        { code: 'ERR_PROVIDER' },
      ],
      ['an overflow', refusal(400, { message: wire.overflow }), { code: 'ERR_CONTEXT_WINDOW_EXCEEDED' }],
      ['an overflow as a 500', refusal(500, { message: wire.overflow }), { code: 'ERR_CONTEXT_WINDOW_EXCEEDED' }],
    ])('%s is not retried', async (_, reply, fields) => {
      const { agent, requests } = await byDefault([reply]);
      expect(await failureOf(agent.run('Hello'))).toMatchObject({ provider: name, ...fields });
      expect(requests).toHaveLength(1);
    });

    test.each([
      ['before it answers', silent],
      ['in its stream', stalled(wire.unfinished(DONE))],
    ])('a server that falls silent %s meets the timeout', async (_, reply) => {
      const { agent, requests } = await connect([reply], { timeout: 40 });
      expect((await failureOf(agent.run('Hello'))).code).toBe('ERR_PROVIDER_TIMEOUT');
      await requests[0]?.closed;
    });
  });

  test('an abort closes the request, and reports the answer so far', async () => {
    const { agent, requests } = await connect([stalled(wire.unfinished({ text: ['So far'] }))]);
    const run = agent.start('Hello');
    run.on('agentfootprint.stream.token', () => run.abort());
    expect(await failureOf(run.result)).toMatchObject({ name: 'AbortError', partialText: 'So far' });
    await requests[0].closed;
  });

  test('takes a key function, headers, a fetch and more fields for the body, and sends no other header', async () => {
    const sent = [];
    const { provider, requests } = await connect([wire.document(DONE)], {
      apiKey: async () => `key-${sent.length}`,
      headers: { 'X-Team': 'blue' },
      fetch: (url, init) => (sent.push([...init.headers.keys()]), fetch(url, init)),
      extraBody: { seed: 7 },
    });
    await provider.complete(REQUEST);
    await provider.complete(REQUEST);
    expect(requests.map(({ headers, body }) => [wire.keyOf(headers), headers['x-team'], body.seed])).toEqual([
      ['key-0', 'blue', 7],
      ['key-1', 'blue', 7],
    ]);
    expect(sent[0].filter((header) => !/^(authorization|.*api-key|anthropic-version)$/.test(header))).toEqual([
      'content-type',
      'x-team',
    ]);
  });

  describe('the key', () => {
    test.each([
      ['the answer', [wire.stream({ text: [`It is ${KEY}.`] })]],
      ['the answer, split across tokens', [wire.stream({ text: ['It is ', ...KEY, '.'] })]],
      ['an unstreamed answer', [wire.document({ text: [KEY] })]],
      ['reasoning', [wire.stream({ thinking: [...KEY], calls: [PARIS] }), wire.stream(DONE)]],
      [
        'arguments',
        [
          wire.stream({ calls: [{ ...PARIS, args: JSON.stringify({ [KEY]: KEY }).replace('/', '\\/') }] }),
          wire.stream(DONE),
        ],
      ],
      ["a call's id and name", [wire.stream({ calls: [{ id: KEY, name: KEY, args: '{}' }] }), wire.stream(DONE)]],
      ['an answer that the token limit cut', [wire.stream({ text: [...KEY.slice(0, 20)], ending: 'length' })]],
      ['a stream that broke off', [wire.unfinished({ text: [...KEY.slice(0, 20)] })]],
      ['a refusal', [refusal(401, { message: `Wrong key: ${KEY}` })]],
      ['an error inside a 200', [wire.failure(`Wrong key: ${KEY}`)]],
    ])('that is echoed in %s reaches no listener, tool, result or recording', async (_, replies) => {
      const { agent, events, ran, payloads } = await connect(replies, { apiKey: () => KEY });
      const recorder = recordRun(agent);
      const outcome = await agent.run('Hello').catch((error) => error);
      const streams = ['stream.token', 'stream.thinking_delta'].map((type) =>
        payloads(type)
          .map(({ content }) => content)
          .join(''),
      );
      const live = shown([outcome, events, ran, streams]);
      expect(live).toContain('[REDACTED]');
      expect(live + JSON.stringify(recorder.toRecording())).not.toMatch(/QZX7K|JHM4T/);
    });

    test('does not follow a redirect', async () => {
      const other = await serve({ body: {} });
      const { agent } = await connect([{ status: 307, headers: { location: other.baseURL }, body: '' }], {
        apiKey: KEY,
      });
      await expect(agent.run('Hello')).rejects.toThrow('Redirects are not followed');
      expect(other.requests).toEqual([]);
    });
  });
});

test('masking a key changes nothing else, however the text is cut into tokens', () => {
  const { openai: wire } = WIRES;
  const key = 'sk-sk-0123456789sk';
  const pieces = fc.array(fc.constantFrom(key, 's', 'k', 'sk-', 'sk-sk-0123', '456789', 'é', ' '), { minLength: 1 });
  const property = fc.asyncProperty(pieces, fc.integer({ min: 1, max: 30 }), async (parts, size) => {
    const whole = parts.join('');
    const tokens = whole.match(new RegExp(`.{1,${size}}`, 'g'));
    const { text, chunks, response } = await streamed(reading(wire.stream({ text: tokens }), [], wire.create, key));
    expect([text, response.content]).toEqual(Array(2).fill(whole.replaceAll(key, '[REDACTED]')));
    if (!whole.includes(key)) expect(chunks.slice(0, -1).map(({ content }) => content)).toEqual(tokens);
  });
  return fc.assert(property, { seed: 7, numRuns: 300 });
});
