export * from './compose.js';
export * from './context.js';
export * from './core.js';
export * from './engine.js';
export * from './explain.js';
export * from './observe.js';
export * from './providers.js';
export * from './resilience.js';
