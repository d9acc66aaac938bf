// A run fails after its tool has paid. Run again under the same key, it goes on from there and does not pay twice.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent, defineTool, mock } from 'agentfootprint-wasm';
import { FileRunStore } from 'agentfootprint-wasm/durable';

let [payments, isModelDown] = [0, true];
const pay = defineTool({ name: 'pay', description: 'Pays.', execute: () => `Payment ${++payments} is made.` });

function respond({ messages }) {
  if (messages.length === 1) return { toolCalls: [{ id: 'call-1', name: 'pay', args: {} }] };
  if (isModelDown) throw new Error('The model is down.');
  return messages.at(-1).content;
}

const agent = Agent.create({ provider: mock({ respond }), model: 'scripted' })
  .tool(pay)
  .build();
const folder = mkdtempSync(join(tmpdir(), 'runs-'));
const durable = { store: new FileRunStore(folder), key: 'order-17' };

await agent.run('Pay order 17.', { durable }).catch((error) => console.log(error.message));
isModelDown = false;
console.log(await agent.run('Pay order 17.', { durable }));
console.log(`Payments: ${payments}`);
rmSync(folder, { recursive: true });

// It prints:
// [mock] The model is down.
// Payment 1 is made.
// Payments: 1
