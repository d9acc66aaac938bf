// A reply that never ends is refused at a limit, whichever of its parts goes on.
import { describe, expect, test } from 'vitest';
import { failureOf, REQUEST } from './clients.ts';
import { WIRES } from './wires.ts';

const MIB = 2 ** 20;
const LONG = 'x'.repeat(MIB);

/** `piece` gives the bytes of each read. The server gives up at twice the limit, which the provider must not reach. */
async function expectLimit(wire, piece) {
  let [reads, sent] = [0, 0];
  function pull(stream) {
    const bytes = Buffer.from(piece(reads++));
    if ((sent += bytes.length) > 128 * MIB) stream.close();
    else stream.enqueue(bytes);
  }
  const fetch = async () => new Response(new ReadableStream({ pull }));
  const provider = wire.create({ baseURL: 'http://model.test', apiKey: 'test', fetch, maxRetries: 0 });
  expect((await failureOf(provider.complete(REQUEST))).code).toBe('ERR_LIMIT');
  expect(sent).toBeLessThan(128 * MIB);
}

const eventsWith = (wire, turn, marker) => wire.events(turn).filter((event) => JSON.stringify(event).includes(marker));

describe.each(['openai', 'openai-responses', 'anthropic', 'gemini', 'ollama', 'bedrock'])('%s', (name) => {
  const wire = WIRES[name];

  test.each(['text', 'thinking'])('%s', async (part) => {
    const delta = wire.framed(eventsWith(wire, { [part]: [LONG] }, LONG).slice(0, 1));
    await expectLimit(wire, () => delta);
  });

  test('calls', async () => {
    const calls = Array.from({ length: 9000 }, (_, at) => ({ id: `c${at}`, name: 'weather', args: '{}' }));
    const body = wire.unfinished({ calls });
    await expectLimit(wire, () => body);
  });

  // A frame of Bedrock's states its length first.
  if (name !== 'bedrock') {
    test('one event', () => expectLimit(wire, (at) => (at === 0 ? wire.stream().subarray(0, 12) : LONG)));
  }

  test('one document', () => expectLimit(wire, (at) => (at === 0 ? '{"a":"' : LONG)));
});

test('arguments that come as objects count towards the limit', async () => {
  const wire = WIRES['openai-responses'];
  const item = (at) => ({ type: 'function_call', call_id: `c${at}`, name: 'weather', arguments: { a: LONG } });
  await expectLimit(wire, (at) => wire.frame({ type: 'response.output_item.done', output_index: at, item: item(at) }));
});

test('details of reasoning count towards the limit', async () => {
  const chunk = WIRES.openai.frame({ choices: [{ delta: { reasoning_details: [{ data: LONG }] } }] });
  await expectLimit(WIRES.openai, () => chunk);
});
