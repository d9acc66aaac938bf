// Journals in Redis, for runs that several machines share.

import * as is from '../check.js';
import { type RedisClient, RedisConnection, redisRules } from '../host/redis.js';
import {
  byKey,
  checkKey,
  claimed,
  claimLost,
  DEFAULT_LEASE_MS,
  keepAlive,
  type LeaseOptions,
  type RunClaim,
  type RunStore,
  type StoredRun,
  summarize,
} from './store.js';

/** What `RedisRunStore` takes: a `client` or a `url`. */
export interface RedisRunStoreOptions extends LeaseOptions {
  /** Your ioredis client, which stays yours to close. */
  readonly client?: RedisClient;
  /** The store then makes a client of its own. Install `ioredis` for that. */
  readonly url?: string;
  /** `agentfootprint` by default. On a cluster, put it in braces. */
  readonly prefix?: string;
}

// KEYS: the journal, the holder's token, its lease, the set of all runs. ARGV: the key, the token, the lease's length.
// The token outlives the lease, so a holder that was only slow goes on, unless another has claimed the run meanwhile.
// A client sends a command again after a lost connection, so each script may run twice.
const UNLESS_HELD = `local left = redis.call('PTTL', KEYS[3])
if left > 0 and redis.call('GET', KEYS[2]) ~= ARGV[2] then return left end`;
const IF_OWNER = `if redis.call('GET', KEYS[2]) ~= ARGV[2] then return 0 end`;
const LEASE = `redis.call('SET', KEYS[3], 1, 'PX', ARGV[3])`;
const SCRIPTS = /* @__PURE__ */ (() => ({
  claim: `${UNLESS_HELD} redis.call('SET', KEYS[2], ARGV[2]) ${LEASE} return redis.call('LRANGE', KEYS[1], 0, -1)`,
  renew: `${IF_OWNER} ${LEASE} return 1`,
  append: `${IF_OWNER} ${LEASE}
local length = redis.call('LLEN', KEYS[1]) - ARGV[4]
if length == 0 then
  for at = 5, #ARGV do redis.call('RPUSH', KEYS[1], ARGV[at]) end
  redis.call('SADD', KEYS[4], ARGV[1])
elseif length ~= #ARGV - 4 then return 0 end
return 1`,
  release: `${IF_OWNER} return redis.call('DEL', KEYS[2], KEYS[3])`,
  delete: `${UNLESS_HELD} redis.call('DEL', KEYS[1], KEYS[2], KEYS[3]) redis.call('SREM', KEYS[4], ARGV[1]) return 0`,
  last: `return redis.call('LINDEX', KEYS[1], -1)`,
}))();

/** Keeps each run as a list. It is as durable as the server is set up to be. */
export class RedisRunStore implements RunStore {
  readonly #options: RedisRunStoreOptions;
  readonly #connection: RedisConnection;

  constructor(options: RedisRunStoreOptions) {
    is.checkOptions('RedisRunStore', options, { ...redisRules(), leaseMs: is.positiveInteger });
    this.#connection = new RedisConnection('RedisRunStore', options.client, options.url);
    this.#options = { ...options };
  }

  async claim(key: string): Promise<RunClaim> {
    checkKey(key);
    const token = crypto.randomUUID();
    const lines = (await this.#run('claim', key, token)) as string[] | number;
    if (typeof lines === 'number') throw claimed(key, lines);
    const stopRenewing = keepAlive(this.#options.leaseMs ?? DEFAULT_LEASE_MS, () => this.#run('renew', key, token));
    let length = lines.length;
    return {
      lines,
      append: async (more) => {
        if ((await this.#run('append', key, token, length, ...more)) !== 1) throw claimLost(key);
        length += more.length;
      },
      release: async () => {
        stopRenewing();
        await this.#run('release', key, token);
      },
    };
  }

  async list(): Promise<StoredRun[]> {
    const [client, runs] = [await this.#connection.client(), new Map<string, StoredRun>()];
    const scan = `return redis.call('SSCAN', KEYS[1], ARGV[1], 'COUNT', 500)`;
    let cursor = '0';
    do {
      const [next, keys] = (await client.eval(scan, 1, this.#name('runs'), cursor)) as [string, string[]];
      const read = async (key: string): Promise<void> => {
        const last = await this.#run('last', key, '');
        if (typeof last === 'string') runs.set(key, summarize(key, last));
      };
      await Promise.all(keys.map(read));
      cursor = next;
    } while (cursor !== '0');
    return [...runs.values()].sort(byKey);
  }

  async delete(key: string): Promise<void> {
    checkKey(key);
    const leftMs = (await this.#run('delete', key, '')) as number;
    if (leftMs > 0) throw claimed(key, leftMs);
  }

  /** Ends the store's use, and quits the client if the store made it. */
  close(): Promise<void> {
    return this.#connection.close();
  }

  #name(part: string): string {
    return `${this.#options.prefix ?? 'agentfootprint'}:${part}`;
  }

  async #run(script: keyof typeof SCRIPTS, key: string, token: string, ...more: (string | number)[]): Promise<unknown> {
    const keys = [`run:${key}`, `run-holder:${key}`, `run-lease:${key}`, 'runs'].map((part) => this.#name(part));
    const leaseMs = this.#options.leaseMs ?? DEFAULT_LEASE_MS;
    return (await this.#connection.client()).eval(SCRIPTS[script], keys.length, ...keys, key, token, leaseMs, ...more);
  }
}
