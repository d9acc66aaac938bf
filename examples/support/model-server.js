// Stands in for a Chat Completions server, on loopback. It streams back the model's name and the last message.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

export async function startModelServer() {
  const server = createServer(async (request, response) => {
    const { model, messages } = await json(request);
    const choice = {
      index: 0,
      delta: { content: `${model} heard: ${messages.at(-1).content}` },
      finish_reason: 'stop',
    };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { baseURL: `http://127.0.0.1:${server.address().port}/v1`, close: () => server.close().closeAllConnections() };
}
