// Rust to wasm, and TypeScript to the files of the package.

import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './shell.js';

const generated = join(root, 'js/generated/wasm');

/** Builds the package into `pkg/`. */
export async function buildPackage({ profiling = false } = {}) {
  const pkg = join(root, 'pkg');
  for (const name of readdirSync(pkg).filter((name) => name !== 'README.md')) rmSync(join(pkg, name), { recursive: true });
  const wasm = await buildWasm({ profiling });
  writeFileSync(join(pkg, 'core.wasm'), wasm);
  run('tsc', []);
  await bundle(readdirSync(join(root, 'js/entries')).map((entry) => `js/entries/${entry}`), pkg);
}

/** Builds `target/trap-build/`: the package, with a function that traps. */
export async function buildTrapPackage() {
  await buildWasm({ features: ['test-trap'] });
  await bundle(['tests/support/trap-entry.ts'], join(root, 'target/trap-build'));
}

/** Leaves the glue and the embedded wasm in `js/generated/wasm/`, and returns the wasm. */
async function buildWasm({ features, profiling }) {
  const out = join(root, 'target/wasm-pack');
  const profile = features ? ['--dev'] : ['--release'];
  const cargo = ['--locked', ...(features ? ['--features', features.join(',')] : [])];
  const options = ['--target', 'web', '--mode', 'no-install', '--no-pack', '--no-opt', '--out-dir', out, '--out-name', 'core'];
  run('wasm-pack', ['--quiet', 'build', ...profile, ...options, '--', ...cargo]);
  const file = join(out, 'core_bg.wasm');
  if (!features) run('wasm-opt', ['-O2', profiling ? '--debuginfo' : '--strip-debug', '--strip-producers', file, '-o', file]);
  const wasm = readFileSync(file);

  mkdirSync(generated, { recursive: true });
  const write = (name, text) => writeFileSync(join(generated, name), text);
  write('base64.js', `export const WASM_BASE64 = '${wasm.toString('base64')}';\n`);
  write('base64.d.ts', 'export declare const WASM_BASE64: string;\n');
  write('core.d.ts', readFileSync(join(out, 'core.d.ts')));
  write('glue.js', await glueFactory(readFileSync(join(out, 'core.js'), 'utf8')));
  write('glue.d.ts', GLUE_TYPES);
  return wasm;
}

const GLUE_TYPES = `export type * from './core.js';
export type Exports = typeof import('./core.js');
export declare function instantiate(module: WebAssembly.Module, isAlive: () => boolean): Exports;
`;

/**
 * The glue keeps its instance in module state, so it can serve only one. Inside a function it can
 * be evaluated again after a trap. Its finalizers must not call into an instance that has trapped.
 */
async function glueFactory(glue) {
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    // Without its default export the glue has no `fetch` and no `import.meta`, which bundlers trip on.
    stdin: { contents: glue.replace(/,\s*__wbg_init as default/, '') },
    bundle: true,
    format: 'iife',
    globalName: 'glue',
    logLevel: 'error',
    write: false,
  });
  return `export function instantiate(module, isAlive) {
const Registry = globalThis.FinalizationRegistry;
const FinalizationRegistry = Registry && class extends Registry {
  constructor(finalize) { super((held) => isAlive() && finalize(held)); }
};
${outputFiles[0].text}
glue.initSync({ module });
return { ...glue };
}
`;
}

async function bundle(entryPoints, outdir) {
  const { build } = await import('esbuild');
  const options = { bundle: true, splitting: true, format: 'esm', target: 'es2022', charset: 'utf8', ignoreAnnotations: true };
  await build({ absWorkingDir: root, entryPoints, outdir, logLevel: 'warning', ...options });
}
