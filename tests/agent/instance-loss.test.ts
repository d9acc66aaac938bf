import { describe, expect, test, vi } from 'vitest';
import {
  Agent,
  AgentFootprintError,
  defineSteering,
  EventDispatcher,
  mock,
  recordRun,
  trap,
} from '../../target/trap-build/trap-entry.js';
import { call, collect, deferred, failureOf, listen, nextTurn, scripted, stall, tool } from '../support/agents.js';

const lost = expect.objectContaining({ code: 'ERR_INSTANCE_LOST' });
const build = (replies, execute) =>
  Agent.create({ provider: scripted(replies), model: 'm' })
    .tool(tool('a', execute))
    .build();
const trapNow = () => expect(trap).toThrow(lost);

describe.each([
  ['outside', trapNow],
  [
    'a listener',
    () => {
      const agent = build();
      agent.once('agentfootprint.stream.llm_start', trap);
      return expect(agent.run('go')).rejects.toEqual(lost);
    },
  ],
  [
    'a listener of an emitted event',
    () => {
      const agent = build();
      agent.once('own.event', trap);
      try {
        agent.emit('own.event', {});
      } catch (error) {
        expect(error).toEqual(lost);
      }
    },
  ],
  ['a tool', () => expect(build([[call('a')]], trap).run('go')).rejects.toEqual(lost)],
  [
    'a tool that has waited',
    () => expect(build([[call('a')]], () => nextTurn().then(trap)).run('go')).rejects.toEqual(lost),
  ],
  ['a provider', () => expect(build([trap]).run('go')).rejects.toEqual(lost)],
])('a trap from %s', (_, force) => {
  test('rejects every run in flight and aborts its tool or provider, and the next run works', async () => {
    const [inTool, inModel] = [stall(), stall()];
    const agent = build(
      [[call('a')], inModel.hang, [call('a')]],
      vi.fn(() => 'ok').mockImplementationOnce(inTool.hang),
    );
    const first = failureOf(agent.run('one'));
    const [, context] = await inTool.entered;
    const handle = agent.start('two');
    const { events } = handle;
    const [request] = await inModel.entered;
    const signals = [context.signal, request.signal];
    await force();
    expect(await first).toBeInstanceOf(AgentFootprintError);
    expect([await first, await failureOf(handle.result), await failureOf(collect(handle.textStream))]).toEqual([
      lost,
      lost,
      lost,
    ]);
    expect((await collect(events)).length).toBeGreaterThan(0);
    expect(signals.map(({ reason }) => reason)).toEqual([lost, lost]);
    expect(await agent.run('again')).toBe('done');
  });

  test('makes a recorder and the last snapshot throw rather than read as empty', async () => {
    const agent = build();
    const recorder = recordRun(agent);
    await agent.run('go');
    await force();
    for (const read of [
      () => recorder.toRecording(),
      () => recorder.pack(),
      () => recorder.eventCount,
      () => agent.getLastSnapshot(),
      () => agent.getCommitCount(),
    ])
      expect(read).toThrow(lost);
    const fresh = recordRun(agent);
    await agent.run('again');
    expect(fresh.toRecording().snapshot.sharedState.userMessage).toBe('again');
    expect(() => recorder.toRecording()).toThrow(lost);
  });

  test('keeps listeners as they were', async () => {
    const [agent, heard] = [build(), []];
    agent.once('agentfootprint.agent.turn_end', () => heard.push('spent'));
    await agent.run('go');
    agent.on('agentfootprint.agent.turn_end', () => heard.push('on'));
    agent.once('agentfootprint.agent.turn_end', () => heard.push('once'));
    const unsubscribe = agent.on('agentfootprint.agent.turn_end', () => heard.push('removed'));
    await force();
    unsubscribe();
    await agent.run('again');
    await agent.run('and again');
    expect([heard, agent.listenerCount()]).toEqual([['spent', 'on', 'once', 'on'], 1]);
  });
});

test('a run that trapped in its own listener does no further work', async () => {
  const execute = vi.fn();
  const agent = build([[call('a')]], execute);
  const { types } = listen(agent);
  agent.once('agentfootprint.stream.llm_end', trap);
  await expect(agent.run('go')).rejects.toEqual(lost);
  await nextTurn();
  expect([execute.mock.calls, types(/route|tool_start/)]).toEqual([[], []]);
  expect(await agent.run('again')).toBe('done');
});

test('a run that was launched but had not begun is rejected', async () => {
  const result = build().run('go');
  trapNow();
  await expect(result).rejects.toEqual(lost);
});

test('a tool of the dead instance that answers late does not disturb a new run', async () => {
  const [old, fresh] = [deferred(), deferred()];
  const execute = vi.fn().mockReturnValueOnce(old.promise).mockReturnValueOnce(fresh.promise);
  const agent = build([[call('a')], [call('a')], ({ messages }) => messages.at(-1).content], execute);
  const failure = failureOf(agent.run('old'));
  await nextTurn();
  trapNow();
  const result = agent.run('fresh');
  await nextTurn();
  execute.mock.calls[0][1].progress('stale');
  old.resolve('stale');
  await nextTurn();
  fresh.resolve('current');
  expect([await failure, await result]).toEqual([lost, 'current']);
});

test('builders, providers, injections and dispatchers outlive repeated traps', async () => {
  const provider = mock({ chunkDelayMs: 0, respond: ({ systemPrompt }) => systemPrompt });
  const builder = Agent.create({ provider, model: 'm' }).steering(defineSteering({ id: 's', prompt: 'kept' }));
  const [dispatcher, listener] = [new EventDispatcher(), vi.fn()];
  dispatcher.on('*', listener);
  for (let round = 1; round <= 3; round++) {
    trapNow();
    globalThis.gc();
    await nextTurn();
    dispatcher.dispatch({ type: 'own.event', payload: {}, meta: {} });
    expect(await builder.build().run('go')).toBe('kept');
    expect(listener).toHaveBeenCalledTimes(round);
  }
});
