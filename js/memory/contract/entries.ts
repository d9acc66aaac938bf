// What every store must do with entries, signatures and feedback.

import { type Check, entry, HOUR_MS, idsOf, same } from './tools.js';

export const entryChecks: Readonly<Record<string, Check>> = {
  async 'gives an entry back as it was put'(store, who) {
    const given = entry('a/b:c %é😀', {
      value: { text: 'one\r\n"two" \u0000 😀', list: [1, null, { deep: true }] },
      version: 7,
      metadata: { page: 3 },
      tier: 'warm',
      ttl: Date.now() + HOUR_MS,
      decayPolicy: { halfLifeMs: 5, accessBoost: 1.5 },
      source: { turn: 2, messageId: 'run-1', identity: who },
      embedding: [0.25, -0.5, 1],
      embeddingModel: 'model',
    });
    await store.put(who, given);
    same('list', (await store.list(who)).entries, [given]);
    // A store may count the access.
    same('get', { ...(await store.get(who, given.id)), accessCount: 0, lastAccessedAt: 1000 }, given);
    same('get of another id', await store.get(who, 'a'), null);
  },

  async 'replaces an entry with the same id'(store, who) {
    await store.putMany(who, []);
    await store.putMany(who, [entry('a', { tier: 'hot' }), entry('b')]);
    await store.put(who, entry('a', { value: 'new', updatedAt: 2000 }));
    same('list', (await store.list(who)).entries, [entry('a', { value: 'new', updatedAt: 2000 }), entry('b')]);
  },

  async 'puts by version'(store, who) {
    same('over no entry', await store.putIfVersion(who, entry('a'), 3), { applied: false });
    same('creating', await store.putIfVersion(who, entry('a'), 0), { applied: true });
    same('creating again', await store.putIfVersion(who, entry('a'), 0), { applied: false, currentVersion: 1 });
    same('updating', await store.putIfVersion(who, entry('a', { version: 2, value: 2 }), 1), { applied: true });
    same('too late', await store.putIfVersion(who, entry('a', { version: 2 }), 1), {
      applied: false,
      currentVersion: 2,
    });
    same('the value', (await store.get(who, 'a'))?.value, 2);
  },

  async 'lets one of many racing writers create an entry'(store, who) {
    const race = Array.from({ length: 12 }, (_, value) => store.putIfVersion(who, entry('a', { value }), 0));
    const winners = (await Promise.all(race)).flatMap(({ applied }, value) => (applied ? [value] : []));
    same('the winners', winners, [(await store.get(who, 'a'))?.value]);
  },

  async 'lists newest first, and equals in the order of their arrival'(store, who) {
    const times = { m: 5, z: 1_800_000_000_000, c: 5, a: 5, old: 0, half: 5.5 };
    await store.putMany(
      who,
      Object.entries(times).map(([id, updatedAt]) => entry(id, { updatedAt })),
    );
    same('list', idsOf(await store.list(who)), ['z', 'half', 'm', 'c', 'a', 'old']);
  },

  async 'pages with a cursor, which the last page lacks'(store, who) {
    await store.putMany(
      who,
      ['a', 'b', 'c', 'd', 'e', 'f'].map((id, at) => entry(id, { updatedAt: at < 3 ? 2 : 1 })),
    );
    const pages: string[][] = [];
    let cursor: string | undefined;
    do {
      const page = await store.list(who, { limit: 2, cursor });
      pages.push(idsOf(page));
      cursor = page.cursor;
    } while (cursor !== undefined && pages.length < 5);
    same('the pages', pages.join(' '), 'a,b c,d e,f');
  },

  async 'lists by tier'(store, who) {
    await store.putMany(who, [
      entry('none'),
      entry('cold', { tier: 'cold' }),
      entry('more'),
      entry('hot', { tier: 'hot' }),
    ]);
    same('one tier', idsOf(await store.list(who, { tiers: ['hot'], limit: 1 })), ['hot']);
    same('two tiers', idsOf(await store.list(who, { tiers: ['hot', 'cold'] })), ['cold', 'hot']);
  },

  async 'reads an expired entry as absent'(store, who) {
    await store.putMany(who, [entry('gone'), entry('kept', { ttl: Date.now() + HOUR_MS })]);
    await store.put(who, entry('gone', { ttl: Date.now() - 1 }));
    same('get', await store.get(who, 'gone'), null);
    same('list', idsOf(await store.list(who)), ['kept']);
    same('creating it anew', await store.putIfVersion(who, entry('gone'), 0), { applied: true });
  },

  async 'deletes an entry with its feedback'(store, who) {
    await store.putMany(who, [entry('a'), entry('b')]);
    await Promise.all(['a', 'b'].map((id) => store.feedback(who, id, 1)));
    await store.delete(who, 'a');
    await store.delete(who, 'never there');
    same('list', idsOf(await store.list(who)), ['b']);
    same(
      'feedback',
      [await store.getFeedback(who, 'a'), await store.getFeedback(who, 'b')],
      [null, { average: 1, count: 1 }],
    );
  },

  async 'knows the signatures that were recorded'(store, who) {
    await store.recordSignature(who, 'one');
    await store.recordSignature(who, 'one');
    same('seen', [await store.seen(who, 'one'), await store.seen(who, 'two')], [true, false]);
  },

  async 'averages feedback, held to its range'(store, who) {
    await store.put(who, entry('a'));
    await Promise.all([5, -9, 0.5, 0.5, NaN, Infinity].map((usefulness) => store.feedback(who, 'a', usefulness)));
    same('feedback', await store.getFeedback(who, 'a'), { average: 0.25, count: 4 });
  },
};
