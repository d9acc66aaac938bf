// One agent with one guard or store, timed at three lengths. It runs in Node and in a page.

import { Agent, allow, defineTool, PermissionPolicy, slidingWindow } from '../../pkg/index.js';
import { median } from '../harness/median.js';
import { writeScript } from '../scenario/script.js';

export const SIZES = [10, 100, 1000];
const STEPS_PER_SAMPLE = 1000;
const ROUNDS = 5;

const pass = { name: 'pass', onToolCall: () => allow(), onToolResult: () => allow(), onMessage: () => allow() };
const names = writeScript({ steps: 0 }).tools.map(({ name }) => name);

export const GUARDS = {
  Nothing: {},
  Middleware: { extend: (builder) => builder.toolMiddleware(pass).messageMiddleware(pass) },
  PermissionPolicy: { options: { permissionChecker: PermissionPolicy.fromRoles({ all: names }, 'all') } },
  'A checker of your own': { options: { permissionChecker: { name: 'own', check: () => ({ result: 'allow' }) } } },
  'A cost budget': { options: { pricingTable: { name: 'flat', pricePerToken: () => 1e-9 }, costBudget: 1 } },
  'A window of 4 turns': { extend: (builder) => builder.window(slidingWindow({ keepRecentTurns: 4 })) },
};

let runsBegun = 0;

function prepare(steps, { options, extend = (builder) => builder, store }) {
  const { system, message, tools, calls, results, answer } = writeScript({ steps, resultChars: 1024 });
  let step = 0;
  const complete = async () => {
    const { id, name, args } = calls[step] ?? {};
    return { content: id ? '' : answer, toolCalls: id ? [{ id, name, args }] : [], usage: { input: 100, output: 10 } };
  };
  const builder = Agent.create({
    provider: { name: 'scripted', complete },
    model: 'm',
    maxIterations: steps + 1,
    ...options,
  });
  const agent = extend(
    builder.system(system).tools(tools.map((tool) => defineTool({ ...tool, execute: async () => results[step++] }))),
  ).build();
  return async () => {
    const start = performance.now();
    for (let done = 0; done < STEPS_PER_SAMPLE; done += steps) {
      step = 0;
      const given = await agent.run(message, store && { durable: { store, key: `run-${++runsBegun}` } });
      if (given !== answer || step !== steps) throw new Error(`Wrong answer after ${step} steps: ${given}`);
    }
    return ((performance.now() - start) * 1000) / STEPS_PER_SAMPLE;
  };
}

/** Microseconds a step, for each of `SIZES`. */
export async function costsPerStep(guard) {
  const subjects = SIZES.map((steps) => ({ sample: prepare(steps, guard), costs: [] }));
  const warmUps = guard.store ? 1 : 5;
  for (let round = 0; round < warmUps + ROUNDS; round++) {
    for (const { sample, costs } of subjects) costs.push(await sample());
  }
  return subjects.map(({ costs }) => median(costs.slice(warmUps)));
}
