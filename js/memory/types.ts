// What a store holds and does, and what an embedder does.

import type { MemoryEntryKind, MemoryIdentity } from '../generated/types.js';

/** A label by which `list` and `search` can filter. */
export type MemoryTier = 'hot' | 'warm' | 'cold';

/** One stored message, fact, beat, run, summary or document. Times are in ms since 1970. */
export interface MemoryEntry<T = unknown> {
  readonly id: string;
  /** Anything that JSON can hold. */
  readonly value: T;
  readonly version: number;
  readonly createdAt: number;
  /** `list` orders by this. */
  readonly updatedAt: number;
  /** The `decay` strategy counts from this. */
  readonly lastAccessedAt: number;
  readonly accessCount: number;
  readonly metadata?: Readonly<Record<string, unknown>>;
  /** The instant from which the entry reads as absent. */
  readonly ttl?: number;
  readonly tier?: MemoryTier;
  /** For `decay`: this entry's own half-life, and what each access multiplies its strength by. */
  readonly decayPolicy?: { readonly halfLifeMs: number; readonly accessBoost: number };
  /** Where it came from. `messageId` names the run that wrote it. */
  readonly source?: {
    readonly turn?: number;
    readonly runtimeStageId?: string;
    readonly messageId?: string;
    readonly identity?: MemoryIdentity;
  };
  readonly embedding?: readonly number[];
  /** The id of the embedder that made `embedding`. */
  readonly embeddingModel?: string;
}

/** What `list` takes. */
export interface ListOptions {
  /** That of the previous page. */
  readonly cursor?: string;
  /** 100 by default, and at most 1,000. */
  readonly limit?: number;
  /** Leaves out entries of other tiers, and those with none. */
  readonly tiers?: readonly MemoryTier[];
  /** Leaves out entries of other kinds. A store of your own may ignore it. */
  readonly kind?: MemoryEntryKind;
}

/** One page of entries, newest first. */
export interface ListResult<T = unknown> {
  readonly entries: readonly MemoryEntry<T>[];
  /** Absent on the last page. */
  readonly cursor?: string;
}

/** What `search` takes. */
export interface SearchOptions {
  /** 10 by default. */
  readonly k?: number;
  /** A score equal to it passes. */
  readonly minScore?: number;
  readonly tiers?: readonly MemoryTier[];
  /** Leaves out entries that name another `embeddingModel`. */
  readonly embedderId?: string;
  /** The question itself, for a store that ranks by text. */
  readonly text?: string;
  /** Leaves out entries of other kinds. A store of your own may ignore it. */
  readonly kinds?: readonly MemoryEntryKind[];
  /** Rejects if a vector of another length or embedder would be passed over. A store of your own may ignore it. */
  readonly strict?: boolean;
}

/** An entry that a search found, with its cosine. */
export interface ScoredEntry<T = unknown> {
  readonly entry: MemoryEntry<T>;
  readonly score: number;
}

/** How `putIfVersion` went. */
export interface PutIfVersionResult {
  readonly applied: boolean;
  /** The stored version, if it is another than was expected. */
  readonly currentVersion?: number;
}

/** Where memories are kept. Nothing of one identity is ever seen or changed through another. */
export interface MemoryStore {
  get<T = unknown>(identity: MemoryIdentity, id: string): Promise<MemoryEntry<T> | null>;
  /** Replaces any entry with that id. */
  put<T = unknown>(identity: MemoryIdentity, entry: MemoryEntry<T>): Promise<void>;
  putMany<T = unknown>(identity: MemoryIdentity, entries: readonly MemoryEntry<T>[]): Promise<void>;
  /** Puts the entry only if the stored one has the version `expected`, where 0 means that there is none. Atomic. */
  putIfVersion<T = unknown>(
    identity: MemoryIdentity,
    entry: MemoryEntry<T>,
    expected: number,
  ): Promise<PutIfVersionResult>;
  /** By `updatedAt`, newest first. */
  list<T = unknown>(identity: MemoryIdentity, options?: ListOptions): Promise<ListResult<T>>;
  /** Removes the entry and its feedback, if there are any. */
  delete(identity: MemoryIdentity, id: string): Promise<void>;
  /** Whether the signature was recorded. */
  seen(identity: MemoryIdentity, signature: string): Promise<boolean>;
  recordSignature(identity: MemoryIdentity, signature: string): Promise<void>;
  /** Adds a rating, which is held to the range from -1 to 1. One that is not finite is ignored. */
  feedback(identity: MemoryIdentity, id: string, usefulness: number): Promise<void>;
  getFeedback(identity: MemoryIdentity, id: string): Promise<{ average: number; count: number } | null>;
  /** Removes the identity's entries, signatures and feedback. */
  forget(identity: MemoryIdentity): Promise<void>;
  /** The entries nearest to `vector` by cosine, best first, and equals by id. */
  search?<T = unknown>(
    identity: MemoryIdentity,
    vector: readonly number[],
    options?: SearchOptions,
  ): Promise<readonly ScoredEntry<T>[]>;
  /** `false` if it has `search` but keeps no vectors. */
  readonly supportsVectorSearch?: boolean;
  /** With `server-text`, `search` goes by `text` and needs no embedder. */
  readonly ranksBy?: 'vector' | 'server-text';
}

/** Turns text into vectors. */
export interface Embedder {
  /** The length of its vectors, if that is known. One of another length is refused. */
  readonly dimensions?: number;
  /** Stored with each vector, so that a change of embedder is noticed. */
  readonly id?: string;
  /** Documents are cut into passages of this length. Of any other text, only so much is embedded. */
  readonly maxInputChars?: number;
  embed(request: { readonly text: string; readonly signal?: AbortSignal }): Promise<ArrayLike<number>>;
  embedBatch?(request: {
    readonly texts: readonly string[];
    readonly signal?: AbortSignal;
  }): Promise<readonly ArrayLike<number>[]>;
}
