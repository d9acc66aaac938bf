import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { answer, completion, delta, DONE, finish, fragment, refusal, sse, text } from '../support/openai-server.ts';
import { connect, reading, streamed } from './clients.ts';

const [PARIS, ROME] = ['{"city":"Paris"}', '{"city":"Rome"}'];
const [IN_PARIS, IN_ROME] = [
  ['weather', { city: 'Paris' }],
  ['weather', { city: 'Rome' }],
];
const [A, B] = [
  { id: 'a', name: 'weather' },
  { id: 'b', name: 'weather' },
];
const [HEAD, TAIL] = [{ args: '{"city":' }, { args: '"Paris"}' }];
const whole = (args, id) => ({ id, type: 'function', function: { name: 'weather', arguments: args } });
const turn = (fragments, reason = 'tool_calls') => sse(...fragments.map(fragment), finish(reason), DONE);
const at = (index, ...fragments) => fragments.map((fields) => ({ index, ...fields }));

async function expectRun(reply, calls) {
  const { agent, ran, requests } = await connect([reply, answer('Done.')]);
  expect(await agent.run('Hello')).toBe('Done.');
  expect(ran).toEqual(calls);
  const [, asked, ...results] = requests[1].body.messages;
  const ids = asked.tool_calls.map((call) => call.id);
  expect(new Set(ids.filter(Boolean)).size).toBe(calls.length);
  expect(results.map((result) => result.tool_call_id)).toEqual(ids);
  expect(asked.tool_calls.map((call) => [call.function.name, JSON.parse(call.function.arguments)])).toEqual(calls);
}

describe('each call runs once, and is sent back with its result, given', () => {
  test.each([
    ['plain fragments', at(0, A, HEAD, TAIL), [IN_PARIS]],
    ['interleaved calls', [...at(0, A, HEAD), ...at(1, B, { args: ROME }), ...at(0, TAIL)], [IN_PARIS, IN_ROME]],
    ['no index', [A, HEAD, TAIL, B, { args: ROME }], [IN_PARIS, IN_ROME]],
    [
      'no index, interleaved by id',
      [A, B, { id: 'a', ...HEAD }, { id: 'b', args: ROME }, { id: 'a', ...TAIL }],
      [IN_PARIS, IN_ROME],
    ],
    ['a null index', at(null, A, HEAD, TAIL), [IN_PARIS]],
    ['an index on the first fragment alone', [...at(0, A), HEAD, TAIL], [IN_PARIS]],
    ['an index as text', [...at('0', A), ...at('1', B, { args: ROME }), ...at('0', HEAD, TAIL)], [IN_PARIS, IN_ROME]],
    ['every call at index 0', at(0, A, HEAD, TAIL, B, { args: ROME }), [IN_PARIS, IN_ROME]],
    ...[1, -1, 4e9].map((index) => [`index ${index}`, at(index, A, HEAD, TAIL), [IN_PARIS]]),
    [
      'empty ids',
      [...at(0, { ...A, id: '', args: PARIS }), ...at(1, { ...B, id: '', args: ROME })],
      [IN_PARIS, IN_ROME],
    ],
    [
      'neither id nor index',
      [{ name: 'weather', args: PARIS }, { name: 'weather', args: ROME }, { name: 'time' }],
      [IN_PARIS, IN_ROME, ['time', {}]],
    ],
    ['one id for two calls', [...at(0, { ...A, args: PARIS }), ...at(1, { ...A, args: ROME })], [IN_PARIS, IN_ROME]],
    ['a number for an id', at(0, { ...A, id: 7, args: PARIS }), [IN_PARIS]],
    [
      'later empty ids and names',
      at(0, A, { id: '', name: '', ...HEAD }, { id: null, name: null, ...TAIL }),
      [IN_PARIS],
    ],
    ['the id and name on every fragment', at(0, { ...A, ...HEAD }, { ...A, ...TAIL }), [IN_PARIS]],
    ['a new id on every fragment', at(0, A, { id: 'x', ...HEAD }, { id: 'y', ...TAIL }), [IN_PARIS]],
    ['the id and name last', at(0, HEAD, TAIL, A), [IN_PARIS]],
    ['a name in pieces', at(0, { id: 'a', name: 'wea' }, { name: 'ther' }, { args: PARIS }), [IN_PARIS]],
    ...['', ' ', null, undefined, 'null'].map((args) => [
      `arguments of ${JSON.stringify(args)}`,
      at(0, { ...A, args }),
      [['weather', {}]],
    ]),
    ['arguments as an object', at(0, { ...A, args: { city: 'Paris' } }), [IN_PARIS]],
    ['more after the arguments parse', at(0, { ...A, args: PARIS }, { args: '' }, { args: '\n' }), [IN_PARIS]],
    ['{} before the arguments', at(0, { ...A, args: '{}' }, HEAD, TAIL), [IN_PARIS]],
    ['the arguments again in full', at(0, A, HEAD, TAIL, { ...A, args: PARIS }), [IN_PARIS]],
    ['the whole call twice', at(0, { ...A, args: PARIS }, { ...A, args: PARIS }), [IN_PARIS]],
    [
      'the whole call again at another index',
      [...at(0, { ...A, args: PARIS }), ...at(1, { ...A, args: PARIS })],
      [IN_PARIS],
    ],
    ['two equal calls', [...at(0, { ...A, args: PARIS }), ...at(1, { ...B, args: PARIS })], [IN_PARIS, IN_PARIS]],
    ['an empty fragment at a new index', [...at(0, { ...A, args: PARIS }), ...at(1, { args: '' })], [IN_PARIS]],
    [
      'an escaped pair split between fragments',
      at(0, { ...A, args: '{"city":"\\ud83d' }, { args: '\\ude00"}' }),
      [['weather', { city: '😀' }]],
    ],
  ])('%s', (_, fragments, calls) => expectRun(turn(fragments), calls));

  test.each(['stop', 'function_call', 'something_new', '', null])('the finish reason %j', (reason) =>
    expectRun(turn([{ ...A, args: PARIS }], reason), [IN_PARIS]),
  );

  test.each([
    [
      'two calls in the chunk that finishes',
      sse(delta({ tool_calls: [whole(PARIS, 'a'), whole(ROME, 'b')] }, 'tool_calls')),
      [IN_PARIS, IN_ROME],
    ],
    [
      'a finish reason after each call',
      sse(
        ...[
          [PARIS, 'a'],
          [ROME, 'b'],
        ].map((call) => delta({ tool_calls: [whole(...call)] }, 'tool_calls')),
        DONE,
      ),
      [IN_PARIS, IN_ROME],
    ],
    ['a lone call for a list', sse(delta({ tool_calls: whole(PARIS, 'a') }), DONE), [IN_PARIS]],
    [
      'the old function_call',
      sse(
        delta({ function_call: { name: 'weather' } }),
        delta({ function_call: { arguments: PARIS } }),
        finish('function_call'),
      ),
      [IN_PARIS],
    ],
    [
      'an unstreamed reply without ids',
      completion({ content: null, tool_calls: [whole(PARIS), whole(PARIS)] }),
      [IN_PARIS, IN_PARIS],
    ],
  ])('%s', (_, reply, calls) => expectRun(reply, calls));
});

