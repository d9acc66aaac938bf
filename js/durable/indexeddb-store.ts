// Journals in the browser's IndexedDB.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import { Database } from '../host/indexeddb.js';
import { byKey, checkKey, claimed, type RunClaim, type RunStore, type StoredRun, summarize } from './store.js';

const LINES = 'lines';
/** The lock of a page that was just reloaded can outlast it by a moment. */
const LOCK_WAIT_MS = 1000;

/** Keeps runs across reloads. A Web Lock is the claim, so it ends with the page that holds it. */
export class IndexedDbRunStore implements RunStore {
  readonly #name: string;
  readonly #database: Database;

  /** `name` is that of a database, which the store takes for its own. */
  constructor(name: string) {
    is.check('IndexedDbRunStore: the name', name, is.text);
    if (!globalThis.indexedDB || !globalThis.navigator?.locks) {
      throw invalidArgument(
        'IndexedDbRunStore needs IndexedDB and Web Locks, which a browser gives to https pages and localhost.',
      );
    }
    this.#name = name;
    this.#database = new Database(name, [LINES], (database) => database.createObjectStore(LINES));
  }

  async claim(key: string): Promise<RunClaim> {
    const release = await this.#lock(key);
    try {
      const { result: lines } = await this.#transact(
        'readonly',
        (store) => store.getAll(linesOf(key)) as IDBRequest<string[]>,
      );
      let length = lines.length;
      const append = async (more: readonly string[]): Promise<void> => {
        await this.#transact('readwrite', (store) => more.forEach((line) => store.add(line, [key, length++])));
      };
      return { lines, append, release };
    } catch (error) {
      await release();
      throw error;
    }
  }

  async list(): Promise<StoredRun[]> {
    const runs: StoredRun[] = [];
    await this.#transact('readonly', (store) => {
      const request = store.openCursor(null, 'prev');
      request.onsuccess = () => {
        const cursor = request.result;
        if (cursor === null) return;
        const [key] = cursor.key as [string];
        runs.push(summarize(key, String(cursor.value)));
        cursor.continue([key]);
      };
    });
    return runs.sort(byKey);
  }

  async delete(key: string): Promise<void> {
    const release = await this.#lock(key);
    await this.#transact('readwrite', (store) => store.delete(linesOf(key))).finally(release);
  }

  /** Gives the function that releases it. */
  #lock(key: string): Promise<() => Promise<void>> {
    checkKey(key);
    const name = JSON.stringify(['agentfootprint-wasm', this.#name, key]);
    return new Promise((resolve, reject) => {
      const hold = (): Promise<void> => new Promise((free) => resolve(() => (free(), held)));
      const held: Promise<void> = navigator.locks
        .request(name, { signal: AbortSignal.timeout(LOCK_WAIT_MS) }, hold)
        .then(undefined, (error: Error) => reject(error.name === 'TimeoutError' ? claimed(key) : error));
    });
  }

  #transact<T>(mode: IDBTransactionMode, work: (store: IDBObjectStore) => T): Promise<T> {
    return this.#database.transact(mode, (transaction) => work(transaction.objectStore(LINES)));
  }
}

function linesOf(key: string): IDBKeyRange {
  return IDBKeyRange.bound([key, 0], [key, Infinity]);
}
