import { expect, test, vi } from 'vitest';
import { byBacktracking, CASES, simulate } from '../../bench/backtrack/simulation.js';

// So many facts overflow the system prompt's budget, which warns.
vi.spyOn(console, 'warn').mockImplementation(() => {});

test.each(CASES)('$model: a $shape among $size is found within the limits', { timeout: 120_000 }, async (scenario) => {
  const { exact, falselyConfirmed, meanCalls } = await simulate(scenario, byBacktracking, 300);
  expect.soft(exact).toBeGreaterThanOrEqual(scenario.minExact);
  expect.soft(falselyConfirmed).toBeLessThanOrEqual(scenario.maxFalse);
  expect.soft(meanCalls).toBeLessThanOrEqual(scenario.maxMeanCalls);
});
