export * from '../events/dispatcher.js';
export * from '../events/types.js';
export * from '../generated/events.js';
export type { EventMeta } from '../generated/types.js';
