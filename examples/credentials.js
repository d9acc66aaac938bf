// A tool gets its credential when it runs. Even if it repeats the token, the model and the recording do not see it.

import { Agent, defineTool, mock, recordRun } from 'agentfootprint-wasm';
import { staticTokens } from 'agentfootprint-wasm/security';

const token = 'example-token-0123456789';
const orders = defineTool({
  name: 'orders',
  description: 'Lists the open orders.',
  needs: { credential: 'shop' },
  execute: (_args, { credential }) => `Sent ${Object.values(credential.toHeaders()).join()}`,
});

const respond = ({ messages }) =>
  messages.length === 1 ? { toolCalls: [{ id: 'call-1', name: 'orders', args: {} }] } : messages.at(-1).content;
const agent = Agent.create({
  provider: mock({ respond }),
  model: 'scripted',
  credentials: staticTokens({ shop: token }),
})
  .tool(orders)
  .build();
const recorder = recordRun(agent);
console.log(await agent.run('What have I ordered?'));
console.log(`In the recording: ${JSON.stringify(recorder.toRecording()).includes(token)}`);

// It prints:
// Sent …[REDACTED]
// In the recording: false
