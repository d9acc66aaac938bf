// Each span has the right parent and gets its end, however runs overlap, nest, pause or fail.

import {
  Agent,
  askHuman,
  checkInApproved,
  Conditional,
  debate,
  LLMCall,
  Loop,
  openai,
  Parallel,
  Sequence,
} from 'agentfootprint-wasm';
import { Chart } from 'agentfootprint-wasm/engine';
import { expect, test } from 'vitest';
import { call, deferred, failureOf, nextTurn, response, scripted, stall, tool } from '../support/agents.ts';
import { answer, serve } from '../support/openai-server.ts';
import { traced } from './tracing.ts';

const agentOf = (id, provider, tools = [], options = {}) =>
  tools.reduce((builder, each) => builder.tool(each), Agent.create({ id, provider, model: id, ...options })).build();
const llmCall = (model) => LLMCall.create({ provider: scripted(), model }).build();
const asTool = (runner, name = 'ask') => runner.asTool({ name, description: 'Asks.' });

/** A model that calls the tool which the user's message names, and then answers. */
const obedient = {
  name: 'obedient',
  async complete({ messages }) {
    await nextTurn();
    return response(messages.length === 1 ? [call(messages[0].content, {}, 'c1')] : 'done');
  },
};
const failing = { name: 'failing', complete: () => Promise.reject(new Error('down')) };

test("overlapping runs are each under their caller's span, and a tool's own spans under its call", async () => {
  const gate = deferred();
  const work = (name, wait) => tool(name, () => wait().then(() => (tracer.startSpan(`in ${name}`).end(), 'ok')));
  const agent = agentOf('a', obedient, [work('slow', () => gate.promise), work('quick', nextTurn)]);
  const { tracer, outline } = traced(agent);
  const request = (name, begin) => tracer.startActiveSpan(name, (span) => begin().finally(() => span.end()));

  const first = request('first', () => agent.run('slow'));
  await request('second', () => agent.start('quick').result);
  gate.resolve();
  await first;

  const tree = (root, name) => [
    root,
    '  invoke_agent a',
    '    chat a',
    `    execute_tool ${name}`,
    `      in ${name}`,
    '    chat a',
  ];
  expect(outline()).toEqual([...tree('first', 'slow'), ...tree('second', 'quick')]);
});

test('parallel tools are siblings, and each is active in its own function', async () => {
  const gate = deferred();
  const first = tool('first', () => gate.promise.then(() => (tracer.startSpan('in first').end(), 'ok')));
  const second = tool('second', () => (tracer.startSpan('in second').end(), gate.resolve(), 'ok'));
  const agent = agentOf('a', scripted([[call('first'), call('second')]]), [first, second], { toolConcurrency: 2 });
  const { tracer, outline } = traced(agent);
  await agent.run('go');
  expect(outline()).toEqual([
    'invoke_agent a',
    '  chat a',
    '  execute_tool first',
    '    in first',
    '  execute_tool second',
    '    in second',
    '  chat a',
  ]);
});

test("a provider's request is under its model call, in each of two branches", async () => {
  const { baseURL } = await serve(answer('hi'));
  const spied = (url, init) => (tracer.startSpan('POST').end(), fetch(url, init));
  const streaming = {
    ...scripted(),
    async *stream() {
      await nextTurn();
      yield { tokenIndex: 0, content: 'hi', done: false };
      tracer.startSpan('decode').end();
      yield { tokenIndex: 1, content: '', done: true, response: response('hi') };
    },
  };
  const both = Parallel.create()
    .branch('x', agentOf('x', streaming))
    .branch('y', agentOf('y', openai({ baseURL, apiKey: '', fetch: spied })))
    .mergeWithFn(() => 'merged')
    .build();
  const { tracer, outline } = traced(both);
  await both.run('go');
  expect(outline()).toEqual([
    'invoke_workflow parallel',
    '  invoke_agent x',
    '    chat x',
    '      decode',
    '  invoke_agent y',
    '    chat y',
    '      POST',
  ]);
});