test('ids that are made up differ from turn to turn', async () => {
  const reply = turn([{ id: '', name: 'time' }]);
  const { agent, payloads } = await connect([reply, reply, answer('Done.')]);
  await agent.run('Hello');
  expect(new Set(payloads('stream.tool_start').map((start) => start.toolCallId)).size).toBe(2);
});

test.each([
  [['{"city":"Par']],
  [["{city:'Paris'}"]],
  [['{"city":"Paris",}']],
  [[PARIS, 'junk']],
  [[PARIS, ROME]],
  [['[1]']],
  [['7']],
  [['{"a":1,"b":', '{"c":', '{"c":2}']],
  [['{"filter":', '{', '"city":"Paris"}']],
  [['{"where":[', '{"id":1}', '{"id":1}']],
])('the malformed arguments %j are not run, and the model is told', async (pieces) => {
  const fragments = [...at(0, A, ...pieces.map((args) => ({ args }))), ...at(1, { ...B, args: ROME })];
  const { agent, ran, requests } = await connect([turn(fragments), answer('Sorry.')]);
  expect(await agent.run('Hello')).toBe('Sorry.');
  expect(ran).toEqual([IN_ROME]);
  const [, asked, result] = requests[1].body.messages;
  expect(result).toMatchObject({ tool_call_id: 'a', content: expect.stringMatching(/JSON|object/) });
  // Some servers refuse a history whose arguments do not parse.
  expect(JSON.parse(asked.tool_calls[0].function.arguments)).toBeTypeOf('object');
});

