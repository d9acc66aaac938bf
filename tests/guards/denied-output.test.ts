// D3 and D4: an answer that middleware refused is kept by the journal, and by nothing else.

import { allow, deny, mock, Parallel } from 'agentfootprint-wasm';
import { replay } from 'agentfootprint-wasm/explain';
import { metrics, narrative, recordRun } from 'agentfootprint-wasm/observe';
import { openai } from 'agentfootprint-wasm/providers';
import { describe, expect, test } from 'vitest';
import { call, failureOf, listen, scripted, setUp, stall, tool } from '../support/agents.js';
import { answer, broken, serve, sse, text } from '../support/openai-server.ts';
import {
  builderOn,
  COMPOSITIONS,
  delegatingTo,
  dump,
  recorded,
  rootCause,
  streaming,
  withoutJournal,
} from './scenes.ts';

const SECRET = 'Xyzzy';
const SAID = `${SECRET} is the word.`;
const HOOKS = `onRunStart onRunEnd onRunFailed onStageStart onStageEnd onStageExecuted onError onRead onWrite onCommit
  onNext onDecision onFork onSelected onSubflowEntry onSubflowExit onLoop onBreak onEmit`.split(/\s+/);

const censor = (verdict) => ({
  name: 'censor',
  onMessage: ({ content }) => (content.includes(SECRET) ? verdict(content) : allow()),
});
const refuse = () => deny('Not that.');
const censored = (provider, verdict = refuse, options = {}) =>
  builderOn(provider, options)
    .tool(tool('t'))
    .act({ output: [censor(verdict)] });

/** Runs it with `start` or `run`, and gives all that could be seen of the run but its journal. */
async function watch(runner, method = 'start') {
  const { events } = listen(runner);
  const [hooks, streamed] = [[], []];
  runner.attach({ id: 'all', ...Object.fromEntries(HOOKS.map((hook) => [hook, (event) => hooks.push(event)])) });
  runner.attach(narrative());
  runner.attach(metrics());
  const handle = method === 'start' ? runner.start('go') : undefined;
  const recorder = recordRun(handle ?? runner, { trustBoundaries: true });
  const outcome = await (handle?.result ?? runner.run('go')).catch((error) => error);
  try {
    for await (const part of handle?.textStream ?? []) streamed.push(part);
  } catch (error) {
    expect(error).toBe(outcome);
  }
  const snapshot = runner.getLastSnapshot();
  const seen = {
    outcome,
    events,
    hooks,
    streamed,
    conversation: (handle ?? runner).checkpoint?.(),
    snapshot: snapshot && withoutJournal({ snapshot }),
    recording: withoutJournal(recorder.toRecording()),
  };
  expect(hooks).not.toEqual([]);
  return { ...seen, leaks: Object.keys(seen).filter((place) => dump(seen[place]).includes(SECRET)) };
}

describe.each(['start', 'run'])('with %s()', (method) => {
  test.each([
    ['denied', refuse],
    ['replaced', () => allow('Hush.', 'masked')],
  ])('D4: a %s answer is seen nowhere', async (_, verdict) => {
    const agent = censored(streaming({ toolCalls: [call('t')] }, SAID), verdict).build();
    expect((await watch(agent, method)).leaks).toEqual([]);
  });

  test.each(Object.keys(COMPOSITIONS))('D3: a denial fails a %s, at any depth, and leaks nothing', async (kind) => {
    const inner = COMPOSITIONS[kind](censored(streaming(SAID)).build());
    const { outcome, leaks } = await watch(COMPOSITIONS.Sequence(inner), method);
    expect(rootCause(outcome)).toMatchObject(
      kind === 'Parallel' ? { message: expect.stringContaining('Not that.') } : { name: 'MessageDeniedError' },
    );
    expect(leaks).toEqual([]);
  });
});

test('an agent that is a tool passes nothing of it to its caller', async () => {
  const provider = scripted([[call('helper', { message: 'go' })]]);
  const { leaks } = await watch(delegatingTo(censored(streaming(SAID)).build(), {}, provider));
  expect(leaks).toEqual([]);
  expect(dump(provider.requests)).not.toContain(SECRET);
});

test('a merge of outcomes is told of the denial alone', async () => {
  const parallel = Parallel.create()
    .branch('a', censored(streaming(SAID)).build())
    .branch('b', setUp().agent)
    .mergeOutcomesWithFn((outcomes) => dump(outcomes))
    .build();
  const { outcome, leaks } = await watch(parallel);
  expect([outcome, leaks]).toEqual([expect.stringContaining('Not that.'), []]);
});

