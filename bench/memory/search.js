// One process's figures for an exact top 10: `{ subject, shape }` is the argument.

import { median } from '../harness/median.js';

const [COUNT, DIMENSIONS, QUERIES, BATCH] = [100_000, 384, 40, 500];
const { subject, shape } = JSON.parse(process.argv[2]);

let seed = 1;
const uniform = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const bell = () => uniform() + uniform() + uniform() - 1.5;
const topics = Array.from({ length: 50 }, () => Array.from({ length: DIMENSIONS }, bell));

/** Fills `vector`. Real embeddings gather around topics, which leaves a first pass less to tell them apart by. */
function draw(vector) {
  const topic = topics[Math.floor(uniform() * topics.length)];
  for (let at = 0; at < DIMENSIONS; at++)
    vector[at] = Math.fround(shape === 'clustered' ? topic[at] + bell() / 2 : bell());
  return vector;
}

const newVector = () => Array(DIMENSIONS).fill(0.5);

async function ours() {
  const { InMemoryStore } = await import('../../pkg/index.js');
  const [store, who, vectors, insertions] = [
    new InMemoryStore(),
    { conversationId: 'c' },
    Array.from({ length: BATCH }, newVector),
    [],
  ];
  await store.list(who);
  process.send({ memoryWhenEmpty: process.memoryUsage.rss() });
  for (let start = 0; start < COUNT; start += BATCH) {
    const entries = vectors.map((vector, at) => ({
      id: `doc-${start + at}`,
      value: start + at,
      embedding: draw(vector),
    }));
    const began = performance.now();
    await store.putMany(who, entries);
    insertions.push(((performance.now() - began) * 1000) / BATCH);
  }
  const tenth = insertions.length / 10;
  process.send({
    earlyInsertion: median(insertions.slice(tenth, 2 * tenth)),
    lateInsertion: median(insertions.slice(-tenth)),
  });
  return async (query) => (await store.search(who, query)).map(({ entry }) => entry.value);
}

function loop() {
  const [all, vector] = [new Float32Array(COUNT * DIMENSIONS), newVector()];
  for (let row = 0; row < COUNT; row++) {
    const length = Math.hypot(...draw(vector));
    for (let at = 0; at < DIMENSIONS; at++) all[row * DIMENSIONS + at] = vector[at] / length;
  }
  return (asked) => {
    const [query, best] = [Float32Array.from(asked), Array(10).fill({ score: -Infinity })];
    for (let row = 0; row < COUNT; row++) {
      let [a, b, c, d] = [0, 0, 0, 0];
      for (let at = 0, place = row * DIMENSIONS; at < DIMENSIONS; at += 4, place += 4) {
        a += query[at] * all[place];
        b += query[at + 1] * all[place + 1];
        c += query[at + 2] * all[place + 2];
        d += query[at + 3] * all[place + 3];
      }
      if (a + b + c + d <= best[9].score) continue;
      best[9] = { row, score: a + b + c + d };
      best.sort((one, other) => (one.score > other.score ? -1 : 1));
    }
    return best.map(({ row }) => row);
  };
}

const [search, times, found] = [await { ours, loop }[subject](), [], []];
while (times.length < QUERIES) {
  const [query, began] = [draw(newVector()), performance.now()];
  found.push(await search(query));
  times.push(performance.now() - began);
}
process.send({ search: median(times), found: found.join(' '), peakMemory: process.resourceUsage().maxRSS * 1024 });
