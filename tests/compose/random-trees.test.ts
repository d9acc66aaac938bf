import { createHash } from 'node:crypto';
import { Conditional, Loop } from 'agentfootprint-wasm';
import { replay } from 'agentfootprint-wasm/explain';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextTurn, tool } from '../support/agents.js';
import { viewerChecks } from '../support/viewers/index.ts';
import {
  answering,
  branching,
  callsIn,
  delegating,
  expectViewable,
  llm,
  recorded,
  sequenceOf,
  using,
} from './runners.ts';

/** Every answer is short, starts with `=`, and depends on all that went into it. */
const digest = (...parts) => `=${createHash('sha1').update(JSON.stringify(parts)).digest('hex').slice(0, 6)}`;
const isEven = (text) => parseInt(digest(text).slice(1), 16) % 2 === 0;
const afterTool = (result) => digest(result.startsWith('=') ? result : 'recovered');
const mergeAnswers = (answers) => digest(Object.entries(answers));
const mergeOutcomes = (outcomes) => digest(Object.entries(outcomes).map(([id, { ok, value }]) => [id, ok, value]));

function trees(mayFail) {
  const rarely = fc.nat(5).map((roll) => roll === 5);
  const record = (kind, fields) => fc.record({ kind: fc.constantFrom(...kind.split(' ')), ...fields });
  const leaf = record('llm agent foreign', {
    tag: fc.nat(99),
    turns: fc.nat(6),
    fails: mayFail ? rarely : fc.constant(false),
  });
  const grow = (child) =>
    fc.oneof(
      leaf,
      record('sequence', { children: fc.array(child, { minLength: 1, maxLength: 3 }) }),
      ...Array(2).fill(
        record('parallel', {
          branches: fc.array(fc.record({ child, required: rarely }), { minLength: 2, maxLength: 3 }),
          merge: fc.constantFrom('fn', 'outcomes', 'llm'),
          concurrency: fc.constantFrom(undefined, 1, 2),
        }),
      ),
      record('conditional', { even: child, odd: child }),
      record('loop', { child, times: fc.integer({ min: 1, max: 3 }), hasGuard: fc.boolean() }),
      record('delegate', { child }),
    );
  return grow(grow(grow(leaf)));
}

/** The answer, or undefined for a failure. */
function expected(node, message) {
  switch (node.kind) {
    case 'llm':
    case 'foreign':
      return node.fails ? undefined : digest(node.tag, message);
    case 'agent':
      return afterTool(node.fails ? '' : digest(node.tag, message));
    case 'delegate':
      return afterTool(expected(node.child, message) ?? '');
    case 'sequence':
      return node.children.reduce((current, child) => current && expected(child, current), message);
    case 'conditional':
      return expected(isEven(message) ? node.even : node.odd, message);
    case 'loop':
      for (let pass = 0; pass < node.times; pass++) {
        message = expected(node.child, message);
        if (!message || (node.hasGuard && isEven(message))) break;
      }
      return message;
    default:
      return expectedOfParallel(node, message);
  }
}

function expectedOfParallel({ branches, merge }, message) {
  const answers = branches.map(({ child }, at) => [`b${at}`, expected(child, message)]);
  if (answers.some(([, answer], at) => !answer && (merge !== 'outcomes' || branches[at].required))) return undefined;
  if (merge === 'fn') return mergeAnswers(Object.fromEntries(answers));
  if (merge === 'llm')
    return digest(['Merge.', '', ...answers.map(([id, answer]) => `<${id}>${answer}</${id}>`)].join('\n'));
  return mergeOutcomes(Object.fromEntries(answers.map(([id, value]) => [id, { ok: Boolean(value), value }])));
}

