import '../wasm/embedded.js';

export * from '../api/security.js';
