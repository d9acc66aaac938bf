import {
  contextEngineering,
  defineFact,
  defineInstruction,
  defineSkill,
  isBaselineSource,
  isEngineeredSource,
  staticTools,
} from 'agentfootprint-wasm';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { call, ran, setUp, tool } from '../support/agents.js';

function fnv1a(text) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (hash >>> 0).toString(16);
}

const summaryOf = (text) => (text.length <= 80 ? text : `${text.slice(0, 79)}…`);
const piece = (slot, source, text, hashed, more) => ({
  slot,
  source,
  contentSummary: summaryOf(text),
  contentHash: fnv1a(hashed),
  reason: expect.any(String),
  ...more,
});

/** The payloads of `context.injected`, grouped by iteration. */
function byIteration(events) {
  const groups = [];
  for (const { type, payload } of events) {
    if (type.endsWith('context.evaluated')) groups.push([]);
    if (type.endsWith('context.injected')) groups.at(-1).push(payload);
  }
  return groups;
}

describe('context.injected', () => {
  test('announces every piece of every slot on every iteration', async () => {
    const { events } = await ran([{ content: 'Looking', toolCalls: [call('a', {}, 'c1')] }], (b) =>
      b
        .system('Base')
        .tool(tool('a'))
        .toolProvider(staticTools([tool('p')]))
        .injection({
          id: 'own',
          description: 'why',
          flavor: 'custom',
          trigger: { kind: 'always' },
          inject: { systemPrompt: 'Own', tools: [tool('i')] },
        })
        .instruction(
          defineInstruction({
            id: 'm',
            prompt: 'Note',
            slot: 'messages',
            role: 'assistant',
            activeWhen: ({ iteration }) => iteration === 2,
          }),
        ),
    );
    const message = (position, asRole, source, text, asRecency, more) =>
      piece('messages', source, text, `${asRole}:${position}:${text}`, { asRole, position, asRecency, ...more });
    const offered = (position, name, source, sourceId, hashed) =>
      piece('tools', source, `${name}: About ${name}`, hashed, {
        sourceId,
        position,
        rawContent: `${name}: About ${name}`,
      });
    const prompt = [
      piece('system-prompt', 'base', 'Base', 'sp:Base'),
      piece('system-prompt', 'custom', 'Own', 'sp:custom:own:Own', { sourceId: 'own', reason: 'why' }),
    ];
    const tools = [
      offered(0, 'a', 'registry', 'a', 'tool:a:About a'),
      offered(1, 'p', 'registry', 'p', 'tool:provider:p'),
      offered(2, 'i', 'custom', 'own', 'tool:custom:own:i'),
    ];
    expect(byIteration(events)).toMatchObject([
      [...prompt, message(0, 'user', 'user', 'go', 'latest'), ...tools],
      [
        ...prompt,
        message(0, 'user', 'user', 'go', 'earlier'),
        message(1, 'assistant', 'assistant', 'Looking', 'earlier'),
        message(2, 'tool', 'tool-result', 'a ran', 'earlier', { sourceId: 'c1' }),
        message(3, 'assistant', 'instructions', 'Note', 'latest', { sourceId: 'm' }),
        ...tools,
      ],
    ]);
  });

  test('hashes and summarises any text by its UTF-16 units', async () => {
    const texts = fc
      .string({ unit: fc.constantFrom('a', ' ', 'é', '語', '😀', '\0'), maxLength: 120, size: 'max' })
      .map((text) => `x${text}`);
    const property = fc.asyncProperty(texts, async (text) => {
      const { agent, payloads } = setUp([], (b) => b.system(text).fact(defineFact({ id: text, data: text })));
      await agent.run(text);
      const announced = payloads('context.injected');
      expect(announced.map(({ contentHash }) => contentHash)).toEqual(
        [`sp:${text}`, `sp:fact:${text}:${text}`, `user:0:${text}`].map(fnv1a),
      );
      // Half of a pair at the cut may be left out.
      const summaries = [summaryOf(text), summaryOf(text).replace(/[\ud800-\udbff]…$/, '…')];
      for (const { contentSummary } of announced) expect(summaries).toContain(contentSummary);
    });
    await fc.assert(property, { seed: 7, numRuns: 300, examples: [79, 80, 81].map((length) => ['語'.repeat(length)]) });
  });

  test('follows a template as it changes, and a skill once it is read', async () => {
    const { events } = await ran([[call('read_skill', { id: 's' })]], (b) =>
      b
        .instruction(defineInstruction({ id: 't', promptTemplate: 'Step {{action}}' }))
        .skill(defineSkill({ id: 's', description: 'd', body: 'Body' })),
    );
    const step = (n) => piece('system-prompt', 'instructions', `Step ${n}`, `sp:instructions:t:Step ${n}`);
    expect(byIteration(events).map((pieces) => pieces.filter(({ slot }) => slot === 'system-prompt'))).toMatchObject([
      [step(1)],
      [step(2), piece('system-prompt', 'skill', 'Body', 'sp:skill:s:Body', { sourceId: 's' })],
    ]);
  });

  test('is complete for a listener that joins in the middle of a run', async () => {
    const late = [];
    const { agent } = setUp([[call('a')]], (b) =>
      b
        .system('Base')
        .tool(
          tool('a', () => void agent.on('agentfootprint.context.injected', ({ payload }) => late.push(payload.source))),
        ),
    );
    agent.removeAllListeners();
    await agent.run('go');
    expect(late).toEqual(['base', 'user', 'assistant', 'tool-result', 'registry']);
  });

  test('is not changed for later iterations or runs by a listener that edits it', async () => {
    const { agent } = setUp([[call('a')]], (b) => b.system('Base'));
    const seen = [];
    agent.on('agentfootprint.context.injected', ({ payload }) => {
      if (payload.slot === 'system-prompt') seen.push(payload.contentSummary);
      payload.contentSummary = 'edited';
    });
    await agent.run('go');
    await agent.run('again');
    expect(seen).toEqual(['Base', 'Base', 'Base']);
  });
});

describe('contextEngineering', () => {
  test('splits the pieces by source until it is detached', async () => {
    const { agent } = setUp([], (b) =>
      b
        .system('Base')
        .fact(defineFact({ id: 'f', data: 'd' }))
        .tool(tool('a')),
    );
    const [engineered, baseline, handle] = [[], [], contextEngineering(agent)];
    handle.onEngineered(({ payload }) => engineered.push(payload.source));
    const unsubscribe = handle.onBaseline(({ payload }) => baseline.push(payload.source));
    for (const after of [unsubscribe, handle.detach, () => {}]) await agent.run('go').then(after);
    expect([engineered, baseline]).toEqual([
      ['fact', 'fact'],
      ['base', 'user', 'registry'],
    ]);
  });

  test.each([
    [
      ['rag', 'skill', 'memory', 'instructions', 'steering', 'fact', 'custom'],
      [true, false],
    ],
    [
      ['user', 'tool-result', 'assistant', 'base', 'registry'],
      [false, true],
    ],
    [['other'], [false, false]],
  ])('%j are engineered and baseline: %j', (sources, expected) => {
    for (const source of sources) expect([isEngineeredSource(source), isBaselineSource(source)]).toEqual(expected);
  });
});
