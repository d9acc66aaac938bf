// The checks that a memory store must pass, for any test runner.

import * as is from '../../check.js';
import { checkStore } from '../ports.js';
import type { MemoryStore } from '../types.js';
import { entryChecks } from './entries.js';
import { isolationCheck } from './isolation.js';
import { searchChecks } from './search.js';

/** One thing that a store must do. */
export interface MemoryStoreCheck {
  /** Reads as a test's name. */
  readonly name: string;
  /** Rejects with what was expected and what was found. It works under a tenant of its own, which it then forgets. */
  run(store: MemoryStore): Promise<void>;
}

/** The checks that the library's own stores pass. With `vectorSearch: false`, those of `search` are left out. */
export function memoryStoreContract(options: { readonly vectorSearch?: boolean } = {}): MemoryStoreCheck[] {
  is.checkOptions('memoryStoreContract()', options, { vectorSearch: is.boolean });
  const { vectorSearch = true } = options;
  const checks = {
    ...entryChecks,
    ...(vectorSearch && searchChecks),
    'keeps identities apart': isolationCheck(vectorSearch),
  };
  return Object.entries(checks).map(([name, check]) => ({
    name,
    async run(store) {
      checkStore(
        'A check of the contract',
        store,
        'delete',
        'seen',
        'recordSignature',
        'feedback',
        'getFeedback',
        'forget',
      );
      if (vectorSearch && !store.search)
        throw new Error('The store has no `search`. Pass { vectorSearch: false } to memoryStoreContract().');
      const who = { tenant: `contract-${crypto.randomUUID()}`, principal: 'p', conversationId: 'c' };
      await check(store, who).finally(() => store.forget(who));
    },
  }));
}
