// Builds the package, installs the peers, and runs the benchmarks with the arguments given.
// With none, it also times the guards, the run stores and memory.

import { join } from 'node:path';
import { setUpAndBuild } from './lib/ready.js';
import { installPackages } from './lib/setup.js';
import { handOver, root, run } from './lib/shell.js';

await setUpAndBuild();
installPackages(join(root, 'bench'));
if (process.argv.length === 2)
  for (const script of ['bench/guards.js', 'bench/memory.js']) run(process.execPath, [script], { stdio: 'inherit' });
handOver(process.execPath, ['bench/run.js', ...process.argv.slice(2)]);
