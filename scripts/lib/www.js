// The playground and viewer, as a static page.

import { join } from 'node:path';
import { root } from './shell.js';

/** The library imports these only when a server's feature is used. */
const SERVER_ONLY = [/^node:/];

/** Builds `www/` on the package in `pkg/`. The page holds no wasm: it fetches `../full.wasm`. */
export async function buildWww(outDir) {
  const { build } = await import('vite');
  await build({
    configFile: false,
    root: join(root, 'www'),
    base: './',
    logLevel: 'warn',
    // Vite would follow NODE_ENV, which a test runner sets.
    define: { 'process.env.NODE_ENV': '"production"' },
    oxc: { jsx: { development: false } },
    worker: { format: 'es', rolldownOptions: { external: SERVER_ONLY } },
    build: {
      outDir,
      emptyOutDir: true,
      assetsDir: '',
      modulePreload: false,
      chunkSizeWarningLimit: 1000,
      license: { fileName: 'licenses.txt' },
      rolldownOptions: { external: SERVER_ONLY, checks: { pluginTimings: false, moduleLevelDirective: false } },
    },
  });
}
