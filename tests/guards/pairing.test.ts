// Whatever happens to a conversation, each request that follows is one that vendors accept.

import {
  askHuman,
  checkInApproved,
  checkInDeclined,
  isPaused,
  slidingWindow,
  summarizeOldest,
  tokenBudget,
} from 'agentfootprint-wasm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { call, nextTurn, response, scripted, tool } from '../support/agents.js';
import { agentOptions } from '../support/random-options.ts';
import { builderOn, expectPaired, throughJson, throwing } from './scenes.ts';

const NAMES = ['quick', 'quick', 'slow', 'throws', 'asks', 'consent', 'aborts', 'denied', 'halts', 'unknown'];
const WINDOWS = {
  none: () => undefined,
  sliding: (keepRecentTurns) => slidingWindow({ keepRecentTurns }),
  tokens: (keepRecentTurns) => tokenBudget({ keepRecentTurns, thresholdTokens: 1 }),
  summary: (keepRecentTurns) =>
    summarizeOldest({ keepRecentTurns, thresholdTokens: 1, model: 's', summarizer: scripted(['.', throwing('no')]) }),
};

const batch = fc.array(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 4 });
const scenario = fc.record({
  replies: fc.array(fc.oneof({ arbitrary: batch, weight: 4 }, fc.constantFrom('answer', 'fail', 'abort')), {
    minLength: 4,
    maxLength: 14,
  }),
  moves: fc.array(fc.constantFrom('retry', 'retry', 'decline', 'move on'), { minLength: 8, maxLength: 8 }),
  window: fc.constantFrom(...Object.keys(WINDOWS)),
  keepRecentTurns: fc.integer({ min: 1, max: 3 }),
  options: agentOptions(6, { keepLastToolResults: fc.integer({ min: 0, max: 2 }) }),
});

function play({ replies, window, keepRecentTurns, options }) {
  const scene = { requests: [], executed: [], controller: undefined };
  const abort = () => (scene.controller.abort(), new Promise(() => {}));
  async function complete(request) {
    const reply = replies[scene.requests.push(request) - 1] ?? 'answer';
    if (reply === 'fail') throw new Error('down');
    if (reply === 'abort') return abort();
    return response(reply === 'answer' ? 'An answer.' : reply.map((name) => call(name)));
  }
  const noted = (name, execute, more?) =>
    tool(name, (_, { toolCallId }) => (scene.executed.push(toolCallId), execute()), more);
  const check = ({ target }) => ({ result: { denied: 'deny', halts: 'halt' }[target] ?? 'allow' });
  const builder = builderOn({ name: 'p', complete }, { ...options, permissionChecker: { name: 'c', check } }).tools([
    noted('quick', () => 'result '.repeat(30)),
    noted('slow', nextTurn),
    noted('throws', throwing(new Error('broke'))),
    noted('asks', () => askHuman('?')),
    noted('consent', () => 'ran', { checkIn: 'always' }),
    noted('aborts', abort),
  ]);
  const strategy = WINDOWS[window](keepRecentTurns);
  return Object.assign(scene, { agent: (strategy ? builder.window(strategy) : builder).build() });
}

test('every request pairs each call with one result, after any mix of pause, abort, error and trim', async () => {
  const endings = new Set();
  const holds = async (plan) => {
    const scene = play(plan);
    const { agent } = scene;
    let next = (options) => agent.run('go', options);
    for (const move of plan.moves) {
      scene.controller = new AbortController();
      const outcome = await next({ signal: scene.controller.signal }).catch((error) => error);
      const hasFailed = outcome instanceof Error;
      endings.add(hasFailed ? outcome.code : isPaused(outcome) ? 'pause' : 'answer');
      const continueFrom = throughJson(hasFailed ? outcome.checkpoint : agent.checkpoint());
      expectPaired(continueFrom.history);
      if (isPaused(outcome) && move !== 'move on') {
        const decision = (move === 'decline' ? checkInDeclined : checkInApproved)({ by: 'ann' });
        next = (options) => agent.resume(throughJson(outcome.checkpoint), decision, options);
      } else if (hasFailed && move === 'retry') next = (options) => agent.resumeOnError(continueFrom, options);
      else next = (options) => (agent.abandonPause(), agent.run({ message: 'more', continueFrom }, options));
    }
    for (const { messages } of scene.requests) {
      expectPaired(messages);
      expect(messages[0].role).toBe('user');
      expect(messages.at(-1).role).not.toBe('assistant');
    }
    expect(new Set(scene.executed).size).toBe(scene.executed.length);
  };
  await fc.assert(fc.asyncProperty(scenario, holds), { seed: 6, numRuns: 200 });
  expect([...endings].sort()).toEqual(['ERR_POLICY_HALT', 'ERR_PROVIDER', 'ERR_RUN_ABORTED', 'answer', 'pause']);
});
