// What the spans say, and what they keep to themselves.

import { SpanKind, trace } from '@opentelemetry/api';
import * as conventions from '@opentelemetry/semantic-conventions/incubating';
import {
  Agent,
  allow,
  anthropic,
  azureOpenai,
  bedrock,
  gemini,
  LLMCall,
  mock,
  openaiResponses,
  Sequence,
  withRetry,
} from 'agentfootprint-wasm';
import { instrument } from 'agentfootprint-wasm/otel';
import { expect, onTestFinished, test } from 'vitest';
import { call, failureOf, scripted, setUp, tool } from '../support/agents.ts';
import { traced } from './tracing.ts';

const usage = { input: 30, output: 9, cacheRead: 20, cacheWrite: 5, thinking: 4 };

function shop() {
  const replies = [
    { content: 'SECRET plan', toolCalls: [call('look', { q: 'SECRET query' }, 'c1')], usage },
    'SECRET answer',
  ];
  return Agent.create({
    id: 'shop',
    name: 'Shop',
    provider: mock({ replies, chunkDelayMs: 0 }),
    model: 'm',
    temperature: 0.5,
  })
    .system('SECRET prompt')
    .tool(tool('look', () => ({ found: 'SECRET result' })))
    .build();
}

const everythingIn = (spans) =>
  JSON.stringify(spans.map(({ name, attributes, events, status }) => [name, attributes, events, status]));

