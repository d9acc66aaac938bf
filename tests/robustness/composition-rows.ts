// Compositions, patterns and charts.

import * as af from 'agentfootprint-wasm';
import { id, model, ran, runner, text, watched } from './scenes.js';
import type { Row } from './trial.js';

const merge = () => text;
const stage = (scope) => scope.set('key', text);
const foreign = { id, run: async () => text };
const mergeOptions = { ...model, prompt: text };
const prompts = { proposerPrompt: text, criticPrompt: text };

const pair = (builder = af.Parallel.create()) => builder.branch('a', runner).branch('b', runner);
const FINISH = {
  Sequence: (builder) => ran(builder.step('last', runner)),
  Parallel: (builder) => ran(pair(builder).mergeWithFn(merge)),
  Conditional: (builder) => ran(builder.when('a', () => false, runner).otherwise('b', runner)),
  Loop: (builder) => ran(builder.repeat(runner).times(2)),
  Chart: (builder) => watched(builder.stage('last', stage).build(merge)),
};

const created = Object.entries(FINISH).flatMap(([kind, finish]) => [
  [`${kind}.create`, [{ options: { id } }, (options) => finish(af[kind].create(options))]],
  [`new ${kind}Builder`, [{ options: { id } }, (options) => finish(new af[`${kind}Builder`](options))]],
]);

function method(kind, name, args, finish = FINISH[kind], begin = () => af[kind].create()) {
  return { [`${kind}Builder.${name}`]: [args, (...given) => finish(begin()[name](...given))] };
}

function pattern(name, options) {
  return { [name]: [{ options }, (given) => watched(af[name](given))] };
}

const used =
  (use) =>
  (...given) =>
    FINISH.Chart(af.Chart.create().stage(id, (scope) => scope[use](...given)));
const repeating = () => af.Loop.create().repeat(runner).times(2);

export const compositionRows: Record<string, Row> = {
  ...Object.fromEntries(created),
  ...method('Sequence', 'step', { id, runner: foreign }),
  ...method('Sequence', 'pipeVia', { pipe: () => ({ message: text }) }, undefined, () =>
    af.Sequence.create().step(id, runner),
  ),
  ...method('Parallel', 'branch', { id, runner, options: { name: id } }),
  ...method('Parallel', 'mergeWithFn', { merge }, ran, pair),
  ...method('Parallel', 'mergeOutcomesWithFn', { merge }, ran, pair),
  ...method('Parallel', 'mergeWithLLM', { options: mergeOptions }, ran, pair),
  ...method('Conditional', 'when', { id, predicate: () => true, runner, name: id }),
  ...method('Conditional', 'otherwise', { id, runner, name: id }, ran, () =>
    af.Conditional.create().when('a', () => false, runner),
  ),
  ...method('Loop', 'repeat', { repeat: foreign }, (builder) => ran(builder.times(2))),
  ...method('Loop', 'times', { times: 2 }, ran, () => repeating().until(() => true)),
  ...method('Loop', 'forAtMost', { forAtMost: 1000 }),
  ...method('Loop', 'until', { until: () => true }),
  ...method('Chart', 'stage', { id, function: stage }),
  ...method('Chart', 'effect', { id, effect: stage }),
  ...method('Chart', 'mount', { id, runner, options: { into: 'key', message: merge } }),
  ...method('Chart', 'decider', { id, function: () => 'a', branches: { a: stage, b: { effect: stage } } }),
  ...method('Chart', 'fork', { id, branches: { a: stage, b: { runner, into: 'other' } }, options: {} }),
  ...method('Chart', 'loop', { id, options: { to: 'a', while: () => false, maxPasses: 2 } }, undefined, () =>
    af.Chart.create().stage('a', stage),
  ),
  ...method('Chart', 'build', { answer: merge }, watched, () => af.Chart.create().stage(id, stage)),
  'StageScope.get': [{ key: id }, used('get')],
  'StageScope.set': [{ key: id, value: { text } }, used('set')],
  'StageScope.emit': [{ name: id, payload: { text } }, used('emit')],
  ...pattern('selfConsistency', { ...model, systemPrompt: text, samples: 2, extract: merge }),
  ...pattern('reflection', { ...model, ...prompts, maxIterations: 1 }),
  ...pattern('debate', { ...model, ...prompts, judgePrompt: text }),
  ...pattern('mapReduce', {
    ...model,
    mapPrompt: text,
    shardCount: 2,
    split: () => [text, text],
    reduce: { kind: 'fn', fn: merge },
  }),
  ...pattern('tot', { ...model, thoughtPrompt: text, depth: 1, branchingFactor: 2, score: () => 1 }),
  ...pattern('swarm', {
    agents: [
      { id, name: id, runner },
      { id: 'two', runner },
    ],
    route: () => id,
    maxHandoffs: 2,
  }),
};
