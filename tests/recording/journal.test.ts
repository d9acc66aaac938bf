import { LLMCall } from 'agentfootprint-wasm';
import { defineFact, defineInstruction } from 'agentfootprint-wasm/context';
import { openRecording } from 'agentfootprint-wasm/observe';
import { describe, expect, test } from 'vitest';
import { journalCalls, journalRequests } from './readers.ts';
import {
  builderOn,
  calling,
  record,
  RICH_REPLIES,
  richBuilder,
  rowOf,
  scripted,
  throughJson,
  tool,
} from './scripted-runs.ts';

const journalOf = (recording) => rowOf(recording, 'Journal').data;
const keyOf = ({ path, iteration, kind, position }) => [path, iteration, kind, position].join(' ');

describe.each([1, 10_000])('with maxEvents %s, the journal gives the requests of', (maxEvents) => {
  test.each([
    ['an agent', (provider) => richBuilder(provider, { temperature: 0, maxTokens: 50 }).thinking({ budget: 100 })],
    ['a classic agent', (provider) => richBuilder(provider, { reactMode: 'classic' })],
    ['a wrap-up', (provider) => richBuilder(provider, { maxIterations: 2 })],
    [
      'a configured run',
      (provider) => richBuilder(provider).configure(() => ({ model: 'other', instructions: 'Be long.' })),
    ],
    [
      'a templated prompt',
      (provider) =>
        richBuilder(provider).instruction(
          defineInstruction({ id: 'left', promptTemplate: '{{actionsRemaining}} left' }),
        ),
    ],
    [
      'two equal facts',
      (provider) => richBuilder(provider).instructions(['a', 'b'].map((id) => defineFact({ id, data: 'Same.' }))),
    ],
    [
      'an injected message',
      (provider) =>
        richBuilder(provider).fact(defineFact({ id: 'note', data: 'Noted.', slot: 'messages', role: 'assistant' })),
    ],
    ['an LLMCall', (provider) => LLMCall.create({ provider, model: 'm' }).system('Be brief.')],
  ])('%s', async (_, builderFor) => {
    const thinking = { rawThinking: [{ type: 'thinking', thinking: 'Hm.', signature: 'signed' }] };
    const provider = scripted(RICH_REPLIES.map((reply) => ({ ...reply, ...thinking })));
    const { recorder, outcome } = await record(builderFor(provider).build(), { maxEvents });
    expect(outcome).toBeTypeOf('string');
    for (const saved of [recorder.pack(), JSON.stringify(recorder.toRecording())]) {
      expect(journalRequests(openRecording(saved))).toEqual(throughJson(provider.requests));
    }
  });
});

test('the journal holds the input, each reply, each tool result and the output', async () => {
  const { recording } = await record(richBuilder(scripted(RICH_REPLIES), { id: 'helper' }).build());
  const { entries, ...run } = journalOf(recording);
  expect(rowOf(recording, 'Journal').meta).toEqual({ version: 1 });
  expect(run).toMatchObject({
    runner: { kind: 'Agent', id: 'helper' },
    input: { message: 'Hello' },
    output: 'All done.',
  });
  expect(entries.filter((entry) => entry.kind === 'model').map((entry) => entry.outcome)).toMatchObject([
    ...RICH_REPLIES.slice(0, 3),
    { content: 'All done.' },
  ]);
  expect(entries.find((entry) => entry.kind === 'tool')).toMatchObject({
    request: { name: 'lookup', args: { city: 'Paris' } },
    outcome: { content: '{"celsius":21.5}' },
  });
  expect(new Set(entries.map(keyOf)).size).toBe(entries.length);
});

test('each piece says where it came from, and what was left out says why', async () => {
  const { recording } = await record(richBuilder(scripted(RICH_REPLIES)).build());
  const calls = journalCalls(recording);
  const idsIn = (list) => calls.map((call) => [...new Set(call[list].map((piece) => piece.sourceId ?? piece.source))]);
  expect(idsIn('system')).toEqual([
    ['base', 'tone'],
    ['base', 'even', 'tone', 'after-lookup'],
    ['base', 'tone', 'billing'],
    ['base', 'even', 'tone', 'billing'],
  ]);
  expect(idsIn('inactive')).toEqual([
    ['even', 'after-lookup', 'billing'],
    ['billing'],
    ['even', 'after-lookup'],
    ['after-lookup'],
  ]);
  const withheld = calls.map((call) => [...call.inactive, ...call.withheld].flatMap((piece) => piece.tool?.name ?? []));
  expect(withheld).toEqual([['refund'], ['refund', 'odd'], [], ['odd']]);
  expect(journalOf(recording).pieces.filter((piece) => !piece.reason)).toEqual([]);
  const committed = recording.snapshot.commitLog.filter((bundle) => bundle.overwrite.history);
  const writers = committed.flatMap((bundle) => bundle.overwrite.history.map(() => bundle.runtimeStageId));
  expect(calls.at(-1).messages.map((piece) => piece.runtimeStageId)).toEqual(writers);
});

test('keys and order do not depend on which tool finished first', async () => {
  async function entriesWith(delays) {
    const toolCalls = delays.map((_, at) => ({ id: `call-${at}`, name: 'wait', args: { at } }));
    const agent = builderOn(scripted([{ toolCalls }, 'Done.']), { toolConcurrency: 3 })
      .tool(tool('wait', ({ at }) => new Promise((resolve) => setTimeout(resolve, delays[at], `result ${at}`))))
      .build();
    return journalOf((await record(agent)).recording).entries;
  }
  expect(await entriesWith([20, 10, 0])).toEqual(await entriesWith([0, 10, 20]));
});

test('a failed run keeps the request that failed, and has no output', async () => {
  const provider = scripted([calling('lookup'), new Error('model is down')]);
  const { recording } = await record(richBuilder(provider).build());
  const failure = { code: 'ERR_PROVIDER', message: expect.stringContaining('model is down') };
  expect(journalOf(recording)).toMatchObject({ failure });
  expect(journalOf(recording)).not.toHaveProperty('output');
  expect(journalOf(recording).entries.at(-1)).toMatchObject({ kind: 'model', failure });
  expect(journalRequests(recording)).toEqual(throughJson(provider.requests));
});
