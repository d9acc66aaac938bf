// The whole package on the build that can trap, and a function that makes it do so.

import { WASM_BASE64 } from '../../js/generated/wasm/trap/base64.js';
import { glue } from '../../js/generated/wasm/trap/glue.js';
import { instance, provideBuild } from '../../js/wasm/instance.js';

export * from '../../js/api/index.js';

provideBuild(() => ({ glue, module: new WebAssembly.Module(Buffer.from(WASM_BASE64, 'base64')) }));

/** Traps the present instance, and throws the error of its loss. */
export function trap() {
  instance().call((exports) => exports.trap());
}
