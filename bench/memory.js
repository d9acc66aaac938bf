// Vector search beside a plain loop, and the cost of a turn with each strategy and each store.

import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InMemoryStore, RedisStore } from '../pkg/index.js';
import { startRedis } from '../scripts/lib/redis.js';
import { installRecentNode } from '../scripts/lib/setup.js';
import { inChromium } from './harness/chromium.js';
import { median } from './harness/median.js';
import { measureInProcess } from './harness/processes.js';
import { costOfTurn, costsOfStore, STRATEGIES } from './memory/turns.js';

const ROUNDS = 3;
const printRow = (...row) => console.log(`| ${row.join(' | ')} |`);
const printCosts = (name, costs) => printRow(name, ...costs.map((cost) => cost.toFixed(0)));
function printHead(title, ...columns) {
  console.log(`\n${title}\n`);
  printRow(...columns);
  printRow(...columns.map((_, at) => (at === 0 ? '---' : '--:')));
}

async function figuresOf(file, job) {
  const { figures, stopped } = await measureInProcess(file, job, 120);
  if (stopped) throw new Error(stopped.error ?? stopped.reason);
  return figures;
}

printHead(
  'The best 10 of 100,000 x 384.',
  'Vectors',
  'Ours, ms',
  'Loop, ms',
  'Ratio',
  'Store, MB', 'Process, MB',
  'Put at 15,000, µs',
  'At 95,000',
);
for (const shape of ['spread', 'clustered']) {
  const rounds = [];
  while (rounds.length < ROUNDS) {
    const [ours, loop] = [
      await figuresOf('../memory/search.js', { subject: 'ours', shape }),
      await figuresOf('../memory/search.js', { subject: 'loop', shape }),
    ];
    if (ours.found !== loop.found) throw new Error('The store and the loop found different entries.');
    const megabytes = (ours.peakMemory - (await figuresOf('./empty.js', {})).peakMemory) / 1e6;
    rounds.push([
      ours.search,
      loop.search,
      loop.search / ours.search,
      (ours.peakMemory - ours.memoryWhenEmpty) / 1e6, megabytes, ours.earlyInsertion,
      ours.lateInsertion,
    ]);
  }
  printRow(shape, ...rounds[0].map((_, column) => median(rounds.map((round) => round[column])).toFixed(1)));
}

printHead('A turn on an InMemoryStore with 1,000 messages, in µs.', 'Strategy', 'Wall time');
await costOfTurn(new InMemoryStore(), STRATEGIES.hybrid, 100, 400);
for (const [name, strategy] of Object.entries(STRATEGIES))
  printCosts(name, [await costOfTurn(new InMemoryStore(), strategy, 1000)]);

printHead('A turn, in µs.', 'Store', 'Last 20 of 100', 'Last 20 of 100,000', 'Best 3 of 10,000');
printCosts('InMemoryStore', await costsOfStore(new InMemoryStore()));
const [folder, redis] = [mkdtempSync(join(tmpdir(), 'bench-memory-')), await startRedis()];
try {
  const args = ['--no-warnings', join(import.meta.dirname, 'memory/sqlite.js'), join(folder, 'memory.db')];
  printCosts('SqliteStore, on Node 24', JSON.parse(execFileSync(installRecentNode(), args)));
  printCosts('RedisStore', await costsOfStore(new RedisStore({ client: redis.client })));
} finally {
  rmSync(folder, { recursive: true });
  await redis.stop();
}
for (const store of ['InMemoryStore', 'IndexedDbStore']) {
  const program = `import { ${store} } from '../pkg/index.js'; import { costsOfStore } from './memory/turns.js';
    window.measure = () => costsOfStore(new ${store}());`;
  printCosts(`${store}, in Chromium`, await inChromium(program));
}
