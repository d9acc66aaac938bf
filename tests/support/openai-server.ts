// A Chat Completions server on loopback, and the pieces of its replies.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

export const DONE = '[DONE]';

export const delta = (fields, finishReason = null) => ({
  id: 'chatcmpl-1',
  choices: [{ index: 0, delta: fields, finish_reason: finishReason }],
});
export const text = (content) => delta({ content });
export const finish = (reason = 'stop') => delta({}, reason);
export const usage = (input, output, more) => ({
  choices: [],
  usage: { prompt_tokens: input, completion_tokens: output, ...more },
});

/** A chunk with one fragment of a tool call. What is not given is left out. */
export const fragment = ({ name, args, ...fields }) =>
  delta({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });

/** Frames chunks as server-sent events. A string is sent as it is. */
export const sse = (...chunks) =>
  chunks.map((chunk) => `data: ${typeof chunk === 'string' ? chunk : JSON.stringify(chunk)}\n\n`).join('');

/** A whole stream of text. */
export const answer = (...tokens) => sse(...tokens.map(text), finish(), usage(7, 3), DONE);

/** A whole stream that calls one tool. */
export const toolCall = (name, args = {}, id = 'call-1') =>
  sse(fragment({ index: 0, id, name, args: JSON.stringify(args) }), finish('tool_calls'), DONE);

/** An unstreamed reply. */
export const completion = (message, finishReason = 'stop') => ({
  body: { id: 'chatcmpl-1', choices: [{ index: 0, message, finish_reason: finishReason }], usage: usage(7, 3).usage },
});

/** An error status, with a hint that keeps any retry quick. */
export const refusal = (status, error = { message: 'No.' }, headers = { 'retry-after-ms': '1' }) => ({
  status,
  headers,
  body: { error },
});

/** Sends the start of a stream, and keeps the connection open. */
export const stalled = (start) => (response) => {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(start);
};

/** Sends the start of a stream, and breaks the connection. */
export const broken = (start) => (response) => {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(start, () => response.destroy());
};

/** Sends nothing, and keeps the connection open. */
export const silent = () => {};

/**
 * Serves `replies` in turn, and the last one from then on, until the test ends.
 * A reply is an event stream, `{ status?, headers?, body }`, or a function that is given the response.
 * Each of `requests` is `{ method, url, headers, body, closed }`, where `closed` resolves when its response ends.
 */
export async function serve(...replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const closed = once(response, 'close');
    const bytes = Buffer.concat(await request.toArray());
    const reply = replies[requests.length] ?? replies.at(-1);
    requests.push({ method, url, headers, body: JSON.parse(bytes.toString()), closed });
    send(response, reply);
  });
  const baseURL = await listen(server);
  onTestFinished(() => void server.close().closeAllConnections());
  return { baseURL, requests };
}

/** The address of a server that has just closed. */
export async function closedBaseURL() {
  const server = createServer();
  const baseURL = await listen(server);
  await once(server.close(), 'close');
  return baseURL;
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}/v1`;
}

function send(response, reply) {
  if (typeof reply === 'function') return reply(response);
  const isStream = typeof reply === 'string';
  const { status = 200, headers, body } = isStream ? { body: reply } : reply;
  response.writeHead(status, { 'content-type': isStream ? 'text/event-stream' : 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}
