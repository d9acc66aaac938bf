// Importing this module makes the embedded wasm the one in use, so that no `init()` is needed.

import { WASM_BASE64 } from '../generated/wasm/embedded/base64.js';
import { glue } from '../generated/wasm/embedded/glue.js';
import { provideBuild } from './instance.js';

/** A runtime's own decoder saves a quarter of the time to the first answer. */
function decode(base64: string): Uint8Array<ArrayBuffer> {
  const standard = Uint8Array as { fromBase64?(base64: string): Uint8Array<ArrayBuffer> };
  if (standard.fromBase64) return standard.fromBase64(base64);
  if (globalThis.Buffer) return globalThis.Buffer.from(base64, 'base64');
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

provideBuild(() => ({ glue, module: new WebAssembly.Module(decode(WASM_BASE64)) }));
