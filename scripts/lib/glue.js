// wasm-bindgen's glue keeps its instance in module state, so it can serve only one.

/**
 * Wraps the glue in a function, which can be called again after a trap. The finalizers of an
 * instance that has trapped must not call into it.
 */
export async function glueFactory(glue) {
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    // Without its default export the glue has no `import.meta`, which bundlers trip on.
    stdin: { contents: glue.replace(/,\s*__wbg_init as default/, '') },
    bundle: true,
    format: 'iife',
    globalName: 'bindings',
    logLevel: 'error',
    write: false,
  });
  return `export function glue(module, isAlive) {
const Registry = globalThis.FinalizationRegistry;
const FinalizationRegistry = Registry && class extends Registry {
  constructor(finalize) { super((held) => isAlive() && finalize(held)); }
};
${outputFiles[0].text}
bindings.initSync({ module });
return { ...bindings };
}
`;
}
