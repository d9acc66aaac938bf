// IndexedDB with promises.

import { ignore } from './values.js';

export function resultOf<T>(request: IDBRequest): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result as T);
    request.onerror = () => reject(request.error ?? new Error('The request to the database failed.'));
  });
}

/** A database of version 1. It is opened at first use, and again after it was closed from outside. */
export class Database {
  readonly #name: string;
  readonly #tables: string[];
  readonly #create: (database: IDBDatabase) => void;
  #opened: Promise<IDBDatabase> | undefined;

  constructor(name: string, tables: readonly string[], create: (database: IDBDatabase) => void) {
    [this.#name, this.#tables, this.#create] = [name, [...tables], create];
  }

  /** Gives what `work` gave once the transaction is on disk. `work` may wait only for its own requests. */
  async transact<T>(mode: IDBTransactionMode, work: (transaction: IDBTransaction) => T | Promise<T>): Promise<T> {
    const transaction = (await (this.#opened ??= this.#open())).transaction(this.#tables, mode, {
      durability: 'strict',
    });
    const committed = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error ?? new Error('The transaction was aborted.'));
    });
    committed.catch(ignore);
    const result = await work(transaction);
    await committed;
    return result;
  }

  async #open(): Promise<IDBDatabase> {
    const forget = (): undefined => (this.#opened = undefined);
    const request = indexedDB.open(this.#name, 1);
    request.onupgradeneeded = () => this.#create(request.result);
    const database = await resultOf<IDBDatabase>(request).catch((error: unknown) => {
      throw (forget(), error);
    });
    if (!this.#tables.every((table) => database.objectStoreNames.contains(table))) {
      database.close();
      throw (
        forget(),
        new Error(`The database '${this.#name}' is another store's. Give each store a name of its own.`)
      );
    }
    database.onclose = forget;
    database.onversionchange = () => (database.close(), forget());
    return database;
  }
}
