import { mock } from 'agentfootprint-wasm/providers';
import { describe, expect, test } from 'vitest';
import { call, ran, ranTool, response, setUp, tool } from '../support/agents.js';

/** Sends `text` by every route, and gives what arrived by each. */
async function roundTrip(text) {
  const a = tool('a', () => text, { description: text });
  const { agent, requests, payloads } = setUp(
    [{ content: text, toolCalls: [call('a', { [text]: text }, text)] }, text],
    (b) => b.system(text).tool(a),
  );
  const answer = await agent.run(text);
  const [user, assistant, result] = requests[1].messages;
  const [[key, value]] = Object.entries(a.execute.mock.calls[0][0]);
  async function* stream() {
    yield { tokenIndex: 0, content: text, done: false };
  }
  const streamed = await ran([], undefined, { provider: { name: 'own', complete: () => response(text), stream } });
  return {
    answer,
    key,
    value,
    system: requests[1].systemPrompt,
    user: user.content,
    assistant: assistant.content,
    result: result.content,
    id: result.toolCallId,
    event: payloads('stream.tool_end')[0].result,
    token: streamed
      .payloads('stream.token')
      .map(({ content }) => content)
      .join(''),
    mock: (await mock({ reply: text }).complete({ model: 'm', messages: [] })).content,
    snapshot: agent.getLastSnapshot().sharedState.userMessage,
  };
}

test.each([
  ['accents and CJK', 'é 語 עברית'],
  ['emoji', '👩‍👩‍👧 🇳🇴'],
  ['a leading BOM', '\ufeffx'],
  ['a long text with a leading BOM', `\ufeff${'語'.repeat(5000)}`],
  ['controls', 'a\0\u001f\r\n\u2028\u007f'],
  ['escapes', '"\\u0041\\"'],
])('%s arrive unchanged by every route', async (_, text) => {
  for (const [route, arrived] of Object.entries(await roundTrip(text))) expect(arrived, route).toBe(text);
});

test.each(['a\ud83d', '\ude00a', 'a\ude00\ud83db'])(
  'the lone surrogates of %j are kept or replaced one for one',
  async (text) => {
    for (const [route, arrived] of Object.entries(await roundTrip(text)))
      expect([text, text.toWellFormed()], route).toContain(arrived);
  },
);

test('a pair of surrogates split over two chunks is whole again in the joined tokens', async () => {
  async function* stream() {
    for (const [tokenIndex, content] of ['a\ud83d', '\ude00b'].entries()) yield { tokenIndex, content, done: false };
  }
  const { payloads } = await ran([], undefined, {
    provider: { name: 'own', complete: () => response('a😀b'), stream },
  });
  expect(
    payloads('stream.token')
      .map(({ content }) => content)
      .join(''),
  ).toBe('a😀b');
});

test('numbers and the order of keys survive in arguments', async () => {
  const args = { z: 0.1 + 0.2, a: [1e21, 5e-324, -1.7976931348623157e308, 2 ** 53, -(2 ** 31) - 1, 2 ** 32], m: {} };
  expect(
    (
      await ranTool(
        tool('a', (received) => received),
        args,
      )
    ).told(),
  ).toEqual([JSON.stringify(args)]);
});

test('very deep arguments do not cost the instance', async () => {
  const { agent } = setUp([[call('a', JSON.parse(`${'{"a":'.repeat(3000)}1${'}'.repeat(3000)}`))]], (b) =>
    b.tool(tool('a')),
  );
  expect(await agent.run('go').catch(({ code }) => code)).not.toBe('ERR_INSTANCE_LOST');
  expect(await agent.run('again')).toBe('done');
});

describe('a key named __proto__', () => {
  const json = '{"__proto__":{"isAdmin":true},"inner":{"__proto__":null}}';

  test('stays an own key in arguments, requests, events and state', async () => {
    const a = tool('a', (args) => args);
    const { agent, requests, payloads, told } = await ranTool(a, JSON.parse(json));
    const copies = [
      a.execute.mock.calls[0][0],
      requests[1].messages[1].toolCalls[0].args,
      payloads('stream.tool_start')[0].args,
      agent.getLastSnapshot().sharedState.history[1].toolCalls[0].args,
    ];
    expect(copies.map((copy) => [JSON.stringify(copy), copy.isAdmin])).toEqual(Array(4).fill([json, undefined]));
    expect([told(), {}.isAdmin]).toEqual([[json], undefined]);
  });

  test('is validated like any other', async () => {
    const inputSchema = { type: 'object', properties: { inner: {} }, additionalProperties: false };
    const { payloads } = await ranTool(tool('a', undefined, { inputSchema }), JSON.parse(json));
    expect(payloads('validation.args_invalid')).toMatchObject([{ issues: [{ path: '__proto__' }] }]);
  });

  test('can name a tool', async () => {
    expect((await ranTool(tool('__proto__'))).told()).toEqual(['__proto__ ran']);
  });
});
