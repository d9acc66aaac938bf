// What would the agent have said with another fact? A fork finds out, and a diff lists what changed.

import { Agent, defineFact, mock, recordRun } from 'agentfootprint-wasm';
import { diffRuns, fork } from 'agentfootprint-wasm/explain';

const provider = mock({ respond: ({ systemPrompt }) => `You have ${systemPrompt.match(/\d+ days/)[0]}.` });
const agent = Agent.create({ provider, model: 'scripted' })
  .fact(defineFact({ id: 'policy', data: 'Refunds are open for 90 days.' }))
  .build();
const recorder = recordRun(agent);
await agent.run('How long do I have?');

const recording = recorder.pack();
const forked = await fork(agent, recording, { call: 1, replace: { 'fact:policy': 'Refunds are open for 30 days.' } });
for (const { kind, before, after } of diffRuns(recording, forked.recording).changes)
  console.log(`${kind}: ${before} → ${after}`);

// It prints:
// context: Refunds are open for 90 days. → Refunds are open for 30 days.
// reply: You have 90 days. → You have 30 days.
// output: You have 90 days. → You have 30 days.