test('compositions, charts and patterns nest as they are built', async () => {
  const loop = Loop.create({ name: 'Polish' }).repeat(agentOf('editor', scripted())).times(2).build();
  const route = Conditional.create()
    .when('yes', () => true, loop)
    .otherwise('no', llmCall('unused'))
    .build();
  const chart = Chart.create({ id: 'steps' })
    .mount('route', route, { into: 'out' })
    .build((scope) => scope.get('out'));
  const prompts = { proposerPrompt: 'p', criticPrompt: 'c', judgePrompt: 'j' };
  const all = Sequence.create()
    .step('draft', llmCall('drafter'))
    .step('chart', chart)
    .step('argue', debate({ provider: scripted(), model: 'debater', ...prompts }))
    .build();
  const { outline } = traced(all);
  await all.run('go');
  const pass = ['        invoke_agent editor', '          chat editor'];
  expect(outline()).toEqual([
    'invoke_workflow sequence',
    '  chat drafter',
    '  invoke_workflow steps',
    '    invoke_workflow conditional',
    '      invoke_workflow Polish',
    ...pass,
    ...pass,
    '  invoke_workflow Debate',
    ...Array(3).fill('    chat debater'),
  ]);
});

test('two calls at once of one runner as a tool are kept apart', async () => {
  const gate = deferred();
  const helper = agentOf('helper', obedient, [
    tool('slow', () => gate.promise),
    tool('quick', () => (setImmediate(gate.resolve), 'ok')),
  ]);
  const calls = [call('ask', { message: 'slow' }, 'c1'), call('ask', { message: 'quick' }, 'c2')];
  const boss = agentOf('boss', scripted([calls]), [asTool(helper)], { toolConcurrency: 2 });
  const { outline, named } = traced([boss, helper]);
  await boss.run('go');
  const asked = (name) => [
    '  execute_tool ask',
    '    invoke_agent helper',
    '      chat helper',
    `      execute_tool ${name}`,
    '      chat helper',
  ];
  expect(outline()).toEqual(['invoke_agent boss', '  chat boss', ...asked('slow'), ...asked('quick'), '  chat boss']);
  expect(named('execute_tool ask').map(({ attributes }) => attributes['gen_ai.tool.call.id'])).toEqual(['c1', 'c2']);
});

test("a run that a tool or a runner of the user's own starts is under that", async () => {
  const inner = agentOf('inner', scripted());
  const outer = agentOf('outer', scripted([[call('ask')]]), [tool('ask', () => inner.run('hi'))]);
  const nested = Sequence.create({ id: 'nested' })
    .step('own', { run: ({ message }) => inner.run(message) })
    .build();
  const all = Sequence.create().step('outer', outer).step('nested', nested).build();
  const { outline } = traced([all, inner]);
  await all.run('go');
  expect(outline()).toEqual([
    'invoke_workflow sequence',
    '  invoke_agent outer',
    '    chat outer',
    '    execute_tool ask',
    '      invoke_agent inner',
    '        chat inner',
    '    chat outer',
    '  invoke_workflow nested',
    '    invoke_agent inner',
    '      chat inner',
  ]);
});

test('a pause ends its spans without an error, and the resumed run opens them again', async () => {
  const pay = tool('pay', () => (tracer.startSpan('in pay').end(), 'paid'), { checkIn: 'always' });
  const clerk = agentOf('clerk', scripted([[call('pay')]]), [pay]);
  const boss = agentOf('boss', scripted([[call('ask', { message: 'pay' }, 'c1')]]), [asTool(clerk)]);
  const { tracer, outline, named } = traced(boss);
  const { checkpoint } = await boss.run('go');
  await boss.resume(checkpoint, checkInApproved({ by: 'ann' }));
  expect(outline()).toEqual([
    'invoke_agent boss (paused)',
    '  chat boss',
    '  execute_tool ask (paused)',
    '    invoke_agent clerk (paused)',
    '      chat clerk',
    '      execute_tool pay (paused)',
    'invoke_agent boss',
    '  execute_tool ask',
    '    invoke_agent clerk',
    '      execute_tool pay',
    '        in pay',
    '      chat clerk',
    '  chat boss',
  ]);
  expect(named('execute_tool ask')[1].attributes['gen_ai.tool.call.id']).toBe('c1');
});

