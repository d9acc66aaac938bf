import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { allow, applyOutputSchema, askHuman, defineSkill, isPaused, OutputSchemaError } from 'agentfootprint-wasm';
import { replay } from 'agentfootprint-wasm/explain';
import { type } from 'arktype';
import * as v from 'valibot';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { call, failureOf, ran, scripted, setUp, tool } from '../support/agents.js';
import { builderOn, expectPaired, recorded, throwing } from './scenes.ts';

const plain = {
  description: 'an object with a number n',
  parse(value) {
    if (typeof value?.n !== 'number') throw new Error('n must be a number');
    return { n: value.n };
  },
};
const jsonSchema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
const [GOOD, BAD] = ['{"n":1}', '{"n":"one"}'];
const typed = (replies, options?, agentOptions?) =>
  setUp(replies, (builder) => builder.outputSchema(plain, options), agentOptions);

describe.each([
  ['a plain parser', plain, false],
  ['Zod', z.object({ n: z.number() }), true],
  ['Valibot', v.object({ n: v.number() }), false],
  ['Valibot with JSON Schema', toStandardJsonSchema(v.object({ n: v.number() })), true],
  ['ArkType', type({ n: 'number' }), true],
])('%s', (_, parser, givesJsonSchema) => {
  const withParser = (replies, options?) => setUp(replies, (builder) => builder.outputSchema(parser, options));

  test('gives the value, and the model is shown what form the parser can give', async () => {
    const { agent, prompts } = withParser([GOOD]);
    expect(await agent.runTyped('go')).toEqual({ n: 1 });
    expect(prompts()[0]).toMatch(/JSON/);
    expect(prompts()[0].includes('"properties"')).toBe(givesJsonSchema);
    expect(agent.outputContractUnmet()).toBeUndefined();
  });

  test('refuses a value of another form', async () => {
    const error = await failureOf(withParser([BAD]).agent.runTyped('go'));
    expect(error).toBeInstanceOf(OutputSchemaError);
    expect(error).toMatchObject({ stage: 'schema-validate', rawOutput: BAD, cause: expect.any(Error) });
  });

  test('a retry names the field at fault', async () => {
    const { agent, requests, payloads } = withParser([BAD, GOOD], { retries: 1 });
    expect(await agent.runTyped('go')).toEqual({ n: 1 });
    expect(requests[1].messages.at(-1).content).toMatch(/^\[schema check.*\bn\b/s);
    expect(payloads('agent.output_schema_retry')[0].path).toBe(parser === plain ? undefined : 'n');
  });
});

describe('reading an answer', () => {
  test.each([
    ` \n${GOOD}\n`,
    `\`\`\`json\n${GOOD}\n\`\`\``,
    `\`\`\`\n${GOOD}\n\`\`\`\n`,
    `\`\`\`JSON\r\n${GOOD}\r\n\`\`\``,
    `Here it is:\n\`\`\`json\n${GOOD}\n\`\`\`\nAnything else?`,
    '```json\n{"n":1,"code":"```js\\nx\\n```"}\n```',
    '{"n":1,"code":"```json\\n{\\"n\\":2}\\n```"}',
  ])('%j is read without a retry', async (raw) => {
    const { agent, requests } = typed([raw], { retries: 1 });
    expect(await agent.runTyped('go')).toEqual({ n: 1 });
    expect(requests).toHaveLength(1);
    expect(applyOutputSchema(raw, plain)).toEqual({ n: 1 });
  });

  test.each(['', 'No.', '{"n":1', "{'n':1}", `${GOOD} ${GOOD}`, '```json\n{"n":\n```', '```'])(
    '%j is not JSON',
    async (raw) => {
      const error = await failureOf(typed([raw]).agent.runTyped('go'));
      expect(error).toMatchObject({ name: 'OutputSchemaError', stage: 'json-parse', rawOutput: raw });
    },
  );

  test("the value is the schema's output, with defaults and transforms", async () => {
    const schema = z.object({ n: z.number().transform((n) => n * 2), unit: z.string().default('kg') });
    const { agent } = setUp([GOOD], (builder) => builder.outputSchema(schema));
    expect(await agent.runTyped('go')).toEqual({ n: 2, unit: 'kg' });
  });

  test('an asynchronous schema serves runTyped and retries, and parseOutput says that it cannot wait', async () => {
    const schema = z.object({ n: z.number().refine(async (n) => n === 1) });
    const { agent } = setUp(['{"n":2}', GOOD], (builder) => builder.outputSchema(schema, { retries: 1 }));
    expect(await agent.runTyped('go')).toEqual({ n: 1 });
    expect(() => agent.parseOutput(GOOD)).toThrow(/parseOutputAsync/);
  });

  test('run() gives an invalid answer as it is, and says why it is invalid', async () => {
    const { agent, payloads } = typed([BAD]);
    expect(await agent.run('go')).toBe(BAD);
    const unmet = { stage: 'schema-validate', error: 'n must be a number', attempts: 1, retriesSpent: 0 };
    expect(agent.outputContractUnmet()).toEqual({ ...unmet, fallbackConfigured: false });
    expect(payloads('agent.output_contract_unmet')).toEqual([{ ...unmet, fallbackConfigured: false, iteration: 1 }]);
  });

  test('a handle says so for its own run', async () => {
    const { agent } = typed([BAD, GOOD]);
    const runs = [agent.start('a'), agent.start('b')];
    await Promise.all(runs.map(({ result }) => result));
    expect(runs.map((run) => run.outputContractUnmet()?.stage)).toEqual(['schema-validate', undefined]);
  });

  test("runTyped's failure has the usage and the conversation", async () => {
    const error = await failureOf(typed([BAD, BAD], { retries: 1 }).agent.runTyped('go'));
    expect(error.usage).toEqual({ input: 6, output: 4 });
    expect(error.checkpoint.history[0]).toEqual({ role: 'user', content: 'go' });
  });

  test('the instruction holds the description, or is replaced, and has its place among the injections', async () => {
    const described = await ran([GOOD], (builder) => builder.system('Base.').outputSchema(plain));
    expect(described.prompts()[0]).toMatch(/^Base\..*an object with a number n/s);
    const own = await ran([GOOD], (builder) => builder.outputSchema(plain, { name: 'form', instruction: 'Only n.' }));
    expect(own.prompts()).toEqual(['Only n.']);
    expect(own.payloads('context.evaluated')[0].activeIds).toEqual(['form']);
  });

  test('runTyped refuses an agent without a schema before it calls the model', async () => {
    const { agent, requests } = setUp();
    await expect(agent.runTyped('go')).rejects.toThrow(/outputSchema/);
    expect(requests).toEqual([]);
  });

  test('runTyped rejects on a pause, which can still be resumed', async () => {
    const asks = tool('asks', () => askHuman('?'));
    const { agent } = setUp([[call('asks')], GOOD], (builder) => builder.tool(asks).outputSchema(plain));
    const { code, outcome } = await failureOf(agent.runTyped('go'));
    expect([code, isPaused(outcome)]).toEqual(['ERR_PAUSED', true]);
    expect(agent.parseOutput(await agent.resume(outcome.checkpoint, 'yes'))).toEqual({ n: 1 });
  });
});

describe('retries', () => {
  test('each shows the model its answer and a correction, and takes an iteration', async () => {
    const { agent, requests, payloads } = typed(['No.', BAD, GOOD], { retries: 2 });
    expect(await agent.runTyped('go')).toEqual({ n: 1 });
    const correction = { role: 'user', content: expect.stringMatching(/^\[schema check/) };
    expect(requests[2].messages).toMatchObject([
      { content: 'go' },
      { role: 'assistant', content: 'No.' },
      correction,
      { role: 'assistant', content: BAD },
      correction,
    ]);
    expect(payloads('agent.output_schema_retry')).toMatchObject([
      { attempt: 1, retriesRemaining: 1, iteration: 1, stage: 'json-parse', correctiveMessageHash: expect.any(String) },
      { attempt: 2, retriesRemaining: 0, iteration: 2, stage: 'schema-validate', error: 'n must be a number' },
    ]);
    const routes = payloads('agent.route_decided').map(({ chosen }) => chosen);
    expect(routes).toEqual(['output-retry', 'output-retry', 'final']);
    expect(payloads('agent.iteration_end').map(({ iterIndex }) => iterIndex)).toEqual([1, 2, 3]);
  });

  test('they run out, and begin afresh in the next run', async () => {
    const { agent, requests } = typed([BAD, BAD, BAD, GOOD], { retries: 1 });
    expect(await agent.run('go')).toBe(BAD);
    expect(agent.outputContractUnmet()).toMatchObject({ attempts: 2, retriesSpent: 1 });
    expect(await agent.runTyped('again')).toEqual({ n: 1 });
    expect(requests).toHaveLength(4);
  });

  test('an empty answer is not sent back as an empty message, which vendors refuse', async () => {
    const { agent, requests } = typed(['', GOOD], { retries: 1 });
    await agent.run('go');
    expect(requests[1].messages.filter(({ content }) => content === '')).toEqual([]);
  });

  test('a halting budget stops them', async () => {
    const pricing = { pricingTable: { name: 'p', pricePerToken: () => 1 }, costBudget: { usd: 1, onExceed: 'halt' } };
    const { agent, requests } = typed([BAD, GOOD], { retries: 3 }, pricing);
    expect(await agent.run('go')).toBe(BAD);
    expect(requests).toHaveLength(1);
    expect(agent.outputContractUnmet()).toMatchObject({ retriesSpent: 0 });
  });

  test('there is none when middleware broke a valid answer', async () => {
    const breaks = { name: 'breaks', onMessage: () => allow('Sorry.', 'softened') };
    const { agent, requests } = await ran([GOOD], (builder) =>
      builder.outputSchema(plain, { retries: 2 }).act({ output: [breaks] }),
    );
    expect(requests).toHaveLength(1);
    expect(agent.outputContractUnmet()).toMatchObject({ stage: 'json-parse', brokenBy: 'breaks' });
  });

  test('there is none when middleware mended an invalid answer', async () => {
    const mends = { name: 'mends', onMessage: () => allow(GOOD, 'mended') };
    const { agent, requests } = setUp([BAD], (builder) =>
      builder.outputSchema(plain, { retries: 2 }).act({ output: [mends] }),
    );
    expect(await agent.runTyped('go')).toEqual({ n: 1 });
    expect(requests).toHaveLength(1);
  });

  test('a run with one replays', async () => {
    const { agent, requests } = typed([BAD, GOOD], { retries: 1 });
    const { recording } = await recorded(agent);
    expect(await replay(agent, recording)).toMatchObject({ ok: true, output: GOOD });
    expect(requests).toHaveLength(2);
  });
});

describe('tool-forced', () => {
  const forced = (replies, options = {}) =>
    typed(
      [],
      { strategy: 'tool-forced', jsonSchema, ...options },
      { provider: { ...scripted(replies), carriesForcedToolChoice: true } },
    );
  const respond = (args) => [call('respond_with_schema', args)];

  test('forces one tool, whose arguments are the answer', async () => {
    const { agent, requests, types } = forced([respond({ n: 1 })]);
    expect(await agent.runTyped('go')).toEqual({ n: 1 });
    expect(requests).toMatchObject([
      {
        tools: [{ name: 'respond_with_schema', inputSchema: jsonSchema }],
        toolChoice: { type: 'tool', name: 'respond_with_schema' },
      },
    ]);
    expect(types(/stream\.tool/)).toEqual([]);
  });

  test('a retry and a follow-up leave no call without a result', async () => {
    const { agent, requests } = forced([respond({ n: 'x' }), respond({ n: 1 }), respond({ n: 2 })], { retries: 1 });
    expect(await agent.run('go')).toBe(GOOD);
    expect(await agent.followUp('more')).toBe('{"n":2}');
    for (const { messages } of requests) expectPaired(messages);
  });

  test('the answer reaches textStream', async () => {
    const run = forced([respond({ n: 1 })]).agent.start('go');
    expect((await run.textStream[Symbol.asyncIterator]().next()).value).toBe(GOOD);
  });

  test('it refuses other tools, skills, and a parser without JSON Schema', () => {
    const builder = (options = { jsonSchema }) =>
      builderOn(scripted()).outputSchema(plain, { strategy: 'tool-forced', ...options });
    const skill = defineSkill({ id: 's', description: 'd', body: 'b' });
    expect(() => builder().tool(tool('t')).build()).toThrow(/tool-forced/);
    expect(() => builder().skill(skill).build()).toThrow(/tool-forced/);
    expect(() => builder({}).build()).toThrow(/jsonSchema/);
  });
});

describe('native', () => {
  test('the request carries the schema, tools still work, and the answer is still checked', async () => {
    const provider = { ...scripted([[call('t')], BAD]), carriesOutputSchema: true };
    const parser = { ...plain, toJsonSchema: () => jsonSchema };
    const { agent, requests } = setUp([], (b) => b.tool(tool('t')).outputSchema(parser, { strategy: 'native' }), {
      provider,
    });
    await expect(agent.runTyped('go')).rejects.toThrow(OutputSchemaError);
    expect(requests.map(({ outputSchema }) => outputSchema)).toEqual([jsonSchema, jsonSchema]);
  });

  test('the default strategy sends no schema', async () => {
    const { agent, requests } = typed([GOOD], { jsonSchema });
    await agent.run('go');
    expect(requests[0]).not.toHaveProperty('outputSchema');
  });
});

test.each([
  ['tool-forced', /carriesForcedToolChoice/],
  ['native', /carriesOutputSchema/],
])('%s rejects, before any call, on a provider that cannot', async (strategy, advice) => {
  const { agent, requests } = typed([GOOD], { strategy, jsonSchema });
  await expect(agent.run('go')).rejects.toThrow(advice);
  expect(requests).toEqual([]);
});

describe('the fallback', () => {
  const falling = (options) => setUp([BAD, BAD], (builder) => builder.outputSchema(plain).outputFallback(options));

  test('serves runTyped and parseOutputAsync alone', async () => {
    const fallback = vi.fn(async () => ({ n: 5 }));
    const { agent, payloads } = falling({ fallback });
    expect(await agent.run('go')).toBe(BAD);
    expect(agent.outputContractUnmet().fallbackConfigured).toBe(true);
    expect(() => agent.parseOutput(BAD)).toThrow(OutputSchemaError);
    expect(fallback).not.toHaveBeenCalled();
    expect(await agent.runTyped('go')).toEqual({ n: 5 });
    expect(fallback).toHaveBeenCalledExactlyOnceWith(expect.any(OutputSchemaError), BAD);
    expect(payloads('resilience.output_fallback_triggered')).toMatchObject([
      { stage: 'schema-validate', rawOutputPreview: BAD, retriesSpent: 0 },
    ]);
    expect(await agent.parseOutputAsync('No.')).toEqual({ n: 5 });
  });

  test.each([
    ['throws', throwing(new Error('down'))],
    ['gives an invalid value', () => ({ n: 'x' })],
  ])('one that %s gives way to the canned value, or else rejects', async (_, fallback) => {
    const { agent, types } = falling({ fallback, canned: { n: 0 } });
    expect(await agent.runTyped('go')).toEqual({ n: 0 });
    expect(types(/^resilience/)).toEqual(['resilience.output_fallback_triggered', 'resilience.output_canned_used']);
    await expect(falling({ fallback }).agent.runTyped('go')).rejects.toThrow(/down|number/);
  });

  test("it does not hide a provider's failure", async () => {
    const { agent } = setUp([throwing(new Error('down'))], (builder) =>
      builder.outputSchema(plain).outputFallback({ fallback: () => ({ n: 1 }) }),
    );
    await expect(agent.runTyped('go')).rejects.toThrow(/down/);
  });
});

test.each([
  ['a second schema', (b) => b.outputSchema(plain).outputSchema(plain), /once/],
  ['a parser that is none', (b) => b.outputSchema({}), /parser/],
  ['11 retries', (b) => b.outputSchema(plain, { retries: 11 }), /retries/],
  ['an unknown strategy', (b) => b.outputSchema(plain, { strategy: 'magic' }), /strategy/],
  ['a fallback without a schema', (b) => b.outputFallback({ fallback: () => 1 }), /outputSchema/],
  ['an invalid canned value', (b) => b.outputSchema(plain).outputFallback({ fallback: () => 1, canned: {} }), /canned/],
])('the builder refuses %s', (_, extend, message) => {
  expect(() => setUp([], extend)).toThrow(message);
});
