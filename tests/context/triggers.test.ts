import {
  defineFact,
  defineInstruction,
  defineSkill,
  defineSteering,
  evaluateInjections,
  toolResultsOf,
} from 'agentfootprint-wasm/context';
import { describe, expect, test, vi } from 'vitest';
import { call, ran, tool } from '../support/agents.js';

const custom = (id, trigger, inject = { systemPrompt: id }) => ({ id, flavor: 'custom', trigger, inject });
const afterTool = (toolName, inject) => custom('after', { kind: 'on-tool-return', toolName }, inject);
const rule = (id, activeWhen) => defineInstruction({ id, prompt: id, activeWhen });
const broken = rule('broken', () => {
  throw new Error('oops');
});

describe('in a run', () => {
  test('a tool result changes the prompt, the messages and the tools of the next call, and only while it holds', async () => {
    const refund = tool('refund');
    const angry = custom(
      'angry',
      { kind: 'rule', activeWhen: ({ lastToolResult }) => lastToolResult?.result === 'angry' },
      { systemPrompt: 'Be calm', messages: [{ role: 'assistant', content: 'Noted' }], tools: [refund] },
    );
    const { prompts, offers, requests, told } = await ran([[call('mood')], [call('refund')], [call('refund')]], (b) =>
      b
        .system('Base')
        .tool(tool('mood', () => 'angry'))
        .injection(angry),
    );
    expect(prompts()).toEqual(['Base', 'Base\n\nBe calm', 'Base', 'Base']);
    expect(offers()).toEqual([['mood'], ['mood', 'refund'], ['mood'], ['mood']]);
    expect(requests[1].messages.at(-1)).toEqual({ role: 'assistant', content: 'Noted' });
    expect(told()).toEqual(['angry', 'refund ran', 'Unknown tool: refund']);
    expect(refund.execute).toHaveBeenCalledOnce();
  });

  test('a rule is asked once on each iteration, and sees the run so far', async () => {
    const activeWhen = vi.fn();
    const skill = defineSkill({ id: 's', description: 'd', body: 'Body', surfaceMode: 'both' });
    await ran(
      [[call('read_skill', { id: 's' }, 'c1'), call('a', {}, 'c2')]],
      (b) =>
        b
          .tool(tool('a', () => ({ n: 1 })))
          .skill(skill)
          .instruction(rule('r', activeWhen)),
      { maxIterations: 5 },
    );
    const [[first], [second], ...more] = activeWhen.mock.calls;
    expect(first).toMatchObject({
      iteration: 1,
      userMessage: 'go',
      history: [{ role: 'user', content: 'go' }],
      activatedInjectionIds: [],
      maxIterations: 5,
      iterationsRemaining: 4,
    });
    expect([first.lastToolResult, toolResultsOf(first), more]).toEqual([undefined, [], []]);
    expect(second).toMatchObject({
      iteration: 2,
      iterationsRemaining: 3,
      activatedInjectionIds: ['s'],
      history: [{ role: 'user' }, { role: 'assistant' }, { toolName: 'read_skill' }, { role: 'tool', toolName: 'a' }],
      lastToolResult: { toolName: 'a', result: '{"n":1}' },
      toolResults: [
        { toolName: 'read_skill', result: 'Body', toolCallId: 'c1' },
        { toolName: 'a', toolCallId: 'c2' },
      ],
    });
  });

  test.each([
    ['fetch', true],
    ['fet', false],
    [/^fet/, true],
    [/^fet/g, true],
    [/FETCH/iy, true],
    [/^x/, false],
  ])('on-tool-return of %s matches any call of the latest batch, failed or not: %s', async (toolName, matches) => {
    const fetch = tool('fetch', () => Promise.reject(new Error('down')));
    const { prompts } = await ran([[call('fetch'), call('b')], [call('fetch')], [call('b')]], (b) =>
      b.tools([fetch, tool('b')]).injection(afterTool(toolName)),
    );
    expect(prompts().map(Boolean)).toEqual([false, matches, matches, false]);
  });

  test('what cannot be evaluated is skipped and reported, and the run goes on', async () => {
    const injections = [
      broken,
      custom('odd', { kind: 'lunar' }),
      rule('on', () => 'truthy'),
      rule('off', () => 0),
      defineSteering({ id: 'always', prompt: 'always' }),
      defineSkill({ id: 's', description: 'd', body: 'b' }),
    ];
    const { prompts, payloads } = await ran([], (b) => b.instructions(injections));
    expect(prompts()).toEqual(['on\n\nalways']);
    expect(payloads('context.evaluated')).toEqual([
      {
        iteration: 1,
        activeCount: 2,
        skippedCount: 2,
        evaluatedTotal: 6,
        activeIds: ['on', 'always'],
        skippedDetails: [
          { id: 'broken', reason: 'predicate-threw', error: 'oops' },
          expect.objectContaining({ id: 'odd', reason: 'unknown-trigger-kind' }),
        ],
        triggerKindCounts: { rule: 1, always: 1 },
        skillCatalog: [{ id: 's', description: 'd' }],
      },
    ]);
  });

  test('an async rule is skipped, though a promise is truthy', async () => {
    const { prompts, payloads } = await ran([], (b) => b.instruction(rule('r', async () => false)));
    expect([prompts(), payloads('context.evaluated')[0].skippedCount]).toEqual([[undefined], 1]);
  });

  test('a rule that edits what it sees changes nothing', async () => {
    const edit = ({ history, activatedInjectionIds }) => {
      Reflect.set(history, 'length', 0);
      Reflect.set(activatedInjectionIds, 0, 's');
    };
    const { requests, prompts } = await ran([[call('a')]], (b) =>
      b.instruction(rule('r', edit)).skill(defineSkill({ id: 's', description: 'd', body: 'b' })),
    );
    expect([requests.map(({ messages }) => messages.length), prompts()]).toEqual([
      [1, 3],
      [undefined, undefined],
    ]);
  });

  test.each([
    ['dynamic', ['first', 'after'], [['a'], ['a', 'late']], 'late ran'],
    ['dynamic-grouped', ['first', 'after'], [['a'], ['a', 'late']], 'late ran'],
    ['classic', ['first', 'first'], [['a'], ['a']], 'Unknown tool: late'],
  ])('reactMode %s gives the prompts %j', async (reactMode, expectedPrompts, expectedOffers, result) => {
    const { prompts, offers, told, payloads } = await ran(
      [[call('a')], [call('late')]],
      (b) =>
        b
          .tool(tool('a'))
          .instruction(rule('first', ({ iteration }) => iteration === 1))
          .injection(afterTool('a', { systemPrompt: 'after', tools: [tool('late')] })),
      { reactMode },
    );
    expect([prompts().slice(0, 2), offers().slice(0, 2), told()]).toEqual([
      expectedPrompts,
      expectedOffers,
      ['a ran', result],
    ]);
    expect(payloads('agent.run_configured')).toMatchObject([{ reactMode }]);
  });
});

