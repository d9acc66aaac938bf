// A recording masks what you name, and says why each piece of context was there.

import { Agent, defineFact, mock } from 'agentfootprint-wasm';
import { contextAt } from 'agentfootprint-wasm/explain';
import { openRecording, recordRun } from 'agentfootprint-wasm/observe';

const agent = Agent.create({ provider: mock(), model: 'scripted' })
  .fact(defineFact({ id: 'hours', data: 'We open at nine.' }))
  .build();
const recorder = recordRun(agent, { redact: [/\d{4}-\d{4}/] });
await agent.run('My card is 1234-5678.');

const recording = openRecording(recorder.pack());
for (const { id, source, text } of contextAt(recording).pieces) console.log(`${id} (${source}): ${text}`);

// It prints:
// fact:hours (fact): We open at nine.
// message:0 (user): My card is [REDACTED].
