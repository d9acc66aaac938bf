// Compiled against the installed package, and never run. A type that decayed to `any` leaves an expected error unmet.

import { Agent, defineTool, mock } from 'agentfootprint-wasm';
import { z } from 'zod';

const forecast = defineTool({
  name: 'forecast',
  description: 'The weather in the days to come.',
  inputSchema: z.object({ city: z.string(), days: z.number().default(1) }),
  execute: (args) => {
    // @ts-expect-error: the schema has no such field.
    console.log(args.country);
    return `${args.city.toUpperCase()} for ${args.days.toFixed()} days`;
  },
});

const agent = Agent.create({ provider: mock(), model: 'mock' }).tool(forecast).build();

agent.on('agentfootprint.stream.token', ({ payload }) => {
  console.log(payload.content satisfies string);
  // @ts-expect-error: that field belongs to another event.
  console.log(payload.toolName);
});

agent.on('agentfootprint.stream.*', (event) => {
  if (event.type === 'agentfootprint.stream.tool_start') console.log(event.payload.toolName satisfies string);
  // @ts-expect-error: not every event of the domain has it.
  else console.log(event.payload.toolName);
});
