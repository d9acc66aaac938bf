// Calling the core's part of memory, which core.wasm lacks.

import type { Exports } from '../wasm/exports.js';
import { requireFullBuild } from '../wasm/full-build.js';
import { instance } from '../wasm/instance.js';

export function inCore<T>(work: (exports: Exports) => T): T {
  requireFullBuild('Memory');
  return instance().call(work);
}