test('an agent, a model call and a tool call have the attributes of the conventions', async () => {
  const agent = shop();
  const { spans } = traced(agent);
  const run = agent.start({ message: 'SECRET question', identity: { conversationId: 'chat-7' } });
  await run.result;
  const [root, chat, look, last] = spans;
  const common = { 'agentfootprint.run.id': run.id, 'gen_ai.conversation.id': 'chat-7' };
  expect(spans.map(({ kind }) => kind)).toEqual([
    SpanKind.INTERNAL,
    SpanKind.CLIENT,
    SpanKind.INTERNAL,
    SpanKind.CLIENT,
  ]);
  expect(root.attributes).toEqual({
    ...common,
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.name': 'Shop',
    'agentfootprint.runner.kind': 'Agent',
    'agentfootprint.runner.id': 'shop',
    'gen_ai.usage.input_tokens': 30 + last.attributes['gen_ai.usage.input_tokens'],
    'gen_ai.usage.output_tokens': 9 + last.attributes['gen_ai.usage.output_tokens'],
  });
  expect(chat.attributes).toEqual({
    ...common,
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': 'mock',
    'gen_ai.request.model': 'm',
    'gen_ai.request.temperature': 0.5,
    'gen_ai.response.finish_reasons': ['tool_use'],
    'gen_ai.response.time_to_first_chunk': expect.any(Number),
    'gen_ai.usage.input_tokens': 30,
    'gen_ai.usage.output_tokens': 9,
    'gen_ai.usage.cache_read.input_tokens': 20,
    'gen_ai.usage.cache_creation.input_tokens': 5,
    'gen_ai.usage.reasoning.output_tokens': 4,
    'agentfootprint.stage.id': expect.stringMatching(/^call-llm#\d+$/),
  });
  expect(look.attributes).toEqual({
    ...common,
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': 'look',
    'gen_ai.tool.call.id': 'c1',
    'gen_ai.tool.type': 'function',
  });
});

test('every name that is not our own is one of the conventions', async () => {
  const all = Sequence.create().step('shop', shop()).build();
  const { spans } = traced(all, { captureContent: true });
  await all.run('go', { sessionId: 's' });
  const known = (prefix) =>
    Object.entries(conventions).flatMap(([name, value]) => (name.startsWith(prefix) ? [value] : []));
  const keys = new Set(
    spans.flatMap(({ attributes }) => Object.keys(attributes)).filter((key) => !key.startsWith('agentfootprint.')),
  );
  expect(keys.size).toBeGreaterThan(20);
  expect(known('ATTR_')).toEqual(expect.arrayContaining([...keys]));
  expect(known('GEN_AI_OPERATION_NAME_VALUE_')).toEqual(
    expect.arrayContaining([...new Set(spans.map(({ name }) => name.split(' ')[0]))]),
  );
});

const offline = { apiKey: 'key', maxRetries: 0, fetch: async () => new Response('{}', { status: 400 }) };

test.each([
  [withRetry(openaiResponses(offline)), conventions.GEN_AI_PROVIDER_NAME_VALUE_OPENAI],
  [anthropic(offline), conventions.GEN_AI_PROVIDER_NAME_VALUE_ANTHROPIC],
  [gemini(offline), conventions.GEN_AI_PROVIDER_NAME_VALUE_GCP_GEN_AI],
  [bedrock({ ...offline, region: 'us-east-1' }), conventions.GEN_AI_PROVIDER_NAME_VALUE_AWS_BEDROCK],
  [
    azureOpenai({ ...offline, endpoint: 'http://127.0.0.1', deployment: 'd', apiVersion: 'v' }),
    conventions.GEN_AI_PROVIDER_NAME_VALUE_AZURE_AI_OPENAI,
  ],
])('a vendor has its name in the conventions (%#)', async (provider, name) => {
  const single = LLMCall.create({ provider, model: 'm' }).build();
  const { spans, outline } = traced(single);
  await failureOf(single.run('go'));
  expect(outline()).toEqual(['chat m !ERR_PROVIDER']);
  expect(spans[0].attributes['gen_ai.provider.name']).toBe(name);
});

test('by default no content is in any span, not even by way of an error', async () => {
  const leak = () => Promise.reject(new Error('SECRET error'));
  const provider = withRetry(scripted([[call('leak')], leak, leak]), { maxAttempts: 2, initialDelayMs: 0 });
  const leaky = Agent.create({ provider, model: 'm' }).tool(tool('leak', leak)).build();
  const all = Sequence.create().step('shop', shop()).step('leaky', leaky).build();
  const { spans } = traced(all);
  expect((await failureOf(all.run('SECRET question'))).message).toContain('SECRET');
  expect(everythingIn(spans)).not.toContain('SECRET');
  expect(spans.at(-1).events).toMatchObject([
    { name: 'agentfootprint.error.retried', attributes: { attempt: 2, maxAttempts: 2 } },
  ]);
});

test('captureContent adds the messages in the form of the conventions', async () => {
  const agent = shop();
  const { spans } = traced(agent, { captureContent: true });
  await agent.run('SECRET question');
  const [root, , look, chat] = spans.map(
    ({ attributes }) =>
      (key) =>
        JSON.parse(attributes[`gen_ai.${key}`]),
  );
  const text = (content) => ({ type: 'text', content });
  const [question, answer] = [
    { role: 'user', parts: [text('SECRET question')] },
    { role: 'assistant', parts: [text('SECRET answer')], finish_reason: 'stop' },
  ];
  expect([root('input.messages'), root('output.messages')]).toEqual([[question], [answer]]);
  expect([look('tool.call.arguments'), look('tool.call.result')]).toEqual([
    { q: 'SECRET query' },
    { found: 'SECRET result' },
  ]);
  expect(chat('system_instructions')).toEqual([text('SECRET prompt')]);
  expect(chat('input.messages')).toEqual([
    question,
    {
      role: 'assistant',
      parts: [text('SECRET plan'), { type: 'tool_call', id: 'c1', name: 'look', arguments: { q: 'SECRET query' } }],
    },
    { role: 'tool', parts: [{ type: 'tool_call_response', id: 'c1', response: '{"found":"SECRET result"}' }] },
  ]);
  expect(chat('output.messages')).toEqual([answer]);
});

test("captureContent has an error's message, and an agent's message as middleware left it", async () => {
  const scrub = { name: 'scrub', onMessage: () => allow('scrubbed', 'It held a secret.') };
  const { agent } = setUp([() => Promise.reject(new Error('down'))], (builder) => builder.act({ input: [scrub] }));
  const { spans } = traced(agent, { captureContent: true });
  await failureOf(agent.run('SECRET'));
  expect(spans[0].status.message).toBe('[scripted] down');
  expect(everythingIn(spans)).toContain('scrubbed');
  expect(everythingIn(spans)).not.toContain('SECRET');
});

test('the global tracer provider is the default, even if it is set later', async () => {
  const { agent } = setUp();
  instrument(agent);
  const { provider, spans } = traced([]);
  trace.setGlobalTracerProvider(provider);
  onTestFinished(() => trace.disable());
  await agent.run('go');
  expect(spans.map(({ instrumentationScope }) => instrumentationScope.name)).toEqual(
    Array(2).fill('agentfootprint-wasm'),
  );
});

test('a tracer that throws does not touch the run', async () => {
  const { agent } = setUp();
  instrument(agent, { tracer: { startSpan: () => JSON.parse('{') } });
  expect(await agent.run('go')).toBe('done');
});

test('misuse is named', () => {
  const { agent } = setUp();
  expect(() => instrument(Agent.create({ provider: mock(), model: 'm' }))).toThrow(/call its build/);
  expect(() => instrument(agent, { recordInputs: true })).toThrow(/does not support `recordInputs`/);
  expect(() => instrument(agent, { tracer: trace.getTracerProvider() })).toThrow(/`tracer` must be a tracer/);
  const stop = instrument(agent);
  expect(() => instrument(agent)).toThrow(/instrumented already/);
  stop();
  expect(instrument(agent)).toBeTypeOf('function');
});
