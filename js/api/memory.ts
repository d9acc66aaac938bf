export type {
  MemoryEntryKind,
  MemoryIdentity,
  MemoryTiming,
  MemoryType,
  SnapshotProjection,
} from '../generated/types.js';
export type { RedisClient } from '../host/redis.js';
export * from '../memory/define.js';
export * from '../memory/documents.js';
export { type BatchEmbedder, mockEmbedder } from '../memory/embedding.js';
export { DEFAULT_CORPUS_IDENTITY, identityNamespace } from '../memory/identity.js';
export * from '../memory/openai-embedder.js';
export type { MemoryRedaction } from '../memory/ports.js';
export type {
  AgentCoreClient,
  AgentCoreEvent,
  AgentCoreSdkClient,
  AgentCoreSession,
} from '../memory/stores/agentcore-client.js';
export * from '../memory/stores/agentcore.js';
export type { BaseMemoryStore, VectorMemoryStore } from '../memory/stores/base.js';
export { memoryEntryKind } from '../memory/stores/entry.js';
export * from '../memory/stores/in-memory.js';
export * from '../memory/stores/indexeddb.js';
export * from '../memory/stores/redis.js';
export * from '../memory/stores/sqlite.js';
export * from '../memory/strategies.js';
export type * from '../memory/types.js';
export { cosineSimilarity } from '../memory/vectors.js';
