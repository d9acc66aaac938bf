// An entry on its way into one of our stores, and on its way out.

import * as is from '../../check.js';
import { AgentFootprintError } from '../../errors.js';
import type { MemoryEntryKind } from '../../generated/types.js';
import { inCore } from '../core.js';
import type { MemoryEntry, MemoryTier } from '../types.js';
import { vectorRule } from '../vectors.js';

const TIERS: readonly MemoryTier[] = ['hot', 'warm', 'cold'];

export const tierRule = /* @__PURE__ */ is.oneOf('hot', 'warm', 'cold');
export const idRule: is.Rule = [
  (value) => value !== '' && is.wellFormed[0](value),
  'a well-formed string that is not empty',
];

const RULES = /* @__PURE__ */ (() => ({
  id: idRule,
  version: is.finite,
  createdAt: is.finite,
  updatedAt: is.finite,
  lastAccessedAt: is.finite,
  accessCount: is.finite,
  ttl: is.finite,
  tier: tierRule,
  embedding: vectorRule,
  embeddingModel: is.string,
}))();

/** A checked copy, in which any number that was left out is that of a new entry. */
export function checked(entry: MemoryEntry): MemoryEntry {
  is.checkFields('An entry', entry, RULES, 'id');
  const {
    version = 1,
    updatedAt = Date.now(),
    createdAt = updatedAt,
    lastAccessedAt = updatedAt,
    accessCount = 0,
  } = entry;
  const embedding = entry.embedding && (Array.isArray(entry.embedding) ? entry.embedding : Array.from(entry.embedding));
  return {
    ...entry,
    version,
    createdAt,
    updatedAt,
    lastAccessedAt,
    accessCount,
    embedding: embedding?.length ? embedding : undefined,
  };
}

export function isLive(entry: MemoryEntry | undefined, now = Date.now()): entry is MemoryEntry {
  return entry !== undefined && !((entry.ttl ?? Infinity) <= now);
}

/** The kind of the entry with this id, for a store that heeds `kind` and `kinds`. */
export function memoryEntryKind(id: string): MemoryEntryKind {
  is.check('memoryEntryKind(): the id', id, is.string);
  return inCore((exports) => exports.entryKind(id) as MemoryEntryKind);
}

/** As the core numbers them. */
export function tierNumber(tier: MemoryTier | undefined): number {
  return TIERS.indexOf(tier as MemoryTier) + 1;
}

export function entryJson(id: string, fields: object): string {
  return is.toJson(`The entry '${id}'`, fields);
}

export function parseEntry(id: string, json: string, vector?: ArrayLike<number>): MemoryEntry {
  try {
    const entry = JSON.parse(json) as MemoryEntry;
    is.checkFields('It', entry, { id: is.string, updatedAt: is.finite }, 'id', 'updatedAt');
    return vector ? { ...entry, embedding: Array.from(vector) } : entry;
  } catch (cause) {
    throw new AgentFootprintError('ERR_STORE', `The stored entry '${id}' is damaged. Delete it, or put it again.`, {
      cause,
    });
  }
}
