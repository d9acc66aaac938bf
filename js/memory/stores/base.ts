// What all our stores do alike: checking, expiry, paging and tallies. A backend does the keeping.

import * as is from '../../check.js';
import { AgentFootprintError, invalidArgument } from '../../errors.js';
import type { MemoryEntryKind, MemoryIdentity, VectorQuery, VectorsFound } from '../../generated/types.js';
import { identityNamespace } from '../identity.js';
import type {
  ListOptions,
  ListResult,
  MemoryEntry,
  MemoryStore,
  PutIfVersionResult,
  ScoredEntry,
  SearchOptions,
} from '../types.js';
import { vectorRule } from '../vectors.js';
import { checked, idRule, isLive, tierNumber, tierRule } from './entry.js';

const DEFAULT_LIMIT = 100;
const MAX_LIMIT = 1000;

type Sooner<T> = T | Promise<T>;

/** Where an entry stands in a listing. Of two with one `updatedAt`, the one that was put first has the lower `arrival`. */
export type Place = readonly [updatedAt: number, arrival: number];

export interface Listed {
  readonly entry: MemoryEntry;
  readonly arrival: number;
}

export interface PageRequest {
  readonly kind: MemoryEntryKind | undefined;
  readonly after: Place | undefined;
  readonly limit: number;
}

export interface Tally {
  readonly sum: number;
  readonly count: number;
}

/** Each method works within one namespace. What it gives may have expired. */
export interface Backend {
  read(namespace: string, id: string): Sooner<MemoryEntry | undefined>;
  /** With `expected`, there is one entry, and it is put only if `versionClash` finds none. */
  write(namespace: string, entries: readonly MemoryEntry[], expected?: number): Sooner<PutIfVersionResult | undefined>;
  /** Fewer than `limit` only at the end. */
  page(namespace: string, request: PageRequest): Sooner<readonly Listed[]>;
  remove(namespace: string, id: string): Sooner<void>;
  hasSignature(namespace: string, signature: string): Sooner<boolean>;
  addSignature(namespace: string, signature: string): Sooner<void>;
  addFeedback(namespace: string, id: string, usefulness: number): Sooner<void>;
  tally(namespace: string, id: string): Sooner<Tally | undefined>;
  forget(namespace: string): Sooner<void>;
}

export interface Nearest {
  readonly hits: ScoredEntry[];
  readonly incomparable: VectorsFound['incomparable'];
}

export interface Searcher {
  search(namespace: string, vector: readonly number[], query: VectorQuery): Sooner<Nearest>;
}

/** The refusal, if an entry of the version `current`, or none, is not what a write expects. */
export function versionClash(
  current: number | undefined,
  expected: number | undefined,
): PutIfVersionResult | undefined {
  if (expected === undefined || (current ?? 0) === expected) return undefined;
  return current === undefined ? { applied: false } : { applied: false, currentVersion: current };
}

function kindRule(): is.Rule {
  return is.oneOf('message', 'fact', 'beat', 'run', 'summary', 'document');
}

function checkId(id: string): string {
  is.check("An entry's id", id, idRule);
  return id;
}

function placeOf(cursor: string): Place {
  const [updatedAt = NaN, arrival = NaN] = cursor.split('_').map(Number);
  if (Number.isFinite(updatedAt) && Number.isSafeInteger(arrival) && arrival >= 0) return [updatedAt, arrival];
  throw invalidArgument('list(): `cursor` must be that of an earlier page.');
}

/** The methods that the library's stores have in common. */
export abstract class BaseMemoryStore implements MemoryStore {
  readonly #backend: Backend;

  /** @internal */
  constructor(backend: Backend) {
    this.#backend = backend;
  }

  async get<T = unknown>(identity: MemoryIdentity, id: string): Promise<MemoryEntry<T> | null> {
    const entry = await this.#backend.read(identityNamespace(identity), checkId(id));
    return isLive(entry) ? (entry as MemoryEntry<T>) : null;
  }

  async put<T = unknown>(identity: MemoryIdentity, entry: MemoryEntry<T>): Promise<void> {
    await this.#backend.write(identityNamespace(identity), [checked(entry)]);
  }

  async putMany<T = unknown>(identity: MemoryIdentity, entries: readonly MemoryEntry<T>[]): Promise<void> {
    const namespace = identityNamespace(identity);
    is.check('putMany(): the entries', entries, is.listOf(is.object));
    if (entries.length > 0) await this.#backend.write(namespace, entries.map(checked));
  }

