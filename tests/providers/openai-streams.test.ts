import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  answer,
  broken,
  completion,
  delta,
  DONE,
  finish,
  sse,
  stalled,
  text,
  usage,
} from '../support/openai-server.ts';
import { connect, offsetsOf, reading, REQUEST, streamed } from './clients.ts';

const TOKENS = ['Grüße ', '日本', ' 😀\n'];
const SAID = TOKENS.join('');
const PLAIN = answer(...TOKENS);
const between = (noise) => noise + PLAIN.replaceAll('\n\n', `\n\n${noise}`);
const hear = async (reply) => streamed((await connect([reply])).provider);

describe.each([
  ['LF', PLAIN],
  ['CRLF', PLAIN.replaceAll('\n', '\r\n')],
  ['CR', PLAIN.replaceAll('\n', '\r')],
  ['no space after the colon', PLAIN.replaceAll('data: ', 'data:')],
  ['a BOM', `\uFEFF${PLAIN}`],
  ['blank lines first', `\r\n\n \n${PLAIN}`],
  ['comments', between(': keep-alive\n\n:\n')],
  ['retry blocks', between('retry: 3000\n\n')],
  ['blank data', between('data:\n\ndata: \n\ndata\n\n')],
  ['ids and event names', between('id: 1\nevent: message\n')],
  ['unknown events', between('event: ping\ndata: ping\n\nevent: ping\ndata: {"type":"ping"}\n\n')],
  ['null payloads', between('data: null\n\n')],
  ['data over several lines', PLAIN.replaceAll('"choices"', '\r\ndata: "choices"')],
  ['no final blank line', sse(...TOKENS.map(text), finish(), usage(7, 3)).trimEnd()],
  ['junk after [DONE]', `${PLAIN}data: {"error":\n\n`],
])('a stream with %s', (_, body) => {
  function expectWhole({ chunks, response }, label) {
    expect(
      chunks.map((chunk) => chunk.content),
      label,
    ).toEqual([...TOKENS, '']);
    expect(response, label).toMatchObject({ content: SAID, usage: { input: 7, output: 3 }, stopReason: 'stop' });
  }

  test('is read over HTTP', async () => expectWhole(await hear(body)));

  test('is read the same wherever a read ends', async () => {
    for (const offset of offsetsOf(body)) expectWhole(await streamed(reading(body, [offset])), `split at ${offset}`);
    expectWhole(await streamed(reading(body, offsetsOf(body))), 'byte by byte');
  });
});

test.each([
  [
    'a first chunk without choices',
    sse({ id: '', choices: [], prompt_filter_results: [] }, text('Hi'), finish(), DONE),
  ],
  [
    'null and absent fields',
    sse(
      {},
      { choices: null, error: null },
      { choices: [{}] },
      delta(null),
      delta({ content: 'Hi', tool_calls: null, refusal: null }),
      DONE,
    ),
  ],
  ['a finish reason without [DONE]', sse(text('Hi'), finish(), usage(1, 1))],
  ['[DONE] without a finish reason', sse(text('Hi'), DONE)],
  ['empty finish reasons on the way', sse(delta({ content: 'H' }, ''), delta({ content: 'i' }, 'stop'))],
  ['a connection that breaks after the finish', broken(sse(text('Hi'), finish()))],
  ['a connection that stays open after [DONE]', stalled(answer('Hi'))],
  ['a second choice', sse(text('Hi'), { choices: [{ index: 1, delta: { content: 'Other' } }] }, finish())],
  [
    'the whole message again at the end',
    sse(text('Hi'), { choices: [{ message: { content: 'Hi' }, finish_reason: 'stop' }] }),
  ],
  ['a whole message as the only chunk', sse(completion({ content: 'Hi' }).body)],
  ['content as parts', sse(text([{ type: 'text', text: 'H' }, 'i']), finish())],
  ['a stream labelled as JSON', { body: answer('Hi') }],
  ['one JSON document', completion({ content: 'Hi' })],
  ['one JSON document with a BOM', { body: `\uFEFF\n${JSON.stringify(completion({ content: 'Hi' }).body, null, 2)}` }],
])('%s is a success, streamed or not', async (_, reply) => {
  const { provider } = await connect([reply]);
  const { text, response } = await streamed(provider);
  expect([text, response.content, response.stopReason]).toEqual(['Hi', 'Hi', 'stop']);
  expect(await provider.complete(REQUEST)).toEqual(response);
});

test('a character whose two halves come in separate chunks is whole in the answer', async () => {
  expect((await hear(answer('a', '\ud83d', '\ude00', 'b'))).response.content).toMatch(/^a(😀|\ufffd\ufffd)b$/u);
});

test.each([
  ['stop', 'stop'],
  ['length', 'max_tokens'],
  ['content_filter', 'content_filter'],
  ['eos', 'eos'],
])('the finish reason %s is the stop reason %s', async (reason, stopReason) => {
  expect((await hear(sse(text('Hi'), finish(reason), DONE))).response).toMatchObject({
    content: 'Hi',
    stopReason,
    providerRef: 'chatcmpl-1',
  });
});

