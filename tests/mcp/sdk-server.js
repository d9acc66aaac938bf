// One set of tools, on either generation of the official SDK. Run as a program, it serves them over stdio.

import { fileURLToPath } from 'node:url';

export const LONG_NAME = `reports.${'quarterly.'.repeat(10)}fetch`;

const text = (value) => ({ content: [{ type: 'text', text: String(value) }] });
const object = (properties = {}) => ({ type: 'object', properties });

/** `seen` counts what the tools have noticed, for the `seen` tool to tell. */
function toolsOf(seen) {
  return {
    add: [({ a, b }) => text(a + b), object({ a: { type: 'number' }, b: { type: 'number' } })],
    echo: [(args) => text(args.text)],
    'files.read': [() => text('dotted')],
    files_read: [() => text('plain')],
    [LONG_NAME]: [() => text('long')],
    blocks: [
      () => ({
        content: [text('a').content[0], { type: 'image', data: 'AA==', mimeType: 'image/png' }, text('b').content[0]],
      }),
    ],
    structured: [() => ({ content: [], structuredContent: { celsius: 21 } })],
    fail: [(args) => ({ ...text(args.text), isError: true })],
    crash: [() => Promise.reject(new Error('the handler broke'))],
    hang: [
      (_, { signal }) => {
        seen.hanging++;
        signal.addEventListener('abort', () => seen.cancelled++);
        return new Promise(() => {});
      },
    ],
    steps: [
      async ({ count, everyMs }, { report }) => {
        for (let progress = 1; progress <= count; progress++) {
          await report({ progress, total: count });
          await new Promise((wake) => setTimeout(wake, everyMs));
        }
        return text('stepped');
      },
    ],
    seen: [() => text(JSON.stringify(seen))],
    env: [({ name }) => text(process.env[name])],
    pid: [() => text(process.pid)],
    die: [
      () => new Promise(() => process.stderr.write(`out of luck ${process.env.API_TOKEN}\n`, () => process.exit(3))),
    ],
    ping: [async (_, { server }) => text(JSON.stringify(await server.ping()))],
    poll: [
      async (_, { closeStream }) => {
        closeStream();
        await new Promise((wake) => setTimeout(wake, 20));
        return text('resumed');
      },
    ],
    rounds: [
      (_, { state }) =>
        state === 'a/ß' ? text('second round') : { resultType: 'input_required', requestState: 'a/ß' },
    ],
  };
}

export const TOOL_COUNT = Object.keys(toolsOf()).length;

/** Gives a function that makes a server. `generation` is `old` or `new`. */
export async function serverFactory(generation) {
  const isOld = generation === 'old';
  const { Server } = await import(isOld ? '@modelcontextprotocol/sdk/server/index.js' : '@modelcontextprotocol/server');
  const types = isOld && (await import('@modelcontextprotocol/sdk/types.js'));
  const tools = toolsOf({ hanging: 0, cancelled: 0 });
  const listed = Object.entries(tools).map(([name, [, inputSchema = { type: 'object' }]]) => ({
    name,
    description: `About ${name}`,
    inputSchema,
  }));
  return () => {
    const server = new Server({ name: 'test', version: '1.0.0' }, { capabilities: { tools: {} } });
    server.setRequestHandler(isOld ? types.ListToolsRequestSchema : 'tools/list', ({ params }) => {
      const end = Number(params?.cursor ?? 0) + 5;
      return { tools: listed.slice(end - 5, end), ...(end < listed.length && { nextCursor: String(end) }) };
    });
    server.setRequestHandler(isOld ? types.CallToolRequestSchema : 'tools/call', ({ params }, context) => {
      const { signal, _meta, notify = context.sendNotification, requestState } = context.mcpReq ?? context;
      const report = (fields) =>
        notify({ method: 'notifications/progress', params: { progressToken: _meta.progressToken, ...fields } });
      const ping = () => context.sendRequest({ method: 'ping' }, types.EmptyResultSchema);
      const more = { signal, report, server: { ping }, closeStream: context.closeSSEStream, state: requestState?.() };
      return tools[params.name][0](params.arguments, more);
    });
    return server;
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const makeServer = await serverFactory(process.argv[2]);
  if (process.argv[2] === 'old') {
    const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
    await makeServer().connect(new StdioServerTransport());
  } else {
    const { serveStdio } = await import('@modelcontextprotocol/server/stdio');
    serveStdio(makeServer, { legacy: 'reject' });
  }
}
