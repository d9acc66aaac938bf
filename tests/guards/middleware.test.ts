import { allow, ask, canResume, defineTool, deny, MessageDeniedError } from 'agentfootprint-wasm';
import { replay } from 'agentfootprint-wasm/explain';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { call, collect, failureOf, ran, setUp, stall, tool } from '../support/agents.js';
import { dump, lines, recorded, streaming, throwing } from './scenes.ts';

const before = (onToolCall, name = 'guard') => ({ name, onToolCall });
const after = (onToolResult, name = 'guard') => ({ name, onToolResult });
const onMessage = (hook, name = 'guard') => ({ name, onMessage: hook });
const guarded = (subject, middleware, options = {}, args = { n: 1 }) =>
  ran([[call(subject.schema.name, args, 'c1')]], (b) => b.tool(subject).toolMiddleware(...middleware), options);

const NO_VERDICTS = [
  ['throws', throwing(new Error('PRIVATE'))],
  ['rejects', () => Promise.reject(new Error('PRIVATE'))],
  ['gives nothing', () => undefined],
  ['gives true', () => true],
  ['gives an unknown kind', () => ({ kind: 'ALLOW' })],
  ['gives a value that JSON cannot hold', () => allow(1n, 'why')],
  ['gives undefined as the replacement', () => allow(undefined, 'why')],
];

