// An answer as a checked value. The model is shown its first mistake, and asked again.

import { Agent, mock } from 'agentfootprint-wasm';
import { z } from 'zod';

const provider = mock({ replies: ['{"refund": "yes"}', '{"refund": true, "amount": 40}'] });
const agent = Agent.create({ provider, model: 'scripted' })
  .outputSchema(z.object({ refund: z.boolean(), amount: z.number() }), { retries: 1 })
  .build();
agent.on('agentfootprint.agent.output_schema_retry', ({ payload }) => console.log(`Asking again: ${payload.stage}`));
console.log(await agent.runTyped('The parcel never came.'));

// It prints:
// Asking again: schema-validate
// { refund: true, amount: 40 }
