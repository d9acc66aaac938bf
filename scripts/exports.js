// Rewrites the subpaths in package.json from js/entries/.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './lib/shell.js';
import { subpathFields } from './lib/subpaths.js';

const file = join(root, 'package.json');
const manifest = { ...JSON.parse(readFileSync(file, 'utf8')), ...subpathFields() };
writeFileSync(file, `${JSON.stringify(manifest, undefined, 2)}\n`);