describe('tool middleware', () => {
  test('runs in order before the tool and in reverse after it, each on the value of the last', async () => {
    const wrap = (name) => ({
      name,
      onToolCall: async ({ args }) => allow({ trail: args.trail + name }, `${name} in`),
      onToolResult: ({ result }) => allow(result + name, `${name} out`),
    });
    const echo = tool('echo', ({ trail }) => `${trail}|`);
    const { told, payloads, types, requests } = await guarded(echo, [wrap('a'), wrap('b')], {}, { trail: '' });
    expect(told()).toEqual(['ab|ba']);
    expect(requests[1].messages[1].toolCalls[0].args).toEqual({ trail: '' });
    const common = { at: 'tool', toolName: 'echo', toolCallId: 'c1', iteration: 1, outcome: 'allow', changed: true };
    expect(payloads('middleware.decision')).toEqual([
      { ...common, middleware: 'a', moment: 'before-tool', why: 'a in' },
      { ...common, middleware: 'b', moment: 'before-tool', why: 'b in' },
      { ...common, middleware: 'b', moment: 'after-tool', why: 'b out' },
      { ...common, middleware: 'a', moment: 'after-tool', why: 'a out' },
    ]);
    expect(types(/stream\.tool|middleware/).join()).toMatch(
      /^stream.tool_start(,middleware.decision){4},stream.tool_end$/,
    );
  });

  test('is told the call, the history, the identity and the result, with its own `this`', async () => {
    const spy = {
      name: 'spy',
      seen: [],
      onToolResult(context) {
        this.seen.push(context);
        return allow();
      },
    };
    const tools = [{ ...tool('t', () => ({ ok: 1 })), source: 'server' }, tool('bad', throwing(new Error('broke')))];
    const { agent } = setUp([[call('t', { n: 1 }, 'c1'), call('bad')]], (b) => b.tools(tools).toolMiddleware(spy));
    const identity = { conversationId: 'c' };
    await agent.run({ message: 'go', identity });
    expect(spy.seen).toMatchObject([
      {
        toolName: 't',
        toolSource: 'server',
        toolCallId: 'c1',
        iteration: 1,
        args: { n: 1 },
        result: { ok: 1 },
        identity,
      },
      { result: 'broke', error: true, signal: expect.any(AbortSignal) },
    ]);
    expect(spy.seen[0].history[0]).toEqual({ role: 'user', content: 'go' });
  });

  test('the first deny stops the chain and the tool, and is no error', async () => {
    const [t, later] = [tool('t'), { name: 'later', onToolCall: vi.fn(), onToolResult: vi.fn() }];
    const { told, payloads, answer } = await guarded(t, [before(() => deny('Not today.')), later]);
    expect([answer, told()]).toEqual(['done', ['Not today.']]);
    for (const spy of [t.execute, later.onToolCall, later.onToolResult]) expect(spy).not.toHaveBeenCalled();
    expect(payloads('stream.tool_end')[0]).not.toHaveProperty('error');
    expect(payloads('middleware.decision')).toMatchObject([{ outcome: 'deny', changed: false }]);
  });

  test.each([...NO_VERDICTS, ['gives a string for arguments', () => allow('x', 'why')]])(
    'onToolCall that %s denies',
    async (_, hook) => {
      const t = tool('t');
      const { payloads, requests } = await guarded(t, [before(hook)]);
      expect(t.execute).not.toHaveBeenCalled();
      expect(payloads('middleware.decision')[0].outcome).toBe('deny');
      expect(dump(requests)).not.toContain('PRIVATE');
    },
  );

  test.each([...NO_VERDICTS, ['denies', () => deny('No.')], ['asks', () => ask({ question: '?' })]])(
    'onToolResult that %s keeps the result from the model, but not from tool_end',
    async (_, hook) => {
      const { agent, requests, payloads } = await guarded(
        tool('t', () => 'RAW'),
        [after(hook)],
      );
      expect(dump([requests, agent.checkpoint()])).not.toMatch(/RAW|PRIVATE/);
      expect(payloads('stream.tool_end')[0].result).toBe('RAW');
    },
  );

  test.each([null, false, 0, ''])('%j can replace a result', async (value) => {
    const { told } = await guarded(
      tool('t', () => 'RAW'),
      [after(() => allow(value, 'emptied'))],
    );
    expect(told()).toEqual([value === '' ? '' : JSON.stringify(value)]);
  });

  test('replaced arguments are validated, and are what a Standard Schema parses', async () => {
    const execute = vi.fn(({ n, unit }) => `${n} ${unit}`);
    const inputSchema = z.object({ n: z.number(), unit: z.string().default('kg') });
    const t = defineTool({ name: 't', description: 'd', inputSchema, execute });
    expect((await guarded(t, [before(() => allow({ n: 'x' }, 'why'))])).told()[0]).toMatch(/^Invalid arguments/);
    expect((await guarded(t, [before(() => allow({ n: 2 }, 'why'))], {}, {})).told()).toEqual(['2 kg']);
    expect(execute).toHaveBeenCalledOnce();
  });

  test('changing the arguments in place changes nothing', async () => {
    const meddle = before(({ args }) => (Reflect.set(args, 'n', 2), allow()));
    expect(
      (
        await guarded(
          tool('t', ({ n }) => n),
          [meddle],
        )
      ).told(),
    ).toEqual(['1']);
  });

  test('it sees a whole result, and the size cap applies to its replacement', async () => {
    const double = after(({ result }) => allow(result + result, 'doubled'));
    const { told } = await guarded(
      tool('t', () => 'x'.repeat(150)),
      [double],
      { maxToolResultChars: 200 },
    );
    expect(JSON.parse(told()[0])).toMatchObject({ truncated: true });
  });

  test.each([
    ['the size cap', {}, { maxToolResultChars: 200 }],
    ['a ceiling', { resultCeiling: { maxChars: 200 } }, {}],
  ])('a denied result stays denied under %s', async (_, traits, options) => {
    const { told } = await guarded(
      tool('t', () => 'RAW'.repeat(200), traits),
      [after(() => deny('No.'))],
      options,
    );
    expect(told()).toEqual(['No.']);
  });

  test("it guards a tool provider's tools and a runner that is a tool", async () => {
    const [listed, inner] = [tool('listed'), setUp()];
    const { told } = await ran([[call('listed'), call('helper', { message: 'x' })]], (builder) =>
      builder
        .toolProvider({ list: () => [listed] })
        .tool(inner.agent.asTool({ name: 'helper', description: 'd' }))
        .toolMiddleware(before(() => deny('No.'))),
    );
    expect([told(), inner.requests, listed.execute.mock.calls]).toEqual([['No.', 'No.'], [], []]);
  });

  test('an abort during onToolResult keeps the unreviewed result out of the conversation', async () => {
    const { entered, hang } = stall();
    const { agent } = setUp([[call('t')]], (b) => b.tool(tool('t', () => 'RAW')).toolMiddleware(after(hang)));
    const run = agent.start('go');
    const [{ signal }] = await entered;
    run.abort();
    expect(dump((await failureOf(run.result)).checkpoint)).not.toContain('RAW');
    expect(signal.aborted).toBe(true);
  });

  test('a replay runs it again, and so notices a change', async () => {
    const agentWith = (hook) => setUp([[call('t')]], (b) => b.tool(tool('t')).toolMiddleware(after(hook))).agent;
    const { recording } = await recorded(agentWith(() => allow('A', 'why')));
    expect(
      (
        await replay(
          agentWith(() => allow('A', 'why')),
          recording,
        )
      ).ok,
    ).toBe(true);
    expect(
      (
        await replay(
          agentWith(() => allow('B', 'why')),
          recording,
        )
      ).ok,
    ).toBe(false);
  });
});

