// What `js/` imports of a wasm build: its glue as a function, and its bytes as a string.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './shell.js';

const pathOf = (build, file) => join(root, 'js/generated/wasm', build, file);

export function writeBase64(build) {
  const base64 = readFileSync(pathOf(build, 'core_bg.wasm'), 'base64');
  writeFileSync(pathOf(build, 'base64.js'), `export const WASM_BASE64 = '${base64}';\n`);
  writeFileSync(pathOf(build, 'base64.d.ts'), 'export declare const WASM_BASE64: string;\n');
}

/** A build whose glue is a part of that of `larger` borrows it, so that a bundle of both holds one. */
export async function writeGlue(build, { larger } = {}) {
  const own = await bindingsOf(build);
  const borrows = larger !== undefined && isPartOf(own, await bindingsOf(larger));
  writeFileSync(pathOf(build, 'glue.js'), borrows ? borrowed(larger) : factory(own));
  writeFileSync(pathOf(build, 'glue.d.ts'), "export declare const glue: import('../../../wasm/exports.js').Glue;\n");
}

/** wasm-bindgen's module, as its statements, and its exports as the properties of an object. */
async function bindingsOf(build) {
  const { build: bundle } = await import('esbuild');
  const { outputFiles } = await bundle({
    // Without its default export the glue has no `import.meta`, which bundlers trip on.
    stdin: { contents: readFileSync(pathOf(build, 'core.js'), 'utf8').replace(/,\s*__wbg_init as default/, '') },
    bundle: true,
    format: 'esm',
    logLevel: 'error',
    write: false,
  });
  const [statements, exported] = outputFiles[0].text.split(/^export \{([^}]*)\};/m);
  const properties = exported.split(',').map((name) => name.trim().replace(/(\w+) as (\w+)/, '$2: $1'));
  return {
    code: statements.replace(/^ *\/\*\*[^]*?\*\/\n/gm, ''),
    properties: properties.filter((name) => name !== 'initSync'),
  };
}

/** Whether the one is the other with lines left out. */
function isPartOf(part, whole) {
  const lines = whole.code.split('\n');
  let next = 0;
  return part.code.split('\n').every((line) => (next = lines.indexOf(line, next) + 1) > 0);
}

/**
 * The glue keeps its instance in module state, so it is wrapped in a function, which can be called
 * again after a trap. The finalizers of an instance that has trapped must not call into it.
 * `initSync` is passed over, because it rejects a module of another realm, as at Next.js's edge.
 */
function factory({ code, properties }) {
  return `export function glue(module, isAlive) {
const Registry = globalThis.FinalizationRegistry;
const FinalizationRegistry = Registry && class extends Registry {
  constructor(finalize) { super((held) => isAlive() && finalize(held)); }
};
${code}
__wbg_finalize_init(new WebAssembly.Instance(module, __wbg_get_imports()), module);
return { ${properties.join(', ')} };
}
`;
}

/** `isFullBuild` is the one export whose presence `js/` asks about. */
function borrowed(larger) {
  return `import { glue as larger } from '../${larger}/glue.js';
export function glue(module, isAlive) {
  const { isFullBuild, ...exports } = larger(module, isAlive);
  return exports;
}
`;
}
