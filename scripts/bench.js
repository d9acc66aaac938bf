// Builds the package, installs the peers, and runs the benchmarks with the arguments given.

import { join } from 'node:path';
import { setUpAndBuild } from './lib/ready.js';
import { installPackages } from './lib/setup.js';
import { handOver, root } from './lib/shell.js';

await setUpAndBuild();
installPackages(join(root, 'bench'));
handOver(process.execPath, ['bench/run.js', ...process.argv.slice(2)]);