test.each([
  ['missing', [], { input: 0, output: 0 }],
  ['running totals', [usage(5, 1), usage(5, 2), usage(5, 3)], { input: 5, output: 3 }],
  ['spread over chunks', [usage(5, undefined), usage(null, 3), { usage: null }], { input: 5, output: 3 }],
  ['given as text', [usage('5', '3')], { input: 5, output: 3 }],
  ["under Groq's key", [{ x_groq: { usage: usage(5, 3).usage } }], { input: 5, output: 3 }],
  [
    'detailed',
    [
      usage(5, 3, { prompt_tokens_details: { cached_tokens: 4 }, completion_tokens_details: { reasoning_tokens: 2 } }),
      usage(5, 3),
    ],
    { input: 5, output: 3, cacheRead: 4, thinking: 2 },
  ],
])('usage that is %s', async (_, chunks, expected) => {
  expect((await hear(sse(text('Hi'), finish(), ...chunks, DONE))).response.usage).toEqual(expected);
});

test('a stream that ends anywhere before its finish reason fails', async () => {
  const body = Buffer.from(PLAIN);
  const finishedAt = Buffer.byteLength(sse(...TOKENS.map(text), finish()).trimEnd());
  for (const length of offsetsOf(body)) {
    const outcome = await streamed(reading(body.subarray(0, length))).then(
      ({ response }) => response.content,
      (error) => error.code,
    );
    expect(outcome, `${length} bytes`).toBe(length < finishedAt ? 'ERR_STREAM_CUT_OFF' : SAID);
  }
});

test('an unstreamed reply that ends anywhere fails', async () => {
  const body = Buffer.from(JSON.stringify(completion({ content: SAID }).body));
  for (const length of offsetsOf(body)) {
    await expect(reading(body.subarray(0, length)).complete(REQUEST)).rejects.toMatchObject({
      code: expect.stringMatching(/CUT_OFF|MALFORMED/),
    });
  }
});

test('text, reasoning and usage come through any chunks in any reads', () => {
  // Text that looks like the chunk around it would confuse a reader that skips the parse.
  const awkward = fc.constantFrom(
    '',
    'content',
    'chatcmpl-1',
    '"',
    '\\',
    '"},"finish_reason":"stop"}]}',
    '\n\ndata: [DONE]\n\n',
    '0',
    'a',
  );
  const piece = fc.record({
    field: fc.constantFrom('content', 'content', 'reasoning_content'),
    said: fc.oneof(awkward, fc.string({ unit: 'binary' })),
    more: fc.oneof(
      fc.constant({}),
      fc.record({ obfuscation: awkward }),
      fc.nat(2).map((count) => ({ usage: { completion_tokens: count } })),
    ),
    isEscaped: fc.boolean(),
  });
  const escape = (json) => json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const property = fc.asyncProperty(
    fc.array(piece, { maxLength: 20 }),
    fc.array(fc.nat(2000)),
    fc.constantFrom('\n', '\r\n', '\r'),
    async (pieces, offsets, lineEnd) => {
      const chunks = pieces.map(({ field, said, more, isEscaped }) =>
        (isEscaped ? escape : String)(JSON.stringify({ ...delta({ [field]: said }), ...more })),
      );
      const body = sse(...chunks, delta({ content: '.' }, 'stop'), DONE).replaceAll('\n', lineEnd);
      const heard = await streamed(
        reading(
          body,
          offsets.toSorted((a, b) => a - b),
        ),
      );
      const saidIn = (wanted) => pieces.map(({ field, said }) => (field === wanted ? said : '')).join('');
      const output = pieces.findLast(({ more }) => more.usage)?.more.usage.completion_tokens ?? 0;
      expect(heard).toMatchObject({ text: `${saidIn('content')}.`, thinking: saidIn('reasoning_content') });
      expect(heard.response).toMatchObject({ content: heard.text, usage: { output } });
    },
  );
  return fc.assert(property, { seed: 20_260_103, numRuns: 1000 });
});

test('a token reaches its listener before the server has sent the next', async () => {
  let open;
  const { agent, payloads } = await connect([(response) => stalled(sse(text('One ')))((open = response))]);
  agent.once('agentfootprint.stream.token', () => open.end(answer('two')));
  expect(await agent.run('Hello')).toBe('One two');
  expect(payloads('stream.token')).toEqual([
    { iteration: 1, tokenIndex: 0, content: 'One ' },
    { iteration: 1, tokenIndex: 1, content: 'two' },
  ]);
  expect(payloads('stream.llm_end')).toMatchObject([{ content: 'One two', usage: { input: 7, output: 3 } }]);
});

test('overlapping runs each get their own stream', async () => {
  const open = [];
  function interleave(response) {
    stalled('')(response);
    if (open.push(response) < 5) return;
    for (const round of [0, 1, 2])
      open.forEach((each, at) => each.write(sse(text(`${requests[at].body.messages[0].content}${round}`))));
    for (const each of open) each.end(sse(finish(), DONE));
  }
  const { agent, requests } = await connect([interleave]);
  const names = [...'abcde'];
  expect(await Promise.all(names.map((name) => agent.start(name).result))).toEqual(
    names.map((name) => `${name}0${name}1${name}2`),
  );
});
