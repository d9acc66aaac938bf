// Entries in SQLite, through the user's own handle.

import * as is from '../../check.js';
import { AgentFootprintError } from '../../errors.js';
import type { VectorQuery } from '../../generated/types.js';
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

const FORMAT_VERSION = 1;

type Parameter = string | number | Uint8Array | null;

/** The part of a prepared statement that the store uses. */
export interface SqliteStatement {
  all(...parameters: Parameter[]): unknown[];
  run(...parameters: Parameter[]): unknown;
}

/** A `DatabaseSync` of `node:sqlite`, or a `Database` of better-sqlite3. */
export interface SqliteDatabase {
  exec(sql: string): unknown;
  prepare(sql: string): SqliteStatement;
}

/** What `SqliteStore` takes. */
export interface SqliteStoreOptions {
  /** Stays yours to close. */
  readonly database: SqliteDatabase;
  /** How the names of its tables begin. `agentfootprint` by default. */
  readonly prefix?: string;
}

interface Row {
  readonly id: string;
  readonly json: string;
  readonly vector: Uint8Array | null;
  readonly arrival: number | bigint;
}

// `$_` stands for the prefix. `age` is minus `updatedAt`, so that an index holds the order of a listing.
const SCHEMA = `
CREATE TABLE IF NOT EXISTS $_entries (
  arrival INTEGER PRIMARY KEY AUTOINCREMENT, namespace TEXT NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL,
  age REAL NOT NULL, version REAL NOT NULL, expires_at REAL, json TEXT NOT NULL, vector BLOB, UNIQUE (namespace, id));
CREATE INDEX IF NOT EXISTS $_by_age ON $_entries (namespace, age);
CREATE INDEX IF NOT EXISTS $_by_kind ON $_entries (namespace, kind, age);
CREATE INDEX IF NOT EXISTS $_with_vector ON $_entries (namespace) WHERE vector IS NOT NULL;
CREATE INDEX IF NOT EXISTS $_by_expiry ON $_entries (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE IF NOT EXISTS $_signatures (namespace TEXT, signature TEXT, PRIMARY KEY (namespace, signature)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS $_feedback (
  namespace TEXT, id TEXT, sum REAL NOT NULL, count INTEGER NOT NULL, PRIMARY KEY (namespace, id)) WITHOUT ROWID;`;

const ROWS = 'SELECT id, json, vector, arrival FROM $_entries';

function floatsOf(blob: Uint8Array): Float64Array {
  // A copy, because the driver's bytes need not be aligned.
  return new Float64Array(new Uint8Array(blob).buffer);
}

function entryOf({ id, json, vector }: Row): MemoryEntry {
  return parseEntry(id, json, vector ? floatsOf(vector) : undefined);
}

class Tables implements Backend, Searcher, VectorSource {
  readonly #database: SqliteDatabase;
  readonly #prefix: string;
  readonly #statements = new Map<string, SqliteStatement>();
  readonly #vectors = new VectorCache(this);
  #arrival = 0;

