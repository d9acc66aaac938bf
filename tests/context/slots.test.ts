import { defineFact, defineInstruction, defineSkill, defineSteering, staticTools } from 'agentfootprint-wasm';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { call, ran, scripted, setUp, tool } from '../support/agents.js';

const custom = (id, inject) => ({ id, flavor: 'custom', trigger: { kind: 'always' }, inject });
afterEach(() => vi.restoreAllMocks());

test('the prompt is the base and then each injection as registered, without empty parts but with repeats', async () => {
  const { prompts } = await ran([], (b) =>
    b
      .fact(defineFact({ id: 'f', data: 'same' }))
      .injection(custom('empty', { systemPrompt: '' }))
      .system('Base')
      .instruction(defineInstruction({ id: 'i', prompt: 'middle' }))
      .steering(defineSteering({ id: 's', prompt: 'same' })),
  );
  expect(prompts()).toEqual(['Base\n\nsame\n\nmiddle\n\nsame']);
});

test('the tools come in a fixed order, and the first of a name is the one offered and run', async () => {
  const loser = (name) => tool(name, () => 'loser', { description: 'loser' });
  const { offers, told, requests } = await ran(
    [['static', 'skilled', 'provided', 'injected'].map((name) => call(name))],
    (b) =>
      b
        .injection(custom('c', { tools: [tool('injected'), loser('provided')] }))
        .toolProvider(staticTools([loser('static'), loser('skilled'), tool('provided'), loser('provided')]))
        .skill(defineSkill({ id: 's', description: 'd', body: 'b', tools: [tool('skilled')] }))
        .tool(tool('static')),
  );
  expect(offers()[0]).toEqual(['static', 'read_skill', 'skilled', 'provided', 'injected']);
  expect(told()).toEqual(['static ran', 'skilled ran', 'provided ran', 'injected ran']);
  expect(JSON.stringify(requests[0].tools)).not.toContain('loser');
});

describe('an injected message', () => {
  const message = (role, more) => defineInstruction({ id: 'm', prompt: 'note', slot: 'messages', role, ...more });
  const shapes = (requests) =>
    requests.map(({ messages }) =>
      messages.map(({ role, content }) => (content === 'note' ? `+${role}` : role)).join(' '),
    );
  const anyRole = (replies) => ({
    provider: { ...scripted(replies), carriesInMessages: ['system', 'user', 'assistant'] },
  });

  test('is delivered once, stays after its rule lapses, and comes again in another run', async () => {
    const injection = message('system', { activeWhen: ({ iteration }) => iteration !== 2 });
    const { agent, requests } = await ran([], (b) => b.instruction(injection), anyRole([[call('a')], [call('a')]]));
    await agent.run('again');
    expect(shapes(requests)).toEqual([
      'user +system',
      'user +system assistant tool',
      'user +system assistant tool assistant tool',
      'user +system',
    ]);
  });

  test('says in the history who injected it, and not in the request', async () => {
    const { agent, requests } = await ran([[call('a'), call('a')]], (b) =>
      b.instruction(message('assistant', { description: 'why', activeWhen: ({ iteration }) => iteration === 2 })),
    );
    expect(requests[1].messages[4]).toStrictEqual({ role: 'assistant', content: 'note' });
    expect(agent.getLastSnapshot().sharedState.history[4].injectedBy).toEqual({
      injectionId: 'm',
      flavor: 'instructions',
      reason: 'why',
      iteration: 2,
    });
  });

  test('of the user, alone, is never delivered', async () => {
    const { requests } = await ran([[call('a')]], (b) => b.instruction(message('user')));
    expect(shapes(requests)).toEqual(['user', 'user assistant tool']);
  });

  test('can be a pair of turns', async () => {
    const messages = ['assistant', 'user'].map((role) => ({ role, content: 'note' }));
    expect(shapes((await ran([], (b) => b.injection(custom('pair', { messages })))).requests)).toEqual([
      'user +assistant +user',
    ]);
  });

  test('waits behind one of the same role', async () => {
    const { requests } = await ran(
      [],
      (b) => b.instructions([message('system'), message('system', { id: 'n' })]),
      anyRole([[call('a')]]),
    );
    expect(shapes(requests)).toEqual(['user +system', 'user +system assistant tool +system']);
  });

  test.each([
    ['a role that the provider does not carry', message('system', { activeWhen: () => false }), /system/],
    ['blank content', custom('blank', { messages: [{ role: 'assistant', content: ' ' }] }), /blank/],
  ])('with %s rejects the run at its start', async (_, injection, text) => {
    const { agent, requests } = setUp([], (b) => b.injection(injection));
    await expect(agent.run('go')).rejects.toThrow(text);
    expect(requests).toEqual([]);
  });
});

describe('budgets', () => {
  const extend = (b) =>
    b
      .system('語😀語')
      .fact(defineFact({ id: 'f', data: 'fact' }))
      .tool(tool('a'));

  test('each slot is measured in UTF-16 units against its default cap', async () => {
    const { payloads } = await ran([], extend);
    const common = { iteration: 1, droppedCount: 0, droppedSummaries: [] };
    const budget = (cap, used) => ({ cap, used, headroomChars: cap - used });
    expect(payloads('context.slot_composed')).toEqual([
      {
        ...common,
        slot: 'system-prompt',
        budget: budget(4000, 8),
        sourceBreakdown: { base: { chars: 4, count: 1 }, fact: { chars: 4, count: 1 } },
      },
      {
        ...common,
        slot: 'messages',
        budget: budget(10000, 2),
        sourceBreakdown: { user: { chars: 2, count: 1 } },
        orderingStrategy: 'history-order',
      },
      {
        ...common,
        slot: 'tools',
        budget: budget(2000, 10),
        sourceBreakdown: { registry: { chars: 10, count: 1 } },
        orderingStrategy: 'registry+injections',
      },
    ]);
  });

  test('use above a cap is announced, and nothing is cut or printed', async () => {
    const warn = vi.spyOn(console, 'warn');
    const { payloads, prompts, offers, types } = await ran([], extend, {
      contextBudget: { systemPrompt: 5, messages: 1, tools: 9 },
    });
    expect(payloads('context.budget_pressure')).toEqual(
      [
        ['system-prompt', 5, 8],
        ['messages', 1, 2],
        ['tools', 9, 10],
      ].map(([slot, cap, projected]) => ({
        slot,
        cap,
        projected,
        overflowBy: projected - cap,
        unit: 'chars',
        planAction: 'none',
      })),
    );
    expect(payloads('context.slot_composed').map(({ budget }) => budget.headroomChars)).toEqual([0, 0, 0]);
    expect(types(/composed|pressure/).slice(0, 2)).toEqual(['context.slot_composed', 'context.budget_pressure']);
    expect([prompts(), offers(), warn.mock.calls]).toEqual([['語😀語\n\nfact'], [['a']], []]);
  });

  test.each([[{ systemPrompt: 8, messages: 2, tools: 10 }], [{ systemPrompt: 0, messages: -1, tools: 0 }]])(
    '%j gives no pressure',
    async (contextBudget) => {
      expect((await ran([], extend, { contextBudget })).payloads('context.budget_pressure')).toEqual([]);
    },
  );

  test('the messages are measured again as they grow', async () => {
    const { payloads } = await ran([[call('a')], [call('a', { n: 1 })]], extend, { contextBudget: { messages: 6 } });
    expect(payloads('context.budget_pressure').map(({ projected }) => projected)).toEqual([7, 12]);
  });
});
