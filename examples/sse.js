// A run as a response of server-sent events, which any fetch-style route handler can return.

import { Agent, mock } from 'agentfootprint-wasm';
import { toSSE } from 'agentfootprint-wasm/observe';

const agent = Agent.create({ provider: mock({ reply: 'Hello there.' }), model: 'scripted' }).build();

async function POST(request) {
  const run = agent.start(await request.text());
  return toSSE(run, { filter: ({ type }) => type === 'agentfootprint.stream.token' }).toResponse();
}

const response = await POST(new Request('http://localhost/chat', { method: 'POST', body: 'Hello' }));
console.log(response.headers.get('content-type'));
for (const [, data] of (await response.text()).matchAll(/^data: (.*)$/gm)) console.log(JSON.parse(data).payload);

// It prints:
// text/event-stream…
// { iteration: 1, tokenIndex: 0, content: 'Hello ' }
// { iteration: 1, tokenIndex: 1, content: 'there.' }
