// A budget stops a model that would go on calling tools.

import { Agent, defineTool, mock } from 'agentfootprint-wasm';

const respond = () => ({ toolCalls: [{ id: 'call-1', name: 'search', args: {} }] });
const perMillion = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
const agent = Agent.create({
  provider: mock({ respond, usage: { input: 5000, output: 1000 } }),
  model: 'scripted',
  pricingTable: { name: 'list', pricePerToken: (_model, kind) => perMillion[kind] / 1e6 },
  costBudget: { usd: 0.05, onExceed: 'halt' },
})
  .tool(defineTool({ name: 'search', description: 'Searches.', execute: () => 'Nothing found.' }))
  .build();
agent.on('agentfootprint.cost.tick', ({ payload }) => console.log(`$${payload.cumulative.estimatedUsd.toFixed(2)}`));

const run = agent.start('Find my parcel.');
await run.result;
console.log(`Stopped by: ${run.stoppedEarly().reason}`);

// It prints:
// $0.03
// $0.06
// Stopped by: cost-budget
