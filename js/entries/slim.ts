export * from '../api/index.js';
export { initFlowcharts } from '../enable/flowchart.js';
export { init } from '../wasm/init.js';
