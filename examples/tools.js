// A tool with a Zod schema. Arguments that fail it go back to the model, and the tool does not run.

import { Agent, defineTool, mock } from 'agentfootprint-wasm';
import { z } from 'zod';

const forecast = defineTool({
  name: 'forecast',
  description: 'The forecast for a city.',
  inputSchema: z.object({ city: z.string(), days: z.number().int().default(3) }),
  execute: ({ city, days }) => `${days} days of rain in ${city}`,
});

const calling = (args) => ({ toolCalls: [{ id: 'call-1', name: 'forecast', args }] });
const provider = mock({ replies: [calling({ city: 7 }), calling({ city: 'Bergen' }), 'Take an umbrella.'] });

const agent = Agent.create({ provider, model: 'scripted' }).tool(forecast).build();
agent.on('agentfootprint.stream.tool_end', ({ payload }) => console.log(payload.error ? 'Refused.' : payload.result));
console.log(await agent.run('Will it rain in Bergen?'));

// It prints:
// Refused.
// 3 days of rain in Bergen
// Take an umbrella.
