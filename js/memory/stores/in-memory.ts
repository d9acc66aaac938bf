// Entries in wasm memory.

import type { PutIfVersionResult, MemoryEntry } from '../types.js';
import type { VectorQuery, VectorsFound } from '../../generated/types.js';
import type { Exports } from '../../wasm/exports.js';
import { type Instance, instance } from '../../wasm/instance.js';
import { inCore } from '../core.js';
import { asFloats } from '../vectors.js';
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
import { entryJson, tierNumber } from './entry.js';

type Core = InstanceType<Exports['ShelvesCore']>;
type Shelved = Omit<MemoryEntry, 'value'> & { readonly rest: { readonly value: unknown }; readonly arrival: number };

function whole(core: Core, namespace: string, { rest, arrival, ...stamps }: Shelved): Listed {
  const vector = core.vector(namespace, stamps.id);
  return { arrival, entry: { ...stamps, ...rest, ...(vector && { embedding: Array.from(vector) }) } };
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
    const ready = entries.map(
      ({ id, version, createdAt, updatedAt, lastAccessedAt, accessCount, embedding, ...rest }) => {
        const numbers = [
          version,
          createdAt,
          updatedAt,
          lastAccessedAt,
          accessCount,
          rest.ttl ?? Infinity,
          tierNumber(rest.tier),
        ];
        return { id, json: entryJson(id, rest), numbers, model: rest.embeddingModel, embedding };
      },
    );
    return this.#use((core) => {
      for (const { id, json, numbers, model, embedding } of ready) {
        const current =
          expected === undefined ? undefined : (core.get(namespace, id, Date.now()) as Shelved | undefined);
        const clash = versionClash(current?.version, expected);
        if (clash) return clash;
        core.put(namespace, id, json, asFloats(numbers), model, asFloats(embedding));
      }
      return undefined;
    });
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
