// What the stores' fixtures of format 1 hold, for the conversation `c`.

const stamps = (at) => ({ version: 1, createdAt: at, updatedAt: at, lastAccessedAt: at, accessCount: 0 });

export const STORED = {
  entries: [
    {
      id: 'doc',
      value: { content: 'Refunds take 30 days.' },
      ...stamps(1_800_000_000_001),
      embedding: [0.6, 0.8],
      embeddingModel: 'e',
    },
    { id: 'msg-1-0', value: { role: 'user', content: 'Héllo' }, ...stamps(1_800_000_000_000), source: { turn: 1 } },
  ],
  hit: ['doc', 1],
  seen: true,
  feedback: { average: 0.5, count: 1 },
};
