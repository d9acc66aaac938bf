import '../wasm/embedded.js';

export * from '../api/resilience.js';
