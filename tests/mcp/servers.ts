// MCP servers on loopback and in child processes, and clients that are closed when the test ends.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Readable, pipeline } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { InMemoryEventStore } from '@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { mcpClient } from 'agentfootprint-wasm/providers';
import { onTestFinished } from 'vitest';
import { serverFactory } from './sdk-server.js';

/** `handle` gets each request with its parsed `body`. All of them are kept in `requests`. */
export async function serveHttp(handle) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    requests.push(Object.assign(request, { body: text ? JSON.parse(text) : undefined }));
    handle(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  const methods = () => requests.map(({ method, body }) => body?.method ?? method);
  return {
    transport: { transport: 'http', url: `http://127.0.0.1:${server.address().port}/mcp` },
    requests,
    methods,
    stop,
  };
}

/** A handler for a server that keeps `sessions`. */
export async function oldHandler({ sessions = new Map(), resumes, ...options } = {}) {
  const makeServer = await serverFactory('old');
  return async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    const transport =
      sessions.get(id) ??
      new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => sessions.set(id, transport),
        onsessionclosed: (id) => sessions.delete(id),
        ...(resumes && { eventStore: new InMemoryEventStore(), retryInterval: 5 }),
        ...options,
      });
    if (!id) await makeServer().connect(transport);
    await transport.handleRequest(request, response, request.body);
  };
}

/** A handler that speaks only the stateless generation. */
export async function newHandler(makeServer) {
  const handler = createMcpHandler(makeServer ?? (await serverFactory('new')), { legacy: 'reject' });
  return async ({ method, url, headers, body }, response) => {
    const controller = new AbortController();
    response.on('close', () => response.writableFinished || controller.abort());
    const init = { method, headers, body: JSON.stringify(body), signal: controller.signal };
    const answer = await handler.fetch(new Request(`http://${headers.host}${url}`, init));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    pipeline(answer.body ? Readable.fromWeb(answer.body) : [], response, () => {});
  };
}

export const sdkProcess = (generation, more) => ({
  transport: 'stdio',
  command: process.execPath,
  args: [fileURLToPath(new URL('sdk-server.js', import.meta.url)), generation],
  ...more,
});

export const INITIALIZED = { protocolVersion: '2025-06-18', capabilities: {}, serverInfo: { name: 's', version: '1' } };
export const ONE_TOOL = { tools: [{ name: 'only', inputSchema: { type: 'object' } }] };
export const said = (text) => ({ content: [{ type: 'text', text }] });

/**
 * An older server with one tool, for what an SDK's would not do. `answers` has a function for any method.
 * It gives the result, or writes the response itself and gives nothing.
 */
export function serveScripted(answers) {
  const all = {
    initialize: () => INITIALIZED,
    'tools/list': () => ONE_TOOL,
    'tools/call': () => said('ok'),
    ...answers,
  };
  return serveHttp((request, response) => {
    const { id, method } = request.body ?? {};
    if (id === undefined || !all[method]) return response.writeHead(id === undefined ? 202 : 400).end();
    const result = all[method](response, request.body, request);
    if (result === undefined) return;
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id, result }));
  });
}

/** The same as a process. `onMessage` is code that sees `message` and `reply(result)` first, and may `return`. */
export function scriptedProcess(onMessage = '', before = '') {
  const results = { initialize: INITIALIZED, 'tools/list': ONE_TOOL, 'tools/call': said('ok') };
  const script = `${before}
    require('readline').createInterface(process.stdin).on('line', (line) => {
      const message = JSON.parse(line);
      const { id, method } = message;
      const send = (fields) => console.log(JSON.stringify({ jsonrpc: '2.0', id, ...fields }));
      const reply = (result) => send({ result });
      ${onMessage}
      const result = ${JSON.stringify(results)}[method];
      if (id !== undefined) send(result ? { result } : { error: { code: -32601, message: 'No such method' } });
    });`;
  return { transport: 'stdio', command: process.execPath, args: ['-e', script] };
}

export async function connect(transport, options) {
  const client = await mcpClient({ transport, ...options });
  onTestFinished(() => client.close());
  const tools = await client.tools();
  const use = (name, args = {}, context = undefined) =>
    tools.find(({ schema }) => schema.name === name).execute(args, context);
  return { client, tools, use };
}
