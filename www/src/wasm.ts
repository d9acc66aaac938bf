// The library's wasm, compiled once for the page and its worker.

import { init } from 'agentfootprint-wasm/slim';

let compiled: Promise<WebAssembly.Module> | undefined;

/** In the package, the page is in `www/` and the wasm beside that folder. */
export function wasmModule(): Promise<WebAssembly.Module> {
  return (compiled ??= fetch('../full.wasm').then(async (response) => {
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}.`);
    return WebAssembly.compile(await response.arrayBuffer());
  }));
}

export async function loadLibrary(): Promise<void> {
  await init(await wasmModule());
}
