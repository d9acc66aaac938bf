import '../wasm/embedded.js';

export * from '../api/events.js';
