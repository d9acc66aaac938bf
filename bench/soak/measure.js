// Serves the traffic in parts, and weighs what is left after each. It needs `node --expose-gc`.

// First, so that it sees the instance being made.
import { wasmMemory } from './wasm-memory.js';

import { setTimeout as sleep } from 'node:timers/promises';
import { serveRequest } from './traffic.js';

const CLIENTS = 20;

/** Finalizers run between turns of the event loop, and what they let go of needs another collection. */
async function collect() {
  for (let calm = 0; calm < 4;) {
    const { inUse } = wasmMemory();
    globalThis.gc();
    await sleep(10);
    calm = wasmMemory().inUse < inUse ? 0 : calm + 1;
  }
}

/** Yields `{ served, heap, size, inUse }`, in bytes, after each part. */
export async function* soak(requests, parts) {
  let served = 0;
  for (let part = 1; part <= parts; part++) {
    const client = async () => {
      while (served < (requests * part) / parts) await serveRequest(served++);
    };
    await Promise.all(Array.from({ length: CLIENTS }, client));
    await collect();
    yield { served, heap: process.memoryUsage().heapUsed, ...wasmMemory() };
  }
}
