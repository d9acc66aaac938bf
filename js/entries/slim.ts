export * from '../api/index.js';
export { initViews } from '../enable/views.js';
export { init } from '../wasm/init.js';
