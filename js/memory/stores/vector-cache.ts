// Searching a store that keeps its entries elsewhere, through copies of its vectors in wasm.
//
// Before each search a copy takes in what was put since the last, by any process. What was deleted shows when the
// hits are read back.

import type { VectorQuery, VectorsFound } from '../../generated/types.js';
import { ignore } from '../../host/values.js';
import type { Exports } from '../../wasm/exports.js';
import { instance } from '../../wasm/instance.js';
import { inCore } from '../core.js';
import type { MemoryEntry } from '../types.js';
import { asFloats } from '../vectors.js';
import type { Backend, Nearest, Searcher } from './base.js';
import { isLive, tierNumber } from './entry.js';

/** Past either limit, the copies that were searched longest ago are dropped. */
const MAX_COPIES = 1000;
const MAX_NUMBERS = 64 * 2 ** 20;
const PULLED_AT_ONCE = 500;

/** What a copy needs of an entry that has a vector. */
export interface Arrived extends Pick<MemoryEntry, 'id' | 'tier' | 'ttl' | 'embeddingModel'> {
  readonly vector: ArrayLike<number>;
  readonly arrival: number;
}

export interface VectorSource extends Pick<Backend, 'read'> {
  /** The next entries with a vector, in the order of their arrival. Fewer than `limit` only at the end. */
  arrivedAfter(namespace: string, arrival: number, limit: number): Promise<readonly Arrived[]> | readonly Arrived[];
}

class Copy {
  readonly #core = inCore((exports) => new exports.IndexCore());
  readonly home = instance();
  arrival = 0;
  numbers = 0;
  searches = 0;
  #pulling: Promise<unknown> = Promise.resolve();
  #nextPull: Promise<void> | undefined;

  use<T>(work: (core: InstanceType<Exports['IndexCore']>) => T): T {
    return this.home.call(() => work(this.#core));
  }

  /** A pull that is under way may have missed a write, so searches share the one after it. */
  catchUp(source: VectorSource, namespace: string): Promise<void> {
    if (this.#nextPull) return this.#nextPull;
    const pull = (this.#nextPull = this.#pulling.then(
      () => ((this.#nextPull = undefined), this.#pull(source, namespace)),
    ));
    this.#pulling = pull.catch(ignore);
    return pull;
  }

  async #pull(source: VectorSource, namespace: string): Promise<void> {
    let arrived: readonly Arrived[];
    do {
      arrived = await source.arrivedAfter(namespace, this.arrival, PULLED_AT_ONCE);
      for (const { id, tier, ttl, embeddingModel, vector, arrival } of arrived) {
        const [model, floats] = [
          typeof embeddingModel === 'string' ? embeddingModel : undefined,
          Float64Array.from(vector),
        ];
        this.use((core) => core.put(id, tierNumber(tier), Number(ttl ?? Infinity), model, floats));
        [this.arrival, this.numbers] = [arrival, this.numbers + vector.length];
      }
    } while (arrived.length === PULLED_AT_ONCE);
  }
}

export class VectorCache implements Searcher {
  readonly #source: VectorSource;
  /** The one that was searched last is last. */
  readonly #copies = new Map<string, Copy>();

  constructor(source: VectorSource) {
    this.#source = source;
  }

  async search(namespace: string, vector: readonly number[], query: VectorQuery): Promise<Nearest> {
    for (let asked = query.k; ; asked *= 4) {
      const copy = this.#copyOf(namespace);
      copy.searches++;
      try {
        const nearest = await this.#attempt(copy, namespace, vector, query, asked);
        if (nearest) return nearest;
      } finally {
        if (--copy.searches === 0 && this.#copies.get(namespace) !== copy) free(copy);
        this.#trim();
      }
    }
  }

  /** Undefined if too much of what the copy found is gone. */
  async #attempt(
    copy: Copy,
    namespace: string,
    vector: readonly number[],
    query: VectorQuery,
    k: number,
  ): Promise<Nearest | undefined> {
    await copy.catchUp(this.#source, namespace);
    const { arrival } = copy;
    const asked = JSON.stringify({ ...query, k, now: Date.now() });
    const { ids, scores, incomparable } = copy.use((core) => core.search(asFloats(vector), asked) as VectorsFound);
    const read = async (id: string): Promise<MemoryEntry | undefined> => {
      const entry = await this.#source.read(namespace, id);
      return isLive(entry) && entry.embedding?.length ? entry : undefined;
    };
    if (incomparable) return (await read(incomparable.id)) ? { hits: [], incomparable } : this.drop(namespace);
    const entries = await Promise.all(ids.map(read));
    // Unless the copy has moved on meanwhile, and may hold such an id anew.
    if (copy.arrival === arrival) ids.forEach((id, at) => entries[at] ?? copy.use((core) => core.remove(id)));
    const hits = entries.flatMap((entry, at) => (entry ? { entry, score: scores[at] as number } : []));
    return hits.length >= query.k || ids.length < k ? { hits: hits.slice(0, query.k), incomparable } : undefined;
  }

  drop(namespace: string): undefined {
    const copy = this.#copies.get(namespace);
    this.#copies.delete(namespace);
    if (copy?.searches === 0) free(copy);
  }

  clear(): void {
    for (const namespace of this.#copies.keys()) this.drop(namespace);
  }

  #copyOf(namespace: string): Copy {
    const known = this.#copies.get(namespace);
    const copy = known && !known.home.loss ? known : new Copy();
    this.#copies.delete(namespace);
    this.#copies.set(namespace, copy);
    return copy;
  }

  #trim(): void {
    let numbers = 0;
    for (const copy of this.#copies.values()) numbers += copy.numbers;
    for (const [namespace, copy] of this.#copies) {
      if (this.#copies.size === 1 || (this.#copies.size <= MAX_COPIES && numbers <= MAX_NUMBERS)) return;
      numbers -= copy.numbers;
      this.drop(namespace);
    }
  }
}

function free(copy: Copy): void {
  if (!copy.home.loss) copy.use((core) => core.free());
}
