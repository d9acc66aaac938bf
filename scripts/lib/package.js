// TypeScript and the wasm builds to the files of the package.

import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { writeBase64, writeGlue } from './glue.js';
import { root, run } from './shell.js';
import { bringsWasm, EMBEDDED, libraryEntries } from './subpaths.js';
import { buildWww } from './www.js';

const PACKAGE_URL = "const __packageUrl = require('node:url').pathToFileURL(__dirname);";

/** Fills `pkg/` from `js/` and the wasm that is built. */
export async function writePackage() {
  writeBase64('embedded');
  await Promise.all([writeGlue('embedded'), writeGlue('full'), writeGlue('core', { larger: 'full' })]);

  const staging = join(root, 'target/package');
  rmSync(staging, { recursive: true, force: true });
  writeDeclarations(staging);
  await Promise.all([writeModules(staging), writeCommonJs(join(staging, 'cjs'))]);
  for (const [name, build] of Object.entries({ core: 'core', full: 'full', fast: 'embedded' }))
    cpSync(join(root, `js/generated/wasm/${build}/core_bg.wasm`), join(staging, `${name}.wasm`));

  const pkg = join(root, 'pkg');
  for (const name of readdirSync(pkg).filter((name) => name !== 'README.md'))
    rmSync(join(pkg, name), { recursive: true });
  cpSync(staging, pkg, { recursive: true });
  // Last, since the page is built on the package.
  await buildWww(join(pkg, 'www'));
}

export async function writeTrapPackage() {
  writeBase64('trap');
  await writeGlue('trap');
  await bundle({ entryPoints: ['tests/support/trap-entry.ts'], outdir: join(root, 'target/trap-build') });
}

/**
 * One set of declarations serves `import` and `require`, so that a class is the same type through both.
 * The set is marked as CommonJS, which an ES module may re-export, while the reverse is an error.
 */
function writeDeclarations(outdir) {
  run('tsc', ['--outDir', join(outdir, 'types')]);
  writeFileSync(join(outdir, 'types/package.json'), '{ "type": "commonjs" }\n');
  for (const entry of libraryEntries())
    writeFileSync(join(outdir, `${entry}.d.ts`), `export * from './types/entries/${entry}.js';\n`);
}

/** One build, so that the entries for Node and for edge runtimes share the library's chunk with the others. */
function writeModules(outdir) {
  const standard = [...libraryEntries(), 'cli'].map((entry) => ({ in: `js/entries/${entry}.ts`, out: entry }));
  const takingWasmFrom = (source, folder) =>
    libraryEntries()
      .filter(bringsWasm)
      .map((entry) => ({ in: `js/entries/${entry}.ts?${source}`, out: `${folder}/${entry}` }));
  return bundle({
    entryPoints: [...standard, ...takingWasmFrom('disk', 'node'), ...takingWasmFrom('edge', 'edge')],
    outdir,
  });
}

/** esbuild splits only ES modules into shared chunks, so those are made first and then converted. */
async function writeCommonJs(outdir) {
  const { transform } = await import('esbuild');
  const { outputFiles } = await bundle({
    entryPoints: libraryEntries().map((entry) => ({ in: `js/entries/${entry}.ts?disk`, out: entry })),
    outdir,
    outExtension: { '.js': '.cjs' },
    inject: ['js/wasm/text-codecs.ts'],
    write: false,
  });
  for (const { path, text } of outputFiles) {
    // Jest allows `import()` only behind a flag.
    const options = {
      format: 'cjs',
      platform: 'node',
      supported: { 'dynamic-import': false },
      // The wasm is a folder further up than it is from the ES modules.
      define: { 'import.meta.url': '__packageUrl' },
      banner: `'use strict';${text.includes('import.meta.url') ? PACKAGE_URL : ''}`,
    };
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, (await transform(text, options)).code);
  }
}

const entriesPlugin = {
  name: 'entries',
  setup(build) {
    build.onResolve({ filter: /\.ts\?\w+$/ }, ({ path }) => {
      const [file, source] = path.split('?');
      return { path: join(root, file), suffix: `?${source}` };
    });
    // A copy of its own puts the glue into the same file as its loader.
    build.onResolve({ filter: /embedded\/glue\.js$/ }, ({ path, importer, resolveDir }) =>
      importer.endsWith('disk.ts') ? { path: join(resolveDir, path), suffix: '?copy' } : undefined,
    );
    build.onLoad({ filter: /[\\/]js[\\/]entries[\\/]/ }, ({ path, suffix }) => {
      const contents = readFileSync(path, 'utf8')
        // Named as `entry.ts?edge`, an entry takes its wasm from `js/wasm/edge.ts`.
        .replace(EMBEDDED, suffix ? `../wasm/${suffix.slice(1)}.js` : EMBEDDED)
        // If every entry uses the whole library, that is built as one file. Each file costs start-up time.
        .replace(/^(#!.*\n)?/, "$1import '../api/index.js'; import '../enable/views.js';");
      return { contents, loader: 'ts' };
    });
  },
};

async function bundle(options) {
  const { build } = await import('esbuild');
  return build({
    absWorkingDir: root,
    bundle: true,
    splitting: true,
    packages: 'external',
    external: ['*.wasm?module'],
    plugins: [entriesPlugin],
    format: 'esm',
    target: 'es2022',
    logLevel: 'warning',
    ...options,
  });
}
