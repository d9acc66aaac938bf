import {
  defineFact,
  defineInjection,
  defineInstruction,
  defineSkill,
  defineSteering,
} from 'agentfootprint-wasm/context';
import { describe, expect, test } from 'vitest';
import { call, naming, ran, tool } from '../support/agents.js';

const activeWhen = () => true;
const always = { kind: 'always' };

describe.each([
  ['steering', defineSteering, 'prompt', 'steering', always],
  ['instruction', defineInstruction, 'prompt', 'instructions', always],
  ['fact', defineFact, 'data', 'fact', always],
  ['skill', defineSkill, 'body', 'skill', { kind: 'llm-activated', viaToolName: 'read_skill' }],
])('a %s', (type, define, field, flavor, trigger) => {
  const options = { id: 'x', description: 'why', cache: 'never', [field]: 'text' };

  test('is a frozen injection, which defineInjection also makes', () => {
    expect(define(options)).toMatchObject({
      id: 'x',
      description: 'why',
      flavor,
      trigger,
      inject: { systemPrompt: 'text' },
      metadata: { cache: 'never' },
    });
    expect(Object.isFrozen(define(options))).toBe(true);
    expect(defineInjection({ type, ...options })).toEqual(define(options));
  });

  test.each([
    ['id', ' '],
    [field, ''],
    [field, undefined],
    ['cache', 'forever'],
  ])('refuses %s as %j', (name, value) => {
    expect(() => define({ ...options, [name]: value })).toThrow(naming(name));
  });
});

test.each([
  [defineInstruction, { prompt: 'text' }],
  [defineFact, { data: 'text' }],
])('%o takes a rule and a place among the messages', (define, text) => {
  const { trigger, inject } = define({ id: 'x', ...text, activeWhen, slot: 'messages', role: 'system' });
  expect([trigger, inject]).toEqual([
    { kind: 'rule', activeWhen },
    { messages: [{ role: 'system', content: 'text' }] },
  ]);
  for (const role of [undefined, 'tool'])
    expect(() => define({ id: 'x', ...text, slot: 'messages', role })).toThrow(/role/);
});

test('a skill keeps its surface mode and activation in metadata', () => {
  const options = { id: 's', description: 'd', body: 'b' };
  expect(defineSkill(options).metadata).toEqual({ surfaceMode: 'auto' });
  expect(defineSkill({ ...options, surfaceMode: 'both', autoActivate: 'currentSkill' }).metadata).toEqual({
    surfaceMode: 'both',
    autoActivate: 'currentSkill',
  });
});

test.each([
  ['description', undefined],
  ['viaToolName', 'read_skill'],
  ['surfaceMode', 'loud'],
  ['refreshPolicy', {}],
])('a skill refuses %s as %j', (name, value) => {
  expect(() => defineSkill({ id: 's', description: 'd', body: 'b', [name]: value })).toThrow(naming(name));
});

test('defineInjection refuses another type', () => {
  expect(() => defineInjection({ type: 'constructor', id: 'x' })).toThrow(/type/);
});

describe('a template', () => {
  test('is filled on each iteration, and never counts below zero', async () => {
    const template = defineInstruction({
      id: 't',
      promptTemplate: '{{action}}/{{ actionBudget }} é {"left": {{actionsRemaining}}} {{action}}',
    });
    const { prompts } = await ran([[call('a')], [call('a')]], (b) => b.tool(tool('a')).instruction(template), {
      maxIterations: 2,
    });
    expect(template.templated).toBe(true);
    expect(prompts()).toEqual(['1/2 é {"left": 1} 1', '2/2 é {"left": 0} 2', '3/2 é {"left": 0} 3']);
  });

  test('is not looked for in a plain prompt', async () => {
    const { prompts } = await ran([], (b) =>
      b.system('{{action}}').instruction(defineInstruction({ id: 'p', prompt: '{{action}}' })),
    );
    expect(prompts()).toEqual(['{{action}}\n\n{{action}}']);
  });

  test.each([
    [{ promptTemplate: '{{user}}' }, /user/],
    [{ prompt: 'p' }, /prompt/],
    [{ slot: 'messages', role: 'system' }, /message/],
    [{ cache: 'always' }, /cache/],
    [{ cache: { until: activeWhen } }, /cache/],
  ])('is refused with %j', (options, message) => {
    expect(() => defineInstruction({ id: 't', promptTemplate: '{{action}}', ...options })).toThrow(message);
  });
});
