import { toStandardJsonSchema } from '@valibot/to-json-schema';
import Ajv from 'ajv';
import { type } from 'arktype';
import fc from 'fast-check';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { call, ran, ranTool, tool } from '../support/agents.js';

const object = (properties, more) => ({ type: 'object', properties, ...more });

async function attempt(inputSchema, args, options, more) {
  const subject = tool('a', undefined, { inputSchema, ...more });
  const scene = await ranTool(subject, args, options);
  const issues = scene.payloads('validation.args_invalid').flatMap((payload) => payload.issues);
  return { ...scene, issues, received: subject.execute.mock.calls.map(([received]) => received) };
}

describe('JSON Schema', () => {
  const schema = object({ n: { type: 'integer' } }, { required: ['n'] });

  test.each([
    ['a missing key', schema, {}, { path: 'n', expected: 'required', got: 'missing' }],
    ['a wrong type', schema, { n: '1' }, { path: 'n', expected: 'integer', got: 'string' }],
    ['a fraction', schema, { n: 1.5 }, { path: 'n', expected: 'integer', got: 'number' }],
    ['null', schema, { n: null }, { path: 'n', got: 'null' }],
    ['none of several types', object({ n: { type: ['string', 'null'] } }), { n: [] }, { path: 'n', got: 'array' }],
    ['a value outside an enum', object({ n: { enum: [1, 'a'] } }), { n: '1' }, { path: 'n', got: 'string' }],
    [
      'an extra key',
      object({}, { additionalProperties: false }),
      { x: 1 },
      { path: 'x', expected: 'no additional properties' },
    ],
    [
      'a nested item',
      object({ a: object({ b: { items: { type: 'string' } } }) }),
      { a: { b: ['', true] } },
      { path: 'a.b[1]', got: 'boolean' },
    ],
    ['the root', { type: 'array' }, {}, { path: '', expected: 'array', got: 'object' }],
    ['an inherited key', { required: ['toString'] }, {}, { path: 'toString', got: 'missing' }],
  ])('%s is an issue, and the tool does not run', async (_, inputSchema, args, issue) => {
    const { issues, received, answer } = await attempt(inputSchema, args);
    expect(issues).toMatchObject([issue]);
    expect([received, answer]).toEqual([[], 'done']);
  });

  test('the model gets one line for each of at most ten issues, and no value', async () => {
    const { told, payloads, types } = await attempt(object({ list: { items: { type: 'number' } } }), {
      list: Array(12).fill('PRIVATE'),
    });
    const [heading, ...lines] = told()[0].split('\n');
    expect(heading).toMatch(/^Invalid arguments for tool 'a'/);
    expect(lines).toEqual(Array(10).fill(expect.stringMatching(/^- .*list\[\d\]/)));
    expect(JSON.stringify([told(), payloads('validation.args_invalid')])).not.toContain('PRIVATE');
    expect(payloads('validation.args_invalid')).toMatchObject([
      { toolName: 'a', toolCallId: 'c1', iteration: 1, enforced: true },
    ]);
    expect(payloads('stream.tool_end')).toMatchObject([{ error: true }]);
    expect(types(/stream\.tool|validation/)).toEqual([
      'stream.tool_start',
      'validation.args_invalid',
      'stream.tool_end',
    ]);
  });

  test.each([
    ['warn', [false]],
    ['off', []],
  ])('under %s the tool still runs', async (toolArgValidation, enforced) => {
    const { received, payloads } = await attempt(schema, { n: 'x' }, { toolArgValidation });
    expect(received).toEqual([{ n: 'x' }]);
    expect(payloads('validation.args_invalid').map((payload) => payload.enforced)).toEqual(enforced);
  });

  test.each([[{ args: null }], [{}]])('a call with %j has empty arguments', async (fields) => {
    const a = tool('a');
    await ran([[{ id: 'c1', name: 'a', ...fields }]], (b) => b.tool(a));
    expect(a.execute).toHaveBeenCalledExactlyOnceWith({}, expect.anything());
  });

  describe.each(['enforce', 'warn', 'off'])('under %s', (toolArgValidation) => {
    test.each([[{ args: {}, malformedArgs: '{"n": ' }], [{ args: '{"n": ' }], [{ args: [1] }], [{ args: 7 }]])(
      'the malformed call %j never runs, and the next does',
      async (fields) => {
        const a = tool('a');
        const { told } = await ran([[{ id: 'c1', name: 'a', ...fields }], [call('a')]], (b) => b.tool(a), {
          toolArgValidation,
        });
        expect(told()).toEqual([expect.stringMatching(/^Invalid arguments for tool 'a'/), 'a ran']);
        expect(a.execute).toHaveBeenCalledOnce();
      },
    );
  });

  test('a schema that refers to itself is followed as deep as the value goes', async () => {
    const tree = object({ name: { type: 'string' }, children: { items: { $ref: '#' } } });
    const { issues } = await attempt(tree, { children: [{ children: [{ name: 1 }] }] });
    expect(issues).toMatchObject([{ path: 'children[0].children[0].name' }]);
  });
});

