// The functions through which the core reaches a memory's store and its redaction.

import * as is from '../check.js';
import type { MemoryIdentity } from '../generated/types.js';
import { matchingAll } from '../observe/redaction.js';
import type { ListResult, MemoryEntry, MemoryStore, ScoredEntry } from './types.js';

/** What a memory masks in all that it writes, recalls or has embedded. */
export interface MemoryRedaction {
  /** Every match of each is replaced. */
  readonly patterns?: readonly RegExp[];
  /** `[REDACTED]` by default. */
  readonly replacement?: string;
}

interface StoreCall {
  readonly method: 'get' | 'put' | 'putMany' | 'putIfVersion' | 'list' | 'search';
  readonly who: MemoryIdentity;
  readonly args: unknown[];
}

const ROLES: readonly unknown[] = ['user', 'assistant', 'system'];

const storeNumbers = /* @__PURE__ */ new WeakMap<MemoryStore, number>();
let lastStoreNumber = 0;

export function numberOf(store: MemoryStore): number {
  if (!storeNumbers.has(store)) storeNumbers.set(store, ++lastStoreNumber);
  return storeNumbers.get(store) as number;
}

export function checkStore(where: string, store: MemoryStore, ...more: (keyof MemoryStore)[]): void {
  const methods = ['get', 'put', 'putMany', 'putIfVersion', 'list', ...more];
  is.checkFields(`${where}: the store`, store, Object.fromEntries(methods.map((name) => [name, is.func])), ...methods);
}

/** Only what the core uses. A vector is most of an entry's size. */
function brief(entry: MemoryEntry, score?: number): object {
  is.check("An entry's id", entry?.id, is.string);
  const {
    id,
    value,
    metadata,
    version,
    createdAt,
    updatedAt,
    lastAccessedAt,
    accessCount,
    decayPolicy,
    embeddingModel,
  } = entry;
  const [source, dimensions] = [
    { turn: entry.source?.turn, messageId: entry.source?.messageId },
    entry.embedding?.length || undefined,
  ];
  return {
    id,
    value,
    metadata,
    version,
    createdAt,
    updatedAt,
    lastAccessedAt,
    accessCount,
    decayPolicy,
    source,
    dimensions,
    embeddingModel,
    score,
  };
}

function inBrief(method: StoreCall['method'], result: unknown): unknown {
  const what = `What ${method}() gave`;
  switch (method) {
    case 'get':
      return result && brief(result as MemoryEntry);
    case 'putIfVersion':
      is.checkFields(what, result, { applied: is.boolean }, 'applied');
      return result;
    case 'list': {
      is.checkFields(what, result, { entries: is.listOf(is.object) }, 'entries');
      const { entries, cursor } = result as ListResult;
      return { entries: entries.map((entry) => brief(entry)), cursor: cursor || undefined };
    }
    case 'search':
      is.check(
        what,
        result,
        is.listOf([(hit) => is.isObject(hit) && Number.isFinite(hit.score), 'an `entry` with its `score`']),
      );
      return (result as ScoredEntry[]).map(({ entry, score }) => brief(entry, score));
    default:
      return undefined;
  }
}

export function storePort(store: MemoryStore): (call: StoreCall) => Promise<unknown> {
  return async ({ method, who, args }) => {
    let result: unknown;
    try {
      result = await (store[method] as (...args: unknown[]) => Promise<unknown>)(who, ...args);
    } catch (error) {
      if (method === 'search' && is.isObject(error) && error.incomparable) return { incomparable: error.incomparable };
      throw error;
    }
    try {
      return inBrief(method, result);
    } catch (error) {
      // The fault is the store's, so it must not read as a bad argument of the run.
      throw new TypeError('it broke the contract of a store', { cause: error });
    }
  };
}

export function redactionPort({
  patterns = [],
  replacement = '[REDACTED]',
}: MemoryRedaction): (value: unknown) => unknown {
  const everywhere = patterns.map(matchingAll);
  const mask = (text: string): string =>
    everywhere.reduce((rest, pattern) => rest.replace(pattern, (found) => found && replacement), text);
  // In a tool's arguments and in a fact's value, keys and numbers are the user's data too.
  const masked = (value: unknown, isData: boolean): unknown => {
    if (typeof value === 'string') return mask(value);
    if (typeof value === 'number') return isData && mask(`${value}`) !== `${value}` ? mask(`${value}`) : value;
    if (!is.isObject(value)) return Array.isArray(value) ? value.map((item) => masked(item, isData)) : value;
    const fields = Object.entries(value).map(([key, field]) => {
      if (isData) return [mask(key), masked(field, true)];
      if (key === 'role' && ROLES.includes(field)) return [key, field];
      return [key, masked(field, key === 'args' || (key === 'value' && 'key' in value))];
    });
    return Object.fromEntries(fields) as unknown;
  };
  return (value) => masked(value, false);
}
