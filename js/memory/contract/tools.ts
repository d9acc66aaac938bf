// What the checks of the contract are written with.

import type { MemoryIdentity } from '../../generated/types.js';
import type { MemoryEntry, MemoryStore } from '../types.js';

/** `who` has a tenant that nothing else uses. */
export type Check = (store: MemoryStore, who: MemoryIdentity) => Promise<void>;

export const HOUR_MS = 3_600_000;

export function entry(id: string, fields: Partial<MemoryEntry> = {}): MemoryEntry {
  return {
    id,
    value: id,
    version: 1,
    createdAt: 1000,
    updatedAt: 1000,
    lastAccessedAt: 1000,
    accessCount: 0,
    ...fields,
  };
}

function canonical(value: unknown): string | undefined {
  const sorted = (_: string, part: unknown): unknown =>
    typeof part === 'object' && part !== null && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part;
  return JSON.stringify(value, sorted);
}

export function same(what: string, found: unknown, expected: unknown): void {
  if (canonical(found) !== canonical(expected))
    throw new Error(`${what}: expected ${canonical(expected)}, but got ${canonical(found)}.`);
}

export function idsOf({ entries }: { readonly entries: readonly MemoryEntry[] }): string[] {
  return entries.map(({ id }) => id);
}
