// Works through jobs on a FileRunStore until it is killed, or up to the job that it is told to stop after.

import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { FileRunStore } from 'agentfootprint-wasm/durable';
import { finish, office } from './office.js';

const [folder, first, last = Infinity] = process.argv.slice(2);
const acts = join(folder, 'acts');
const world = {
  think: () => setTimeout(1),
  act: async (id) => (await setTimeout(1), appendFileSync(acts, `${id}\n`), setTimeout(1)),
  has: (id) => readFileSync(acts, 'utf8').split('\n').includes(id),
};
const store = new FileRunStore(join(folder, 'runs'));

office(world);
for (let job = Number(first); job <= last; job++) {
  process.send({ job });
  process.send({ job, answer: await finish(world, `job${job}`, { durable: { store, key: `job${job}` } }) });
}
process.disconnect();
