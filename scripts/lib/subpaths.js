// The subpaths of the package. Each file of js/entries/ is one, under its own name.
// After adding a file there or an alias here, run `npm run exports`.

import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { root } from './shell.js';

/** What an entry imports, so that it needs no `init()`. */
export const EMBEDDED = '../wasm/embedded.js';

/** Further names of an entry. */
const ALIASES = {
  context: ['injection-engine'],
  memory: ['memory-providers', 'memory-redis', 'memory-agentcore'],
  observe: ['stream'],
  providers: ['llm-providers', 'tool-providers'],
};

/** The entries that a program imports, which are all but the command line. */
export function libraryEntries() {
  const files = readdirSync(join(root, 'js/entries')).sort();
  return files.map((file) => basename(file, '.ts')).filter((entry) => entry !== 'cli');
}

/** One that does not, such as `/slim`, is the same file in an edge runtime. */
export const bringsWasm = (entry) => readFileSync(join(root, `js/entries/${entry}.ts`), 'utf8').includes(EMBEDDED);

const declarationsOf = (entry) => `./pkg/types/entries/${entry}.d.ts`;

/** The first condition that a tool knows wins. */
function conditionsOf(entry) {
  const [esm, edge] = [`./pkg/${entry}.js`, `./pkg/edge/${entry}.js`];
  return {
    types: { require: declarationsOf(entry), default: `./pkg/${entry}.d.ts` },
    ...(bringsWasm(entry) && { workerd: edge, 'edge-light': edge }),
    // Bundlers and runtimes that can `require` an ES module get the one that `import` does, and so the same instance.
    module: esm,
    'module-sync': esm,
    require: `./pkg/cjs/${entry}.cjs`,
    default: esm,
  };
}

/** The fields of package.json that list the subpaths. */
export function subpathFields() {
  const named = libraryEntries()
    .filter((entry) => entry !== 'index')
    .flatMap((entry) => [entry, ...(ALIASES[entry] ?? [])].map((name) => [name, entry]));
  return {
    exports: {
      '.': conditionsOf('index'),
      ...Object.fromEntries(named.map(([name, entry]) => [`./${name}`, conditionsOf(entry)])),
      './core.wasm': './pkg/core.wasm',
      './full.wasm': './pkg/full.wasm',
      './package.json': './package.json',
    },
    // For `moduleResolution: node10`, which does not read `exports`.
    typesVersions: { '*': Object.fromEntries(named.map(([name, entry]) => [name, [declarationsOf(entry)]])) },
  };
}
