// Loading the wasm as a file of its own.

import { AgentFootprintError } from '../errors.js';
import { glue as coreGlue } from '../generated/wasm/core/glue.js';
import { glue as fullGlue } from '../generated/wasm/full/glue.js';
import { provideBuild } from './instance.js';

/**
 * Loads `agentfootprint-wasm/core.wasm`, which runs and records agents, or `agentfootprint-wasm/full.wasm`,
 * which also has compositions and `explain`. Only `agentfootprint-wasm/slim` needs this.
 *
 * @param source Its URL, its bytes, or the compiled module.
 */
export async function init(source: string | URL | BufferSource | WebAssembly.Module): Promise<void> {
  try {
    const module = isCompiled(source) ? source : await WebAssembly.compile(await bytesOf(source));
    const glue = WebAssembly.Module.exports(module).some(({ name }) => name === 'isFullBuild') ? fullGlue : coreGlue;
    provideBuild(() => ({ glue, module }));
  } catch (cause) {
    throw new AgentFootprintError('ERR_NOT_INITIALIZED', `init() could not load the wasm: ${String(cause)}`, {
      cause,
    });
  }
}

/** Not `instanceof`, which fails for a module that a sandbox was handed from outside. */
function isCompiled(source: unknown): source is WebAssembly.Module {
  return Object.prototype.toString.call(source) === '[object WebAssembly.Module]';
}

async function bytesOf(source: string | URL | BufferSource): Promise<BufferSource> {
  if (typeof source !== 'string' && !(source instanceof URL)) return source;
  const response = await fetch(source);
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
  return response.arrayBuffer();
}
