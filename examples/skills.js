// A skill's instructions and tools stay out of the request until the model asks for them.

import { Agent, defineSkill, defineTool, mock } from 'agentfootprint-wasm';

const billing = defineSkill({
  id: 'billing',
  description: 'Refunds and invoices.',
  body: 'Confirm the order number before any refund.',
  tools: [defineTool({ name: 'refund', description: 'Refunds the order.', execute: () => 'Refunded.' })],
  autoActivate: 'currentSkill',
});

const read = { id: 'call-1', name: 'read_skill', args: { id: 'billing' } };
const provider = mock({ replies: [{ toolCalls: [read] }, 'What is your order number?'] });
const agent = Agent.create({ provider, model: 'scripted' }).skill(billing).build();
agent.on('agentfootprint.tools.offered', ({ payload }) => console.log(`Offered: ${payload.availableIds.join(', ')}`));
console.log(await agent.run('I want my money back.'));

// It prints:
// Offered: read_skill
// Offered: read_skill, refund
// What is your order number?
