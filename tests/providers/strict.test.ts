// Strict tools, and output schemas that the vendor can enforce.
import { Agent, defineTool } from 'agentfootprint-wasm';
import { recordRun } from 'agentfootprint-wasm/observe';
import { toStrictJsonSchema } from 'openai/lib/transform';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { refusal } from '../support/openai-server.ts';
import { REQUEST } from './clients.ts';
import { connectTo, WIRES } from './wires.ts';

const DONE = { text: ['Done.'] };
const holding = (a) => ({ type: 'object', properties: { a }, required: ['a'] });
const OPEN = holding({ type: 'string' });
const CLOSED = { ...OPEN, additionalProperties: false };
const ofZod = (schema) => z.toJSONSchema(schema, { io: 'input' });

test.each([
  ['openai', (body) => body.tools.map(({ function: tool }) => [tool.strict, tool.parameters]), true, undefined],
  ['openai-responses', (body) => body.tools.map((tool) => [tool.strict, tool.parameters]), true, false],
  ['anthropic', (body) => body.tools.map((tool) => [tool.strict, tool.input_schema]), true, undefined],
  [
    'bedrock',
    (body) => body.toolConfig.tools.map(({ toolSpec }) => [toolSpec.strict, toolSpec.inputSchema.json]),
    true,
    undefined,
  ],
  [
    'gemini',
    (body) => body.tools[0].functionDeclarations.map((tool) => [tool.strict, tool.parametersJsonSchema]),
    undefined,
    undefined,
  ],
  ['ollama', (body) => body.tools.map(({ function: tool }) => [tool.strict, tool.parameters]), undefined, undefined],
])('%s is told of a strict tool, if it has the mode, and of no other', async (name, sent, on, off) => {
  const { provider, requests } = await connectTo(WIRES[name], [WIRES[name].stream(DONE)]);
  const tools = [true, undefined].map((strict, at) =>
    defineTool({ name: `t${at}`, description: 'd', inputSchema: OPEN, strict, execute: () => 'ok' }),
  );
  for (const each of [provider, { name: 'wrapper', complete: (request) => provider.complete(request) }]) {
    const agent = Agent.create({ provider: each, model: 'm' }).tools(tools).build();
    const recorder = recordRun(agent);
    await agent.run('Hello');
    expect(JSON.stringify(recorder.toRecording())).toContain('"strict":true');
  }
  await provider.complete({ ...REQUEST, tools: tools.map(({ schema }) => schema) });
  expect(requests.map(({ body }) => sent(body))).toEqual(
    Array(3).fill([
      [on, on ? CLOSED : OPEN],
      [off, OPEN],
    ]),
  );
});

test('a strict tool without arguments is closed', async () => {
  const { provider, requests } = await connectTo(WIRES.openai, [WIRES.openai.stream(DONE)]);
  await provider.complete({ ...REQUEST, tools: [{ name: 't', description: 'd', inputSchema: {}, strict: true }] });
  expect(requests[0].body.tools[0].function.parameters).toEqual({ ...CLOSED, properties: {}, required: [] });
});

test('`strict` in the wrong place, or of the wrong type, is refused', () => {
  const options = { name: 't', description: 'd', execute: () => 'ok' };
  const builder = Agent.create({ provider: WIRES.openai.create({ apiKey: '' }), model: 'm' });
  expect(() => defineTool({ ...options, strict: 'yes' })).toThrow('`strict` must be a boolean');
  expect(() => builder.tool({ ...defineTool(options), strict: true }).build()).toThrow('Put it in the `schema`');
});

describe.each([
  ['openai', (body) => body.response_format.json_schema],
  ['openai-responses', (body) => body.text.format],
])('an output schema for %s', (name, formatOf) => {
  async function sent(outputSchema, ...replies) {
    const { provider, requests } = await connectTo(WIRES[name], [...replies, WIRES[name].document(DONE)]);
    await provider.complete({ ...REQUEST, outputSchema });
    return requests.map(({ body }) => formatOf(body)).map(({ strict, schema }) => [strict === true, schema]);
  }

  test.each([
    OPEN,
    CLOSED,
    ofZod(z.object({ a: z.array(z.object({ b: z.enum(['x', 'y']), c: z.int().min(1).nullable() })), d: z.email() })),
    holding({ ...OPEN, type: ['object', 'null'] }),
    { ...holding({ $ref: '#/$defs/b' }), $defs: { b: OPEN } },
  ])("is strict, and closed as OpenAI's SDK closes it (%#)", async (schema) => {
    expect(await sent(schema)).toEqual([[true, toStrictJsonSchema(structuredClone(schema))]]);
  });

  test.each([
    { type: 'array', items: OPEN },
    { ...OPEN, anyOf: [OPEN] },
    { ...OPEN, required: [] },
    { ...OPEN, required: ['b'] },
    { ...OPEN, additionalProperties: true },
    ...[{}, true, { type: 'object' }, { type: 'object', properties: {} }, { type: 'array' }].map(holding),
    ...[{ oneOf: [OPEN] }, { type: 'array', items: [OPEN] }, { type: 'string', format: 'uri' }].map(holding),
    ofZod(z.object({ a: z.record(z.string(), z.number()) })),
    ofZod(z.object({ a: z.array(z.object({ b: z.string().optional() })) })),
  ])('that breaks the rules goes as it is (%#)', async (schema) => {
    expect(await sent(schema)).toEqual([[false, schema]]);
  });

  test('that the server refuses in strict mode is sent again as a hint', async () => {
    const refused = refusal(400, { message: "Invalid schema for response_format 'output': too deep." });
    expect(await sent(OPEN, refused)).toEqual([
      [true, CLOSED],
      [false, OPEN],
    ]);
  });
});
