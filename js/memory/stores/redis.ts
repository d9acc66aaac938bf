// Entries in Redis.

import * as is from '../../check.js';
import type { VectorQuery } from '../../generated/types.js';
import { RedisConnection, type RedisClient, redisRules } from '../../host/redis.js';
import { onlyOne } from '../../providers/remote.js';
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
import { script, type ScriptName } from './redis-scripts.js';
import { type Arrived, VectorCache, type VectorSource } from './vector-cache.js';

/** A script's arguments are spread into a call, and it holds the server up while it runs. */
const WRITTEN_AT_ONCE = 1000;

/** What `RedisStore` takes: a `client` or a `url`. */
export interface RedisStoreOptions {
  /** Your ioredis client, which stays yours to close. */
  readonly client?: RedisClient;
  /** Another name for `client`. */
  readonly _client?: RedisClient;
  /** The store then makes a client of its own. Install `ioredis` for that. */
  readonly url?: string;
  /** `agentfootprint` by default. On a cluster, put it in braces. */
  readonly prefix?: string;
  /** How many entries one step takes when it forgets, or takes in what another program wrote. 100 by default. */
  readonly scanCount?: number;
}

type Row = [id: string, arrival: string, json: string];

/** 16 hex digits that sort newest first. */
function ageOf(updatedAt: number): string {
  const bits = new DataView(new ArrayBuffer(8));
  bits.setFloat64(0, updatedAt + 0);
  return (bits.getBigUint64(0) ^ (updatedAt < 0 ? 0n : 2n ** 63n - 1n)).toString(16).padStart(16, '0');
}

function placing(id: string, { updatedAt, embedding }: MemoryEntry): (string | number)[] {
  return [id, memoryEntryKind(id), ageOf(updatedAt), Number(Array.isArray(embedding) && embedding.length > 0)];
}

class Keys implements Backend, Searcher, VectorSource {
  readonly vectors = new VectorCache(this);
  readonly #connection: RedisConnection;
  readonly #prefix: string;
  readonly #scanCount: number;

  constructor(connection: RedisConnection, { prefix = 'agentfootprint', scanCount = 100 }: RedisStoreOptions) {
    [this.#connection, this.#prefix, this.#scanCount] = [connection, prefix, scanCount];
  }

  async #run<T>(name: ScriptName, namespace: string, ...args: (string | number)[]): Promise<T> {
    // A conversation whose id has `:e` or `:fb` as a part would otherwise share keys with a shorter one.
    const base = `${this.#prefix}:${namespace.replace(/:(?=(?:e|fb)(?::[^/]*)?$)/g, '%3A')}:`;
    return (await this.#connection.client()).eval(script(name), 1, base, ...args) as Promise<T>;
  }

  async read(namespace: string, id: string): Promise<MemoryEntry | undefined> {
    const json = await this.#run<string | null>('read', namespace, id);
    return json === null ? undefined : parseEntry(id, json);
  }

  async write(
    namespace: string,
    entries: readonly MemoryEntry[],
    expected?: number,
  ): Promise<PutIfVersionResult | undefined> {
    const rows = entries.map((entry) => {
      const lives = entry.ttl === undefined ? '' : Math.min(Math.max(Math.ceil(entry.ttl - Date.now()), 0), 2 ** 52);
      return [...placing(entry.id, entry), entryJson(entry.id, entry), lives];
    });
    for (let at = 0; at < rows.length; at += WRITTEN_AT_ONCE) {
      const current = await this.#run<string | null>(
        'write',
        namespace,
        expected ?? '',
        ...rows.slice(at, at + WRITTEN_AT_ONCE).flat(),
      );
      if (current !== null) return versionClash(current === '' ? undefined : Number(current), expected);
    }
    return undefined;
  }

  async page(namespace: string, { kind, after, limit }: PageRequest): Promise<Listed[]> {
    const from = after ? `[${ageOf(after[0])}${String(after[1] + 1).padStart(16, '0')}` : '-';
    const rows = await this.#rows('page', namespace, kind ? `order-${kind}` : 'order', from, limit);
    return rows.map(([id, arrival, json]) => ({ entry: parseEntry(id, json), arrival: Number(arrival) }));
  }

  async arrivedAfter(namespace: string, after: number, limit: number): Promise<Arrived[]> {
    return (await this.#rows('arrivedAfter', namespace, after, limit)).map(([id, arrival, json]) => {
      const entry = parseEntry(id, json);
      return { ...entry, id, vector: entry.embedding ?? [], arrival: Number(arrival) };
    });
  }

  /** Gives each entry that another program wrote its place first, if there are any. */
  async #rows(name: ScriptName, namespace: string, ...args: (string | number)[]): Promise<Row[]> {
    const rows = await this.#run<Row[] | null>(name, namespace, 0, ...args);
    if (rows) return rows;
    for (const step of ['findStrays', 'sweepPlaces'] as const) {
      let [cursor, strays]: [string, Row[]] = ['0', []];
      do {
        [cursor, strays] = await this.#run<[string, Row[]]>(step, namespace, cursor, this.#scanCount);
        const places = strays.flatMap(([id, , json]) => placing(id, parseEntry(id, json)));
        if (places.length > 0) await this.#run('adopt', namespace, ...places);
      } while (cursor !== '0');
    }
    return this.#run<Row[]>(name, namespace, 1, ...args);
  }

  search(namespace: string, vector: readonly number[], query: VectorQuery): Promise<Nearest> {
    return this.vectors.search(namespace, vector, query);
  }

  remove(namespace: string, id: string): Promise<void> {
    return this.#run('remove', namespace, id);
  }

  async hasSignature(namespace: string, signature: string): Promise<boolean> {
    return Number(await this.#run('hasSignature', namespace, signature)) === 1;
  }

  addSignature(namespace: string, signature: string): Promise<void> {
    return this.#run('addSignature', namespace, signature);
  }

  addFeedback(namespace: string, id: string, usefulness: number): Promise<void> {
    return this.#run('addFeedback', namespace, id, usefulness);
  }

  async tally(namespace: string, id: string): Promise<Tally | undefined> {
    const [sum, count] = await this.#run<(string | null)[]>('tally', namespace, id);
    return Number(count) > 0 ? { sum: Number(sum), count: Number(count) } : undefined;
  }

  async forget(namespace: string): Promise<void> {
    while (Number(await this.#run('forget', namespace, this.#scanCount)) === 1);
    this.vectors.drop(namespace);
  }
}

/** Keeps entries in Redis 5 or later, which needs no module for it. It reads what agentfootprint wrote there. */
export class RedisStore extends VectorMemoryStore {
  readonly #connection: RedisConnection;
  readonly #keys: Keys;

  constructor(options: RedisStoreOptions) {
    const rules = redisRules();
    is.checkOptions('RedisStore', options, { ...rules, _client: rules.client, scanCount: is.positiveInteger });
    const connection = new RedisConnection(
      'RedisStore',
      onlyOne('RedisStore', options, 'client', '_client'),
      options.url,
    );
    const keys = new Keys(connection, options);
    super(keys);
    [this.#connection, this.#keys] = [connection, keys];
  }

  /** Ends the store's use, and quits the client if the store made it. */
  close(): Promise<void> {
    this.#keys.vectors.clear();
    return this.#connection.close();
  }
}
