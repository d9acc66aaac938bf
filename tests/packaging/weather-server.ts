// An OpenAI-style server on loopback. It asks for the weather tool, and then streams what the tool said.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';

export const TOKENS = ['It is ', '18°C ', 'and ', 'sunny ', 'in ', 'Paris'];

const TOOL_CALL = { index: 0, id: 'call-1', function: { name: 'get_weather', arguments: '{"city":"Paris"}' } };

/**
 * Lasts as long as the test.
 *
 * @param files By path, each as `[content type, content]`.
 * @param afterFirstToken Gets the open response. The rest of the answer waits for it.
 */
export async function startWeatherServer({ files = {}, afterFirstToken = undefined } = {}) {
  const server = createServer(async (request, response) => {
    // A development server's page comes from another port.
    response.setHeader('access-control-allow-origin', '*').setHeader('access-control-allow-headers', '*');
    if (request.method === 'OPTIONS') return response.writeHead(204).end();
    if (request.url === '/v1/chat/completions') return complete(await json(request), response, afterFirstToken);
    if (!(request.url in files)) return response.writeHead(404).end();
    const [type, content] = files[request.url];
    response.writeHead(200, { 'content-type': type }).end(content);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, baseURL: `${origin}/v1` };
}

async function complete({ messages }, response, afterFirstToken) {
  const send = (delta, finish_reason = null) =>
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const { role, content } = messages.at(-1);
  if (role === 'tool') {
    send({ content: 'It is ' });
    await afterFirstToken?.(response);
    for (const word of content.split(/(?<= )/)) send({ content: word });
    send({}, 'stop');
  } else {
    send({ tool_calls: [TOOL_CALL] }, 'tool_calls');
  }
  response.end('data: [DONE]\n\n');
}

export function expectWeatherRun({ answer, tokens, saved }) {
  expect(tokens).toEqual(TOKENS);
  expect(answer).toBe(TOKENS.join(''));

  const { events, snapshot, structure } = JSON.parse(saved);
  const payloads = (name) =>
    events.filter(({ type }) => type === `agentfootprint.${name}`).map((event) => event.payload);
  expect(payloads('stream.tool_start')).toMatchObject([{ toolName: 'get_weather', args: { city: 'Paris' } }]);
  expect(payloads('stream.token').map(({ content }) => content)).toEqual(TOKENS);
  expect(snapshot.commitLog).not.toHaveLength(0);
  expect(structure.description).toMatch(/^Agent:/);
}
