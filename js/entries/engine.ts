import '../wasm/embedded.js';
import { initViews } from '../enable/views.js';

export * from '../api/engine.js';

initViews();
