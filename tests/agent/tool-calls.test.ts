import { assertValidToolName, defineTool } from 'agentfootprint-wasm';
import { describe, expect, test, vi } from 'vitest';
import { call, deferred, nextTurn, ran, ranTool, setUp, tool } from '../support/agents.js';

const circular = {};
circular.self = circular;
const throwing = (value) => () => {
  throw value;
};

describe('what the model is told', () => {
  test.each([
    ['text', 'text'],
    ['', ''],
    ['{"a":1}', '{"a":1}'],
    [{ a: [1, null], b: undefined }, '{"a":[1,null]}'],
    [0, '0'],
    [1e21, '1e+21'],
    [false, 'false'],
    [null, 'null'],
    [NaN, 'null'],
    [new Date(0), '"1970-01-01T00:00:00.000Z"'],
  ])('the result %o is %j, and listeners get the value itself', async (value, content) => {
    for (const execute of [() => value, async () => value]) {
      const { told, payloads } = await ranTool(tool('a', execute));
      expect(told()).toEqual([content]);
      expect(payloads('stream.tool_end')).toStrictEqual([
        { toolCallId: 'c1', result: value, durationMs: expect.any(Number) },
      ]);
    }
  });

  test.each([
    ['undefined', undefined],
    ['a circular value', circular],
    ['a BigInt', { n: 1n }],
    ['a function', () => {}],
    ['a symbol', Symbol('s')],
    ['a value whose toJSON throws', { toJSON: throwing(new Error('no')) }],
  ])('%s becomes a short placeholder and is no error', async (_, value) => {
    const { agent, answer, told, payloads } = await ranTool(tool('a', () => value));
    expect(told()).toEqual([expect.stringMatching(/^.{1,200}$/)]);
    expect(payloads('stream.tool_end')[0]).not.toHaveProperty('error');
    expect([answer, await agent.run('again')]).toEqual(['done', 'done']);
  });

  test.each([
    ['an Error', new Error('boom'), 'boom'],
    ['a string', 'plain', 'plain'],
    ['a number', 42, '42'],
    ['null', null, 'null'],
    ['undefined', undefined, 'undefined'],
    ['an AbortError of its own', new DOMException('gave up', 'AbortError'), 'gave up'],
    ['a wasm error of its own', new WebAssembly.RuntimeError('unreachable'), 'unreachable'],
    ['a value with no text', Object.create(null), expect.any(String)],
  ])('a tool that throws %s gives its message', async (_, thrown, content) => {
    for (const execute of [throwing(thrown), () => Promise.reject(thrown)]) {
      const { agent, answer, told, payloads } = await ranTool(tool('a', execute));
      expect(told()).toEqual([content]);
      expect(payloads('stream.tool_end')).toMatchObject([{ error: true }]);
      expect([answer, await agent.run('again')]).toEqual(['done', 'done']);
    }
  });

  test.each(['nope', 'A', 'read_skill', 'constructor', '__proto__'])(
    '%s is an unknown tool, and the batch goes on',
    async (name) => {
      const { agent, told, payloads } = await ran([[call(name), call('a')]], (b) => b.tool(tool('a')));
      expect(told()).toEqual([`Unknown tool: ${name}`, 'a ran']);
      expect(payloads('stream.tool_start')).toMatchObject([{ toolName: name, parallelCount: 2 }, { parallelCount: 2 }]);
      expect(payloads('stream.tool_end').map(({ error }) => error)).toEqual([true, undefined]);
      expect(await agent.run('again')).toBe('done');
    },
  );

  test('a tool that changes its arguments does not change the history', async () => {
    const { requests } = await ranTool(
      tool('a', (args) => args.list.push(2)),
      { list: [1] },
    );
    expect(requests[1].messages.slice(1)).toMatchObject([{ toolCalls: [{ args: { list: [1] } }] }, { content: '2' }]);
  });

  test('a listener that changes the arguments does not change what was validated and runs', async () => {
    const a = tool('a');
    const { agent } = setUp([[call('a', { n: 1 })]], (b) => b.tool(a));
    agent.on('agentfootprint.stream.tool_start', ({ payload }) => (payload.args.n = 2));
    await agent.run('go');
    expect(a.execute.mock.calls[0][0]).toEqual({ n: 1 });
  });
});

