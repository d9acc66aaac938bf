import '../wasm/embedded.js';

export * from '../api/explain.js';