  async putIfVersion<T = unknown>(
    identity: MemoryIdentity,
    entry: MemoryEntry<T>,
    expected: number,
  ): Promise<PutIfVersionResult> {
    is.check('putIfVersion(): the expected version', expected, is.finite);
    return (await this.#backend.write(identityNamespace(identity), [checked(entry)], expected)) ?? { applied: true };
  }

  async list<T = unknown>(identity: MemoryIdentity, options: ListOptions = {}): Promise<ListResult<T>> {
    is.checkOptions('list()', options, {
      cursor: is.string,
      limit: is.positiveInteger,
      tiers: is.listOf(tierRule),
      kind: kindRule(),
    });
    const { cursor, tiers, kind } = options;
    const [namespace, limit] = [identityNamespace(identity), Math.min(options.limit ?? DEFAULT_LIMIT, MAX_LIMIT)];
    const isWanted = ({ entry }: Listed): boolean =>
      isLive(entry) && (tiers?.some((tier) => tier === entry.tier) ?? true);
    let [found, after] = [[] as Listed[], cursor ? placeOf(cursor) : undefined];
    // One more than the limit tells whether there is another page.
    for (let asked = limit + 1; found.length <= limit; asked = Math.min(asked * 2, MAX_LIMIT)) {
      const page = await this.#backend.page(namespace, { kind, after, limit: asked });
      const last = page.at(-1);
      found = found.concat(page.filter(isWanted));
      if (!last || page.length < asked) break;
      after = [last.entry.updatedAt, last.arrival];
    }
    const [entries, last] = [found.slice(0, limit).map(({ entry }) => entry as MemoryEntry<T>), found[limit - 1]];
    return last && found.length > limit ? { entries, cursor: `${last.entry.updatedAt}_${last.arrival}` } : { entries };
  }

  async delete(identity: MemoryIdentity, id: string): Promise<void> {
    await this.#backend.remove(identityNamespace(identity), checkId(id));
  }

  async seen(identity: MemoryIdentity, signature: string): Promise<boolean> {
    is.check('seen(): the signature', signature, is.wellFormed);
    return this.#backend.hasSignature(identityNamespace(identity), signature);
  }

  async recordSignature(identity: MemoryIdentity, signature: string): Promise<void> {
    is.check('recordSignature(): the signature', signature, is.wellFormed);
    await this.#backend.addSignature(identityNamespace(identity), signature);
  }

  async feedback(identity: MemoryIdentity, id: string, usefulness: number): Promise<void> {
    const namespace = identityNamespace(identity);
    is.check('feedback(): the usefulness', usefulness, is.anyNumber);
    if (Number.isFinite(usefulness))
      await this.#backend.addFeedback(namespace, checkId(id), Math.max(-1, Math.min(usefulness, 1)));
  }

  async getFeedback(identity: MemoryIdentity, id: string): Promise<{ average: number; count: number } | null> {
    const tally = await this.#backend.tally(identityNamespace(identity), checkId(id));
    return tally ? { average: tally.sum / tally.count, count: tally.count } : null;
  }

  async forget(identity: MemoryIdentity): Promise<void> {
    await this.#backend.forget(identityNamespace(identity));
  }
}

/** A store of the library's that searches by vector. The search is exact. */
export abstract class VectorMemoryStore extends BaseMemoryStore {
  readonly supportsVectorSearch = true;
  readonly ranksBy = 'vector';
  readonly #searcher: Searcher;

  /** @internal */
  constructor(backend: Backend & Searcher) {
    super(backend);
    this.#searcher = backend;
  }

  async search<T = unknown>(
    identity: MemoryIdentity,
    vector: ArrayLike<number>,
    options: SearchOptions = {},
  ): Promise<ScoredEntry<T>[]> {
    is.check('search(): the vector', vector, vectorRule);
    const filters = { tiers: is.listOf(tierRule), kinds: is.listOf(kindRule()), embedderId: is.string };
    is.checkOptions('search()', options, {
      k: is.count,
      minScore: is.finite,
      text: is.string,
      strict: is.boolean,
      ...filters,
    });
    const { k = 10, minScore, tiers, kinds, embedderId, strict: isStrict = false } = options;
    const query = {
      k,
      minScore,
      tiers: tiers?.map(tierNumber),
      kinds: kinds && [...kinds],
      embedderId,
      isStrict,
      now: Date.now(),
    };
    const { hits, incomparable } = await this.#searcher.search(identityNamespace(identity), Array.from(vector), query);
    if (!incomparable) return hits as ScoredEntry<T>[];
    const { id, dimensions, embeddingModel = 'an unnamed embedder' } = incomparable;
    const message = `The entry '${id}' was embedded with '${embeddingModel}' in ${dimensions} dimensions, and cannot be compared with this vector.`;
    throw Object.assign(new AgentFootprintError('ERR_EMBEDDER_MISMATCH', message), { incomparable });
  }
}
