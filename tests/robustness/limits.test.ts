// Past a limit the refusal must come after bounded work, which is counted here in bytes, not in time.

import { wasmMemory } from '../../bench/soak/wasm-memory.js';

import * as af from 'agentfootprint-wasm';
import { aiSdk } from 'agentfootprint-wasm/ai-sdk';
import { afterEach, describe, expect, test } from 'vitest';
import { call, collect, failureOf, ran, ranTool, response, tool } from '../support/agents.js';
import { builder, model, provider, request, runner } from './scenes.js';

const MIB = 2 ** 20;
const FILL = 'x'.repeat(MIB / 16);
const overLimit = { code: 'ERR_LIMIT' };
const sse = (data) => `data: ${JSON.stringify(data)}\n\n`;
const nested = (depth, key = 'a') => JSON.parse(`${`{"${key}":`.repeat(depth)}{}${'}'.repeat(depth)}`);

afterEach(() => expect(wasmMemory().size).toBeLessThan(512 * MIB));

/** A `fetch` whose response never ends. */
function endless(part, { start = '', status = 200, type = 'text/event-stream' } = {}) {
  const source = { parts: 0, bytes: 0 };
  const pull = (controller) => {
    const bytes = Buffer.from((source.parts === 0 ? start : '') + part(source.parts++));
    source.bytes += bytes.length;
    // So that a missing limit fails the test, and does not hang it.
    if (source.bytes > 128 * MIB) controller.close();
    else controller.enqueue(bytes);
  };
  const fetch = async () => new Response(new ReadableStream({ pull }), { status, headers: { 'content-type': type } });
  return { source, options: { baseURL: 'http://127.0.0.1/v1', apiKey: 'key', maxRetries: 0, fetch } };
}

const chat = (delta) => sse({ choices: [{ index: 0, delta }] });
const chatCall = (index, more) => chat({ tool_calls: [{ index, ...more }] });
const block = (index, content_block) => sse({ type: 'content_block_start', index, content_block });
const blockDelta = (delta) => sse({ type: 'content_block_delta', index: 0, delta });
const item = (output_index, own) => sse({ type: 'response.output_item.added', output_index, item: own });
const gemini = (part) => sse({ candidates: [{ content: { parts: [part] } }] });
const ollama = (message) => `${JSON.stringify({ message })}\n`;

describe('an endless reply over HTTP', () => {
  test.each([
    ['openai', 'text', () => chat({ content: FILL })],
    ['openai', 'reasoning', () => chat({ reasoning_content: FILL })],
    ['openai', 'arguments', () => chatCall(0, { function: { arguments: FILL } })],
    ['openai', 'tool names', (at) => chatCall(at, { id: `c${at}`, function: { name: FILL } })],
    ['openai', 'line', () => FILL, { start: 'data: ' }],
    ['openai', 'JSON', () => FILL, { start: '{"a":"', type: 'application/json' }],
    ['anthropic', 'text', () => blockDelta({ type: 'text_delta', text: FILL })],
    [
      'anthropic',
      'signature',
      () => blockDelta({ type: 'signature_delta', signature: FILL }),
      { start: block(0, { type: 'thinking' }) },
    ],
    ['anthropic', 'redacted reasoning', (at) => block(at, { type: 'redacted_thinking', data: FILL })],
    ['openaiResponses', 'text', () => sse({ type: 'response.output_text.delta', output_index: 0, delta: FILL })],
    [
      'openaiResponses',
      'encrypted reasoning',
      (at) =>
        sse({
          type: 'response.output_item.done',
          output_index: at,
          item: { type: 'reasoning', id: `r${at}`, encrypted_content: FILL },
        }),
    ],
    ['gemini', 'text', () => gemini({ text: FILL })],
    ['gemini', 'signatures', () => gemini({ functionCall: { name: 'a', args: {} }, thoughtSignature: FILL })],
    ['ollama', 'text', () => ollama({ content: FILL }), { type: 'application/x-ndjson' }],
    ['ollama', 'line', () => FILL, { start: '{"a":"', type: 'application/x-ndjson' }],
  ])('from %s is refused at 64 MiB of %s', async (vendor, _, part, shape = {}) => {
    const { source, options } = endless(part, shape);
    expect(
      await failureOf(
        builder({ provider: af[vendor](options) })
          .build()
          .run('go'),
      ),
    ).toMatchObject(overLimit);
    expect(source.bytes).toBeLessThan(66 * MIB);
  });

  test.each([
    ['openai', 4096, 'tool calls', (at) => chatCall(at, { id: `c${at}`, function: { name: 'a' } })],
    ['anthropic', 4096, 'blocks of reasoning', (at) => block(at, { type: 'thinking', thinking: 'a' })],
    ['openaiResponses', 8192, 'items', (at) => item(at, { type: 'message', id: `m${at}` })],
  ])('from %s is refused at %i %s', async (vendor, limit, what, part) => {
    const { source, options } = endless(part);
    const error = await failureOf(collect(af[vendor](options).stream(request)));
    expect(error).toMatchObject({ ...overLimit, message: expect.stringContaining(`${limit} ${what}`) });
    expect(source.parts).toBeLessThan(limit + 10);
  });

  test('that is an error is read for 1 MiB, and quoted for 1,000 characters', async () => {
    const { source, options } = endless(() => FILL, { status: 400, type: 'text/plain' });
    const { status, message } = await failureOf(af.openai(options).complete(request));
    expect([status, message.length < 1200, source.bytes < 2 * MIB]).toEqual([400, true, true]);
  });
});

test.each(['content', 'thinkingDelta'])(
  "an endless stream of %s from one's own provider is refused at 64 MiB",
  async (field) => {
    let chunks = 0;
    async function* stream() {
      for (; chunks < 2048; chunks++) yield { content: '', [field]: FILL, done: false };
    }
    expect(await failureOf(ran([], undefined, { provider: { ...provider, stream } }))).toMatchObject(overLimit);
    expect(chunks).toBeLessThan(1030);
  },
);

test.each([
  ['arguments', 1024, { type: 'tool-call', toolCallId: 'c', toolName: 'a', input: FILL }],
  ['parts', 8192, { type: 'text-start', id: 't' }],
])("an AI SDK model's endless %s are refused", async (_, limit, part) => {
  let parts = 0;
  const doStream = async () => ({ stream: new ReadableStream({ pull: (to) => void to.enqueue(part, parts++) }) });
  const own = aiSdk({ specificationVersion: 'v3', provider: 'own', modelId: 'm', doGenerate: doStream, doStream });
  expect(await failureOf(collect(own.stream(request)))).toMatchObject(overLimit);
  expect(parts).toBeLessThan(limit + 10);
});

describe('a text of over 2²⁷ characters', () => {
  const huge = 'x'.repeat(2 ** 27 + 1);

  test('is refused as a message', async () => expect(await failureOf(runner.run(huge))).toMatchObject(overLimit));

  test("is withheld as a tool's result", async () => {
    const { told } = await ranTool(tool('a', () => huge));
    expect(told()).toEqual([expect.stringContaining('over the limit')]);
  });
});

test('a stored run is refused before it is over 128 MiB', async () => {
  let stored = 0;
  const append = async (lines) => lines.forEach((line) => (stored += line.length));
  const store = { claim: async () => ({ lines: [], append, release: async () => {} }) };
  let calls = 0;
  const calling = { name: 'own', complete: async () => response([call('a', { calls })]) };
  const execute = () => String(calls++).padEnd(16 * MIB, 'x');
  const agent = builder({ provider: calling, maxIterations: 20 })
    .tool(af.defineTool({ name: 'a', description: '', execute }))
    .build();
  expect(await failureOf(agent.run('go', { durable: { store, key: 'k' } }))).toMatchObject(overLimit);
  expect(stored / MIB).toSatisfy((size) => size > 100 && size <= 128);
});

describe.each([200, 3000, 100_000])('a value nested %i deep', (depth) => {
  const deep = nested(depth);
  const recorded = async (built, run = () => built.run('go')) => {
    const recorder = af.recordRun(built);
    built.on('*', () => {});
    await run();
    return af.openRecording(recorder.pack());
  };
  const withTool = (more) =>
    recorded(
      builder()
        .tool(af.defineTool({ name: 'act', description: '', execute: () => '', ...more }))
        .build(),
    );
  const chart = (stage) =>
    recorded(
      af.Chart.create()
        .stage('a', stage)
        .build(() => 'done'),
    );
  const wrappers = () => Array.from({ length: Math.min(depth, 3000) }).reduce((inner) => af.withRetry(inner), provider);

  test.each(
    Object.entries({
      "a tool's result": () => withTool({ execute: () => deep }),
      "a tool's progress": () => withTool({ execute: (_, { progress }) => progress(deep) }),
      "a tool's question": () => withTool({ execute: () => af.askHuman(deep) }),
      "a tool's schema": () => withTool({ inputSchema: nested(depth, 'not') }),
      "a model's arguments": () => ranTool(tool('a'), deep),
      "a chart's state": () => chart((scope) => scope.set('key', deep)),
      "a stage's event": () => chart((scope) => scope.emit('own', deep)),
      'an emitted event': () => ((built) => recorded(built, () => built.emit('own', deep)))(builder().build()),
      "a recorder's row": () =>
        recorded(
          builder()
            .watch({ id: 'own', toSnapshot: () => ({ name: 'Own', data: deep }) })
            .build(),
        ),
      'an entry': () =>
        ((store, who) =>
          store
            .put(who, {
              id: 'a',
              value: deep,
              version: 1,
              createdAt: 1,
              updatedAt: 1,
              lastAccessedAt: 1,
              accessCount: 0,
            })
            .then(() => store.get(who, 'a')))(new af.InMemoryStore(), { conversationId: 'c' }),
      'an embedding to summarize': () => af.summarizeEmbeddings(deep),
      'a provider in wrappers': () =>
        af.LLMCall.create({ ...model, provider: wrappers() })
          .build()
          .run('go'),
    }),
  )('as %s is taken, or refused by a typed error', async (_, use) => {
    const error = await (async () => void (await use()))().catch((thrown) => thrown);
    expect(error === undefined || error instanceof af.AgentFootprintError ? 'typed' : error).toBe('typed');
  });
});

test('providers are wrapped up to 32 deep', async () => {
  const deepest = Array.from({ length: 32 }).reduce((inner) => af.withRetry(inner), provider);
  expect(await builder({ provider: deepest }).build().run('go')).toBe('{"ok":true}');
  expect(() => af.withRetry(deepest)).toThrow(expect.objectContaining(overLimit));
});

test('a listener that emits what it listens to is stopped at 64 levels', () => {
  const [agent, refusals] = [builder().build(), []];
  let heard = 0;
  agent.on('*', async () => {
    heard++;
    await (async () => agent.emit('again', {}))().catch(({ code }) => refusals.push([heard, code]));
  });
  agent.emit('again', {});
  return expect.poll(() => refusals).toEqual([[64, 'ERR_LIMIT']]);
});

test('an MCP server whose list of tools has no end is given up after 10,000 pages', async () => {
  let pages = 0;
  const listTools = () => ({ tools: [], nextCursor: String(++pages) });
  const client = await af.mcpClient({ _client: { listTools, callTool() {}, close() {} } });
  expect([(await failureOf(client.tools())).code, pages]).toEqual(['ERR_MCP', 10_000]);
});

test.each([
  ['levels', { $ref: '#' }],
  // Each level doubles the work.
  [
    'steps',
    {
      $ref: '#/$defs/0',
      $defs: Array.from({ length: 40 }, (_, at) => ({
        allOf: Array(2).fill(at < 39 ? { $ref: `#/$defs/${at + 1}` } : {}),
      })),
    },
  ],
])('arguments count as invalid once their schema takes too many %s', async (_, inputSchema) => {
  const subject = tool('a', undefined, { inputSchema: { ...inputSchema, $defs: { ...inputSchema.$defs } } });
  const { told } = await ranTool(subject);
  expect(subject.execute).not.toHaveBeenCalled();
  expect(told()).toEqual([expect.stringContaining('checked in bounded time')]);
});

test('a tool whose schema is too deep to be read does not run unchecked', async () => {
  const subject = tool('a', undefined, {
    inputSchema: { type: 'object', required: ['x'], properties: { y: nested(200, 'not') } },
  });
  expect((await ranTool(subject, {})).told()).toEqual([expect.stringContaining('Invalid arguments')]);
  expect(subject.execute).not.toHaveBeenCalled();
});
