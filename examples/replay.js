// A replay calls no model, and fails at the first request that differs from the recording.

import { Agent, mock, recordRun } from 'agentfootprint-wasm';
import { replay } from 'agentfootprint-wasm/explain';

// The model has one reply, so a second call would fail.
const provider = mock({ replies: ['We open at nine.'] });
const build = (prompt) => Agent.create({ provider, model: 'scripted' }).system(prompt).build();

const agent = build('Be brief.');
const recorder = recordRun(agent);
await agent.run('When do you open?');

const same = await replay(build('Be brief.'), recorder.pack());
console.log(same.ok, same.output);
const { ok, divergence } = await replay(build('Be chatty.'), recorder.pack());
console.log(ok, `"${divergence.recorded}" is now "${divergence.current}"`);

// It prints:
// true We open at nine.
// false "Be brief." is now "Be chatty."