describe('defining a tool', () => {
  test('the schema defaults to an object without properties', () => {
    expect(tool('a').schema).toEqual({
      name: 'a',
      description: 'About a',
      inputSchema: { type: 'object', properties: {} },
    });
  });

  test('a hand-written tool runs as a method', async () => {
    const own = {
      schema: tool('own').schema,
      secret: 'mine',
      execute() {
        return this.secret;
      },
    };
    expect((await ranTool(own)).told()).toEqual(['mine']);
  });

  test.each(['a b', 'a.b', 'é', 'a\n', 'x'.repeat(65)])('only assertValidToolName refuses the name %j', (name) => {
    expect(defineTool({ name, description: '', execute() {} }).schema.name).toBe(name);
    expect(() => assertValidToolName(name)).toThrow();
  });

  test.each(['a', 'A_b-9', 'x'.repeat(64)])('%s is a valid name', (name) => {
    expect(() => assertValidToolName(name)).not.toThrow();
  });
});

describe('the context of a call', () => {
  async function contextOf(options) {
    const a = tool('a');
    const { agent, events } = setUp([[call('a')], [call('a', {}, 'second')]], (b) => b.tool(a));
    await agent.run('go', options);
    return { context: a.execute.mock.calls[1][1], runId: events[0].meta.runId };
  }

  test('names the call, the iteration and the run', async () => {
    const { context, runId } = await contextOf();
    expect({ ...context }).toMatchObject({
      toolCallId: 'second',
      iteration: 2,
      runId,
      hasCredentials: false,
      signal: expect.any(AbortSignal),
    });
    expect(context.signal.aborted).toBe(false);
    await expect(context.credentials.getCredential({ service: 's' })).rejects.toThrow();
  });

  test('has an identity only if the caller gave one', async () => {
    const identity = { principal: 'ann', conversationId: 'c' };
    const { context } = await contextOf({ sessionId: 's' });
    expect([context.sessionId, 'identity' in context]).toEqual(['s', false]);
    expect((await contextOf({ identity })).context.identity).toEqual(identity);
  });

  test('progress is delivered while the tool is still running', async () => {
    const heard = deferred();
    const a = tool('a', async (_, { progress }) => {
      progress({ percent: 50 });
      await heard.promise;
      progress('nearly');
    });
    const { agent, payloads, types } = setUp([[call('a', {}, 'c1')]], (b) => b.tool(a));
    agent.on('agentfootprint.stream.tool_progress', heard.resolve);
    await agent.run('go');
    expect(payloads('stream.tool_progress')).toEqual(
      [{ percent: 50 }, 'nearly'].map((payload) => ({ toolCallId: 'c1', toolName: 'a', iteration: 1, payload })),
    );
    expect(types(/stream\.tool/)).toEqual([
      'stream.tool_start',
      'stream.tool_progress',
      'stream.tool_progress',
      'stream.tool_end',
    ]);
  });

  test('progress never throws, whatever it is given and however late', async () => {
    const a = tool('a', (_, { progress }) => ([circular, undefined, 1n].forEach((payload) => progress(payload)), 'ok'));
    const { told, payloads } = await ranTool(a);
    a.execute.mock.calls[0][1].progress('late');
    expect(told()).toEqual(['ok']);
    expect(payloads('stream.tool_progress')).toHaveLength(3);
  });
});

