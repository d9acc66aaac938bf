// A BullMQ worker that runs an agent durably. Start as many as you like, and kill any of them at any time.

import { isPaused } from 'agentfootprint-wasm';
import { RedisRunStore } from 'agentfootprint-wasm/durable';
import { Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { lookUp, QUEUE, REDIS_URL, refundAgent } from './refunds.js';

const leaseMs = Number(process.env.LEASE_MS ?? 15_000);
const connection = new Redis(REDIS_URL, { maxRetriesPerRequest: null });
const store = new RedisRunStore({ client: connection, leaseMs });
const agent = refundAgent(connection);

async function advance(job) {
  const durable = { store, key: job.id };
  let outcome = await agent.start(job.data.message, { durable }).result;
  // Any other kind of pause is for a person, and so is the job's result.
  while (isPaused(outcome) && outcome.kind === 'interrupted') {
    const input = await lookUp(connection, outcome.pauseData.args);
    outcome = await agent.start({ checkpoint: outcome.checkpoint, input }, { durable }).result;
  }
  return outcome;
}

// BullMQ hands a dead worker's job to another. By default it does so only once.
const options = { connection, concurrency: 4, lockDuration: leaseMs, stalledInterval: leaseMs, maxStalledCount: 100 };
new Worker(QUEUE, advance, options).on('completed', (job, answer) => console.log(`${job.id}: ${answer}`));
