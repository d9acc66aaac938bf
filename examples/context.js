// Steering is always in the prompt. An instruction enters it only while its rule holds.

import { Agent, defineInstruction, defineSteering, defineTool, mock } from 'agentfootprint-wasm';

const track = defineTool({ name: 'track', description: 'Where the parcel is.', execute: () => 'It is delayed.' });
const apologise = defineInstruction({
  id: 'apologise',
  prompt: 'Apologise for the delay.',
  activeWhen: ({ lastToolResult }) => lastToolResult?.result.includes('delayed') ?? false,
});

const provider = mock({ replies: [{ toolCalls: [{ id: 'call-1', name: 'track', args: {} }] }, 'Sorry, it is late.'] });
const agent = Agent.create({ provider, model: 'scripted' })
  .steering(defineSteering({ id: 'tone', prompt: 'Be polite.' }))
  .instruction(apologise)
  .tool(track)
  .build();
agent.on('agentfootprint.context.evaluated', ({ payload }) =>
  console.log(`Call ${payload.iteration}: ${payload.activeIds.join(', ')}`),
);
console.log(await agent.run('Where is my parcel?'));

// It prints:
// Call 1: tone
// Call 2: tone, apologise
// Sorry, it is late.
