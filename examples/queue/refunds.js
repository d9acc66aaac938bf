// The agent that the workers run. Its "payment system" is a Redis list, and its model is scripted.

import { Agent, defineTool, mock } from 'agentfootprint-wasm';

export const QUEUE = 'refunds';
export const REDIS_URL = process.env.REDIS_URL ?? 'redis://127.0.0.1:6379';

const receipt = (order) => `Refunded ${order}.`;

export function refundAgent(redis) {
  const refund = defineTool({
    name: 'refund',
    description: 'Pays an order back.',
    inputSchema: { type: 'object', properties: { order: { type: 'string' } }, required: ['order'] },
    async execute({ order }) {
      await redis.rpush('payments', order);
      await new Promise((resolve) => setTimeout(resolve, 20));
      return receipt(order);
    },
  });
  const respond = ({ messages }) => {
    const { role, content } = messages.at(-1);
    return role === 'tool' ? content : { toolCalls: [{ id: 'call-1', name: 'refund', args: { order: content } }] };
  };
  return Agent.create({ provider: mock({ respond, thinkingMs: 20, chunkDelayMs: 0 }), model: 'scripted' })
    .tool(refund)
    .build();
}

/** What became of a refund during which a worker died. Only the payment system knows. */
export async function lookUp(redis, { order }) {
  return (await redis.lpos('payments', order)) === null ? { retry: true } : { result: receipt(order) };
}
