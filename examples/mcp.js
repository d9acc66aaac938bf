// Tools from an MCP server that runs as a child process.

import { fileURLToPath } from 'node:url';
import { Agent, mcpClient, mock } from 'agentfootprint-wasm';

const args = [fileURLToPath(new URL('support/mcp-server.js', import.meta.url))];
const client = await mcpClient({ name: 'maths', transport: { transport: 'stdio', command: process.execPath, args } });
try {
  const tools = await client.tools();
  console.log(`Tools: ${tools.map(({ schema }) => schema.name).join(', ')}`);

  const add = { id: 'call-1', name: 'add', args: { a: 19, b: 23 } };
  const respond = ({ messages }) =>
    messages.length === 1 ? { toolCalls: [add] } : `It is ${messages.at(-1).content}.`;
  const agent = Agent.create({ provider: mock({ respond }), model: 'scripted' })
    .tools(tools)
    .build();
  console.log(await agent.run('What is 19 + 23?'));
} finally {
  await client.close();
}

// It prints:
// Tools: add
// It is 42.
