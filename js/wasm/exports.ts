// What the core exports. Every build of it has the same exports, and glue of its own.

import type * as core from '../generated/wasm/embedded/core.js';

/** @internal */
export type Exports = typeof core;
/** @internal */
export type DispatcherCore = core.DispatcherCore;
/** @internal */
export type RecorderCore = core.RecorderCore;
/** @internal */
export type RunnerCore = core.RunnerCore;

/** @internal Makes a new instance. */
export type Glue = (module: WebAssembly.Module, isAlive: () => boolean) => Exports;
