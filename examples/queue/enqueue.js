// Adds refunds to the queue: `node examples/queue/enqueue.js 200`.

import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { QUEUE, REDIS_URL } from './refunds.js';

const connection = new Redis(REDIS_URL);
const queue = new Queue(QUEUE, { connection });
for (let number = 1; number <= Number(process.argv[2] ?? 10); number++) {
  const order = `order-${number}`;
  // A job is tried again if its run is still claimed, or if the model or the store failed.
  await queue.add(
    'refund',
    { message: order },
    { jobId: order, attempts: 10, backoff: { type: 'exponential', delay: 250 } },
  );
}
await queue.close();
await connection.quit();
