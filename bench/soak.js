// Serves many requests, and fails unless the JavaScript heap and the wasm memory level off.
// Usage: node --expose-gc bench/soak.js [runs]

import { setTimeout as sleep } from 'node:timers/promises';

const RUNS = Number(process.argv[2] ?? 100_000);
const [SAMPLES, AT_ONCE, MIB] = [10, 20, 2 ** 20];
/** What the second half of the runs may add. Wasm memory never shrinks, so its size is its peak. */
const ALLOWED_GROWTH = { heap: MIB, wasm: 4 * MIB };

// The package does not show its memory, so it is caught as the instance is made.
const memories = [];
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, args) {
    const instance = new Instance(...args);
    if (instance.exports.liveBytes) memories.push(instance.exports);
    return instance;
  },
});
const { serveRequest } = await import('./soak/traffic.js');

let served = 0;

async function serveUntil(total) {
  const client = async () => {
    while (served < total) await serveRequest(served++);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, client));
}

async function measure() {
  // Finalizers run between turns, and what they let go of needs another collection.
  for (let pass = 0; pass < 3; pass++) await sleep(10, globalThis.gc());
  const [{ memory, liveBytes }] = memories;
  return { heap: process.memoryUsage().heapUsed, wasm: memory.buffer.byteLength, live: liveBytes() };
}

const samples = [];
console.log('runs\theap\twasm\tin use (MiB)');
for (let sample = 1; sample <= SAMPLES; sample++) {
  await serveUntil((RUNS * sample) / SAMPLES);
  samples.push(await measure());
  console.log([served, ...Object.values(samples.at(-1)).map((bytes) => (bytes / MIB).toFixed(3))].join('\t'));
}

const [middle, last] = [samples[SAMPLES / 2 - 1], samples.at(-1)];
const grown = Object.keys(ALLOWED_GROWTH).filter((kind) => last[kind] - middle[kind] > ALLOWED_GROWTH[kind]);
if (memories.length > 1) throw new Error('The instance trapped.');
if (grown.length > 0) throw new Error(`Still growing: ${grown.join(', ')}.`);
console.log('Memory is level.');
