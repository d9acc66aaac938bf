// Listening to one event, and to a whole domain of them.

import { Agent, mock } from 'agentfootprint-wasm';

const agent = Agent.create({ provider: mock({ usage: { input: 12, output: 3 } }), model: 'scripted' }).build();
agent.on('agentfootprint.agent.*', ({ type }) => console.log(type));
agent.on('agentfootprint.stream.llm_end', ({ payload }) => console.log(`  ${payload.usage.input} tokens in`));
await agent.run('Hello');

// It prints:
// agentfootprint.agent.run_configured
// agentfootprint.agent.turn_start
// agentfootprint.agent.iteration_start
//   12 tokens in
// agentfootprint.agent.route_decided
// agentfootprint.agent.iteration_end
// agentfootprint.agent.turn_end
