// What only some vendors' replies do.
import { ollama, OllamaUnavailableError } from 'agentfootprint-wasm/providers';
import { describe, expect, test } from 'vitest';
import { closedBaseURL, refusal } from '../support/openai-server.ts';
import { failureOf, offsetsOf, reading, REQUEST, streamed } from './clients.ts';
import { awsFrame, connectTo, SIGNATURE, WIRES } from './wires.ts';

const DONE = { text: ['Done.'] };
const PARIS = { id: 'c1', name: 'weather', args: '{"city":"Paris"}' };
const ROME = { id: 'c2', name: 'weather', args: '{"city":"Rome"}' };
const read = (wire, body) => streamed(reading(body, [], wire.create));

/** The body of the request that follows `reply` in a tool loop. */
async function after(wire, reply) {
  const { agent, requests } = await connectTo(wire, [reply, wire.stream(DONE)]);
  await agent.run('Hello');
  return requests[1].body;
}

async function firstWait(wire, reply) {
  const run = (await connectTo(wire, [reply], { maxRetries: 1 })).agent.start('Hello');
  const { payload } = await new Promise((resolve) => run.on('agentfootprint.error.retried', resolve));
  run.abort();
  await failureOf(run.result);
  return payload.backoffMs;
}

test('a byte order mark and blank lines may come before a whole reply, in reads of any size', async () => {
  const body = `\uFEFF\r\n\n${WIRES.openai.document(DONE)}`;
  expect((await streamed(reading(body, offsetsOf(body).slice(1)))).text).toBe('Done.');
});

describe('openai-responses', () => {
  const wire = WIRES['openai-responses'];
  const TURN = { thinking: ['Hm', 'm.'], text: ['Wait', '.'], calls: [PARIS, ROME] };
  const without =
    (...keys) =>
    (event) =>
      Object.fromEntries(Object.entries(event).filter(([key]) => !keys.includes(key)));
  const unless = (pattern) => (event) => (pattern.test(event.type) ? [] : event);
  const emptied = (event) => (event.response ? { ...event, response: { ...event.response, output: [] } } : event);

  test.each([
    ['no content_index', without('content_index')],
    ['no output_index', without('output_index')],
    ['neither an index nor an item_id', without('output_index', 'item_id')],
    ['a new item_id on each event', (event, at) => ({ ...event, item_id: `id-${at}` })],
    ['no deltas', unless(/delta$/)],
    ['no opening events', unless(/added$/)],
    ['no closing events', unless(/done$/)],
    ['only its last event', unless(/(delta|added|done)$/)],
    ['no items in its last event', emptied],
    ['each closing event twice', (event) => (event.type.endsWith('done') ? [event, event] : event)],
    [
      'unknown events and items',
      (event) => [
        { type: 'response.novel.delta', delta: 'x' },
        { type: 'response.output_item.added', item: { type: 'novel' } },
        event,
      ],
    ],
  ])('a stream with %s means the same', async (_, change) => {
    const [plain, changed] = [
      await read(wire, wire.stream(TURN)),
      await read(wire, wire.framed(wire.events(TURN).flatMap(change))),
    ];
    expect({ ...changed, chunks: [] }).toEqual({ ...plain, chunks: [] });
  });

  test('arguments that come only in deltas are run', async () => {
    const events = wire
      .events({ calls: [PARIS] })
      .flatMap(unless(/done$/))
      .map(emptied);
    expect((await read(wire, wire.framed(events))).response.toolCalls).toMatchObject([{ args: { city: 'Paris' } }]);
  });

  test.each([
    ['failed', { error: { code: 'invalid_prompt', message: 'No.' } }, /No\./],
    ['failed', {}, /'failed'/],
    ['incomplete', { incomplete_details: { reason: 'content_filter' } }, /content filter/],
    ['incomplete', { incomplete_details: { reason: 'max_output_tokens' } }, /before any answer/],
  ])('%s with %j fails alike, streamed or not', async (status, fields, message) => {
    const response = { status, output: [], ...fields };
    for (const body of [JSON.stringify(response), wire.framed([{ type: `response.${status}`, response }])])
      await expect(read(wire, body)).rejects.toThrow(message);
  });

  test("items go back in their order, with the message's phase and the finished encrypted content", async () => {
    const reply = JSON.parse(wire.document(TURN));
    const [reasoning, message, first, second] = reply.output;
    const output = [reasoning, { ...message, phase: 'commentary' }, first, { ...reasoning, id: 'rs_2' }, second];
    const { input } = await after(wire, { body: { ...reply, output } });
    expect(input.slice(1, -2)).toEqual(
      output.with(1, { type: 'message', role: 'assistant', content: 'Wait.', phase: 'commentary' }),
    );
  });

  test('reasoning that could only be looked up is left out, and so are the ids that refer to it', async () => {
    const reply = JSON.parse(wire.document({ thinking: ['Hm.'], calls: [PARIS] }));
    delete reply.output[0].encrypted_content;
    expect((await after(wire, { body: reply })).input.slice(1, -1)).toEqual([
      { type: 'function_call', call_id: 'c1', name: 'weather', arguments: PARIS.args },
    ]);
  });
});

