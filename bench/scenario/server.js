// An OpenAI-style server that plays one script, and refuses a request that leaves part of the conversation out.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { answerStream, toolCallStream } from './chat-stream.js';
import { stepAt, writeScript } from './script.js';
import { vendorStreams } from './vendor-streams.js';

// The largest TLS record: how a fast stream reaches a client, cut without regard for where events end.
const SLICE_BYTES = 16 * 1024;

const script = writeScript(JSON.parse(process.argv[2]));
const bodies = [...script.calls.map(toolCallStream), answerStream(script.tokens)];
// The other formats have only the answer.
const vendorBodyAt = vendorStreams(script.tokens);

function bodyFor({ stream, tools, messages: [system, ...conversation] }) {
  const body = bodies[stepAt(conversation.length)];
  const results = conversation.filter(({ role }) => role === 'tool');
  if (!stream) throw new Error('The request is not streamed.');
  if (!body) throw new Error(`The script has no reply to a conversation of ${conversation.length} messages.`);
  if (system.content !== script.system) throw new Error('The system prompt differs.');
  if (tools?.length !== script.tools.length) throw new Error('Tools are missing.');
  if (results.some(({ content }, step) => content !== script.results[step])) throw new Error('A tool result differs.');
  return body;
}

const server = createServer(async (request, response) => {
  try {
    const asked = await json(request);
    const body = vendorBodyAt(request.url) ?? bodyFor(asked);
    response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' });
    for (let start = 0; start < body.length; start += SLICE_BYTES) {
      response.write(body.subarray(start, start + SLICE_BYTES));
    }
    response.end();
  } catch ({ message }) {
    response.writeHead(400, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ error: { message, type: 'invalid_request_error' } }));
  }
});

// A subject that computes for seconds between requests must not find its connection closed.
server.keepAliveTimeout = 60_000;
server.listen(0, '127.0.0.1', () => process.send({ baseURL: `http://127.0.0.1:${server.address().port}/v1` }));
process.on('disconnect', () => process.exit(0));
