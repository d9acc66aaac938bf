// What a store that searches by vector must do.

import type { MemoryIdentity } from '../../generated/types.js';
import type { MemoryStore, SearchOptions } from '../types.js';
import { type Check, entry, same } from './tools.js';

/** Each hit as its id and its score. */
async function hits(store: MemoryStore, who: MemoryIdentity, options?: SearchOptions): Promise<string | undefined> {
  return (await store.search?.(who, [2, 0], options))
    ?.map((hit) => `${hit.entry.id}=${hit.score.toFixed(3)}`)
    .join(' ');
}

export const searchChecks: Readonly<Record<string, Check>> = {
  async 'ranks by cosine, and equals by id'(store, who) {
    const vectors = { away: [-1, 0], b: [3, 4], a: [3, 4], same: [9, 0], zero: [0, 0] };
    await store.putMany(
      who,
      Object.entries(vectors).map(([id, embedding]) => entry(id, { embedding })),
    );
    same('all', await hits(store, who), 'same=1.000 a=0.600 b=0.600 zero=0.000 away=-1.000');
    same('with k', await hits(store, who, { k: 2 }), 'same=1.000 a=0.600');
    same('with minScore', await hits(store, who, { minScore: 1 }), 'same=1.000');
  },

  async 'passes over what cannot be compared, has expired or is of another tier'(store, who) {
    await store.putMany(who, [
      entry('plain'),
      entry('longer', { embedding: [1, 0, 0] }),
      entry('expired', { embedding: [1, 0], ttl: Date.now() - 1 }),
      entry('theirs', { embedding: [1, 0], embeddingModel: 'other' }),
      entry('ours', { embedding: [3, 4], embeddingModel: 'own', tier: 'hot' }),
      entry('unnamed', { embedding: [0, 1] }),
    ]);
    same('with embedderId', await hits(store, who, { embedderId: 'own' }), 'ours=0.600 unnamed=0.000');
    same('without', await hits(store, who), 'theirs=1.000 ours=0.600 unnamed=0.000');
    same('with tiers', await hits(store, who, { tiers: ['hot'], k: 1 }), 'ours=0.600');
  },

  async 'finds what is there now'(store, who) {
    await store.putMany(
      who,
      ['a', 'b', 'c', 'd'].map((id) => entry(id, { embedding: [1, 0] })),
    );
    same('at first', await hits(store, who, { k: 2 }), 'a=1.000 b=1.000');
    await store.delete(who, 'a');
    await store.putMany(who, [entry('b'), entry('c', { embedding: [0, 1] }), entry('e', { embedding: [3, 4] })]);
    same('after changes', await hits(store, who, { k: 2 }), 'd=1.000 e=0.600');
    await store.forget(who);
    await store.put(who, entry('f', { embedding: [0, 1] }));
    same('after forget', await hits(store, who), 'f=0.000');
  },
};
