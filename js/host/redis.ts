// The connection of a store in Redis: the user's client, or one of its own.

import * as is from '../check.js';
import { invalidArgument } from '../errors.js';
import { importPeer } from './peers.js';

/** The part of an ioredis client that the stores use. */
export interface RedisClient {
  eval(script: string, keyCount: number, ...keysAndArguments: (string | number)[]): Promise<unknown>;
  quit(): Promise<unknown>;
}

export function redisRules(): Record<'client' | 'url' | 'prefix', is.Rule> {
  return {
    client: [(value) => is.has(value, 'eval') && is.has(value, 'pipeline'), 'an ioredis client'],
    url: is.text,
    prefix: is.text,
  };
}

export class RedisConnection {
  readonly #store: string;
  readonly #url: string | undefined;
  #client: Promise<RedisClient> | undefined;
  #isClosed = false;

  constructor(store: string, client: RedisClient | undefined, url: string | undefined) {
    if (!client === !url) throw invalidArgument(`${store} needs either \`client\` or \`url\`.`);
    [this.#store, this.#url, this.#client] = [store, url, client && Promise.resolve(client)];
  }

  client(): Promise<RedisClient> {
    if (this.#isClosed) return Promise.reject(invalidArgument(`This ${this.#store} is closed.`));
    return (this.#client ??= connect(this.#url ?? '', this.#store));
  }

  async close(): Promise<void> {
    const own = this.#isClosed || !this.#url ? undefined : this.#client;
    this.#isClosed = true;
    await (await own)?.quit();
  }
}

async function connect(url: string, store: string): Promise<RedisClient> {
  type Client = RedisClient & { on(event: 'error', listener: (error: Error) => void): unknown; disconnect(): void };
  type Module = { default: new (url: string, options: object) => Client };
  const { default: Redis } = await importPeer<Module>('ioredis', `${store} with a \`url\``);
  // A command outlasts a restart of a few seconds, and then fails.
  const client = new Redis(url, { maxRetriesPerRequest: 10, retryStrategy: () => 400 });
  let lastFailure: Error | undefined;
  // Without a listener ioredis prints each failure, and its own error names none.
  client.on('error', (error) => (lastFailure = error));
  const explain = (error: Error): never => {
    throw error.name === 'MaxRetriesPerRequestError'
      ? new Error('Redis cannot be reached', { cause: lastFailure })
      : error;
  };
  return {
    eval: (...args) => client.eval(...args).catch(explain),
    quit: () => client.quit().catch(() => client.disconnect()),
  };
}
