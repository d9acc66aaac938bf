// A provider that is down is tried twice, and then the next one answers.

import { Agent, mock } from 'agentfootprint-wasm';
import { resilientProvider } from 'agentfootprint-wasm/resilience';

const down = { name: 'primary', complete: () => Promise.reject(Object.assign(new Error('Busy.'), { status: 503 })) };
const backup = mock({ name: 'backup', reply: 'Here I am.' });
const provider = resilientProvider([down, backup], { retry: { maxAttempts: 2, initialDelayMs: 10 } });

const agent = Agent.create({ provider, model: 'scripted' }).build();
agent.on('agentfootprint.error.retried', ({ payload }) => console.log(`Attempt ${payload.attempt}: ${payload.reason}`));
agent.on('agentfootprint.fallback.triggered', ({ payload }) => console.log(`Falling back to ${payload.fallback}`));
console.log(await agent.run('Anyone there?'));

// It prints:
// Attempt 2: http-5xx
// Falling back to backup+retry
// Here I am.
