export * from '../api/index.js';
export { init } from '../wasm/init.js';