  constructor(database: SqliteDatabase, prefix: string) {
    [this.#database, this.#prefix] = [database, `${prefix}_memory_`];
    database.exec(this.#named('CREATE TABLE IF NOT EXISTS $_format (version INTEGER PRIMARY KEY)'));
    const version = Number(this.#all<{ version: unknown }>('SELECT max(version) AS version FROM $_format')[0]?.version);
    if (version > FORMAT_VERSION)
      throw new AgentFootprintError(
        'ERR_STORE',
        `The database holds memories in format ${version}. Upgrade the package to read them.`,
      );
    if (version === FORMAT_VERSION) return;
    database.exec(this.#named(`${SCHEMA} INSERT OR IGNORE INTO $_format VALUES (${FORMAT_VERSION});`));
  }

  #named(sql: string): string {
    return sql.replaceAll('$_', this.#prefix);
  }

  #statement(sql: string): SqliteStatement {
    if (!this.#statements.has(sql)) this.#statements.set(sql, this.#database.prepare(this.#named(sql)));
    return this.#statements.get(sql) as SqliteStatement;
  }

  #all<T = Row>(sql: string, ...parameters: Parameter[]): T[] {
    return this.#statement(sql).all(...parameters) as T[];
  }

  #run(sql: string, ...parameters: Parameter[]): void {
    this.#statement(sql).run(...parameters);
  }

  /** A savepoint, since the user may have a transaction open. `work` must begin with a write, to take the lock. */
  #atomically<T>(work: () => T): T {
    this.#run('SAVEPOINT $_change');
    try {
      const result = work();
      this.#run('RELEASE $_change');
      return result;
    } catch (error) {
      try {
        this.#database.exec(this.#named('ROLLBACK TO $_change; RELEASE $_change'));
      } catch {
        // After some failures, such as a full disk, SQLite has rolled back already.
      }
      throw error;
    }
  }

  read(namespace: string, id: string): MemoryEntry | undefined {
    return this.#all(`${ROWS} WHERE namespace = ? AND id = ?`, namespace, id).map(entryOf)[0];
  }

  write(namespace: string, entries: readonly MemoryEntry[], expected?: number): PutIfVersionResult | undefined {
    return this.#atomically(() => {
      this.#run('DELETE FROM $_entries WHERE expires_at <= ?', Date.now());
      // Never below the time in microseconds, so that it keeps rising after a rollback.
      const [last] = this.#all<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = '$_entries'");
      this.#arrival = Math.max(Number(last?.seq ?? 0), this.#arrival, Date.now() * 1000);
      for (const { embedding, ...entry } of entries) {
        const { id, updatedAt, version, ttl = null } = entry;
        const find = 'SELECT version FROM $_entries WHERE namespace = ? AND id = ?';
        const [current] = expected === undefined ? [] : this.#all<{ version: number }>(find, namespace, id);
        const clash = versionClash(current?.version, expected);
        if (clash) return clash;
        const vector = embedding ? new Uint8Array(Float64Array.from(embedding).buffer) : null;
        const put = 'REPLACE INTO $_entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)';
        this.#run(
          put,
          ++this.#arrival,
          namespace,
          id,
          memoryEntryKind(id),
          -updatedAt,
          version,
          ttl,
          entryJson(id, entry),
          vector,
        );
      }
      return undefined;
    });
  }

  page(namespace: string, { kind, after, limit }: PageRequest): Listed[] {
    const [age, arrival] = after ? [-after[0], after[1]] : [-Number.MAX_VALUE, 0];
    const select = (where: string, ...parameters: Parameter[]): Row[] =>
      this.#all(
        `${ROWS} WHERE namespace = ? ${kind ? 'AND kind = ?' : ''} AND ${where} LIMIT ?`,
        namespace,
        ...(kind ? [kind] : []),
        ...parameters,
      );
    // Two steps, because SQLite would reach a place among equals by reading all that come before it.
    const equals = after ? select('age = ? AND arrival > ? ORDER BY arrival', age, arrival, limit) : [];
    const rows = [...equals, ...select('age > ? ORDER BY age, arrival', age, limit - equals.length)];
    return rows.map((row) => ({ entry: entryOf(row), arrival: Number(row.arrival) }));
  }

  arrivedAfter(namespace: string, arrival: number, limit: number): Arrived[] {
    const select = `${ROWS} INDEXED BY $_with_vector WHERE namespace = ? AND vector IS NOT NULL AND arrival > ? ORDER BY arrival LIMIT ?`;
    return this.#all(select, namespace, arrival, limit).map((row) => ({
      ...parseEntry(row.id, row.json),
      vector: floatsOf(row.vector as Uint8Array),
      arrival: Number(row.arrival),
    }));
  }

  search(namespace: string, vector: readonly number[], query: VectorQuery): Promise<Nearest> {
    return this.#vectors.search(namespace, vector, query);
  }

  remove(namespace: string, id: string): void {
    this.#atomically(() => {
      for (const table of ['entries', 'feedback'])
        this.#run(`DELETE FROM $_${table} WHERE namespace = ? AND id = ?`, namespace, id);
    });
  }

  hasSignature(namespace: string, signature: string): boolean {
    return (
      this.#all('SELECT 1 FROM $_signatures WHERE namespace = ? AND signature = ?', namespace, signature).length > 0
    );
  }

  addSignature(namespace: string, signature: string): void {
    this.#run('INSERT OR IGNORE INTO $_signatures VALUES (?, ?)', namespace, signature);
  }

  addFeedback(namespace: string, id: string, usefulness: number): void {
    const add =
      'INSERT INTO $_feedback VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET sum = sum + excluded.sum, count = count + 1';
    this.#run(add, namespace, id, usefulness);
  }

  tally(namespace: string, id: string): Tally | undefined {
    const [row] = this.#all<Tally>('SELECT sum, count FROM $_feedback WHERE namespace = ? AND id = ?', namespace, id);
    return row && { sum: row.sum, count: Number(row.count) };
  }

  forget(namespace: string): void {
    this.#atomically(() => {
      for (const table of ['entries', 'signatures', 'feedback'])
        this.#run(`DELETE FROM $_${table} WHERE namespace = ?`, namespace);
    });
    this.#vectors.drop(namespace);
  }
}

/** Keeps entries in a SQLite database, in tables of its own. Several processes can share the file. */
export class SqliteStore extends VectorMemoryStore {
  constructor(options: SqliteStoreOptions) {
    const database: is.Rule = [
      (value) => is.has(value, 'exec') && is.has(value, 'prepare'),
      'a database of node:sqlite or better-sqlite3',
    ];
    const prefix: is.Rule = [
      (value) => typeof value === 'string' && /^[a-z]\w*$/i.test(value),
      'a name of letters, digits and underscores',
    ];
    is.checkOptions('SqliteStore', options, { database, prefix }, 'database');
    super(new Tables(options.database, options.prefix ?? 'agentfootprint'));
  }
}
