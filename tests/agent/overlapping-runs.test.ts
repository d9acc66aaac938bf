import { defineInstruction, defineSkill } from 'agentfootprint-wasm';
import { recordRun } from 'agentfootprint-wasm/observe';
import { mock } from 'agentfootprint-wasm/providers';
import { describe, expect, test } from 'vitest';
import { call, collect, failureOf, listen, nextTurn, setUp, stall, tool } from '../support/agents.js';

const talking = (options, extend) => setUp([], extend, { provider: mock({ chunkDelayMs: 0, ...options }) });
const ambiguous = expect.objectContaining({ code: 'ERR_AMBIGUOUS_RUN', message: expect.stringContaining('start') });

describe('a handle', () => {
  test('is returned before anything is emitted, and then gives every event of its run', async () => {
    const { agent, events } = talking();
    const handle = agent.start('go');
    expect(events).toEqual([]);
    expect(await collect(handle.events)).toEqual(events);
    expect(new Set(events.map(({ meta }) => meta.runId))).toEqual(new Set([handle.id]));
    expect(await handle.result).toBe('echo: go');
  });

  test('streams the text from its start, even when read after the end', async () => {
    const { agent } = talking({ reply: 'one two' });
    const [early, late] = [agent.start('go'), agent.start('go')];
    expect(await collect(early.textStream)).toEqual(['one ', 'two']);
    await late.result;
    expect(await collect(late.textStream)).toEqual(['one ', 'two']);
  });

  test('streams the answer of a provider that does not stream', async () => {
    expect(await collect(setUp(['whole']).agent.start('go').textStream)).toEqual(['whole']);
  });

  test('goes on to its result when the reader leaves the stream', async () => {
    const handle = talking({ reply: 'one two' }).agent.start('go');
    const words = handle.textStream[Symbol.asyncIterator]();
    await words.next();
    await words.return();
    expect(await handle.result).toBe('one two');
  });

  test('on a failure, throws from the text and ends the events with it', async () => {
    const handle = talking({ replies: [] }).agent.start('go');
    expect((await collect(handle.events)).at(-1).type).toBe('agentfootprint.error.fatal');
    expect(await failureOf(collect(handle.textStream))).toBe(await failureOf(handle.result));
  });

  test('aborted at once calls no model, and keeps the first reason', async () => {
    const { agent, requests } = setUp();
    const handle = agent.start('go');
    handle.abort('first');
    handle.abort('second');
    expect(await failureOf(handle.result)).toMatchObject({ name: 'AbortError', cause: 'first' });
    expect(requests).toEqual([]);
  });

  test('aborted after the end keeps its result', async () => {
    const handle = setUp().agent.start('go');
    await handle.result;
    handle.abort();
    expect(await handle.result).toBe('done');
  });

  test('refuses bad input at once', () => {
    expect(() => setUp().agent.start('')).toThrow(expect.objectContaining({ code: 'ERR_INVALID_RUN_INPUT' }));
  });

  test("never touches the runner's last run", async () => {
    const { agent } = setUp(['mine', [call('a')]], (b) => b.tool(tool('a')), { maxIterations: 1 });
    await agent.run('own');
    const before = agent.getLastSnapshot();
    const handle = agent.start('other');
    await handle.result;
    expect([agent.getLastSnapshot(), agent.stoppedEarly()]).toEqual([before, undefined]);
    expect(handle.stoppedEarly()).toMatchObject({ reason: 'max-iterations' });
  });
});

test('hundreds of overlapping runs never mix, though some fail and some are aborted', async () => {
  const wait = async (turns) => {
    while (turns-- > 0) await nextTurn();
  };
  async function respond({ messages, systemPrompt }) {
    const n = Number(messages[0].content);
    await wait((n * messages.length) % 5);
    if (messages.length === 1)
      return { toolCalls: [call('who', { n }), call(n % 2 ? 'read_skill' : 'who', { id: 'odd' })] };
    if (n % 10 === 3) throw new Error(`failed ${n}`);
    return `${messages[2].content} ${systemPrompt.replaceAll('\n\n', ' ')}`;
  }
  const { agent } = talking({ respond }, (b) =>
    b
      .configure(({ message }) => ({ instructions: `base-${message}` }))
      .tool(tool('who', async ({ n = 0 }, { sessionId }) => (await wait(n % 7), `${n} ${sessionId}`)))
      .skill(defineSkill({ id: 'odd', description: 'd', body: 'odd' }))
      .instruction(
        defineInstruction({ id: 'i', prompt: 'fourth', activeWhen: ({ userMessage }) => userMessage % 4 === 0 }),
      ),
  );

  await Promise.all(
    Array.from({ length: 400 }, async (_, n) => {
      const handle = agent.start(String(n), { sessionId: `s${n}` });
      const { events } = listen(handle);
      if (n % 10 === 6) handle.on('agentfootprint.stream.tool_start', () => handle.abort(`aborted ${n}`));
      const expected = `${n} s${n} base-${n}${n % 2 ? ' odd' : ''}${n % 4 ? '' : ' fourth'}`;
      if (n % 10 === 3) expect((await failureOf(handle.result)).cause.message).toBe(`failed ${n}`);
      else if (n % 10 === 6) expect((await failureOf(handle.result)).cause).toBe(`aborted ${n}`);
      else expect([await handle.result, (await collect(handle.textStream)).join('')]).toEqual([expected, expected]);
      expect(new Set(events.map(({ meta }) => `${meta.runId} ${meta.sessionId}`))).toEqual(
        new Set([`${handle.id} s${n}`]),
      );
    }),
  );
});

test('a tool can run its own agent', async () => {
  const respond = ({ messages }) =>
    messages[0].content === 'inner' ? 'from inside' : (messages[2]?.content ?? { toolCalls: [call('ask')] });
  const { agent } = talking({ respond }, (b) => b.tool(tool('ask', () => agent.run('inner'))));
  expect(await agent.run('outer')).toBe('from inside');
});

describe("what speaks of the runner's run", () => {
  test.each(['getLastSnapshot', 'getCommitCount', 'stoppedEarly'])(
    '%s throws after runs overlapped, until one runs alone',
    async (method) => {
      const { agent } = talking();
      expect(await Promise.all([agent.run('a'), agent.run('b')])).toEqual(['echo: a', 'echo: b']);
      expect(() => agent[method]()).toThrow(ambiguous);
      await agent.run('alone');
      expect(() => agent[method]()).not.toThrow();
    },
  );

  test("a runner's recording throws after runs overlapped, while a handle's holds its own run", async () => {
    const { agent } = talking();
    const whole = recordRun(agent);
    const handle = agent.start('own');
    const own = recordRun(handle);
    await Promise.all([agent.run('a'), agent.run('b'), handle.result]);
    expect(() => whole.toRecording()).toThrow(ambiguous);
    const { snapshot, events } = own.toRecording();
    expect(snapshot.sharedState.finalContent).toBe('echo: own');
    expect(new Set(events.map(({ meta }) => meta.runId))).toEqual(new Set([handle.id]));
  });

  test('a handle in flight makes nothing ambiguous', async () => {
    const { hang, entered } = stall();
    const { agent } = setUp([hang]);
    const handle = agent.start('waiting');
    await entered;
    await agent.run('own');
    expect(agent.getLastSnapshot().sharedState.userMessage).toBe('own');
    handle.abort();
  });
});
