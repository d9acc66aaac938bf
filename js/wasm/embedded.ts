// Importing this module makes the embedded wasm the one in use, so that no `init()` is needed.

import { WASM_BASE64 } from '../generated/wasm/embedded/base64.js';
import { glue } from '../generated/wasm/embedded/glue.js';
import { provideBuild } from './instance.js';

provideBuild(() => {
  const binary = atob(WASM_BASE64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return { glue, module: new WebAssembly.Module(bytes) };
});
