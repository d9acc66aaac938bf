export { FileRunStore } from '../durable/file-store.js';
export { IndexedDbRunStore } from '../durable/indexeddb-store.js';
export type { RedisClient } from '../host/redis.js';
export { RedisRunStore, type RedisRunStoreOptions } from '../durable/redis-store.js';
export type { DurableOptions, LeaseOptions, RunClaim, RunStore, StoredRun } from '../durable/store.js';
