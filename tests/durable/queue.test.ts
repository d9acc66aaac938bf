import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { RedisRunStore } from 'agentfootprint-wasm/durable';
import { Queue } from 'bullmq';
import { expect, onTestFinished, test } from 'vitest';
import { startRedis } from '../../scripts/lib/redis.js';

test('two BullMQ workers finish 200 runs while being killed and restarted', { timeout: 300_000 }, async () => {
  const { url, client, stop } = await startRedis();
  onTestFinished(stop);
  const queue = new Queue('refunds', { connection: client });
  const example = (name, ...args) =>
    spawn(process.execPath, [fileURLToPath(new URL(`../../examples/queue/${name}.js`, import.meta.url)), ...args], {
      env: { ...process.env, REDIS_URL: url, LEASE_MS: '1000' },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
  expect(await once(example('enqueue', '200'), 'exit')).toEqual([0, null]);

  let [kills, isDone] = [0, false];
  const workers = [];
  /** Each worker is killed shortly after it has finished a job, when it has others in flight. */
  function keepWorking(place) {
    const worker = (workers[place] = example('worker'));
    worker.stdout.once('data', () => setTimeout((kills * 37) % 120).then(() => worker.kill('SIGKILL')));
    worker.on('exit', (_, signal) => !isDone && signal && (kills++, keepWorking(place)));
  }
  [0, 1].forEach(keepWorking);
  onTestFinished(() => ((isDone = true), workers.forEach((worker) => worker.kill('SIGKILL'))));
  while ((await queue.getJobCountByTypes('completed', 'failed')) < 200) await setTimeout(100);

  const orders = Array.from({ length: 200 }, (_, at) => `order-${at + 1}`).sort();
  expect(kills).toBeGreaterThan(10);
  expect((await client.lrange('payments', 0, -1)).sort()).toEqual(orders);
  const answers = (await queue.getCompleted()).map(({ id, returnvalue }) => [id, returnvalue]);
  expect(Object.fromEntries(answers)).toEqual(Object.fromEntries(orders.map((order) => [order, `Refunded ${order}.`])));
  expect(await new RedisRunStore({ client }).list()).toMatchObject(orders.map((key) => ({ key, status: 'finished' })));
  await queue.close();
});
