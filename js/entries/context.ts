import '../wasm/embedded.js';

export * from '../api/context.js';
