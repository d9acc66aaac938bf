// What the core exports. Every build of it has the same exports, and glue of its own.

import type * as core from '../generated/wasm/embedded/core.js';

export type Exports = typeof core;
export type DispatcherCore = core.DispatcherCore;
export type RecorderCore = core.RecorderCore;
export type ResumptionCore = core.ResumptionCore;
export type StateCore = core.StateCore;
export type RunnerCore = core.RunnerCore;

/** Makes a new instance. */
export type Glue = (module: WebAssembly.Module, isAlive: () => boolean) => Exports;
