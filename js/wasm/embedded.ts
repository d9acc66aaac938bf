// Importing this module makes the embedded wasm the one in use, so that no `init()` is needed.

// Every entry point then uses the whole library, which is thus built as one file. Each file costs start-up time.
import '../api/index.js';
import { WASM_BASE64 } from '../generated/wasm/embedded/base64.js';
import { glue } from '../generated/wasm/embedded/glue.js';
import { provideBuild } from './instance.js';

/** Node's decoder saves a quarter of the time from process start to first answer. */
function decode(base64: string): Uint8Array<ArrayBuffer> {
  if (globalThis.Buffer) return globalThis.Buffer.from(base64, 'base64');
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

provideBuild(() => ({ glue, module: new WebAssembly.Module(decode(WASM_BASE64)) }));
