// The functions through which the core reaches a memory's store and its redaction.

import * as is from '../check.js';
import type { MemoryIdentity } from '../generated/types.js';
import type { ListResult, MemoryEntry, MemoryStore, ScoredEntry } from './types.js';

/** What a memory masks in all that it writes, recalls or has embedded. */
export interface MemoryRedaction {
  readonly patterns?: readonly RegExp[];
  /** `[REDACTED]` by default. */
  readonly replacement?: string;
}

interface StoreCall {
  readonly method: 'get' | 'put' | 'putMany' | 'putIfVersion' | 'list' | 'search';
  readonly who: MemoryIdentity;
  readonly args: unknown[];
}

const LONG_NUMBER = 1e8;
const ROLES: readonly unknown[] = ['user', 'assistant', 'system'];

const storeNumbers = /* @__PURE__ */ new WeakMap<MemoryStore, number>();
let lastStoreNumber = 0;

export function numberOf(store: MemoryStore): number {
  if (!storeNumbers.has(store)) storeNumbers.set(store, ++lastStoreNumber);
  return storeNumbers.get(store) as number;
}

export function checkStore(where: string, store: MemoryStore): void {
  const methods = ['get', 'put', 'putMany', 'putIfVersion', 'list'];
  is.checkFields(`${where}: the store`, store, Object.fromEntries(methods.map((name) => [name, is.func])), ...methods);
}

/** The core has no use for a vector, which is most of an entry's size. */
function brief(entry: MemoryEntry): object {
  is.checkFields('An entry', entry, { id: is.string }, 'id');
  return { ...entry, embedding: undefined, dimensions: entry.embedding?.length || undefined };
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
    switch (method) {
      case 'get':
        return result && brief(result as MemoryEntry);
      case 'putIfVersion':
        is.checkFields('What putIfVersion() gave', result, { applied: is.boolean }, 'applied');
        return result;
      case 'list': {
        is.checkFields('What list() gave', result, { entries: is.listOf(is.object) }, 'entries');
        const { entries, cursor } = result as ListResult;
        return { entries: entries.map(brief), cursor: cursor || undefined };
      }
      case 'search':
        is.check(
          'What search() gave',
          result,
          is.listOf([(hit) => is.isObject(hit) && Number.isFinite(hit.score), 'an `entry` with its `score`']),
        );
        return (result as ScoredEntry[]).map(({ entry, score }) => ({ ...brief(entry), score }));
      default:
        return undefined;
    }
  };
}

export function redactionPort({
  patterns = [],
  replacement = '[REDACTED]',
}: MemoryRedaction): (value: unknown) => unknown {
  // Every match counts, whatever flags the user gave.
  const everywhere = patterns.map(({ source, flags }) => new RegExp(source, `${flags.replace(/[gy]/g, '')}g`));
  const mask = (text: string): string =>
    everywhere.reduce((rest, pattern) => rest.replace(pattern, (found) => found && replacement), text);
  const masked = (key: string, value: unknown): unknown => {
    // A tool may take a card or phone number as a number.
    if (Number.isInteger(value) && (value as number) >= LONG_NUMBER && mask(String(value)) !== String(value))
      return replacement;
    return typeof value !== 'string' || (key === 'role' && ROLES.includes(value)) ? value : mask(value);
  };
  return (value) => JSON.parse(JSON.stringify(value, masked)) as unknown;
}
