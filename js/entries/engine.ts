import '../wasm/embedded.js';
import { initFlowcharts } from '../enable/flowchart.js';

export * from '../api/engine.js';

initFlowcharts();
