export { CircuitOpenError } from '../errors.js';
export * from '../resilience/breaker.js';
export * from '../resilience/fallback.js';
export type * from '../resilience/reports.js';
export * from '../resilience/resilient.js';
export * from '../resilience/retry.js';
export type { ResilientProvider } from '../resilience/wrapper.js';