describe('beside ajv', () => {
  const key = fc.constantFrom('a', 'b', 'é');
  const count = fc.nat(3);
  const primitive = fc.constantFrom(null, true, false, 0, 1, 2, -1, 1.5, 1e15, '', 'a', 'ab', '1', '😀', '😀😀');
  const typeName = fc.constantFrom('string', 'number', 'integer', 'boolean', 'null', 'array', 'object');
  const mapOf = (values) => fc.dictionary(key, values, { maxKeys: 3, noNullPrototype: true });
  const valueOf = (depth) =>
    depth === 0
      ? primitive
      : fc.oneof(primitive, fc.array(valueOf(depth - 1), { maxLength: 3 }), mapOf(valueOf(depth - 1)));
  const basic = (inner) => ({
    type: fc.oneof(typeName, fc.uniqueArray(typeName, { minLength: 1, maxLength: 4 })),
    enum: fc.uniqueArray(primitive, { minLength: 1, maxLength: 8 }),
    required: fc.uniqueArray(key, { maxLength: 2 }),
    properties: mapOf(inner),
    additionalProperties: fc.constant(false),
    items: inner,
  });
  const further = (inner) => ({
    ...basic(inner),
    ...Object.fromEntries(
      [
        'minimum',
        'maximum',
        'exclusiveMinimum',
        'exclusiveMaximum',
        'minLength',
        'maxLength',
        'minItems',
        'maxItems',
        'minProperties',
        'maxProperties',
      ].map((name) => [name, count]),
    ),
    ...Object.fromEntries(
      ['anyOf', 'oneOf', 'allOf'].map((name) => [name, fc.array(inner, { minLength: 1, maxLength: 3 })]),
    ),
    ...Object.fromEntries(
      ['not', 'contains', 'additionalProperties', 'propertyNames', 'if', 'then', 'else'].map((name) => [name, inner]),
    ),
    const: valueOf(1),
    multipleOf: fc.constantFrom(2, 0.5),
    uniqueItems: fc.boolean(),
    pattern: fc.constantFrom('^a', '^.$', '\\d'),
    patternProperties: fc.dictionary(fc.constantFrom('^a', '[bé]'), inner, { noNullPrototype: true }),
  });
  function schemaOf(keywords, depth) {
    if (depth === 0) return typeName.map((type) => ({ type }));
    const entries = Object.entries(keywords(schemaOf(keywords, depth - 1))).map(([name, operand]) =>
      fc.tuple(fc.constant(name), operand),
    );
    return fc.array(fc.oneof(...entries), { minLength: 1, maxLength: 3 }).map(Object.fromEntries);
  }

  test.each([
    ['the basic keywords', basic],
    ['bounds, patterns and combinations', further],
  ])('the same calls run under %s', async (_, keywords) => {
    const ajv = new Ajv({ strict: false, validateSchema: false });
    const verdicts = [];
    const property = fc.asyncProperty(
      schemaOf(keywords, 2),
      fc.array(valueOf(2), { minLength: 12, maxLength: 12 }),
      async (schema, values) => {
        const inputSchema = object({ value: schema });
        const accepts = ajv.compile(inputSchema);
        const expected = values.map((value) => accepts({ value }));
        const { payloads } = await ran([values.map((value) => call('a', { value }))], (b) =>
          b.tool(tool('a', undefined, { inputSchema })),
        );
        expect(payloads('stream.tool_end').map(({ error }) => !error)).toEqual(expected);
        verdicts.push(...expected);
      },
    );
    await fc.assert(property, { seed: 20_240_607, numRuns: 400 });
    expect(verdicts.filter(Boolean).length / verdicts.length).toSatisfy((share) => share > 0.2 && share < 0.8);
  });
});

