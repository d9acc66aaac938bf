import { LLMCall, RunnerBase } from 'agentfootprint-wasm';
import { expect, test, vi } from 'vitest';
import { call, collect, failureOf, listen, naming, scripted, stall } from '../support/agents.js';

const create = (provider = scripted(), options = {}) => LLMCall.create({ provider, model: 'm', ...options });

test('it makes one complete call with one message, whatever the reply asks for', async () => {
  const provider = { ...scripted([{ content: 'answer', toolCalls: [call('a')] }]), stream: vi.fn() };
  expect(await create(provider, { temperature: 0.2, maxTokens: 9 }).system('Base').build().run('go')).toBe('answer');
  expect(provider.requests).toMatchObject([
    { model: 'm', systemPrompt: 'Base', messages: [{ role: 'user', content: 'go' }], temperature: 0.2, maxTokens: 9 },
  ]);
  expect(provider.requests[0]).not.toHaveProperty('tools');
  expect(provider.stream).not.toHaveBeenCalled();
});

test('it announces two slots and the call, and nothing of an agent', async () => {
  const runner = create(scripted(), { recordSystemPrompt: true }).system('Base').build();
  const { types, payloads, events } = listen(runner);
  await runner.run('go');
  expect(types()).toEqual([
    'context.injected',
    'context.slot_composed',
    'context.injected',
    'context.slot_composed',
    'stream.llm_start',
    'stream.llm_end',
  ]);
  expect(payloads('context.slot_composed').map(({ slot }) => slot)).toEqual(['system-prompt', 'messages']);
  expect(payloads('stream.llm_start')).toMatchObject([
    { iteration: 1, systemPromptText: 'Base', messagesCount: 1, toolsCount: 0 },
  ]);
  expect(events.at(-1).meta).toMatchObject({
    compositionPath: ['LLMCall:llm-call'],
    runtimeStageId: expect.stringMatching(/^sf-llm-call\/call-llm#\d+$/),
  });
});

test('it is a runner with a default id and name, and needs no system prompt', async () => {
  const provider = scripted();
  const runner = create(provider).build();
  expect(runner).toBeInstanceOf(RunnerBase);
  expect(runner).toMatchObject({ id: 'llm-call', name: 'LLMCall' });
  expect(await collect(runner.start('go').textStream)).toEqual(['done']);
  expect(provider.requests[0]).not.toHaveProperty('systemPrompt');
  await expect(runner.run(' ')).rejects.toMatchObject({ code: 'ERR_INVALID_RUN_INPUT' });
});

test('a failure and an abort each reject, and the next run works', async () => {
  const [thrown, { hang, entered }] = [new Error('down'), stall()];
  const runner = create(scripted([() => Promise.reject(thrown), hang])).build();
  const { types } = listen(runner);
  expect((await failureOf(runner.run('go'))).cause).toBe(thrown);
  expect(types().at(-1)).toBe('error.fatal');
  const handle = runner.start('go');
  const [{ signal }] = await entered;
  handle.abort();
  expect([(await failureOf(handle.result)).name, signal.aborted]).toEqual(['AbortError', true]);
  expect(await runner.run('again')).toBe('done');
});

test('the system prompt is set once', () => {
  expect(() => create().system('').system('b')).toThrow(naming('system'));
});

test.each(['pricingTable', 'costBudget', 'maxIterations'])('%s is refused by name', (name) => {
  expect(() => create(scripted(), { [name]: 1 })).toThrow(naming(name));
});
