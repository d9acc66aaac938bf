// Whose entries they are.

import * as is from '../check.js';
import type { MemoryIdentity } from '../generated/types.js';
import { inCore } from './core.js';

/** The identity under which `indexDocuments` writes and `defineRAG` reads, unless they are given another. */
export const DEFAULT_CORPUS_IDENTITY: MemoryIdentity = /* @__PURE__ */ Object.freeze({ conversationId: '_global' });

export function checkIdentity(where: string, identity: MemoryIdentity): void {
  is.checkOptions(where, identity, is.IDENTITY_RULES, 'conversationId');
}

/** `<tenant>/<principal>/<conversationId>`, escaped so that no two identities share one. A missing part is `_`. */
export function identityNamespace(identity: MemoryIdentity): string {
  checkIdentity('The identity', identity);
  const { tenant = '', principal = '', conversationId } = identity;
  return inCore((exports) => exports.identityNamespace(tenant, principal, conversationId));
}
