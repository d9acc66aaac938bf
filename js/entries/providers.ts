import '../wasm/embedded.js';

export * from '../api/providers.js';
