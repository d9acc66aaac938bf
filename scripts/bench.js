// Builds the package, installs the peers, and runs the benchmarks with the arguments given.
// With none, it also times the guards and the run stores.

import { join } from 'node:path';
import { setUpAndBuild } from './lib/ready.js';
import { installPackages } from './lib/setup.js';
import { handOver, root, run } from './lib/shell.js';

await setUpAndBuild();
installPackages(join(root, 'bench'));
if (process.argv.length === 2) run(process.execPath, ['bench/guards.js'], { stdio: 'inherit' });
handOver(process.execPath, ['bench/run.js', ...process.argv.slice(2)]);
