// Rewrites the files of js/generated/ from the Rust types, and then the manual's tables.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installPackages, installToolchain } from './lib/setup.js';
import { root, run } from './lib/shell.js';

installPackages();
installToolchain();
run('cargo', ['test', '--locked', '--features', 'typescript', '--test', 'native', 'typescript::'], {
  env: { ...process.env, UPDATE: '1' },
});

// It needs the packages that were just installed.
const { generatedPages } = await import('./lib/tables.js');
for (const [path, text] of await generatedPages()) writeFileSync(join(root, path), text);
