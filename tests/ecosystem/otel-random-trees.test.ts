// Runners that are called several times at once, at several depths and in any order, keep their own spans.
// Each invocation has a message of its own, by which a span shows whose it is.

import { Agent, allow, checkInApproved, isPaused, Parallel, Sequence } from 'agentfootprint-wasm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { call, response, tool } from '../support/agents.ts';
import { traced } from './tracing.ts';

function treeOf({ delays, shapes, isGuarded, pauses }) {
  let waits = 0;
  async function wait() {
    for (let left = delays[waits++ % delays.length]; left > 0; left--) await null;
  }
  const agentWith = (callee, count) => {
    async function complete({ messages: [first, ...rest] }) {
      await wait();
      const calls = Array.from({ length: count }, (_, at) =>
        call('next', { message: `${first.content}.${at}` }, `c${at}`),
      );
      return response(rest.length === 0 ? calls : first.content);
    }
    const builder = Agent.create({ provider: { name: 'p', complete }, model: 'm', toolConcurrency: 3 }).tool(callee);
    return (
      isGuarded
        ? builder.act({ beforeTool: [{ name: 'slow', onToolCall: () => wait().then(() => allow()) }] })
        : builder
    ).build();
  };
  const wrap = {
    agent: (inner) => agentWith(inner.asTool({ name: 'next', description: 'Goes on.' }), 2),
    sequence: (inner) => Sequence.create().step('a', inner).step('b', inner).build(),
    parallel: (inner) =>
      Parallel.create()
        .branch('a', inner)
        .branch('b', inner)
        .mergeWithFn(({ a }) => a)
        .build(),
  };
  const leaf = agentWith(tool('next', wait, pauses ? { checkIn: 'always' } : {}), 1);
  return shapes.reduce((inner, shape) => wrap[shape](inner), leaf);
}

const scenes = (pauses) =>
  fc.record({
    delays: fc.array(fc.nat(9), { minLength: 3, maxLength: 12 }),
    shapes: fc.array(fc.constantFrom('agent', 'agent', 'sequence', 'parallel'), { minLength: 1, maxLength: 3 }),
    isGuarded: fc.boolean(),
    pauses: fc.constant(pauses),
  });

function messageOf({ attributes }) {
  const [messages, args] = [attributes['gen_ai.input.messages'], attributes['gen_ai.tool.call.arguments']];
  return args ? JSON.parse(args).message : JSON.parse(messages)[0].parts[0].content;
}

test('each span is under the invocation whose message it has', async () => {
  await fc.assert(
    fc.asyncProperty(scenes(false), async (scene) => {
      const runner = treeOf(scene);
      const { spans } = traced(runner, { captureContent: true });
      await runner.run('0');
      const byId = new Map(spans.map((span) => [span.spanContext().spanId, span]));
      for (const span of spans.slice(1)) {
        const own = span.name.startsWith('execute_tool') ? messageOf(span).slice(0, -2) : messageOf(span);
        expect(messageOf(byId.get(span.parentSpanContext.spanId))).toBe(own);
      }
    }),
    { numRuns: 150 },
  );
});

test('however they pause and resume, no span fails or stays open, and each tool that ran has one', async () => {
  await fc.assert(
    fc.asyncProperty(scenes(true), async (scene) => {
      const runner = treeOf(scene);
      const { spans } = traced(runner);
      let [outcome, approvals] = [await runner.run('0'), 0];
      for (; isPaused(outcome); approvals++)
        outcome = await runner.resume(outcome.checkpoint, checkInApproved({ by: 'ann' }));
      expect(spans.filter(({ ended, status }) => !ended || status.code !== 0)).toEqual([]);
      const approved = spans.filter(({ events }) => events.some(({ name }) => name.endsWith('checkin.decision')));
      expect(approved.map(({ attributes }) => attributes['agentfootprint.paused'])).toEqual(
        Array(approvals).fill(undefined),
      );
    }),
    { numRuns: 40 },
  );
});
