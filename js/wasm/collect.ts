// Helping the garbage collector to see wasm memory.
//
// A runner or a recorder is a small object that holds wasm memory until its finalizer runs. The
// collector cannot see that memory, and finalizers wait for a turn of the event loop.

import type { Instance } from './instance.js';

const BALLAST_BYTES = 4 * 2 ** 20;
const PAUSE_BYTES = 16 * 2 ** 20;

// Taken now, so that a test's fake timers cannot hold a run back.
const { setTimeout: realSetTimeout } = globalThis;
const registry = globalThis.FinalizationRegistry && new FinalizationRegistry(() => {});

let accounted = 0;
let grownSincePause = 0;

/** Begins a run: in a microtask, or after a turn of the event loop if much memory may be waiting for one. */
export function whenReady(home: Instance, begin: () => void): void {
  const live = home.call((exports) => exports.liveBytes());
  const growth = live - accounted;
  if (growth >= BALLAST_BYTES) {
    // Never touched, so it takes no real memory, but it counts towards the next full collection.
    registry?.register(new ArrayBuffer(Math.min(growth, 2 ** 28)), undefined);
    grownSincePause += growth;
  }
  if (growth < 0 || growth >= BALLAST_BYTES) accounted = live;
  if (grownSincePause < PAUSE_BYTES) return void Promise.resolve().then(begin);
  grownSincePause = 0;
  realSetTimeout(begin, 0);
}