describe('message middleware', () => {
  test('rewrites the message and the answer, in order', async () => {
    const append = (name) => onMessage(({ content, phase }) => allow(`${content} ${name}:${phase}`, 'why'), name);
    const { agent, answer, requests, payloads, types } = await ran([], (b) =>
      b.messageMiddleware(append('a'), append('b')),
    );
    expect(answer).toBe('done a:output b:output');
    expect(lines(requests[0].messages)).toEqual(['user: go a:input b:input']);
    expect(lines(agent.checkpoint().history)).toEqual(['user: go a:input b:input', `assistant: ${answer}`]);
    expect(payloads('agent.turn_start')[0].userPrompt).toBe('go a:input b:input');
    expect(payloads('agent.turn_end')[0].finalContent).toBe(answer);
    expect(payloads('middleware.decision')[0]).toMatchObject({
      at: 'message',
      moment: 'input',
      phase: 'input',
      iteration: 0,
    });
    expect(types().slice(0, 4).join()).toBe(
      'agent.run_configured,middleware.decision,middleware.decision,agent.turn_start',
    );
  });

  test('a replaced message is in no event, request or conversation', async () => {
    const { agent, events, requests } = setUp([], (b) =>
      b.act({ input: [onMessage(() => allow('[card]', 'masked'))] }),
    );
    await agent.run('4111-1111');
    expect(dump([events, requests, agent.checkpoint()])).not.toContain('4111-1111');
  });

  describe.each(['input', 'output'])('on %s', (phase) => {
    const failureWith = async (hook) => {
      const scene = setUp([], (builder) => builder.act({ [phase]: [onMessage(hook)] }));
      return { ...scene, error: await failureOf(scene.agent.run('go')) };
    };

    test('a deny rejects the run, without error.fatal', async () => {
      const { error, requests, types } = await failureWith(() => deny('No.'));
      expect(error).toBeInstanceOf(MessageDeniedError);
      expect(error).toMatchObject({ code: 'ERR_MESSAGE_DENIED', reason: 'No.', phase, middleware: 'guard' });
      expect(requests).toHaveLength(phase === 'input' ? 0 : 1);
      expect(error.usage.input).toBe(3 * requests.length);
      expect([types(/fatal/), canResume(error)]).toEqual([[], false]);
    });

    test.each([...NO_VERDICTS, ['asks', () => ask({ question: '?' })], ['gives an object', () => allow({}, 'why')]])(
      'one that %s denies',
      async (_, hook) => expect((await failureWith(hook)).error).toMatchObject({ name: 'MessageDeniedError', phase }),
    );
  });

  describe('a message that was not allowed never reaches the model', () => {
    const screened = (hook) => (builder) =>
      builder.act({ input: [onMessage((context) => (context.content === 'ATTACK' ? hook() : allow()))] });

    test('through followUp or the conversation of its denial, which keeps the earlier turns', async () => {
      const { agent, requests } = await ran(
        ['One.'],
        screened(() => deny('No.')),
      );
      const { checkpoint } = await failureOf(agent.followUp('ATTACK'));
      await agent.followUp('more');
      expect(lines(requests[1].messages)).toEqual(['user: go', 'assistant: One.', 'user: more']);
      await agent.resumeOnError(checkpoint).catch(() => {});
      expect(dump(requests)).not.toContain('ATTACK');
    });

    test('through resumeOnError, after an abort during its review', async () => {
      const { entered, hang } = stall();
      const verdicts = [hang, () => deny('No.')];
      const { agent, requests } = await ran(
        ['One.'],
        screened(() => verdicts.shift()()),
      );
      const run = agent.start({ message: 'ATTACK', continueFrom: agent.checkpoint() });
      await entered;
      run.abort();
      await agent.resumeOnError((await failureOf(run.result)).checkpoint).catch(() => {});
      expect(dump(requests)).not.toContain('ATTACK');
    });
  });

  test('with an output hook, the answer is one token after the verdict, and other text is silent', async () => {
    const provider = streaming({ content: 'Let me look.', toolCalls: [call('t')] }, 'It is three words.');
    const { agent, payloads, types } = setUp([], (b) => b.tool(tool('t')).act({ output: [onMessage(() => allow())] }), {
      provider,
    });
    expect(await collect(agent.start('go').textStream)).toEqual(['It is three words.']);
    expect(types(/token|middleware/)).toEqual(['middleware.decision', 'stream.token']);
    expect(payloads('stream.llm_end').map(({ content }) => content)).toEqual(['', 'It is three words.']);
  });

  test('with input hooks alone, the answer streams', async () => {
    const { agent } = setUp([], (b) => b.act({ input: [onMessage(() => allow())] }), { provider: streaming('a b') });
    expect(await collect(agent.start('go').textStream)).toEqual(['a ', 'b']);
  });
});

test('act() installs both hooks of a tool middleware, once', async () => {
  const both = { name: 'both', onToolCall: vi.fn(() => allow()), onToolResult: vi.fn(() => allow()) };
  await ran([[call('t')]], (builder) => builder.tool(tool('t')).act({ beforeTool: [both] }));
  await ran([[call('t')]], (builder) => builder.tool(tool('t')).act({ beforeTool: [both], afterTool: [both] }));
  for (const hook of [both.onToolCall, both.onToolResult]) expect(hook).toHaveBeenCalledTimes(2);
});

test.each([
  ['a value without a why', () => allow('x'), /why/],
  ['an empty reason', () => deny(''), /reason/],
  ['an empty question', () => ask({ question: '' }), /question/],
  ['a blank name', () => setUp([], (b) => b.toolMiddleware(before(allow, ' '))), /name/],
  ['a missing hook', () => setUp([], (b) => b.messageMiddleware(before(allow))), /onMessage/],
  ['a hook for another moment', () => setUp([], (b) => b.act({ afterTool: [before(allow)] })), /onToolResult/],
  ['an unknown moment', () => setUp([], (b) => b.act({ outputs: [] })), /outputs/],
  ['a second act()', () => setUp([], (b) => b.act({}).act({})), /once/],
])('%s is refused', (_, make, message) => {
  expect(make).toThrow(message);
});
