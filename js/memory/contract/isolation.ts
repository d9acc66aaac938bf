// That no identity reaches another's entries.

import type { MemoryIdentity } from '../../generated/types.js';
import { type Check, entry, same } from './tools.js';

/** Texts that a careless key, pattern or collation takes for one another. */
const AWKWARD = [
  'a',
  'A',
  'a ',
  '_',
  '%',
  '%5F',
  '*',
  '/',
  '%2F',
  'a/a',
  'a:',
  'a:e',
  'a:e:x',
  '\u00e9',
  'e\u0301',
  '😀',
  "'",
];

function neighboursOf({ tenant }: MemoryIdentity): MemoryIdentity[] {
  return [
    { tenant, conversationId: '' },
    ...AWKWARD.map((conversationId) => ({ tenant, conversationId })),
    ...['a', '_', 'a/a'].map((principal) => ({ tenant, principal, conversationId: 'a' })),
    { tenant, principal: 'a', conversationId: 'a/a' },
    { tenant: `${tenant}/a`, principal: 'a', conversationId: 'a' },
  ];
}

export function isolationCheck(hasVectorSearch: boolean): Check {
  return async (store, who) => {
    const everyone = neighboursOf(who);
    const ids = ['x', 'idx', 'e:x', 'x:e:x'];
    const view = async (one: MemoryIdentity, at: number): Promise<unknown> => ({
      listed: (await store.list(one)).entries.map(({ value }) => value),
      got: (await store.get(one, 'x'))?.value,
      found: hasVectorSearch ? (await store.search?.(one, [1, 0]))?.map((hit) => hit.entry.value) : undefined,
      seen: [await store.seen(one, `${at}`), await store.seen(one, `${(at + 1) % everyone.length}`)],
      ratings: (await store.getFeedback(one, 'x'))?.count,
    });
    const expected = (at: number, isThere: boolean): unknown => {
      const own = isThere ? ids.map(() => at) : [];
      return {
        listed: own,
        got: own[0],
        found: hasVectorSearch ? own : undefined,
        seen: [isThere, false],
        ratings: isThere ? 1 : undefined,
      };
    };
    const forAll = (work: (one: MemoryIdentity, at: number) => Promise<unknown>): Promise<unknown> =>
      Promise.all(everyone.map(work));
    try {
      await forAll(async (one, at) => {
        await store.putMany(
          one,
          ids.map((id) => entry(id, { value: at, embedding: [1, 0] })),
        );
        await store.recordSignature(one, `${at}`);
        await store.feedback(one, 'x', 1);
      });
      await forAll(async (one, at) => same(JSON.stringify(one), await view(one, at), expected(at, true)));
      await forAll(async (one, at) => at % 2 === 0 && store.forget(one));
      await forAll(async (one, at) =>
        same(`After forget, ${JSON.stringify(one)}`, await view(one, at), expected(at, at % 2 === 1)),
      );
    } finally {
      await forAll((one) => store.forget(one));
    }
  };
}