/** `touch` is called whenever a leaf or a merging model begins its work. */
function build(node, touch = () => {}) {
  const inner = (child) => build(child, touch);
  async function work(message) {
    touch();
    for (let turn = 0; turn < node.turns; turn++) await nextTurn();
    if (node.fails) throw new Error(`leaf ${node.tag} failed`);
    return digest(node.tag, message);
  }
  switch (node.kind) {
    case 'llm':
      return llm(work);
    case 'foreign':
      return { run: ({ message }) => work(message) };
    case 'agent':
      return using(
        tool('work', ({ message }) => work(message)),
        afterTool,
      );
    case 'delegate': {
      const child = inner(node.child);
      return delegating(child.asTool ? child : sequenceOf(child), afterTool);
    }
    case 'sequence':
      return sequenceOf(...node.children.map(inner));
    case 'conditional':
      return Conditional.create()
        .when('even', ({ message }) => isEven(message), inner(node.even))
        .otherwise('odd', inner(node.odd))
        .build();
    case 'loop': {
      const loop = Loop.create().repeat(inner(node.child)).times(node.times);
      return (node.hasGuard ? loop.until(({ latestOutput }) => isEven(latestOutput)) : loop).build();
    }
  }
  const builder = branching(
    node.branches.map(({ child, required }) => [inner(child), { required }]),
    { concurrency: node.concurrency },
  );
  if (node.merge === 'fn') return builder.mergeWithFn(mergeAnswers).build();
  if (node.merge === 'outcomes') return builder.mergeOutcomesWithFn(mergeOutcomes).build();
  return builder
    .mergeWithLLM({ provider: answering((text) => (touch(), digest(text))), model: 'm', prompt: 'Merge.' })
    .build();
}

const forAll = (mayFail, numRuns, check) =>
  fc.assert(
    fc.asyncProperty(
      trees(mayFail).filter(({ kind }) => kind !== 'foreign'),
      check,
    ),
    { seed: 7, numRuns, endOnFailure: true },
  );

test('a tree answers as the plain model does', () =>
  forAll(true, 300, async (tree) => {
    expect(
      await build(tree)
        .run('go')
        .catch(() => undefined),
    ).toBe(expected(tree, 'go'));
  }));

test('every start has its end, under the same path', () =>
  forAll(true, 300, async (tree) => {
    const { events } = await recorded(build(tree));
    const keys = (type, ids) =>
      events
        .filter((event) => event.type === `agentfootprint.composition.${type}`)
        .flatMap(({ meta, payload }) => [ids(payload)].flat().map((id) => `${meta.subflowPath.join('/')} ${id}`))
        .sort();
    expect(keys('exit', ({ id }) => id)).toEqual(keys('enter', ({ id }) => id));
    expect(keys('iteration_exit', ({ iteration }) => iteration)).toEqual(
      keys('iteration_start', ({ iteration }) => iteration),
    );
    expect(keys('branch_complete', ({ branchId }) => branchId)).toEqual(
      keys('fork_start', ({ branches }) => branches.map(({ id }) => id)),
    );
    // At the top, error.fatal ends what is open.
    const nested = events.filter(({ meta }) => meta.subflowPath.some((id) => !/^(sf-|final$)/.test(id)));
    const count = (type) => nested.filter((event) => event.type === `agentfootprint.${type}`).length;
    const pairs = ['agent.turn', 'agent.iteration', 'stream.llm', 'stream.tool'];
    expect(pairs.map((pair) => count(`${pair}_end`))).toEqual(pairs.map((pair) => count(`${pair}_start`)));
  }));

test.each([false, true])('a recording replays offline (with failures: %s)', (mayFail) =>
  forAll(mayFail, mayFail ? 300 : 100, async (tree) => {
    const { output, error, packed } = await recorded(build(tree));
    let touches = 0;
    const result = await replay(
      build(tree, () => touches++),
      packed,
    );
    expect(result.divergence).toBeUndefined();
    expect([result.ok, result.output, result.failure?.message, touches]).toEqual([true, output, error?.message, 0]);
  }),
);

test('viewers accept a recording', () =>
  forAll(false, 25, async (tree) => expectViewable(await recorded(build(tree)))));

test.each(viewerChecks)('a recording with failures passes $name', ({ run }) =>
  forAll(true, 40, async (tree) => {
    const scene = await recorded(build(tree));
    run(JSON.parse(JSON.stringify(scene.recording)), callsIn(scene));
  }),
);
