import { describe, expect, test } from 'vitest';
import { answer, completion, delta, DONE, finish, fragment, sse, text } from '../support/openai-server.ts';
import { agentOn, connect, REQUEST, streamed } from './clients.ts';

const CALL = { index: 0, id: 'a', name: 'time', args: '{}' };
const SIGNATURE = { google: { thought_signature: 'c2ln+/==' } };
const DETAILS = [
  { type: 'reasoning.text', text: 'Hm.', signature: 'one', index: 0 },
  { type: 'reasoning.encrypted', data: 'two', id: 'rs_1', index: 1, unknown: [null] },
];
const calling = (...chunks) => sse(...chunks, fragment(CALL), finish('tool_calls'), DONE);

test.each([
  ['reasoning_content', (said) => ({ reasoning_content: said, content: null })],
  ['reasoning', (said) => ({ reasoning: said })],
  ['both fields at once', (said) => ({ reasoning: said, reasoning_content: said })],
  ['reasoning beside an empty reasoning_content', (said) => ({ reasoning: said, reasoning_content: '' })],
  ['content parts', (said) => ({ content: [{ type: 'thinking', thinking: [{ type: 'text', text: said }] }] })],
])('reasoning in %s is kept apart from the answer', async (_, fields) => {
  const { agent, provider, payloads } = await connect([
    sse(delta(fields('Let me ')), delta(fields('think.')), text('Four.'), finish()),
  ]);
  expect(await streamed(provider)).toMatchObject({ text: 'Four.', thinking: 'Let me think.' });
  expect(await agent.run('Hello')).toBe('Four.');
  expect(payloads('stream.token').map((token) => token.content)).toEqual(['Four.']);
  expect(payloads('stream.thinking_end')).toMatchObject([{ blocks: [{ type: 'thinking', content: 'Let me think.' }] }]);
});

describe.each([
  ['the provider', (provider) => provider],
  ['a wrapper with another name', (provider) => ({ ...provider, name: 'wrapped' })],
  [
    'a wrapper that stores requests as JSON',
    (provider) => ({
      ...provider,
      stream: (request) => provider.stream(JSON.parse(JSON.stringify({ ...request, signal: undefined }))),
    }),
  ],
])('through %s, later requests return', (_, wrap) => {
  test.each([
    [
      'reasoning_content',
      calling(delta({ reasoning_content: 'Let me ' }), delta({ reasoning_content: 'look.' })),
      { reasoning_content: 'Let me look.' },
    ],
    ['an empty reasoning_content', calling(delta({ reasoning_content: '' })), { reasoning_content: '' }],
    [
      'unstreamed reasoning_content',
      completion({ reasoning_content: 'Hm.', tool_calls: fragment(CALL).choices[0].delta.tool_calls }),
      { reasoning_content: 'Hm.' },
    ],
    [
      'reasoning_details in order',
      calling(...DETAILS.map((detail) => delta({ reasoning: detail.text, reasoning_details: [detail] }))),
      { reasoning_details: DETAILS },
    ],
    ['nothing of `reasoning`, which its servers refuse', calling(delta({ reasoning: 'Hm.' })), {}],
    [
      'a signature on its own call',
      sse(fragment({ ...CALL, extra_content: SIGNATURE }), fragment({ index: 0, args: '' }), DONE),
      {},
      { extra_content: SIGNATURE },
    ],
    [
      'a signature that came after its call',
      sse(fragment(CALL), fragment({ index: 0, extra_content: SIGNATURE }), DONE),
      {},
      { extra_content: SIGNATURE },
    ],
  ])('%s', async (_, reply, onMessage, onCall) => {
    const { provider, requests } = await connect([reply, sse(fragment({ ...CALL, id: 'b' }), DONE), answer('Noon.')]);
    await agentOn(wrap(provider)).agent.run('Hello');
    const message = (call) => ({
      role: 'assistant',
      content: null,
      tool_calls: [{ type: 'function', function: { name: 'time', arguments: '{}' }, ...call }],
    });
    const first = { ...message({ id: 'a', ...onCall }), ...onMessage };
    expect(requests[1].body.messages[1]).toEqual(first);
    expect(requests[2].body.messages.filter(({ role }) => role === 'assistant')).toEqual([first, message({ id: 'b' })]);
  });
});

test("another vendor's reasoning and signatures are not sent", async () => {
  const { provider, requests } = await connect([answer('Hi.')]);
  const asked = {
    role: 'assistant',
    content: '',
    toolCalls: [{ id: 'a', name: 'time', args: {}, providerMeta: { thoughtSignature: 'foreign' } }],
    thinkingBlocks: [{ type: 'thinking', content: 'foreign', signature: 'foreign' }],
  };
  await provider.complete({
    ...REQUEST,
    messages: [...REQUEST.messages, asked, { role: 'tool', content: 'Noon', toolCallId: 'a' }],
  });
  expect(requests[0].body.messages).toHaveLength(3);
  expect(JSON.stringify(requests[0].body)).not.toContain('foreign');
});
