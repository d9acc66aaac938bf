import { defineSteering } from 'agentfootprint-wasm';
import { expect, test, vi } from 'vitest';
import { call, failureOf, naming, ran, setUp, tool } from '../support/agents.js';

const configured = (configure) => (b) =>
  b
    .system('Base')
    .steering(defineSteering({ id: 's', prompt: 'S' }))
    .tool(tool('a'))
    .configure(configure);

test('it is called once for each run, with the run and the defaults', async () => {
  const [configure, identity] = [vi.fn(), { conversationId: 'c' }];
  const { agent, events } = await ran([[call('a')]], configured(configure));
  await agent.run({ message: 'again', identity });
  const defaults = { model: 'm', instructions: 'Base' };
  expect(configure.mock.calls).toMatchObject([
    [{ message: 'go', runId: events[0].meta.runId, defaults }],
    [{ message: 'again', runId: events.at(-1).meta.runId, identity, defaults }],
  ]);
});

test.each([
  [undefined, 'm', 'Base\n\nS'],
  [{}, 'm', 'Base\n\nS'],
  [{ model: 'big' }, 'big', 'Base\n\nS'],
  [{ instructions: 'Other' }, 'm', 'Other\n\nS'],
  [{ instructions: '' }, 'm', 'S'],
])('%j holds for every call of that run alone', async (config, model, systemPrompt) => {
  const { agent, requests, payloads } = await ran([[call('a')]], configured(vi.fn().mockReturnValueOnce(config)));
  await agent.run('again');
  expect(requests).toMatchObject([
    { model, systemPrompt },
    { model, systemPrompt },
    { model: 'm', systemPrompt: 'Base\n\nS' },
  ]);
  expect(payloads('stream.llm_start')[0].model).toBe(model);
});

test('what it throws is the cause, and the next run works', async () => {
  const thrown = new Error('no plan');
  const { agent } = setUp(
    [],
    configured(
      vi.fn().mockImplementationOnce(() => {
        throw thrown;
      }),
    ),
  );
  const error = await failureOf(agent.run('go'));
  expect([error, error.cause]).toContain(thrown);
  expect(await agent.run('again')).toBe('done');
});

test.each([
  ['model', { model: 7 }],
  ['instructions', { instructions: [] }],
  ['temperature', { temperature: 1 }],
  ['configure', 'big'],
])('an unusable %s in its result is refused by name', async (name, config) => {
  await expect(
    ran(
      [],
      configured(() => config),
    ),
  ).rejects.toThrow(naming(name));
});
