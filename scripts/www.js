// Sets up, builds, and serves the playground. The arguments are those of `agentfootprint-wasm view`.

import { join } from 'node:path';
import { setUpAndBuild } from './lib/ready.js';
import { handOver, root } from './lib/shell.js';
import { buildWww } from './lib/www.js';

await setUpAndBuild();
await buildWww(join(root, 'pkg/www'));
handOver(process.execPath, ['pkg/cli.js', 'view', ...process.argv.slice(2)]);
