import '../wasm/embedded.js';

export * from '../api/durable.js';