describe('evaluateInjections', () => {
  const context = { iteration: 1, userMessage: 'go', history: [], activatedInjectionIds: [] };
  const [a, b] = [
    { toolName: 'a', result: '' },
    { toolName: 'b', result: '' },
  ];
  const skill = defineSkill({ id: 's', description: 'd', body: 'b' });
  const template = defineInstruction({ id: 't', promptTemplate: '{{actionsRemaining}} left' });

  test.each([
    ['a fact', defineFact({ id: 'f', data: 'd' }), {}, true],
    ['a rule on a field of your own', rule('r', ({ plan }) => plan === 'gold'), { plan: 'gold' }, true],
    ['a false rule', rule('r', () => false), {}, false],
    ['a skill that was read', skill, { activatedInjectionIds: ['s'] }, true],
    ['a skill that was not', skill, { activatedInjectionIds: ['x'] }, false],
    ['the last result', afterTool('a'), { lastToolResult: a }, true],
    ['an earlier result of the batch', afterTool(/a/), { lastToolResult: b, toolResults: [a, b] }, true],
    ['an empty batch', afterTool('a'), { lastToolResult: a, toolResults: [] }, false],
    ['a template with its facts', template, { maxIterations: 3 }, true],
    ['a template that needs none', defineInstruction({ id: 't', promptTemplate: '{{action}}' }), {}, true],
  ])('decides on %s', (_, injection, more, isActive) => {
    expect(evaluateInjections([injection], { ...context, ...more })).toEqual({
      active: isActive ? [injection] : [],
      skipped: [],
    });
  });

  test('keeps the order and the very objects, and says what it skipped', () => {
    const [z, y] = [rule('z', () => true), defineSteering({ id: 'y', prompt: 'p' })];
    const { active, skipped } = evaluateInjections([z, broken, custom('odd', { kind: 'lunar' }), template, y], context);
    expect(active.map((injection) => [z, y].indexOf(injection))).toEqual([0, 1]);
    expect(skipped).toMatchObject([
      { id: 'broken', reason: 'predicate-threw', error: 'oops' },
      { id: 'odd', reason: 'unknown-trigger-kind' },
      { id: 't', reason: 'unknown-fact' },
    ]);
  });

  test('can be called from a rule of a run', async () => {
    const outer = rule('outer', (seen) => evaluateInjections([afterTool('a')], seen).active.length > 0);
    expect((await ran([[call('a')]], (builder) => builder.instruction(outer))).prompts()).toEqual([undefined, 'outer']);
  });

  test.each([
    [{ toolResults: [a, b], lastToolResult: b }, [a, b]],
    [{ lastToolResult: b }, [b]],
    [{}, []],
  ])('toolResultsOf reads %j', (more, expected) => {
    expect(toolResultsOf({ ...context, ...more })).toEqual(expected);
  });
});
