import { Agent, AgentFootprintError, defineFact, defineSkill, defineSteering, staticTools } from 'agentfootprint-wasm';
import { describe, expect, test } from 'vitest';
import { naming, scripted, tool } from '../support/agents.js';

const create = (options) => Agent.create({ provider: scripted(), model: 'm', ...options });
const skill = (id, tools) => defineSkill({ id, description: 'd', body: 'b', tools });
const custom = (fields) => ({ id: 'own', flavor: 'custom', trigger: { kind: 'always' }, inject: {}, ...fields });

function refusalOf(attempt) {
  try {
    attempt();
  } catch (error) {
    expect(error).toBeInstanceOf(AgentFootprintError);
    return error;
  }
}

describe('options', () => {
  test.each(['cacheStrategy', 'artifacts', 'readTracking', 'observerDelivery', 'structureRecorders', 'maxIteration'])(
    '%s is refused by name',
    (name) => {
      expect(refusalOf(() => create({ [name]: {} }))).toMatchObject({
        code: 'ERR_UNSUPPORTED_OPTION',
        message: expect.stringMatching(naming(name)),
      });
    },
  );

  test.each([
    ['provider', undefined],
    ['provider', {}],
    ['model', undefined],
    ['model', ''],
    ['temperature', NaN],
    ['maxTokens', 0],
    ['reactMode', 'eager'],
    ['toolArgValidation', true],
    ['toolConcurrency', 0],
    ['maxToolResultChars', 0],
    ['maxToolResultChars', 1.5],
    ['contextBudget', { tool: 1 }],
  ])('%s cannot be %j', (name, value) => {
    expect(refusalOf(() => create({ [name]: value })).message).toMatch(naming(name));
  });

  test.each([
    ['checkIn', 'sometimes'],
    ['needs', { service: 'c' }],
    ['idempotent', 'yes'],
  ])("a tool's unusable %s is refused by name, also on a hand-written tool", (name, value) => {
    expect(() => tool('a', undefined, { [name]: value })).toThrow(naming(name));
    expect(() => create().tool({ ...tool('a'), [name]: value })).toThrow(naming(name));
    expect(() =>
      create()
        .skill(skill('s', [{ ...tool('a'), [name]: value }]))
        .build(),
    ).toThrow(naming(name));
  });
});

describe('the builder', () => {
  test.each([
    ['system', ''],
    ['toolProvider', staticTools([])],
    ['thinking', { budget: 1 }],
    ['thinkingHandler', null],
    ['configure', () => {}],
  ])('%s can be called once', (method, argument) => {
    const builder = create();
    expect(builder[method](argument)).toBe(builder);
    expect(() => builder[method](argument)).toThrow(naming(method));
  });

  test.each([
    ['two tools of one name', (b) => b.tool(tool('twin')).tools([tool('twin')]), 'twin'],
    [
      'two injections of one id',
      (b) => b.steering(defineSteering({ id: 'twin', prompt: 'p' })).fact(defineFact({ id: 'twin', data: 'd' })),
      'twin',
    ],
    ['two recorders of one id', (b) => b.watch({ id: 'twin' }, { id: 'twin' }), 'twin'],
    [
      'an injected tool message',
      (b) => b.injection(custom({ inject: { messages: [{ role: 'tool', content: 'x' }] } })),
      'role',
    ],
    [
      'another activating tool',
      (b) => b.injection(custom({ trigger: { kind: 'llm-activated', viaToolName: 'x' } })),
      'viaToolName',
    ],
    ['no iterations', (b) => b.maxIterations(0), 'maxIterations'],
    ['a fraction of iterations', (b) => b.maxIterations(1.5), 'maxIterations'],
    ['no thinking budget', (b) => b.thinking({ budget: 0 }), 'budget'],
    ['an endless thinking budget', (b) => b.thinking({ budget: Infinity }), 'budget'],
    ['a tool that cannot run', (b) => b.tool({ schema: tool('a').schema }), 'execute'],
    ['read_skill beside a skill', (b) => b.tool(tool('read_skill')).skill(skill('s')).build(), 'read_skill'],
    ['read_skill inside a skill', (b) => b.skill(skill('s', [tool('read_skill')])).build(), 'read_skill'],
    [
      "a skill's tool named as a static one",
      (b) =>
        b
          .tool(tool('twin'))
          .skill(skill('s', [tool('twin')]))
          .build(),
      'twin',
    ],
    ['a name twice in one skill', (b) => b.skill(skill('s', Array(2).fill(tool('twin')))).build(), 'twin'],
    [
      'different tools of one name in two skills',
      (b) =>
        b
          .skill(skill('s', [tool('twin')]))
          .skill(skill('t', [tool('twin')]))
          .build(),
      'twin',
    ],
  ])('refuses %s', (_, attempt, word) => {
    expect(refusalOf(() => attempt(create()))?.message).toMatch(naming(word));
  });

  const [shared, recorder] = [tool('shared'), { id: 'r' }];
  test.each([
    ['a tool named read_skill without skills', (b) => b.tool(tool('read_skill'))],
    ['one tool in two skills', (b) => b.skill(skill('s', [shared])).skill(skill('t', [shared]))],
    ['one recorder twice', (b) => b.watch(recorder, recorder)],
    ['any flavor through any method', (b) => b.steering(skill('s')).skill(defineFact({ id: 'f', data: 'd' }))],
    ['a fractional thinking budget', (b) => b.thinking({ budget: 1.5 })],
  ])('accepts %s', async (_, extend) => {
    expect(await extend(create()).build().run('go')).toBe('done');
  });

  test('what is added after build does not reach the built agent', async () => {
    const provider = scripted();
    const builder = create({ provider }).tool(tool('a'));
    const agents = [builder.build(), builder.tool(tool('b')).build()];
    for (const agent of agents) await agent.run('go');
    expect(provider.requests.map(({ tools }) => tools.length)).toEqual([1, 2]);
  });
});
