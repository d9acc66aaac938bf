// Sets up, builds, and serves the playground. The arguments are those of `agentfootprint-wasm view`.

import { setUpAndBuild } from './lib/ready.js';
import { handOver } from './lib/shell.js';

await setUpAndBuild();
handOver(process.execPath, ['pkg/cli.js', 'view', ...process.argv.slice(2)]);