describe.each([
  [
    'Zod',
    z.object({
      city: z.string().transform((city) => city.toUpperCase()),
      days: z.array(z.number()),
      unit: z.string().default('C'),
    }),
  ],
  [
    'Valibot',
    toStandardJsonSchema(
      v.object({
        city: v.pipe(
          v.string(),
          v.transform((city) => city.toUpperCase()),
        ),
        days: v.array(v.number()),
        unit: v.optional(v.string(), 'C'),
      }),
    ),
  ],
  [
    'ArkType',
    type({ city: type('string').pipe((city) => city.toUpperCase()), days: 'number[]', unit: 'string = "C"' }),
  ],
])('a %s schema', (_, schema) => {
  test('reaches the model as the JSON Schema of its input', async () => {
    const { requests } = await attempt(schema, {});
    expect(requests[0].tools[0].inputSchema).toMatchObject(
      object({ city: { type: 'string' }, days: { type: 'array' } }, { required: ['city', 'days'] }),
    );
  });

  test('gives the tool its output, while the history keeps what was sent', async () => {
    const { received, requests } = await attempt(schema, { city: 'oslo', days: [1] });
    expect(received).toEqual([{ city: 'OSLO', days: [1], unit: 'C' }]);
    expect(requests[1].messages[1].toolCalls[0].args).toEqual({ city: 'oslo', days: [1] });
  });

  test('stops a call, with the path and type of each issue', async () => {
    const { received, issues, told } = await attempt(schema, { days: [1, 'x'] });
    expect(received).toEqual([]);
    expect(issues).toMatchObject([
      { path: 'city', got: 'missing' },
      { path: 'days[1]', got: 'string' },
    ]);
    expect(told()[0]).toMatch(/^Invalid arguments for tool 'a'.*\n- .*\n- .*$/);
  });

  test('does not repeat the value in an issue', async () => {
    const { issues } = await attempt(schema, { city: 'oslo', days: ['PRIVATE'] });
    expect(issues).toHaveLength(1);
    expect(JSON.stringify(issues)).not.toContain('PRIVATE');
  });
});

describe('any Standard Schema', () => {
  const jsonSchema = object({ name: { type: 'string' } });
  const isFree = async (name) => name !== 'taken';

  test.each([
    ['Zod', z.object({ name: z.string().refine(isFree) })],
    ['Valibot', v.objectAsync({ name: v.pipeAsync(v.string(), v.checkAsync(isFree)) })],
  ])('an async %s check is awaited', async (_, schema) => {
    expect((await attempt(schema, { name: 'free' }, {}, { jsonSchema })).received).toEqual([{ name: 'free' }]);
    expect(await attempt(schema, { name: 'taken' }, {}, { jsonSchema })).toMatchObject({
      received: [],
      issues: [{ path: 'name' }],
    });
  });

  test('an output that JSON cannot hold reaches each concurrent call intact', async () => {
    const a = tool('a', undefined, {
      inputSchema: z.object({ n: z.string().transform(async (n) => new Set([BigInt(n)])) }),
    });
    await ran([[call('a', { n: '1' }), call('a', { n: '2' })]], (b) => b.tool(a), { toolConcurrency: 2 });
    expect(a.execute.mock.calls.map(([{ n }]) => n)).toEqual([new Set([1n]), new Set([2n])]);
  });

  test('a validator that throws stops the call and not the run', async () => {
    const schema = { '~standard': { version: 1, vendor: 'own', validate: () => Promise.reject(new Error('broken')) } };
    const { received, told, answer } = await attempt(schema, {}, {}, { jsonSchema });
    expect([received, told(), answer]).toEqual([[], [expect.stringContaining('broken')], 'done']);
  });

  test('under warn the tool gets the arguments as they were sent', async () => {
    const scene = await attempt(z.object({ n: z.number() }), { n: 'x' }, { toolArgValidation: 'warn' });
    expect(scene).toMatchObject({ received: [{ n: 'x' }], issues: [{ path: 'n' }] });
  });

  test.each([[v.object({})], [z.object({ at: z.date() })]])(
    'schema %# has no JSON Schema, so it asks for one',
    (inputSchema) => {
      expect(() => tool('a', undefined, { inputSchema })).toThrow(/jsonSchema/);
    },
  );
});
