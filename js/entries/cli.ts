#!/usr/bin/env node
import '../wasm/embedded.js';

import { main } from '../cli/main.js';

// A reader such as `head` may close the pipe early.
process.stdout.on('error', () => process.exit());
process.exitCode = await main(process.argv.slice(2));
