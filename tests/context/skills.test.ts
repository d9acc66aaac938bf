import {
  buildListSkillsTool,
  buildReadSkillTool,
  defineFact,
  defineSkill,
  resolveSurfaceMode,
  SkillRegistry,
} from 'agentfootprint-wasm/context';
import { describe, expect, test } from 'vitest';
import { call, ran, tool } from '../support/agents.js';

const skill = (id, more) => defineSkill({ id, description: `For ${id}`, body: `BODY-${id}`, ...more });
const read = (id) => call('read_skill', { id });

describe('read_skill', () => {
  test('is the only tool added, and lists the skills without their bodies', async () => {
    const { requests } = await ran([], (b) => b.skill(skill('a')).skill(skill('b')));
    expect(requests[0].tools).toMatchObject([
      {
        name: 'read_skill',
        description: expect.stringMatching(/a: For a[^]*b: For b/),
        inputSchema: { type: 'object', properties: { id: { type: 'string', enum: ['a', 'b'] } }, required: ['id'] },
      },
    ]);
    expect(JSON.stringify(requests)).not.toContain('BODY');
  });

  test('keeps each skill from the next iteration to the end of that run, in the order of registration', async () => {
    const { agent, prompts, payloads } = await ran([[read('b')], [read('a')], [read('b')]], (b) =>
      b.skill(skill('a')).skill(skill('b')),
    );
    expect(agent.getLastSnapshot().sharedState.activatedInjectionIds).toEqual(['b', 'a']);
    await agent.run('again');
    expect(prompts()).toEqual([undefined, 'BODY-b', 'BODY-a\n\nBODY-b', 'BODY-a\n\nBODY-b', undefined]);
    expect(payloads('skill.activated')).toMatchObject(
      ['b', 'a'].map((skillId) => ({ skillId, reason: 'read_skill_result' })),
    );
    expect(
      payloads('skill.deactivated')
        .map(({ skillId }) => skillId)
        .sort(),
    ).toEqual(['a', 'b']);
  });

  const confirmation = expect.stringMatching(/^(?!.*BODY).*billing.*$/);
  test.each([
    ['auto', 'BODY-billing', confirmation],
    ['system-prompt', 'BODY-billing', confirmation],
    ['both', 'BODY-billing', 'BODY-billing'],
    ['tool-only', undefined, 'BODY-billing'],
  ])('under %s puts %s in the prompt', async (surfaceMode, prompt, result) => {
    const { prompts, told } = await ran([[read('billing')]], (b) => b.skill(skill('billing', { surfaceMode })));
    expect([prompts()[1], told()]).toEqual([prompt, [result]]);
  });

  test('in classic mode still gets the body to the model', async () => {
    const { requests } = await ran([[read('a')]], (b) => b.skill(skill('a', { surfaceMode: 'tool-only' })), {
      reactMode: 'classic',
    });
    expect(requests[1].messages.at(-1).content).toBe('BODY-a');
  });

  test.each([
    ['enforce', /^Invalid arguments for tool 'read_skill'/],
    ['warn', /./],
    ['off', /./],
  ])('under %s an id that is no skill is an error and activates nothing', async (toolArgValidation, text) => {
    const hidden = defineFact({ id: 'f', data: 'PRIVATE', activeWhen: () => false });
    const { told, prompts, payloads } = await ran(
      [[read('f'), read(7), call('read_skill')]],
      (b) => b.skill(skill('a', { surfaceMode: 'both' })).fact(hidden),
      { toolArgValidation },
    );
    expect(told()).toEqual(Array(3).fill(expect.stringMatching(text)));
    expect([payloads('stream.tool_end').map(({ error }) => error), prompts()[1]]).toEqual([
      [true, true, true],
      undefined,
    ]);
  });
});