describe('anthropic', () => {
  const wire = WIRES.anthropic;
  const [start, ...rest] = wire.events(DONE);
  const second = { ...start, message: { ...start.message, id: 'reply-2' } };

  test('blocks go back as they came, in their order', async () => {
    const content = [
      { type: 'thinking', thinking: '', signature: 'omitted' },
      { type: 'text', text: 'First é.' },
      { type: 'redacted_thinking', data: 'opaque' },
      { type: 'text', text: 'Then.' },
      { type: 'tool_use', id: 'c1', name: 'weather', input: {} },
      { type: 'thinking', thinking: 'More.', signature: 'late' },
      { type: 'tool_use', id: 'c2', name: 'time', input: {} },
    ];
    expect((await after(wire, { body: { content, stop_reason: 'tool_use' } })).messages[1].content).toEqual(content);
  });

  test('a second message spliced into the first is retried if nothing was heard', async () => {
    expect(await firstWait(wire, wire.framed([start, second, ...rest]))).toBeGreaterThan(0);
  });

  test('a second message is never merged with the first', async () => {
    await expect(read(wire, wire.framed([start, ...rest.slice(0, 3), second, ...rest]))).rejects.toThrow(
      'second message',
    );
  });

  test('a signature that is given again replaces the first', async () => {
    const events = wire.events({ thinking: ['Hm.'], calls: [PARIS] });
    const twice = events.flatMap((event) => (event.delta?.signature ? [event, event] : event));
    expect((await after(wire, wire.framed(twice))).messages[1].content[0].signature).toBe(SIGNATURE);
  });

  test('a repeated start changes nothing', async () => {
    expect((await read(wire, wire.framed([start, start, ...rest]))).response).toMatchObject({
      content: 'Done.',
      usage: wire.usage,
    });
  });

  test("the input of the vendor's own tool is not a call", async () => {
    const own = [
      {
        type: 'content_block_start',
        index: 5,
        content_block: { type: 'server_tool_use', id: 's', name: 'web_search' },
      },
      { type: 'content_block_delta', index: 5, delta: { type: 'input_json_delta', partial_json: '{}' } },
    ];
    expect((await read(wire, wire.framed([start, ...own, ...rest]))).response).toMatchObject({
      toolCalls: [],
      stopReason: 'stop',
    });
  });

  test.each(['schema_enforcement_failed', 'pause_turn', 'model_context_window_exceeded'])(
    '%s gives no calls',
    async (reason) => {
      const body = { ...JSON.parse(wire.document({ calls: [PARIS] })), stop_reason: reason };
      await expect(read(wire, JSON.stringify(body))).rejects.toThrow(reason);
    },
  );

  test('tool_use with no calls ends the loop', async () => {
    const { agent, requests } = await connectTo(wire, [
      { body: { ...JSON.parse(wire.document(DONE)), stop_reason: 'tool_use' } },
    ]);
    expect([await agent.run('Hello'), requests.length]).toEqual(['Done.', 1]);
  });
});

describe('gemini', () => {
  const wire = WIRES.gemini;
  const candidate = (parts, finishReason = 'STOP') => ({ candidates: [{ content: { parts }, finishReason }] });

  test('a 429 is waited out as its body says', async () => {
    const details = [{ violations: [] }, { retryDelay: '34.4s' }];
    expect(await firstWait(wire, refusal(429, { code: 429, message: 'Slow down.', details }, {}))).toBe(34_400);
  });

  test('a malformed call is asked for again', async () => {
    expect(await firstWait(wire, { body: candidate([], 'MALFORMED_FUNCTION_CALL') })).toBeGreaterThan(0);
  });

  test.each([
    [{ promptFeedback: { blockReason: 'PROHIBITED_CONTENT' } }, /blocked.*PROHIBITED_CONTENT/],
    [candidate([{ text: 'Some' }], 'RECITATION'), /RECITATION/],
    [candidate([], 'NO_IMAGE'), /NO_IMAGE/],
  ])('%j fails', (body, message) => expect(read(wire, JSON.stringify(body))).rejects.toThrow(message));

  test('a block reason that is unspecified blocks nothing', async () => {
    const body = { ...candidate([{ text: 'Done.' }]), promptFeedback: { blockReason: 'BLOCKED_REASON_UNSPECIFIED' } };
    expect((await read(wire, JSON.stringify(body))).response.stopReason).toBe('stop');
  });

  test("the results of the vendor's own tools count as input", async () => {
    const body = {
      ...candidate([{ text: 'Done.' }]),
      usageMetadata: { promptTokenCount: 7, toolUsePromptTokenCount: 30 },
    };
    expect((await read(wire, JSON.stringify(body))).response.usage.input).toBe(37);
  });

  test('each signature goes back on its own part', async () => {
    const parts = [
      { text: 'Hm.', thought: true, thoughtSignature: 'one' },
      { text: 'Wait.', thoughtSignature: 'two' },
      { functionCall: { name: 'weather', args: {} }, thoughtSignature: 'three' },
      { functionCall: { name: 'time', args: {} } },
    ];
    expect((await after(wire, { body: candidate(parts) })).contents[1].parts).toEqual(parts);
  });

  test('the totals of the last text count when the end has none', async () => {
    const events = wire.events({ text: ['a', 'b', 'c', 'd'] }).with(-1, candidate([]));
    expect((await read(wire, wire.framed(events))).response.usage.output).toBe(3 + 5);
  });

  test('a stream that is a JSON array is read', async () => {
    expect((await read(wire, JSON.stringify(wire.events({ text: ['a', 'b'] })))).text).toBe('ab');
  });
});