test.each([
  ['the token limit inside the arguments', turn([A, HEAD], 'length'), /cut off.*token limit/],
  ['the token limit after the arguments', turn([A, HEAD, TAIL], 'length'), /cut off.*token limit/],
  ['the token limit under another name', turn([A], 'max_tokens'), /cut off.*token limit/],
  [
    'the token limit, and then a plain finish',
    sse(fragment(A), finish('length'), finish('stop'), DONE),
    /cut off.*token limit/,
  ],
  ['a content filter', turn([A, HEAD, TAIL], 'content_filter'), /filter/],
  ['a failed turn', turn([A, HEAD, TAIL], 'error'), /error/],
  ['a server that ran out of resources', turn([A], 'insufficient_system_resource'), /insufficient_system_resource/],
  ['a generation that the server aborted', turn([A], 'abort'), /abort/],
  ['a stream that just ends', sse(...[A, HEAD, TAIL].map(fragment)), /cut off/],
  [
    'an error after the finish',
    sse(...[A, HEAD, TAIL].map(fragment), finish('tool_calls'), { error: { message: 'Too late' } }),
    /Too late/,
  ],
])('no tool runs after %s', async (_, reply, message) => {
  const { agent, ran } = await connect([reply, answer('Done.')]);
  await expect(agent.run('Hello')).rejects.toThrow(message);
  expect(ran).toEqual([]);
});

test.each([
  ['a refusal', sse(delta({ refusal: 'I cannot.' }), fragment({ ...A, args: PARIS }), finish('tool_calls'))],
  ['a content filter', sse(text('I cannot.'), fragment({ ...A, args: PARIS }), finish('content_filter'))],
  ['a tool-use finish without calls', sse(text('I cannot.'), delta({ tool_calls: [] }), finish('tool_calls'))],
])('%s ends the loop with its text', async (_, reply) => {
  const { agent, ran, requests } = await connect([reply]);
  expect([await agent.run('Hello'), ran, requests.length]).toEqual(['I cannot.', [], 1]);
});

const BAD_CALL = { message: 'Failed to call a function.', type: 'invalid_request_error', code: 'tool_use_failed' };
test.each([
  ['a status', refusal(400, BAD_CALL)],
  ['a stream', `event: error\n${sse({ error: BAD_CALL })}`],
])('tool_use_failed in %s is retried, within bounds', async (_, reply) => {
  const { agent, requests } = await connect([reply, answer('Hi.'), reply], { maxRetries: 1 });
  expect(await agent.run('Hello')).toBe('Hi.');
  await expect(agent.run('Hello')).rejects.toMatchObject({ vendorCode: 'tool_use_failed' });
  expect(requests).toHaveLength(4);
});

test('calls come out whole however they are fragmented, labelled and interleaved', () => {
  const call = fc.record({
    name: fc.constantFrom('weather', 'time', 'weather_now'),
    args: fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2, stringUnit: 'binary' }), { maxKeys: 3 }),
    cuts: fc.array(fc.nat(80), { maxLength: 6 }),
  });
  // How a server labels the later fragments of call `at`, and whether that lets it interleave calls.
  const dialect = fc.constantFrom(
    { label: (at) => ({ index: at }), interleaves: true },
    { label: (at) => ({ index: 5 + 2 * at, id: '', name: '' }), interleaves: true },
    { label: (at, name) => ({ index: at, id: `call-${at}`, name }), interleaves: true },
    { label: (at) => ({ id: `call-${at}` }), interleaves: true },
    { label: () => ({ index: 0 }), interleaves: false },
    { label: () => ({}), interleaves: false },
  );
  const property = fc.asyncProperty(
    fc.array(call, { minLength: 1, maxLength: 4 }),
    dialect,
    fc.infiniteStream(fc.nat()),
    async (calls, { label, interleaves }, picks) => {
      const queues = calls.map(({ name, args, cuts }, at) => {
        const characters = [...JSON.stringify(args)];
        const ends = [...cuts.toSorted((a, b) => a - b), Infinity];
        return ends.map((end, piece) => ({
          ...label(at, name),
          ...(piece === 0 && { id: `call-${at}`, name }),
          args: characters.slice(ends[piece - 1] ?? 0, end).join(''),
        }));
      });
      const fragments = interleaves ? queues.map((queue) => queue.shift()) : [];
      for (let open; (open = queues.filter((queue) => queue.length > 0)).length > 0;) {
        fragments.push(open[interleaves ? picks.next().value % open.length : 0].shift());
      }
      const { response } = await streamed(reading(turn(fragments)));
      const expected = calls.map(({ name, args }, at) => ({ id: `call-${at}`, name, args }));
      expect(JSON.stringify(response.toolCalls)).toBe(JSON.stringify(expected));
    },
  );
  return fc.assert(property, { seed: 20_260_102, numRuns: 1000 });
});
