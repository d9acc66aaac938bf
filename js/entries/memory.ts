import '../wasm/embedded.js';

export * from '../api/memory.js';
