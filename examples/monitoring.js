// A trace on the console, a status line, and a graph of the steps.

import { Agent, chatBubbleLiveStatus, consoleObservability, defineTool, mock } from 'agentfootprint-wasm';

const replies = [{ toolCalls: [{ id: 'call-1', name: 'track', args: {} }] }, 'Tomorrow.'];
const agent = Agent.create({ provider: mock({ replies, usage: { input: 20, output: 5 } }), model: 'scripted' })
  .tool(defineTool({ name: 'track', description: 'Where the parcel is.', execute: () => 'On its way.' }))
  .build();

const statuses = [];
agent.enable.observability({ strategy: consoleObservability() });
agent.enable.liveStatus({ strategy: chatBubbleLiveStatus({ onLine: (line) => statuses.push(line) }) });
const chart = agent.enable.flowchart();

await agent.run('When does my parcel come?');
await agent.shutdown();
console.log(statuses.join(' | '));
console.log(
  chart
    .getSnapshot()
    .nodes.map(({ label }) => label)
    .join(' → '),
);

// It prints:
// run … ms  turn begins
// run … ms  → mock scripted: 1 message, 1 tool
// run … ms  ← tool_use: 20 tokens in, 5 out, … ms
// run … ms  → tool track
// run … ms  ← tool track: … ms
// run … ms  → mock scripted: 3 messages, 1 tool
// run … ms  ← stop: 20 tokens in, 5 out, … ms
// run … ms  turn ends: 2 iterations, 40 tokens in, 10 out, … ms
// Agent is thinking… | Using track… | Agent is thinking… | Tomorrow.
// scripted → track → scripted
