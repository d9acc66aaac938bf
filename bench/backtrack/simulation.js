// Simulated models with planted culprits, and two ways of finding them.

import { backtrack, contextAt } from '../../pkg/explain.js';
import { Agent, defineFact } from '../../pkg/index.js';
import { recordRun } from '../../pkg/observe.js';

const SAMPLES = 3;

/** `plant` gives the sets of facts that each suffice for the wrong answer. */
const SHAPES = [
  { shape: 'single', k: 1, plant: (a) => [[a]] },
  { shape: 'joint pair', k: 2, plant: (a, b) => [[a, b]] },
  { shape: 'redundant pair', k: 2, plant: (a, b) => [[a], [b]] },
];

/** `flips` is how often the model errs, and `noise` what `backtrack` is told of that. */
const MODELS = [
  { model: 'deterministic', flips: 0, noise: 0, minExact: 1, maxFalse: 0, callsEach: (n) => Math.log2(n) + 3 },
  {
    model: '10% flips, declared',
    flips: 0.1,
    noise: 0.1,
    minExact: 0.99,
    maxFalse: 0.01,
    callsEach: (n) => 2.5 * Math.log2(n) + 10,
  },
  { model: '10% flips, estimated', flips: 0.1, minExact: 0.95, maxFalse: 0.01, callsEach: () => Infinity },
];

export const CASES = MODELS.flatMap((model) =>
  SHAPES.flatMap((shape) =>
    [16, 64, 256].map((size) => ({ ...model, ...shape, size, maxMeanCalls: shape.k * model.callsEach(size) })),
  ),
);

/** A method gives the facts that it blames, its calls, and whether it found what was planted. */
export async function byBacktracking({ recording, provider, planted, noise }) {
  const options = { provider, wrong: 'wrong', noise, narrow: false, follow: false };
  const { verdict, causes, calls } = await backtrack(recording, options);
  const found = causes.map((cause) => cause.map(({ text }) => text));
  const blames = verdict === 'confirmed';
  return { calls, blames, isExact: blames && keyOf(found) === keyOf(planted) };
}

/** Blames each fact without which most samples are right. It cannot group them, so the right facts count as exact. */
export async function byLeavingOneOut({ request, facts, provider, planted }) {
  const found = [];
  let calls = 0;
  for (const fact of facts) {
    const systemPrompt = request.systemPrompt.replace(fact, '');
    let right = 0;
    for (let sample = 0; sample < SAMPLES; sample++, calls++) {
      if ((await provider.complete({ ...request, systemPrompt })).content === 'right') right++;
    }
    if (right > SAMPLES / 2) found.push(fact);
  }
  return { calls, blames: found.length > 0, isExact: keyOf([found]) === keyOf([planted.flat()]) };
}

/** Trial n of a case has the same model, whatever the method. A confirmation is false unless it is exact. */
export async function simulate({ size, plant, flips, noise }, method, trials) {
  const facts = Array.from({ length: size }, (_, at) => `Fact ${at}.`);
  const recording = await recordWrongAnswer(facts);
  const { request } = contextAt(recording);
  const totals = { exact: 0, falselyConfirmed: 0, meanCalls: 0 };
  for (let trial = 0; trial < trials; trial++) {
    const random = seeded(size * 1_000_003 + trial);
    const first = Math.floor(random() * size);
    const second = (first + 1 + Math.floor(random() * (size - 1))) % size;
    const planted = plant(facts[first], facts[second]);
    const provider = providerOf(({ systemPrompt = '' }) => {
      const isMisled = planted.some((set) => set.every((fact) => systemPrompt.includes(fact)));
      return isMisled === random() < flips ? 'right' : 'wrong';
    });
    const { calls, blames, isExact } = await method({ recording, request, facts, provider, planted, noise });
    totals.exact += Number(isExact);
    totals.falselyConfirmed += Number(blames && !isExact);
    totals.meanCalls += calls;
  }
  return Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, total / trials]));
}

async function recordWrongAnswer(facts) {
  const builder = Agent.create({ provider: providerOf(() => 'wrong'), model: 'simulated' });
  facts.forEach((data, at) => builder.fact(defineFact({ id: `f${at}`, data })));
  const agent = builder.build();
  const recorder = recordRun(agent, { maxEvents: 1 });
  await agent.run('Which is it?');
  return recorder.toRecording();
}

function providerOf(answer) {
  const usage = { input: 1, output: 1 };
  return {
    name: 'simulated',
    complete: async (request) => ({ content: answer(request), toolCalls: [], usage, stopReason: 'stop' }),
  };
}

function keyOf(sets) {
  return JSON.stringify(sets.map((set) => set.toSorted()).sort());
}

/** Numbers from 0 to below 1: a counter, stirred by an integer hash. */
function seeded(seed) {
  const stir = (value) => {
    const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
    const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
    return (twice ^ (twice >>> 16)) >>> 0;
  };
  let counter = stir(seed);
  return () => stir((counter = (counter + 0x9e3779b9) | 0)) / 2 ** 32;
}
