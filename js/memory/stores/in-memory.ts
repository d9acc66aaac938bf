// Entries in wasm memory.

import type { PutIfVersionResult, MemoryEntry } from '../types.js';
import type { VectorQuery, VectorsFound } from '../../generated/types.js';
import type { Exports } from '../../wasm/exports.js';
import { type Instance, instance } from '../../wasm/instance.js';
import { inCore } from '../core.js';
import { asFloats, plainArray } from '../vectors.js';
import {
  type Backend,
  type Listed,
  type Nearest,
  type PageRequest,
  type Searcher,
  type Tally,
  VectorMemoryStore,
  versionClash,
} from './base.js';
import { entryJson, tierNumber, withOtherFields } from './entry.js';

type Core = InstanceType<Exports['ShelvesCore']>;
type Stamps = [version: number, createdAt: number, updatedAt: number, lastAccessedAt: number, accessCount: number];
type Shelved = [id: string, rest: { readonly value: unknown }, hasVector: boolean, ...Stamps, arrival: number];

function whole(core: Core, namespace: string, shelved: Shelved): Listed {
  const [id, rest, hasVector, version, createdAt, updatedAt, lastAccessedAt, accessCount, arrival] = shelved;
  const entry: MemoryEntry = Object.assign(rest, { id, version, createdAt, updatedAt, lastAccessedAt, accessCount });
  if (hasVector) Object.assign(entry, { embedding: plainArray(core.vector(namespace, id) ?? []) });
  return { arrival, entry };
}

function entryIn(core: Core, namespace: string, id: string, now: number): MemoryEntry | undefined {
  const shelved = core.get(namespace, id, now) as Shelved | undefined;
  return shelved && whole(core, namespace, shelved).entry;
}

class Shelves implements Backend, Searcher {
  /** Made at first use, and never again: after a trap it must not read as empty. */
  #held: { readonly home: Instance; readonly core: Core } | undefined;

  #use<T>(work: (core: Core) => T): T {
    const { home, core } = (this.#held ??= { core: inCore((exports) => new exports.ShelvesCore()), home: instance() });
    return home.call(() => work(core));
  }

  read(namespace: string, id: string): MemoryEntry | undefined {
    const now = Date.now();
    return this.#use((core) => (core.touch(namespace, id, now), entryIn(core, namespace, id, now)));
  }

  write(namespace: string, entries: readonly MemoryEntry[], expected?: number): PutIfVersionResult | undefined {
    // All are made ready first, so that one that cannot be stored leaves the store as it was.
    const rests = entries.map((entry) => entryJson(entry.id, withOtherFields({ value: entry.value }, entry)));
    let floats = new Float64Array();
    for (const [at, entry] of entries.entries()) {
      const {
        id,
        version,
        createdAt,
        updatedAt,
        lastAccessedAt,
        accessCount,
        ttl = Infinity,
        tier,
        embedding = [],
      } = entry;
      const current =
        expected === undefined ? undefined : this.#use((core) => entryIn(core, namespace, id, Date.now()));
      const clash = versionClash(current?.version, expected);
      if (clash) return clash;
      if (floats.length !== embedding.length) floats = new Float64Array(embedding.length);
      floats.set(embedding);
      const numbers = asFloats([version, createdAt, updatedAt, lastAccessedAt, accessCount, ttl, tierNumber(tier)]);
      this.#use((core) => core.put(namespace, id, rests[at] as string, numbers, entry.embeddingModel, floats));
    }
    return undefined;
  }

  page(namespace: string, { kind, after, limit }: PageRequest): Listed[] {
    return this.#use((core) => {
      const page = core.page(namespace, kind ?? '', asFloats(after), limit, Date.now()) as Shelved[];
      return page.map((shelved) => whole(core, namespace, shelved));
    });
  }

  search(namespace: string, vector: readonly number[], query: VectorQuery): Nearest {
    return this.#use((core) => {
      const { ids, scores, incomparable } = core.search(
        namespace,
        asFloats(vector),
        JSON.stringify(query),
      ) as VectorsFound;
      const hits = ids.map((id, at) => ({
        entry: entryIn(core, namespace, id, query.now) as MemoryEntry,
        score: scores[at] as number,
      }));
      return { hits, incomparable };
    });
  }

  remove(namespace: string, id: string): void {
    this.#use((core) => core.remove(namespace, id));
  }

  hasSignature(namespace: string, signature: string): boolean {
    return this.#use((core) => core.hasSignature(namespace, signature));
  }

  addSignature(namespace: string, signature: string): void {
    this.#use((core) => core.addSignature(namespace, signature));
  }

  addFeedback(namespace: string, id: string, usefulness: number): void {
    this.#use((core) => core.addFeedback(namespace, id, usefulness));
  }

  tally(namespace: string, id: string): Tally | undefined {
    return this.#use((core) => core.feedback(namespace, id) as Tally | undefined);
  }

  forget(namespace: string): void {
    this.#use((core) => core.forget(namespace));
  }
}

/** Keeps entries for as long as the process lasts. `get` counts as an access, which `decay` goes by. */
export class InMemoryStore extends VectorMemoryStore {
  constructor() {
    super(new Shelves());
  }
}
