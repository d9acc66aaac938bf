import '../wasm/embedded.js';

export * from '../api/engine.js';
