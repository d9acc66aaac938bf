// A run pauses for a person's approval, and another agent that is built the same way resumes it.

import { Agent, checkInApproved, defineTool, isPaused, mock } from 'agentfootprint-wasm';

const refund = defineTool({ name: 'refund', description: 'Pays back.', checkIn: 'always', execute: () => 'Refunded.' });
const respond = ({ messages }) =>
  messages.length === 1 ? { toolCalls: [{ id: 'call-1', name: 'refund', args: {} }] } : messages.at(-1).content;
const build = () =>
  Agent.create({ provider: mock({ respond }), model: 'scripted' })
    .tool(refund)
    .build();

const outcome = await build().run('Refund my order.');
if (isPaused(outcome)) {
  console.log(`Waiting for a ${outcome.kind} on ${outcome.pauseData.toolName}.`);
  const saved = JSON.stringify(outcome.checkpoint);
  console.log(await build().resume(JSON.parse(saved), checkInApproved({ by: 'manager' })));
}

// It prints:
// Waiting for a checkIn on refund.
// Refunded.
