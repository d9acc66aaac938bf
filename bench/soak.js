// Serves many requests, and fails unless the JavaScript heap and the wasm memory level off.
// Usage: node --expose-gc bench/soak.js [requests]

import { soak } from './soak/measure.js';

const REQUESTS = Number(process.argv[2] ?? 100_000);
const MIB = 2 ** 20;
/** What the second half may add. The size of wasm memory is a peak, and depends on when the collector ran. */
const ALLOWED_GROWTH = { heap: MIB, inUse: MIB, size: 32 * MIB };

const samples = [];
console.log('requests\theap\twasm size\twasm in use (MiB)');
for await (const sample of soak(REQUESTS, 10)) {
  const { served, heap, size, inUse } = sample;
  console.log([served, ...[heap, size, inUse].map((bytes) => (bytes / MIB).toFixed(2))].join('\t'));
  samples.push(sample);
}

const [middle, last] = [samples[4], samples.at(-1)];
const grown = Object.keys(ALLOWED_GROWTH).filter((kind) => last[kind] - middle[kind] > ALLOWED_GROWTH[kind]);
if (grown.length > 0) throw new Error(`Still growing: ${grown.join(', ')}.`);
console.log('Memory is level.');
