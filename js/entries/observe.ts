import '../wasm/embedded.js';

export * from '../api/observe.js';
