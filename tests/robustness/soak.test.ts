import { expect, test } from 'vitest';
import { soak } from '../../bench/soak/measure.js';
import { collect } from '../support/agents.js';

test('mixed traffic leaves nothing behind', { timeout: 120_000 }, async () => {
  const [, warm, last] = await collect(soak(6000, 3));
  // A request that left its agent, its recorder or its messages would add kilobytes.
  expect((last.heap - warm.heap) / 2000).toBeLessThan(500);
  expect((last.inUse - warm.inUse) / 2000).toBeLessThan(500);
});