describe('toolConcurrency', () => {
  function gatedBatch(toolConcurrency) {
    const gates = [0, 1, 2, 3].map(deferred);
    const a = tool('a', ({ n }) => gates[n].promise);
    const scene = setUp([gates.map((_, n) => call('a', { n }, `c${n}`))], (b) => b.tool(a), { toolConcurrency });
    const begun = () => nextTurn().then(() => a.execute.mock.calls.map(([{ n }]) => n));
    return { ...scene, gates, begun, result: scene.agent.run('go') };
  }

  test.each([
    [undefined, [0]],
    [2, [0, 1]],
    [9, [0, 1, 2, 3]],
  ])('at %s, %j begin at once and results keep the order of the calls', async (limit, first) => {
    const { gates, begun, result, told } = gatedBatch(limit);
    expect(await begun()).toEqual(first);
    for (const n of [3, 2, 1, 0]) {
      gates[n].resolve(`r${n}`);
      await nextTurn();
    }
    await result;
    expect(told()).toEqual(['r0', 'r1', 'r2', 'r3']);
  });

  test('a slow call does not hold a free place, and a failing one stops no other', async () => {
    const { gates, begun, result, told } = gatedBatch(2);
    await begun();
    gates[1].reject(new Error('bad'));
    expect(await begun()).toEqual([0, 1, 2]);
    gates.forEach(({ resolve }) => resolve('ok'));
    await result;
    expect(told()).toEqual(['ok', 'bad', 'ok', 'ok']);
  });

  test('calls that end together each announce their own result', async () => {
    const { gates, begun, result, payloads } = gatedBatch(4);
    const values = gates.map((_, n) => new Map([[n, n]]));
    await begun();
    gates.forEach(({ resolve }, n) => resolve(values[n]));
    await result;
    expect(payloads('stream.tool_end').map(({ toolCallId, result }) => [toolCallId, result])).toEqual(
      values.map((value, n) => [`c${n}`, value]),
    );
  });
});

describe('the note on a repeated call', () => {
  const NOTE = /^same\n\n\[identical call:/;
  const noted = (told) => told().map((content) => content.includes('\n\n[identical call:'));
  const repeat = (argsList, subject, options) =>
    ran(
      argsList.map((args, n) => [call('a', args, `c${n + 1}`)]),
      (b) => b.tool(subject),
      options,
    );
  const counter =
    (n = 0) =>
    () =>
      `result ${n++}`;

  test('goes to the model on exactly the second call, whatever the order of keys', async () => {
    const args = { x: 1, y: { p: 1, q: 2 } };
    const { told, payloads } = await repeat(
      [args, { y: { q: 2, p: 1 }, x: 1 }, args],
      tool('a', () => 'same'),
    );
    expect(told()).toEqual(['same', expect.stringMatching(NOTE), 'same']);
    expect(payloads('stream.tool_end').map(({ result }) => result)).toEqual(['same', 'same', 'same']);
    expect(payloads('tools.repeated_call')).toMatchObject([
      {
        toolName: 'a',
        toolCallId: 'c2',
        iteration: 2,
        occurrences: 2,
        argsFingerprint: expect.any(String),
        resultFingerprint: expect.any(String),
      },
    ]);
  });

  test.each([
    ['other arguments', [{ x: [1, 2] }, { x: [2, 1] }], tool('a'), {}, false],
    ['arguments of another type', [{ x: 1 }, { x: '1' }], tool('a'), {}, false],
    ['another result', [{}, {}], tool('a', counter()), {}, false],
    ['another result and repeatedWhen', [{}, {}], tool('a', counter(), { repeatedWhen: 'arguments' }), {}, true],
    ['the option off', [{}, {}], tool('a'), { repeatedCallNudge: false }, false],
  ])('with %s', async (_, argsList, subject, options, expected) => {
    expect(noted((await repeat(argsList, subject, options)).told)).toEqual([false, expected]);
  });

  test('counts each tool and each run on its own', async () => {
    const same = vi.fn(() => 'same');
    const { agent, types } = await ran([[call('a'), call('b')], 'one', [call('a')]], (b) =>
      b.tools([tool('a', same), tool('b', same)]),
    );
    await agent.run('again');
    expect([same.mock.calls.length, types(/repeated/)]).toEqual([3, []]);
  });
});
