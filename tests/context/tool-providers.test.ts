import { defineSkill } from 'agentfootprint-wasm';
import { gatedTools, skillScopedTools, staticTools } from 'agentfootprint-wasm/providers';
import { expect, test, vi } from 'vitest';
import { call, failureOf, ran, setUp, tool } from '../support/agents.js';

const skill = (id, more) => defineSkill({ id, description: 'd', body: 'b', ...more });
const read = (id) => call('read_skill', { id });
const [a, b] = [tool('a'), tool('b')];

test('a provider is asked once on each iteration, and told of the skills and the identity', async () => {
  const [list, identity] = [vi.fn(async () => [a]), { principal: 'ann', conversationId: 'c' }];
  const { agent, payloads } = setUp([[read('y'), read('x')]], (builder) =>
    builder.toolProvider({ id: 'own', list }).skill(skill('x')).skill(skill('y')),
  );
  await agent.run('go', { identity });
  expect(list.mock.calls).toMatchObject([
    [{ iteration: 1, identity }],
    [{ iteration: 2, identity, activeSkillId: 'x', activeSkillIds: expect.arrayContaining(['x', 'y']) }],
  ]);
  expect(list.mock.calls[0][0].activeSkillId).toBeUndefined();
  expect(payloads('tools.discovery_started')).toEqual([1, 2].map((iteration) => ({ providerId: 'own', iteration })));
  expect(payloads('tools.discovery_completed')[0]).toEqual({
    providerId: 'own',
    iteration: 1,
    toolCount: 1,
    durationMs: expect.any(Number),
  });
});

test("this iteration's list decides what is offered, validated and run", async () => {
  const list = ({ iteration }) =>
    iteration > 2
      ? []
      : [
          tool('t', () => `version ${iteration}`, {
            description: `v${iteration}`,
            inputSchema: { required: [`k${iteration}`] },
          }),
        ];
  const { told, requests, payloads } = await ran(
    [[call('t', { k1: 1 })], [call('t', { k1: 1 }), call('t', { k2: 1 })], [call('t')]],
    (builder) => builder.toolProvider({ list }),
  );
  expect(requests.map(({ tools }) => tools?.[0].description)).toEqual(['v1', 'v2', undefined, undefined]);
  expect(told()).toEqual(['version 1', expect.stringMatching(/^Invalid arguments/), 'version 2', 'Unknown tool: t']);
  expect(payloads('tools.deactivated')).toMatchObject([{ toolId: 't' }]);
});

test('a listed tool whose schema is edited in place is offered and validated alike', async () => {
  const t = tool('t', undefined, { inputSchema: { required: ['old'] } });
  const list = ({ iteration }) => (iteration === 2 && (t.schema.inputSchema.required = ['new']), [t]);
  let calls = 0;
  const follow = ({ tools }) => [call('t', { [tools[0].inputSchema.required[0]]: ++calls })];
  expect((await ran([follow, follow], (builder) => builder.toolProvider({ list }))).told()).toEqual(['t ran', 't ran']);
});

test('in classic mode a provider is asked once, and its tools still run later', async () => {
  const list = vi.fn(() => [a, b]);
  const { told } = await ran([[call('a')], [call('b')]], (builder) => builder.toolProvider({ list }), {
    reactMode: 'classic',
  });
  expect([list.mock.calls.length, told()]).toEqual([1, ['a ran', 'b ran']]);
});

test('a throw fails the run, and the next run works', async () => {
  const thrown = new RangeError('hub down');
  const { agent, payloads, requests, types } = setUp([], (builder) =>
    builder.toolProvider({ id: 'own', list: vi.fn(() => []).mockRejectedValueOnce(thrown) }),
  );
  const error = await failureOf(agent.run('go'));
  expect([error, error.cause]).toContain(thrown);
  expect(payloads('tools.discovery_failed')).toMatchObject([
    { providerId: 'own', iteration: 1, error: 'hub down', errorName: 'RangeError' },
  ]);
  expect([requests, types().at(-1)]).toEqual([[], 'error.fatal']);
  expect(await agent.run('again')).toBe('done');
});

test.each([
  [undefined, /list/],
  [[null], /list/],
  [[{ schema: a.schema }], /execute/],
  [[{ ...a, checkIn: 'sometimes' }], /checkIn/],
])('the list %j fails the run', async (tools, message) => {
  await expect(ran([], (builder) => builder.toolProvider({ list: () => tools }))).rejects.toThrow(message);
});

test('staticTools copies its array', () => {
  const tools = [a];
  const provider = staticTools(tools);
  tools.push(b);
  expect([provider.id, provider.list({ iteration: 1 })]).toEqual(['static', [a]]);
});

test('gatedTools is synchronous if its source is', async () => {
  const gate = (inner) => gatedTools(inner, (name, { iteration }) => name === 'b' && iteration === 1);
  expect([gate(staticTools([])).id, gate(staticTools([a, b])).list({ iteration: 1 })]).toEqual(['gated', [b]]);
  await expect(gate({ list: async () => [a, b] }).list({ iteration: 1 })).resolves.toEqual([b]);
});

test('a gated tool is unknown while it is hidden', async () => {
  const provider = gatedTools(staticTools([a]), (_, { iteration }) => iteration === 2);
  const { told, payloads } = await ran(
    [1, 2, 3].map((n) => [call('a', { n })]),
    (builder) => builder.toolProvider(provider),
  );
  expect(told()).toEqual(['Unknown tool: a', 'a ran', 'Unknown tool: a']);
  expect(payloads('tools.offered')[0]).toMatchObject({
    availableIds: [],
    withheldIds: ['a'],
    withheldReasons: { a: 'gated' },
  });
});

test('an async gate fails the run rather than letting every tool through', async () => {
  await expect(
    ran([], (builder) => builder.toolProvider(gatedTools(staticTools([a]), async () => false))),
  ).rejects.toThrow(/promise/);
});

test('skillScopedTools follows the skill that was read last', async () => {
  const provider = skillScopedTools('x', [a]);
  const { offers } = await ran([[read('x')], [read('y')], [read('x')]], (builder) =>
    builder.toolProvider(provider).skill(skill('x')).skill(skill('y')),
  );
  expect([provider.id, offers().map((names) => names.includes('a'))]).toEqual([
    'skill-scoped:x',
    [false, true, false, true],
  ]);
  expect(() => skillScopedTools(' ', [])).toThrow(/skillId/);
});

test('a name shared with an active skill is announced, and the tool that was offered runs', async () => {
  const own = tool('a', () => 'from the skill', { description: 'from the skill' });
  const { told, payloads, requests } = await ran([[read('x')], [call('a')]], (builder) =>
    builder.toolProvider(staticTools([a])).skill(skill('x', { tools: [own], autoActivate: 'currentSkill' })),
  );
  expect([requests[1].tools.at(-1), told()[1]]).toEqual([a.schema, 'a ran']);
  expect(payloads('tools.shadowed')[0]).toMatchObject({ toolName: 'a', iteration: 2 });
});