describe("a skill's tools", () => {
  test('are offered and run from the start by default', async () => {
    const { offers, told } = await ran([[call('pay')], [read('a')]], (b) =>
      b.skill(skill('a', { tools: [tool('pay')] })),
    );
    expect([offers(), told()[0]]).toEqual([Array(3).fill(['read_skill', 'pay']), 'pay ran']);
  });

  test.each([1, 4])(
    'under autoActivate never run before they are offered, at a concurrency of %i',
    async (toolConcurrency) => {
      const pay = tool('pay');
      const replies = [
        [call('pay', { n: 1 })],
        [read('a'), call('pay', { n: 2 })],
        [call('pay', { n: 3 })],
        'paid',
        [call('pay', { n: 4 })],
      ];
      const { agent, offers, told } = await ran(
        replies,
        (b) => b.skill(skill('a', { tools: [pay], autoActivate: 'currentSkill' })),
        { toolConcurrency },
      );
      expect(told()).toEqual(['Unknown tool: pay', expect.any(String), 'Unknown tool: pay', 'pay ran']);
      await agent.run('again');
      expect(offers().map((names) => names.includes('pay'))).toEqual([false, false, true, true, false, false]);
      expect(pay.execute.mock.calls.map(([{ n }]) => n)).toEqual([3]);
    },
  );

  test('are announced as withheld, and then as activated', async () => {
    const { payloads } = await ran([[read('a')]], (b) =>
      b.skill(skill('a', { tools: [tool('pay')], autoActivate: 'currentSkill' })),
    );
    expect(payloads('tools.offered')).toMatchObject([
      { availableIds: ['read_skill'], withheldIds: ['pay'], withheldReasons: { pay: 'skill_inactive' } },
      { availableIds: ['read_skill', 'pay'], withheldIds: [] },
    ]);
    expect(payloads('tools.activated')).toMatchObject([{ toolId: 'pay' }]);
    expect(payloads('skill.activated')).toMatchObject([{ injectedTools: ['pay'], injectedSystemPromptChars: 6 }]);
  });

  test('shared by two skills are offered once either is read, and not also withheld', async () => {
    const more = { tools: [tool('pay')], autoActivate: 'currentSkill', surfaceMode: 'tool-only' };
    const { offers, payloads } = await ran([[read('b')], [read('a')]], (b) =>
      b.skill(skill('a', more)).skill(skill('b', more)),
    );
    expect(offers()).toEqual([['read_skill'], ['read_skill', 'pay'], ['read_skill', 'pay']]);
    expect(payloads('tools.offered').map(({ withheldIds }) => withheldIds)).toEqual([['pay'], [], []]);
  });
});

describe('SkillRegistry', () => {
  const filled = (options) =>
    new SkillRegistry(options).register(skill('a')).register(skill('b', { surfaceMode: 'both' }));

  test('registers, replaces in place, unregisters and clears', () => {
    const next = skill('a', { body: 'new' });
    const registry = filled().register(skill('c')).replace('a', next).unregister('b');
    expect([registry.list(), registry.size, registry.has('b'), registry.get('b')]).toEqual([
      [next, skill('c')],
      2,
      false,
      undefined,
    ]);
    expect(registry.get('a')).toBe(next);
    registry.clear();
    expect([registry.size, registry.toTools()]).toEqual([0, { listSkills: undefined, readSkill: undefined }]);
  });

  test.each([
    ['a duplicate', (registry) => registry.register(skill('a')), /'a'/],
    ['a fact', (registry) => registry.register(defineFact({ id: 'f', data: 'd' })), /skill/],
    ['to replace what is absent', (registry) => registry.replace('x', skill('x')), /'x'/],
    ['to replace under another id', (registry) => registry.replace('a', skill('x')), /'x'/],
  ])('refuses %s', (_, attempt, message) => {
    expect(() => attempt(filled())).toThrow(message);
  });

  test('gives an agent the skills that it holds at that moment', async () => {
    const registry = filled();
    const { requests } = await ran([], (b) => (b.skills(registry), registry.clear(), b));
    expect(requests[0].tools[0].inputSchema.properties.id.enum).toEqual(['a', 'b']);
  });

  test('gives tools that list and read the skills', async () => {
    const { listSkills, readSkill } = filled().toTools();
    const { told } = await ran([[call('list_skills'), read('b')]], (b) => b.tools([listSkills, readSkill]));
    expect(told()).toEqual(['[{"id":"a","description":"For a"},{"id":"b","description":"For b"}]', 'BODY-b']);
    expect([buildListSkillsTool(filled().list()).schema, buildReadSkillTool(filled().list()).schema]).toEqual([
      listSkills.schema,
      readSkill.schema,
    ]);
  });

  test.each([
    [{ surfaceMode: 'system-prompt' }, ['b'], 'both'],
    [{ surfaceMode: 'system-prompt' }, ['a'], 'system-prompt'],
    [{}, [skill('x')], 'tool-only'],
    [{}, ['a', 'anthropic', 'claude-opus-4-1'], 'both'],
    [{ providerHint: 'anthropic' }, ['a', undefined, 'claude-opus-4-1'], 'both'],
  ])('with %j resolves case %# to a surface mode', (options, args, mode) => {
    expect(filled(options).resolveForSkill(...args)).toBe(mode);
  });
});

test.each([
  ['anthropic', 'claude-3-5-sonnet-20241022', 'both'],
  ['anthropic', 'claude-sonnet-4-5-20250929', 'both'],
  ['anthropic', 'claude-opus-4-20250514', 'both'],
  ['anthropic', 'claude-3-haiku-20240307', 'tool-only'],
  ['anthropic', 'claude-2.1', 'tool-only'],
  ['anthropic', undefined, 'tool-only'],
  ['openai', 'claude-opus-4-1', 'tool-only'],
])('the surface mode for %s %s is %s', (provider, model, mode) => {
  expect(resolveSurfaceMode(provider, model)).toBe(mode);
});
