import '../wasm/embedded.js';

export * from '../api/index.js';
