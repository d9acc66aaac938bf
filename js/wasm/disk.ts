// Takes the place of embedded.ts in Node, where reading a file saves a fifth of the time to the first answer.

/// <reference types="node" />

import { AgentFootprintError } from '../errors.js';
import { glue } from '../generated/wasm/embedded/glue.js';
import { provideBuild } from './instance.js';

function readWasm(): Uint8Array<ArrayBuffer> {
  try {
    // The path is that of the built package. Tools that trace a server's files know this form.
    const file = new URL('./fast.wasm', import.meta.url);
    // An `import` of it would load Node's streams too.
    return process.getBuiltinModule('node:fs').readFileSync(file);
  } catch (cause) {
    const message =
      "Node's build of agentfootprint-wasm cannot read its wasm file. If a bundler took this build, add `module` to its export conditions, or leave the package external.";
    throw new AgentFootprintError('ERR_NOT_INITIALIZED', message, { cause });
  }
}

provideBuild(() => ({ glue, module: new WebAssembly.Module(readWasm()) }));