describe('ollama', () => {
  test('a server that is not running is named, with the way to start it', async () => {
    const error = await failureOf(ollama({ baseURL: await closedBaseURL(), maxRetries: 0 }).complete(REQUEST));
    expect(error).toBeInstanceOf(OllamaUnavailableError);
    expect(error.message).toMatch(/127\.0\.0\.1.*ollama serve/);
  });

  test('lines may end in CRLF, be blank, and lack the last line end', async () => {
    const body = WIRES.ollama.stream(DONE).toString().trimEnd().replaceAll('\n', '\r\n\r\n');
    expect((await read(WIRES.ollama, body)).text).toBe('Done.');
  });
});

describe('bedrock', () => {
  const wire = WIRES.bedrock;

  test('a frame with a wrong checksum fails', async () => {
    const body = wire.stream(DONE);
    await expect(read(wire, body.fill('X', body.indexOf('Done'), body.indexOf('Done') + 1))).rejects.toThrow('damaged');
  });

  test('an error frame fails with its code', async () => {
    const frame = awsFrame({ ':message-type': 'error', ':error-code': 'Broken', ':error-message': 'It broke.' }, '');
    await expect(read(wire, frame)).rejects.toMatchObject({
      vendorCode: 'Broken',
      message: expect.stringContaining('It broke.'),
    });
  });

  test('a close between the stop and the usage is a success', async () => {
    expect((await read(wire, wire.framed(wire.events(DONE).slice(0, -1)))).response.content).toBe('Done.');
  });

  test("a call of the vendor's own tool is not run", async () => {
    const events = wire.events({ calls: [PARIS, ROME] });
    events[1].contentBlockStart.start.toolUse.type = 'server_tool_use';
    expect((await read(wire, wire.framed(events))).response.toolCalls).toMatchObject([{ args: { city: 'Rome' } }]);
  });

  test('redacted reasoning that comes in pieces goes back as the same bytes', async () => {
    const pieces = ['a', 'bcde', 'f', 'gh'].map((bytes) => ({
      contentBlockDelta: { contentBlockIndex: 9, delta: { reasoningContent: { redactedContent: btoa(bytes) } } },
    }));
    const { messages } = await after(wire, wire.framed([...pieces, ...wire.events({ calls: [PARIS] })]));
    expect(messages[1].content[0]).toEqual({ reasoningContent: { redactedContent: btoa('abcdefgh') } });
  });

  test('redacted reasoning goes back, and unsigned reasoning does not', async () => {
    const content = [
      { reasoningContent: { redactedContent: 'AQID' } },
      { reasoningContent: { reasoningText: { text: 'Unsigned.' } } },
      { toolUse: { toolUseId: 'c1', name: 'weather', input: {} } },
    ];
    const { messages } = await after(wire, { body: { output: { message: { content } }, stopReason: 'tool_use' } });
    expect(messages[1].content).toEqual(content.toSpliced(1, 1));
  });
});

test.each([
  ['anthropic', 'gemini'],
  ['anthropic', 'openai'],
  ['openai-responses', 'anthropic'],
  ['openai', 'anthropic'],
  ['openai', 'gemini'],
  ['gemini', 'openai-responses'],
  ['ollama', 'openai'],
  ['bedrock', 'openai'],
])('%s, given the stream of %s, points to the baseURL', async (ours, theirs) => {
  await expect(read(WIRES[ours], WIRES[theirs].stream(DONE))).rejects.toThrow(
    "`baseURL` speaks this provider's format",
  );
});