test('two paused calls of one runner resume as two', async () => {
  const guarded = (name) => tool(name, undefined, { checkIn: 'always' });
  const helper = agentOf('helper', obedient, [guarded('x'), guarded('y')]);
  const calls = [call('ask', { message: 'x' }), call('ask', { message: 'y' })];
  const boss = agentOf('boss', scripted([calls]), [asTool(helper)], { toolConcurrency: 2 });
  const { checkpoint, pauses } = await boss.run('go');
  const { outline } = traced(boss);
  const answers = Object.fromEntries(pauses.map(({ id }) => [id, checkInApproved({ by: 'ann' })]));
  await boss.resume(checkpoint, undefined, { answers });
  const asked = (name) => [
    '  execute_tool ask',
    '    invoke_agent helper',
    `      execute_tool ${name}`,
    '      chat helper',
  ];
  expect(outline()).toEqual(['invoke_agent boss', ...asked('x'), ...asked('y'), '  chat boss']);
});

test("a person's answer runs no tool, and a branch that stays paused is marked again", async () => {
  const asker = (id) => agentOf(id, scripted([[call('q')]]), [tool('q', () => askHuman({ question: '?' }))]);
  const both = Parallel.create()
    .branch('x', asker('x'))
    .branch('y', asker('y'))
    .mergeWithFn(() => 'merged')
    .build();
  const { checkpoint } = await both.run('go');
  const { outline } = traced(both);
  await both.resume(checkpoint, 'yes');
  expect(outline()).toEqual([
    'invoke_workflow parallel (paused)',
    '  invoke_agent x',
    '    chat x',
    '  invoke_agent y (paused)',
  ]);
});

test('a failed model call fails its span and the run', async () => {
  const agent = agentOf('a', failing);
  const { outline, spans } = traced(agent);
  await failureOf(agent.run('go'));
  expect(outline()).toEqual(['invoke_agent a !ERR_PROVIDER', '  chat a !ERR_PROVIDER']);
  expect(spans.map(({ status }) => status.code)).toEqual([2, 2]);
});

test('a failure that the run survives marks only what failed', async () => {
  const broken = tool('broken', () => Promise.reject(new Error('no')));
  const calls = [call('broken'), call('ask', { message: 'hi' })];
  const boss = agentOf('boss', scripted([calls]), [broken, asTool(agentOf('helper', failing))]);
  const { outline } = traced(boss);
  await boss.run('go');
  expect(outline()).toEqual([
    'invoke_agent boss',
    '  chat boss',
    '  execute_tool broken !tool_error',
    '  execute_tool ask !tool_error',
    '    invoke_agent helper !_OTHER',
    '      chat helper !_OTHER',
    '  chat boss',
  ]);
});

test('an abort ends every span in every branch', async () => {
  const [inTool, inModel] = [stall(), stall()];
  const both = Parallel.create()
    .branch('x', agentOf('x', scripted([[call('wait')]]), [tool('wait', inTool.hang)]))
    .branch('y', agentOf('y', scripted([inModel.hang])))
    .mergeWithFn(() => 'merged')
    .build();
  const { outline } = traced(both);
  const run = both.start('go');
  await Promise.all([inTool.entered, inModel.entered]);
  run.abort();
  await failureOf(run.result);
  expect(outline()).toEqual([
    'invoke_workflow parallel !ERR_RUN_ABORTED',
    '  invoke_agent x !ERR_RUN_ABORTED',
    '    chat x',
    '    execute_tool wait !ERR_RUN_ABORTED',
    '  invoke_agent y !ERR_RUN_ABORTED',
    '    chat y !ERR_RUN_ABORTED',
  ]);
});

test('a run that is aborted before it begins has one span', async () => {
  const agent = agentOf('a', scripted());
  const { outline } = traced(agent);
  await failureOf(agent.run('go', { signal: AbortSignal.abort() }));
  expect(outline()).toEqual(['invoke_agent a !ERR_RUN_ABORTED']);
});

test('stopping, or removing all listeners, lets a run in flight finish its spans', async () => {
  const agent = agentOf('a', obedient, [tool('t')]);
  const { outline, stop } = traced(agent);
  const running = agent.run('t');
  stop();
  agent.removeAllListeners();
  await running;
  await agent.run('t');
  expect(outline()).toEqual(['invoke_agent a', '  chat a', '  execute_tool t', '  chat a']);
});
