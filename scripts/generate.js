// Rewrites js/generated/types.ts and events.ts from the Rust types.

import { installToolchain } from './lib/setup.js';
import { handOver } from './lib/shell.js';

installToolchain();
handOver('cargo', ['test', '--locked', '--features', 'typescript', '--test', 'native', 'typescript::'], {
  env: { ...process.env, UPDATE: '1' },
});
