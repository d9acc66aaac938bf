// The cost per step of middleware, permissions, a window and each store, from 10 to 1,000 steps.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FileRunStore, RedisRunStore } from '../pkg/index.js';
import { startRedis } from '../scripts/lib/redis.js';
import { costsPerStep, GUARDS, SIZES } from './guards/steps.js';
import { inChromium } from './harness/chromium.js';

const printRow = (row) => console.log(`| ${row.join(' | ')} |`);
function report(name, costs) {
  printRow([name, ...costs.map((cost) => cost.toFixed(0)), (costs.at(-1) / costs[0]).toFixed(2)]);
}

console.log('\nWall time of one step in µs, with 1 KB results. A growth of 1 is linear, and 100 is quadratic.\n');
printRow(['With', ...SIZES.map((size) => `${size} steps`), 'Growth']);
printRow(['---', ...SIZES.map(() => '--:'), '--:']);
for (const [name, guard] of Object.entries(GUARDS)) report(name, await costsPerStep(guard));

const [folder, redis] = [mkdtempSync(join(tmpdir(), 'bench-runs-')), await startRedis()];
try {
  report('FileRunStore', await costsPerStep({ store: new FileRunStore(folder) }));
  report('RedisRunStore', await costsPerStep({ store: new RedisRunStore({ client: redis.client }) }));
} finally {
  rmSync(folder, { recursive: true });
  await redis.stop();
}
report(
  'IndexedDbRunStore, in Chromium',
  await inChromium(`import { IndexedDbRunStore } from '../pkg/index.js'; import { costsPerStep } from './guards/steps.js';
    window.measure = () => costsPerStep({ store: new IndexedDbRunStore('bench') });`),
);
