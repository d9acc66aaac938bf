// Takes the place of embedded.ts in the CommonJS build, which would otherwise hold a second copy of the wasm.
// That build is for loaders that cannot `require` an ES module, such as Jest's.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AgentFootprintError } from '../errors.js';
import { glue } from '../generated/wasm/full/glue.js';
import { provideBuild } from './instance.js';

function readWasm(): Uint8Array<ArrayBuffer> {
  try {
    return readFileSync(join(__dirname, '../full.wasm'));
  } catch (cause) {
    const message =
      'The CommonJS build of agentfootprint-wasm cannot read its wasm file. If a bundler took this build, add `module` to its export conditions, or leave the package external.';
    throw new AgentFootprintError('ERR_NOT_INITIALIZED', message, { cause });
  }
}

provideBuild(() => ({ glue, module: new WebAssembly.Module(readWasm()) }));