test("the text of a guarded agent's runner-tool does not stream past the guard", async () => {
  const helper = builderOn(streaming(SAID)).build().asTool({ name: 'helper', description: 'd' });
  const agent = censored(streaming({ toolCalls: [call('helper', { message: 'go' })] }, SAID)).tool(helper);
  expect((await watch(agent.build())).leaks).not.toContain('streamed');
});

describe('any way in which an answer comes about is reviewed', () => {
  const withCall = { content: SAID, toolCalls: [call('t')] };
  const pricing = { pricingTable: { name: 'p', pricePerToken: () => 1 }, costBudget: { usd: 0.5, onExceed: 'halt' } };
  const forced = { toolCalls: [call('respond_with_schema', { word: SECRET })] };
  const thought = { content: SAID, rawThinking: [{ type: 'thinking', content: SAID }] };

  test.each([
    ['a wrap-up', () => censored(streaming({ toolCalls: [call('t')] }, SAID), refuse, { maxIterations: 1 })],
    [
      'a run cut short',
      () => censored(streaming(withCall), refuse, { maxIterations: 1, wrapUpAtMaxIterations: false }),
    ],
    ['a halting budget', () => censored(streaming(withCall), refuse, pricing)],
    [
      'an answer that fails its schema',
      () => censored(streaming(SAID)).outputSchema({ parse: Number }, { retries: 1 }),
    ],
    [
      'a forced tool call',
      () =>
        builderOn(streaming(forced))
          .outputSchema({ parse: Object }, { strategy: 'tool-forced', jsonSchema: { type: 'object' } })
          .act({ output: [censor(refuse)] }),
    ],
    [
      'an answer that its reasoning repeats',
      () => censored(streaming(thought)).thinkingHandler({ id: 'h', normalize: (raw) => raw }),
    ],
    ['a hook that throws', () => censored(streaming(SAID), (content) => content.missing.field)],
  ])('%s', async (_, make) => {
    const { outcome, leaks } = await watch(make().build());
    expect([outcome.name, leaks]).toEqual(['MessageDeniedError', []]);
  });

  test('a replaced answer that is retried goes back to the model as replaced', async () => {
    const provider = scripted([SAID, '1']);
    const agent = censored(provider, () => allow('Hush.', 'masked')).outputSchema({ parse: Number }, { retries: 1 });
    expect((await watch(agent.build())).leaks).toEqual([]);
    expect(dump(provider.requests)).not.toContain(SECRET);
  });

  test("a hook's error that quotes the answer is in no event and no message", async () => {
    const agent = censored(streaming(SAID), (content) => JSON.parse(content)).build();
    const { outcome, leaks } = await watch(agent);
    expect(`${outcome.message} ${outcome.reason}`).not.toContain(SECRET);
    expect(leaks).toEqual(['outcome']);
    expect(outcome.cause).toBeInstanceOf(SyntaxError);
  });

  test.each([
    ['whole', answer(SECRET, ' is it.')],
    ['cut off', broken(sse(text(SECRET)))],
  ])('a stream over HTTP that is %s', async (_, reply) => {
    const { baseURL } = await serve(reply);
    const { outcome, leaks } = await watch(censored(openai({ baseURL, apiKey: 'test' })).build());
    expect([outcome instanceof Error, leaks]).toEqual([true, []]);
  });
});

test('an answer under review is not in the snapshot, nor in the conversation of an abort', async () => {
  const { entered, hang } = stall();
  const agent = censored(streaming(SAID), hang).build();
  const { events } = listen(agent);
  const controller = new AbortController();
  const failure = failureOf(agent.run('go', { signal: controller.signal }));
  await entered;
  expect(dump([agent.getLastSnapshot(), agent.checkpoint()])).not.toContain(SECRET);
  controller.abort();
  expect(dump([await failure, events])).not.toContain(SECRET);
});

test('a later request does not have it', async () => {
  const provider = scripted([SAID]);
  const agent = censored(provider).build();
  const { checkpoint } = await failureOf(agent.run('go'));
  await agent.followUp('more');
  await agent.resumeOnError(checkpoint);
  expect(provider.requests).toHaveLength(3);
  expect(dump(provider.requests)).not.toContain(SECRET);
});

test('the journal has it, so the denial replays, and a milder guard diverges', async () => {
  const { recording } = await recorded(censored(streaming(SAID)).build());
  expect(dump(recording)).toContain(SECRET);
  expect(await replay(censored(mock()).build(), recording)).toMatchObject({ ok: true, failure: expect.anything() });
  expect((await replay(censored(mock(), () => allow()).build(), recording)).ok).toBe(false);
});
