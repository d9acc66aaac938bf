// Sets up, builds, and runs the example.

import { setUpAndBuild } from './lib/ready.js';
import { handOver } from './lib/shell.js';

await setUpAndBuild();
handOver(process.execPath, ['examples/recorded-agent.js', ...process.argv.slice(2)]);
