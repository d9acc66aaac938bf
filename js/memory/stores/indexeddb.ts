// Entries in the browser's IndexedDB.

import * as is from '../../check.js';
import { invalidArgument } from '../../errors.js';
import type { MemoryEntryKind, VectorQuery } from '../../generated/types.js';
import { Database, resultOf } from '../../host/indexeddb.js';
import type { MemoryEntry, PutIfVersionResult } from '../types.js';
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
import { entryJson, memoryEntryKind, parseEntry } from './entry.js';
import { type Arrived, VectorCache, type VectorSource } from './vector-cache.js';

/** All but `counters` are keyed by the namespace and a name. */
const TABLES = ['entries', 'signatures', 'feedback', 'counters'] as const;

type Tables = Record<(typeof TABLES)[number], IDBObjectStore>;

interface Row {
  readonly namespace: string;
  readonly id: string;
  readonly kind: MemoryEntryKind;
  /** Minus `updatedAt`, so that an index holds the order of a listing. */
  readonly age: number;
  readonly arrival: number;
  readonly version: number;
  readonly json: string;
  readonly expiresAt?: number;
  readonly vector?: Float64Array;
  /** The arrival again, if there is a vector, since an index leaves out the rows that lack its key. */
  readonly vectorArrival?: number;
}

function createTables(database: IDBDatabase): void {
  const entries = database.createObjectStore('entries', { keyPath: ['namespace', 'id'] });
  entries.createIndex('byAge', ['namespace', 'age', 'arrival']);
  entries.createIndex('byKind', ['namespace', 'kind', 'age', 'arrival']);
  entries.createIndex('withVector', ['namespace', 'vectorArrival']);
  entries.createIndex('byExpiry', 'expiresAt');
  for (const name of TABLES.slice(1)) database.createObjectStore(name);
}

/** The keys that begin with `start` and come after `[...start, ...after]`. An array sorts after any string or number. */
function within(start: IDBValidKey[], ...after: number[]): IDBKeyRange {
  return IDBKeyRange.bound([...start, ...after], [...start, []], true);
}

class ObjectStores implements Backend, Searcher, VectorSource {
  readonly #database: Database;
  readonly #vectors = new VectorCache(this);

  constructor(name: string) {
    this.#database = new Database(name, TABLES, createTables);
  }

  #transact<T>(mode: IDBTransactionMode, work: (tables: Tables) => T | Promise<T>): Promise<T> {
    return this.#database.transact(mode, (transaction) =>
      work(Object.fromEntries(TABLES.map((name) => [name, transaction.objectStore(name)])) as Tables),
    );
  }

  #ask<T>(request: (tables: Tables) => IDBRequest): Promise<T> {
    return this.#transact('readonly', (tables) => resultOf<T>(request(tables)));
  }

  async read(namespace: string, id: string): Promise<MemoryEntry | undefined> {
    const row = await this.#ask<Row | undefined>(({ entries }) => entries.get([namespace, id]));
    return row && parseEntry(id, row.json, row.vector);
  }

  write(namespace: string, all: readonly MemoryEntry[], expected?: number): Promise<PutIfVersionResult | undefined> {
    const rows = all.map(({ embedding, ...entry }) => {
      const { id, updatedAt, version, ttl: expiresAt } = entry;
      const vector = embedding && Float64Array.from(embedding);
      return {
        namespace,
        id,
        kind: memoryEntryKind(id),
        age: -updatedAt,
        version,
        expiresAt,
        json: entryJson(id, entry),
        vector,
      };
    });
    return this.#transact('readwrite', async ({ entries, counters }) => {
      const expired = await resultOf<IDBValidKey[]>(
        entries.index('byExpiry').getAllKeys(IDBKeyRange.upperBound(Date.now())),
      );
      for (const key of expired) entries.delete(key);
      if (expected !== undefined) {
        const current = await resultOf<Row | undefined>(entries.get([namespace, rows[0]?.id ?? '']));
        const clash = versionClash(current?.version, expected);
        if (clash) return clash;
      }
      // Never below the time in microseconds, so that it keeps rising after the database was deleted.
      let arrival = Math.max((await resultOf<number | undefined>(counters.get('arrival'))) ?? 0, Date.now() * 1000);
      for (const row of rows)
        entries.put({ ...row, arrival: ++arrival, vectorArrival: row.vector && arrival } satisfies Row);
      counters.put(arrival, 'arrival');
      return undefined;
    });
  }

  async page(namespace: string, { kind, after, limit }: PageRequest): Promise<Listed[]> {
    const range = within(kind ? [namespace, kind] : [namespace], ...(after ? [-after[0], after[1]] : []));
    const rows = await this.#ask<Row[]>(({ entries }) => entries.index(kind ? 'byKind' : 'byAge').getAll(range, limit));
    return rows.map(({ id, json, vector, arrival }) => ({ entry: parseEntry(id, json, vector), arrival }));
  }

  async arrivedAfter(namespace: string, after: number, limit: number): Promise<Arrived[]> {
    const rows = await this.#ask<Row[]>(({ entries }) =>
      entries.index('withVector').getAll(within([namespace], after), limit),
    );
    return rows.map(({ id, json, vector = [], arrival }) => ({ ...parseEntry(id, json), vector, arrival }));
  }

  search(namespace: string, vector: readonly number[], query: VectorQuery): Promise<Nearest> {
    return this.#vectors.search(namespace, vector, query);
  }

  remove(namespace: string, id: string): Promise<void> {
    return this.#transact('readwrite', ({ entries, feedback }) =>
      [entries, feedback].forEach((table) => table.delete([namespace, id])),
    );
  }

  async hasSignature(namespace: string, signature: string): Promise<boolean> {
    return (await this.#ask<number>(({ signatures }) => signatures.count([namespace, signature]))) > 0;
  }

  addSignature(namespace: string, signature: string): Promise<void> {
    return this.#transact('readwrite', ({ signatures }) => void signatures.put(true, [namespace, signature]));
  }

  addFeedback(namespace: string, id: string, usefulness: number): Promise<void> {
    return this.#transact('readwrite', async ({ feedback }) => {
      const { sum = 0, count = 0 } = (await resultOf<Tally | undefined>(feedback.get([namespace, id]))) ?? {};
      feedback.put({ sum: sum + usefulness, count: count + 1 }, [namespace, id]);
    });
  }

  tally(namespace: string, id: string): Promise<Tally | undefined> {
    return this.#ask(({ feedback }) => feedback.get([namespace, id]));
  }

  async forget(namespace: string): Promise<void> {
    await this.#transact('readwrite', ({ entries, signatures, feedback }) => {
      for (const table of [entries, signatures, feedback]) table.delete(within([namespace]));
    });
    this.#vectors.drop(namespace);
  }
}

/** Keeps entries across reloads, for all tabs and workers of a site. */
export class IndexedDbStore extends VectorMemoryStore {
  /** `name` is that of a database, which the store takes for its own. */
  constructor(name = 'agentfootprint-memory') {
    is.check('IndexedDbStore: the name', name, is.text);
    if (!globalThis.indexedDB) throw invalidArgument('IndexedDbStore needs a browser. In Node, use SqliteStore.');
    super(new ObjectStores(name));
  }
}
